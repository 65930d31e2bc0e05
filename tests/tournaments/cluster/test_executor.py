"""Against a real scheduler and real workers, on loopback."""

import contextlib
import json
import pickle
import random
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from agents.hosts.python.importing import recording
from tournaments.cluster.executor import Cluster
from tournaments.cluster.job_bundle import Unpacked, pack
from tournaments.config.loading import load
from tournaments.play.chunks import spans
from tournaments.play.executors import Job
from tournaments.play.state import RunState
from tournaments.recording.highlights import HighlightsHook
from tournaments.recording.histories import HistoryHook

ROOT = Path(__file__).parents[3]
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"

BOT = """
import os
import time
from pathlib import Path
from odds import SHARE

class Bot:
    stateless = True
    calls = 0

    def act_batch(self, views):
        Bot.calls += 1
        if "HOME_OF_BOT" in os.environ and not Path("copy").exists():
            assert not __file__.startswith(os.environ["HOME_OF_BOT"])
            Path("copy").write_text(__file__)
        if "HOME_OF_BOT" in os.environ and not Path("../doomed/died").exists():
            time.sleep(0.05)  # or this worker might finish the run alone
        if "DOOMED" in os.environ and Bot.calls == 10:
            Path("died").touch()
            os.kill(os.getppid(), 9)
        return views.raise_pot(1) * (views.random() < SHARE)
"""


@pytest.fixture
def scheduler(launch, tmp_path, wait_for):
    file = tmp_path / "scheduler.json"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    launch("dask", "scheduler", "--port", 0, *LOOPBACK, "--scheduler-file", file, **quiet)
    wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    return json.loads(file.read_text())["address"]


@pytest.fixture
def start_worker(launch, scheduler, environment, tmp_path, wait_for):
    def start(name, **variables):
        folder = tmp_path / name
        folder.mkdir()
        words = "dask", "worker", scheduler, *LOOPBACK, "--nthreads", 1, "--no-nanny"
        with (folder / "log").open("w") as log:
            worker = launch(*words, cwd=folder, env=environment | variables, stderr=log)
        wait_for(lambda: "Registered to" in (folder / "log").read_text())
        return worker

    return start


def test_a_cluster_that_loses_a_worker_gives_the_local_result(
    tmp_path, scheduler, start_worker, result_of, wait_for
):
    home = tmp_path / "home"
    home.mkdir()
    (home / "bot.py").write_text(BOT)
    (home / "odds.py").write_text("SHARE = 0.3")
    bots = [{"type": "python", "class": f"{path}:Bot"} for path in ("bot.py", home / "bot.py")]
    config = {"game": "poker", "seed": 1, "hands": 10**7, "stop": {"precision": 150}}
    (home / "mine.yaml").write_text(json.dumps(config | {"agents": [*bots, "maniac"]}))
    local = result_of("run", "home/mine.yaml", "--workers", 1)
    start_worker("sound", HOME_OF_BOT=str(home))
    doomed = start_worker("doomed", DOOMED="1")
    assert result_of("run", "home/mine.yaml", "--cluster", scheduler, "--out", "out") == local
    assert local["stopped"] == "precision" and doomed.poll() is not None
    copy = Path((tmp_path / "sound/copy").read_text())
    assert copy.name == "bot.py"
    wait_for(lambda: not copy.exists())
    season = "run", "home/mine.yaml", "--set", "rules.seats=2", "--hands", 600, "--season"
    assert result_of(*season, "far", "--cluster", scheduler) == result_of(*season, "near")


@pytest.mark.parametrize(("config", "file"), [("poker6", "all.phhs"), ("dreidel6", "all.jsonl")])
def test_hooks_travel_in_a_bundle_and_note_what_they_would_at_home(config, file):
    tournament = load(config, {"episodes": 60})
    job = Job(tournament, [HighlightsHook(tournament), HistoryHook(tournament, file)])
    chunk, is_over = RunState(tournament).chunk(next(spans(tournament))), threading.Event()
    answer = Unpacked(bundle := pack(job)).play(pickle.dumps(chunk), lambda: not is_over.is_set())
    is_over.set()
    notes = pickle.loads(answer).notes
    assert notes == job.player().play(chunk).notes and notes["report"] and notes["history"]
    assert b"pathlib" not in bundle + answer  # Linux cannot unpickle a path of Windows


READER = """
import random
from pathlib import Path
from odds import SHARE

class Bot:
    def act(self, view):
        size = int(Path(__file__).with_name("size_%d.txt" % 1).read_text())
        return view.raise_to(size) if view.can_raise and random.random() < SHARE else 0
"""


def test_a_bundle_plays_alike_without_its_folder_and_beside_other_threads(write, tmp_path):
    write("home/bots/bot.py", READER), write("home/bots/odds.py", "SHARE = 0.3")
    write("home/bots/size_1.txt", "700")
    home = tmp_path / "home"
    shutil.copy(ROOT / "tests/agents/samples/json_caller.py", home)
    shutil.copy(ROOT / "tests/release/format-1/poker.onnx", home)
    entries = [
        {"type": "python", "class": f"{home / 'bots/bot.py'}:Bot"},
        {"type": "process", "command": ["python", str(home / "json_caller.py")]},
        {"type": "model", "path": "poker.onnx"},
    ]
    config = {"game": "poker", "rules": {"seats": 2}, "seed": 1, "hands": 60, "agents": entries}
    tournament = load(config, folder=home)
    chunk, is_over = RunState(tournament).chunk(next(spans(tournament))), threading.Event()
    with recording(), contextlib.closing(Job(tournament).player()) as player:
        bundle, here = pack(Job(tournament)), player.play(chunk)
    shutil.rmtree(home)

    def draw_as_dask_does():
        while not is_over.wait(0.001):
            random.random()

    threading.Thread(target=draw_as_dask_does, daemon=True).start()
    far = pickle.loads(Unpacked(bundle).play(pickle.dumps(chunk), lambda: not is_over.is_set()))
    is_over.set()
    assert not isinstance(far, Exception) and not far.first_faults
    np.testing.assert_equal(far.tally.sums, here.tally.sums)


