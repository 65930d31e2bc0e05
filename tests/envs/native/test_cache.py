import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import envs

CALLER = """
from envs.callee import answer
from envs.native.cache import compile_listeners
from envs.native.compiler import entry

@entry
def ask():
    return answer()

compile_listeners.append(lambda: print("compiling"))
print(ask())
"""
CALLEE = "from envs.native.compiler import kernel\n@kernel\ndef answer():\n    return {}\n"


@pytest.fixture
def project(tmp_path, environment):
    """A copy of the compiler, and a function that calls a kernel in another file."""
    for package in ("native", "inputs"):
        shutil.copytree(Path(envs.__file__).parent / package, tmp_path / "envs" / package)
    (tmp_path / "envs" / "__init__.py").touch()
    (tmp_path / "caller.py").write_text(CALLER)

    def run(answer, cache, **more):
        (tmp_path / "envs" / "callee.py").write_text(CALLEE.format(answer))
        variables = environment | {"PYTHONPATH": "", "GELT_CACHE_DIR": str(cache)} | more
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.check_output(command, env=variables, text=True).split()

    return run


def test_cached_code_is_reused_until_a_callee_changes_or_the_file_is_damaged(project, tmp_path):
    cache = tmp_path / "cache"
    assert project(1, cache) == ["compiling", "1"]
    assert project(1, cache) == ["1"]
    stored = list((cache / "kernels").iterdir())
    assert project(2, cache) == ["compiling", "2"]
    for file in stored:
        file.write_bytes(file.read_bytes()[:-9])
    assert project(1, cache) == ["compiling", "1"]


def test_cached_code_runs_without_numba(project, tmp_path):
    (tmp_path / "caller.py").write_text(f"{CALLER}import sys; print('numba' in sys.modules)")
    assert [project(1, tmp_path / "cache")[-2:] for _ in range(2)] == [
        ["1", "True"],
        ["1", "False"],
    ]


def test_a_callee_is_followed_through_a_plain_import_too(project, tmp_path):
    caller = CALLER.replace("from envs.callee import answer", "import envs.callee as callee")
    (tmp_path / "caller.py").write_text(caller.replace("answer()", "callee.answer()"))
    assert [project(answer, tmp_path / "cache")[-1] for answer in (1, 2)] == ["1", "2"]


def test_a_cache_that_cannot_be_written_only_costs_time(project, tmp_path):
    assert project(1, tmp_path / "caller.py" / "cache") == ["compiling", "1"]


def test_unoptimised_code_is_not_served_to_a_later_run(project, tmp_path):
    assert project(1, tmp_path / "cache", NUMBA_OPT="0") == ["compiling", "1"]
    assert project(1, tmp_path / "cache") == ["compiling", "1"]


def test_a_disabled_compiler_is_named(gelt):
    done = gelt("run", "poker6", env={"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode == 2 and "NUMBA_DISABLE_JIT" in done.stderr
    assert "Traceback" not in done.stderr
