import subprocess
import sys
from pathlib import Path


def test_a_program_for_the_first_release_still_runs(tmp_path, environment):
    done = subprocess.run(
        [sys.executable, Path(__file__).parent / "program.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("Everything held.\n")