def test_a_worker_of_another_version_is_refused(tmp_path, scheduler, start_worker, command):
    package = tmp_path / "other/tournaments"
    package.mkdir(parents=True)
    shutil.copy(ROOT / "tournaments/__init__.py", package)
    (package / "version.py").write_text('__version__ = "0.0.1"')
    start_worker("old", PYTHONPATH=str(package.parent))
    done = command("run", "poker6", "--cluster", scheduler)
    assert done.returncode == 1 and "has Gelt 0.0.1, and this run needs version" in done.stderr


def test_no_scheduler_is_a_plain_error(command, monkeypatch):
    monkeypatch.setattr("tournaments.cluster.executor._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = command("run", "poker6", "--cluster", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.returncode == 1 and "no Dask scheduler answers" in done.stderr


def test_every_file_that_a_command_names_is_shipped(write):
    for name in ("bot.py", "rules.game", "odds.csv"):
        write(name, "")
    entry = {"type": "acpc", "command": ["python", "bot.py", "rules.game", "--odds=odds.csv"]}
    tournament = load(write("c.yaml", {"game": "poker", "agents": [entry, "random"]}))
    files = pickle.loads(pack(Job(tournament, [])))[2]
    assert {Path(name).name for name in files} == {"bot.py", "rules.game", "odds.csv"}


COUNTED = """
import os

with open(os.environ.get("IMPORTS", os.devnull), "a") as log:
    print(os.getpid(), file=log)

class Bot:
    stateless = True

    def act_batch(self, views):
        return views.raise_pot(0) * 0
"""


def test_a_worker_keeps_its_bots_when_dask_drops_its_copy_of_the_job(
    scheduler, start_worker, write, tmp_path
):
    write("bot.py", COUNTED)
    for name in ("first", "second"):
        start_worker(name, IMPORTS=str(tmp_path / "imports"))
    entry = {"type": "python", "class": "bot.py"}
    tournament = load(write("c.yaml", {"game": "poker", "agents": [entry, "random"]}))
    chunk = RunState(tournament).chunk(next(iter(spans(tournament))))
    cluster = Cluster(scheduler, Job(tournament, []))
    try:
        for _ in range(2):
            for answer in [cluster.submit(chunk) for _ in range(12)]:
                answer()
            time.sleep(3)  # Dask looks for spare copies every two seconds
    finally:
        cluster.close()
    imports = (tmp_path / "imports").read_text().split()
    assert len(imports) == len(set(imports)) == 2


@pytest.mark.parametrize("trusted", [True, False])
def test_a_bots_data_travels_and_what_cannot_is_no_fault_of_its_own(
    scheduler, start_worker, write, result_of, command, trusted
):
    reader = "import pathlib\nclass Bot:\n    def act(self, view):\n        return {}\n"
    size = 'view.raise_to(int(pathlib.Path(__file__).with_name("size_%d" % 1).read_text()))'
    write("class/ada/bot.py", reader.format(size)), write("class/ada/size_1", "300")
    write("class/bo.py", reader.format(size)), write("class/size_1", "400")
    config = {"game": "poker", "seed": 1, "hands": 600, "rules": {"seats": 2}}
    entry = (
        {"folder": "class", "trusted": True}
        if trusted
        else {"folder": "class", "files": "class/size_1"}
    )
    write("c.yaml", config | {"agents": [entry, "maniac"], "match_length": 50})
    start_worker("away", IS_FAR="1")
    far = command("run", "c.yaml", "--season", "far", "--cluster", scheduler, "--json", "-")
    assert far.returncode == 0, far.stderr
    near = result_of("run", "c.yaml", "--season", "near")
    assert json.loads(far.stdout)["standings"] == near["standings"]
    assert "faults" not in near["details"] and "on a worker" not in far.stderr
    far_hands, near_hands = (Path(each, "private/bo/hands.phhs") for each in ("far", "near"))
    assert far_hands.read_bytes() == near_hands.read_bytes()
    if not trusted:  # it sees no variable of the worker's
        return
    write("class/cy.py", reader.format('0 // ("IS_FAR" not in __import__("os").environ)'))
    far = command("run", "c.yaml", "--season", "far", "--cluster", scheduler, "--json", "-")
    assert (
        "cy faults on a worker" in far.stderr and "faults" not in json.loads(far.stdout)["details"]
    )


def test_a_bot_that_crashes_its_process_ends_the_run_and_not_the_worker(write, tmp_path):
    write("bots/bot.py", "import os\nclass Bot:\n    def act(self, view):\n        os._exit(1)")
    write("bots/bot.yaml", {"type": "python", "class": "bot.py"})
    entries = [{"folder": ".", "trusted": True}, "random"]
    tournament = load({"game": "poker", "agents": entries}, folder=tmp_path)
    chunk, is_over = RunState(tournament).chunk(next(spans(tournament))), threading.Event()
    answer = Unpacked(pack(Job(tournament))).play(pickle.dumps(chunk), lambda: not is_over.is_set())
    is_over.set()
    assert "workers died 3 times in a row at the same hands" in str(pickle.loads(answer))
