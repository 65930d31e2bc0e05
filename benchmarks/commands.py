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
_SECONDS_BETWEEN_SEARCHES = 2.0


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
    root: Path = _ROOT
    """The checkout."""

    @property
    def environment(self):
        return os.environ | self.variables | {"PYTHONPATH": str(self.root)}

    def quickest(self, *words):
        return min((self.command(*words) for _ in range(3)), key=lambda cost: cost.seconds)

    def command(self, *words):
        line = [sys.executable, "-m", "tournaments", *map(str, words)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        began, largest, together, spent = time.perf_counter(), 0, 0, {}
        process = psutil.Popen(line, env=self.environment, cwd=self.folder, **quiet)
        servers, searched, forked = [], began, 0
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
            if time.perf_counter() > searched + _SECONDS_BETWEEN_SEARCHES:  # each takes a while
                servers = list(_sandbox_servers(self.variables.get("GELT_CACHE_DIR")))
                searched, forked = time.perf_counter(), _own_memory_of_forks(servers)
            for server in servers:
                with contextlib.suppress(psutil.Error):
                    spent[server] = sum(server.cpu_times()[:4])  # with its ended forks'
                    held.append(server.memory_info())
            largest = max([largest, *(each.rss for each in held)])
            own = sum(each.rss - getattr(each, "shared", 0) for each in held)
            together = max(together, own + forked)


def _own_memory_of_forks(servers):
    total = 0
    for server in servers:
        with contextlib.suppress(psutil.Error):
            total += sum(each.memory_full_info().uss for each in server.children())
    return total


def _sandbox_servers(cache):
    """They leave a command's tree of processes, and are known by its cache folder."""
    for each in psutil.process_iter() if cache else ():
        with contextlib.suppress(psutil.Error, OSError):
            is_sandbox = "agents.hosts.sandbox.server:serve" in each.cmdline()
            is_server = is_sandbox and os.getsid(each.pid) != each.pid  # a fork leads its session
            if is_server and each.environ()["GELT_CACHE_DIR"] == cache:
                yield each


@contextlib.contextmanager
def newly_installed(root=_ROOT):
    """Gelt with an empty cache, in a temporary folder."""
    for package in ("envs", "agents", "tournaments"):
        compileall.compile_dir(root / package, quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "work")).mkdir()
        yield Gelt(folder, {"GELT_CACHE_DIR": str(Path(name, "cache"))}, root)
