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
    shutil.copytree(Path(envs.__file__).parent / "native", tmp_path / "envs" / "native")
    (tmp_path / "envs" / "__init__.py").touch()
    (tmp_path / "caller.py").write_text(CALLER)

    def run(answer, cache):
        (tmp_path / "envs" / "callee.py").write_text(CALLEE.format(answer))
        variables = environment | {"PYTHONPATH": "", "GELT_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.check_output(command, env=variables, text=True).split()

    return run


def test_cached_code_is_reused_until_a_callee_changes_or_the_file_is_damaged(project, tmp_path):
    cache = tmp_path / "cache"
    assert project(1, cache) == ["compiling", "1"]
    assert project(1, cache) == ["1"]
    (entry,) = (cache / "kernels").iterdir()
    assert project(2, cache) == ["compiling", "2"]
    entry.write_bytes(entry.read_bytes()[:-9])
    assert project(1, cache) == ["compiling", "1"]


def test_a_cache_that_cannot_be_written_only_costs_time(project, tmp_path):
    assert project(1, tmp_path / "caller.py" / "cache") == ["compiling", "1"]
