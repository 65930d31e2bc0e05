"""Run whole commands, and say what they cost."""

import compileall
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_ROOT = Path(__file__).parents[1]
_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of all its processes."""
    megabytes: float
    """The most that any one of its processes held."""
    all_megabytes: float
    """The most that they held together, without the pages of files, which they share."""


@dataclass(frozen=True)
class Gelt:
    """Commands run in `folder`, with `variables` added to the environment."""

    folder: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self):
        return os.environ | self.variables | {"PYTHONPATH": str(_ROOT)}

    def quickest(self, *words):
        return min((self.command(*words) for _ in range(3)), key=lambda cost: cost.seconds)

    def command(self, *words):
        line = [sys.executable, "-m", "tournaments", *map(str, words)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        began, largest, together, spent = time.perf_counter(), 0, 0, {}
        process = psutil.Popen(line, env=self.environment, cwd=self.folder, **quiet)
        while True:
            with contextlib.suppress(psutil.TimeoutExpired):
                code = process.wait(_SECONDS_BETWEEN_LOOKS)
                assert code == 0, (code, line)
                seconds = time.perf_counter() - began
                return Cost(seconds, sum(spent.values()), largest / 1e6, together / 1e6)
            held = []
            for each in [process, *process.children(recursive=True)]:
                # Sampled, since nobody is told the time of a process whose parent was killed.
                with contextlib.suppress(psutil.Error):
                    spent[each] = sum(each.cpu_times()[:2])
                    held.append(each.memory_info())
            for server in _sandbox_servers(process):
                with contextlib.suppress(psutil.Error):
                    spent[server] = sum(server.cpu_times()[:4])  # with its ended forks'
                    held += [each.memory_info() for each in (server, *server.children())]
            largest = max([largest, *(each.rss for each in held)])
            together = max(together, sum(each.rss - getattr(each, "shared", 0) for each in held))


def _sandbox_servers(command):
    """They leave the command's tree of processes. Their forks lead sessions, and they do not."""
    for each in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            is_new = each.create_time() >= command.create_time()
            is_sandbox = is_new and "agents.hosts.sandbox.server:serve" in each.cmdline()
            if is_sandbox and os.getsid(each.pid) != each.pid:
                yield each


@contextlib.contextmanager
def newly_installed():
    """Gelt with an empty cache, in a temporary folder."""
    for package in ("envs", "agents", "tournaments"):
        compileall.compile_dir(_ROOT / package, quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "work")).mkdir()
        yield Gelt(folder, {"GELT_CACHE_DIR": str(Path(name, "cache"))})
