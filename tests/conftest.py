"""Fixtures for running Gelt as its users do."""

import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

# The tests already use every core, and torch's threads spin while they wait for a busy one.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

# A shell starts a background job with SIGINT ignored, which the tests' children would inherit.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "gelt", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("gelt")

os.environ.pop("COLUMNS", None)  # readline sets it for the workers, and tables would then wrap


@pytest.fixture
def environment():
    """For a child process that is to import this checkout."""
    return {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"}


@pytest.fixture
def gelt(tmp_path, environment):
    """Run a command in a fresh process, in `tmp_path`."""

    def run(*words, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "tournaments", *map(str, words)],
            cwd=tmp_path,
            env=environment | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **options,
        )

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Like `gelt`, but in this process, which is seconds quicker."""
    from tournaments.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        try:
            code = main(list(map(str, words)))
        except SystemExit as stop:
            code = stop.code
        return subprocess.CompletedProcess(words, code, *capfd.readouterr())

    return run


@pytest.fixture
def shared():
    """The folder of outside data that `GELT_SHARED` names. Without it, the test is skipped."""
    if "GELT_SHARED" not in os.environ:
        pytest.skip("set GELT_SHARED to the folder of outside data")
    folder = Path(os.environ["GELT_SHARED"])
    assert folder.is_dir(), f"GELT_SHARED names {folder}, which is not a folder"
    return folder


@pytest.fixture
def result_of(command):
    """A command's JSON, without what varies between two runs of one seed."""

    def run(*words):
        done = command(*words, "--json", "-")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"timing": None}

    return run


@pytest.fixture
def launch(tmp_path, environment):
    """Start `python -m ...` in the background, in `tmp_path`. It ends with the test."""
    started = []

    def start(*words, **options):
        options = {"cwd": tmp_path, "env": environment, "encoding": "utf-8"} | options
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 180
        while not (answer := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return answer

    return wait


@pytest.fixture
def write(tmp_path):
    """Write a file under `tmp_path`: indented text, or anything else as JSON, which is YAML too."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
        path.write_text(text, "utf-8")
        return path

    return write_file


@pytest.fixture
def duel(write):
    """Play one entry, named Bot, against another in this process. Gives the result."""
    import tournaments

    def play(entry, against="random", **keys):
        agents = [{"name": "Bot", **entry}, against]
        config = {"game": "poker", "seed": 1, "episodes": 60, "luck": "duplicate", "agents": agents}
        return tournaments.run(write("duel.yaml", config | keys), workers=1)

    return play


@pytest.fixture
def as_played():
    """A result's standings without their intervals, which are narrower for built-in agents."""
    return lambda result: [vars(row) | {"low": None, "high": None} for row in result.standings]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and "GELT_SHARED" not in os.environ:
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
