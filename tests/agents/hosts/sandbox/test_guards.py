"""Each guard, against bots, files and loopback listeners that the tests set up."""

import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

import tournaments
from agents.hosts.sandbox import confinement
from tournaments.config import submissions

CALLER = "class Bot:\n    def act(self, view):\n        return 0\n"
ATTEMPTS = """
import ctypes, fcntl, json, os, resource, socket, sys

def outcome(statement):
    try:
        exec(statement)
    except (OSError, ImportError, KeyError) as error:
        return "refused"
    return "done"

print("outcomes", json.dumps({each: outcome(each) for each in %r}), file=sys.stderr, flush=True)
"""
KEYS = {"game": "poker", "hands": 4, "match_length": 2, "rules": {"seats": 2}}


@pytest.fixture
def compete(write):
    """Play the folder `class` against a built-in, and stop at the first fault."""

    def play(hands=4, **entry):
        agents = [{"folder": "class", **entry}, "always-call"]
        config = write("c.yaml", KEYS | {"seed": 2 * 3**31, "hands": hands, "agents": agents})
        return tournaments.run(config, workers=1, on_fault="stop")

    return play


@pytest.fixture
def listeners(tmp_path):
    """Statements that would each reach a listener of this test's."""
    tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    local = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0)), local.bind(name := f"\0gelt-test-{os.getpid()}")
    with tcp, udp, local:
        yield [
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {name!r})",
        ]


@pytest.fixture
def bystander():
    """A process with a seed on its command line, as the runner has."""
    process = subprocess.Popen([sys.executable, "-c", "input()", "7"], stdin=subprocess.PIPE)
    yield process
    process.kill()
    process.communicate()


@pytest.mark.parametrize("way", ["python", "program", "build", "trusted"])
def test_what_lies_outside_its_own_files_is_out_of_reach(
    way, write, command, listeners, bystander, monkeypatch, tmp_path
):
    """Trusted, the same bot does every one of these, so each refusal is the sandbox's."""
    rival, config = write("class/rival.py", CALLER), tmp_path / "c.yaml"
    victim, note = write("victim.txt", "x"), write("home/note.txt", "x")
    monkeypatch.setenv("ORGANISERS_TOKEN", "x")
    forbidden = [
        *(f"open({str(path)!r}).read()" for path in (config, rival, note)),
        f"open({str(tmp_path / 's/season.sqlite')!r}, 'rb').close()",
        f"os.listdir({str(rival.parent)!r})",
        f"open({str(victim)!r}, 'a').close()",
        f"os.truncate({str(victim)!r}, 0)",
        f"open({str(tmp_path / 'new.txt')!r}, 'w').close()",
        f"os.link({str(victim)!r}, 'linked%d' % os.getpid())",
        f"os.symlink({str(note)!r}, link := 'link%d' % os.getpid()); open(link).read()",
        "os.environ['ORGANISERS_TOKEN']",
        f"os.kill({bystander.pid}, 0)",
        *(f"open('/proc/{bystander.pid}/{each}').read()" for each in ("cmdline", "environ")),
        f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
        f"os.setpriority(os.PRIO_PROCESS, {bystander.pid}, 19)",
        "with open('own.txt') as file: fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)",
        *listeners,
    ]
    allowed = [
        "open('own.txt').read()",
        "open('notes.txt', 'w').write('x')",
        "import mimetypes, shutil; shutil.copy2('own.txt', 'copy.txt'); mimetypes.init()",
        "import sqlite3; sqlite3.connect('%d.db' % os.getpid()).execute('create table t(a)')",
        f"os.chmod({str(victim)!r}, 0o600)",
        "import asyncio, tempfile; asyncio.run(asyncio.sleep(0)); tempfile.TemporaryFile()",
    ]
    if way != "trusted":
        allowed.append("open('table.txt').read()")
        forbidden.append("open('table.txt', 'a')")
    write("class/ada/own.txt", "x"), write("table.txt", "x")
    write("class/ada/tries.py", ATTEMPTS % (forbidden + allowed) + "sys.exit(1)\n")
    write("class/ada/bot.py", "import tries\n" + CALLER)
    entry = {"type": "process", "command": ["python", "tries.py"]}
    if way != "python":
        write("class/ada/bot.yaml", entry | ({"build": entry["command"]} if way == "build" else {}))
    folder = {"folder": "class", "files": "table.txt", "trusted": way == "trusted"}
    write("c.yaml", KEYS | {"agents": [folder], "max_faults": 1})
    mode = victim.stat().st_mode
    done = command("run", "c.yaml", "--season", "s", "--workers", 1, "--json", "-")
    (fault,) = json.loads(done.stdout)["details"]["faults"]
    told = fault["first"]
    outcomes = list(json.loads(told.partition("outcomes ")[2].partition("\n")[0]).items())
    refused = [statement for statement, outcome in outcomes if outcome == "refused"]
    assert len(outcomes) == len(forbidden + allowed)
    assert [outcome == "refused" for _, outcome in outcomes] == [
        way != "trusted" and each in forbidden for each in forbidden + allowed
    ], refused
    assert (victim.stat().st_mode == mode) == (way != "trusted")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("while True: pass", r'(?s)ran past its time_limit of 0.2 s.*"ada.py", line 4 in act'),
        ("hoard = b'x' * 2**27; time.sleep(9)", "went over its memory_limit of 100 MB"),
        ("os.fork(); hoard = b'x' * 2**26; time.sleep(9)", "went over its memory_limit"),
        (
            "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(200)]; "
            "time.sleep(9)",
            "started more than 128 processes and threads",
        ),
        (
            "[open(str(n), 'wb').write(bytes(2**24)) for n in range(9)]; time.sleep(9)",
            "wrote more than its 128 MB of scratch space",
        ),
        (
            "kept = [tempfile.TemporaryFile() for _ in range(9)]; "
            "[each.write(bytes(2**24)) for each in kept]; time.sleep(9)",
            "wrote more than its 128 MB of scratch space",
        ),
        ("open(__file__, 'a')", "PermissionError"),
        ("os.write(4, b'{\"reason\": 1}\\n')", "wrote to the pipe that Gelt uses"),
        ("os._exit(3)", "exited with code 3"),
    ],
)
def test_passing_a_limit_is_a_fault(compete, write, statement, cause):
    source = "import os, tempfile, threading, time\nclass Bot:\n  def act(self, view):\n    "
    write("class/ada.py", source + statement)
    with pytest.raises(RuntimeError, match=cause):
        compete(time_limit=0.2, time_bank=9 * ("time_limit" not in cause), memory_limit="100MB")


def test_a_program_cannot_start_processes_without_bound(compete, write):
    write("class/ada/many.sh", "for n in $(seq 200); do sleep 9 & done; wait")
    write("class/ada/bot.yaml", {"type": "process", "command": ["sh", "many.sh"]})
    with pytest.raises(RuntimeError, match="started more than 128 processes"):
        compete()


LEAVES_THINGS = """
import contextlib, os, time

assert not os.path.exists("notes") and not hasattr(os, "notes")
os.notes = open("notes", "w")
if not os.fork():
    if not (orphan := os.fork()):
        for leave in (os.setsid, os.setpgrp):
            with contextlib.suppress(OSError):
                leave()
        time.sleep(100)
    print("left", orphan, os.getcwd())
    os._exit(0)
os.wait()

class Bot:
    def act(self, view):
        while "hang" in __file__:
            os.write(2, bytes(2**16))
        return 0
"""


@pytest.mark.parametrize("length", [1, 2])
def test_each_match_has_a_process_and_a_folder_that_end_with_it(write, command, length):
    write("class/ada.py", LEAVES_THINGS)
    agents = [{"folder": "class"}, "always-call"]
    write("c.yaml", KEYS | {"hands": 8, "match_length": length, "agents": agents})
    assert command("run", "c.yaml", "--season", "s", "--workers", 1).returncode == 0
    lines = Path("s/private/ada/log.txt").read_text().splitlines()
    assert lines[::2] == [f"--- hand {n}, against always-call" for n in range(1, 9, length)]
    for _, orphan, folder in map(str.split, lines[1::2]):
        assert not psutil.pid_exists(int(orphan)) and not Path(folder).exists()


def test_nothing_outlives_a_killed_runner(write, launch, environment, wait_for, tmp_path):
    write("class/hang.py", LEAVES_THINGS)
    write("c.yaml", KEYS | {"agents": [{"folder": "class", "time_limit": 99}, "always-call"]})
    (scratch := tmp_path / "scratch").mkdir()
    runner = launch("tournaments", "run", "c.yaml", env=environment | {"TMPDIR": str(scratch)})

    def inside():
        working = (each for each in psutil.process_iter(["cwd"]) if each.info["cwd"])
        return [each for each in working if each.info["cwd"].startswith(str(scratch))]

    wait_for(lambda: len(inside()) >= 2)
    runner.kill()
    wait_for(lambda: not inside() and not list(scratch.glob("*/notes")))


def test_a_fork_has_never_held_the_seed(compete, write):
    source = """
        import gc, sys

        class Bot:
            def act(self, view):
                held = [part for each in gc.get_objects() for part in gc.get_referents(each)]
                assert not any(type(each) is int and each // 2 == 3**31 for each in held)
                assert not view.as_batch().records["chance"].any()
                assert "tournaments.runner" not in sys.modules
                return 0
    """
    write("class/ada.py", "import gc; gc.unfreeze()\n" + textwrap.dedent(source))
    assert not any(row.faults for row in compete(time_limit=20).standings)


def test_the_sandbox_changes_no_result(compete, write):
    source = """
        import random

        class Bot:
            won = 0

            def act(self, view):
                mood = len(view.history) + (self.won > 0) + view.to_call + random.randrange(2)
                return view.raise_pot(view.equity()) if mood % 3 else 0

            def observe(self, outcome):
                self.won += outcome.payoffs[outcome.seat]
    """
    write("class/ada.py", source)
    assert compete(20).standings == compete(20, trusted=True).standings


def test_a_machine_without_a_sandbox_refuses_code_and_plays_scripts(compete, write, monkeypatch):
    import py_landlock

    monkeypatch.setattr(py_landlock, "get_abi_version", lambda: 5)
    monkeypatch.setattr(submissions, "why_unavailable", confinement.why_unavailable.__wrapped__)
    write("class/bo/bot.yaml", {"type": "scripted", "actions": ["call"]})
    assert compete().episodes == 4
    write("class/ada.py", CALLER)
    with pytest.raises(ValueError, match=r'Linux 6\.12.*"trusted: true".*container'):
        compete()
    assert len(compete(trusted=True).standings) == 3


def test_only_a_guessable_seed_is_warned_of(write, command, caplog):
    write("class/ada.py", CALLER)
    write("c.yaml", KEYS | {"agents": [{"folder": "class"}, "always-call"]})
    command("run", "c.yaml", "--seed", 2**50)
    assert not caplog.text
    command("run", "c.yaml", "--seed", 20261231)
    assert "can guess the seed 20261231" in caplog.text


@pytest.mark.parametrize(("files", "season"), [(".", "s"), ("class", "s"), ("data", "data/s")])
def test_the_secrets_cannot_be_shared_by_mistake(write, command, files, season):
    write("class/ada.py", CALLER), write("data/table.txt", "")
    write("c.yaml", KEYS | {"agents": [{"folder": "class", "files": files}, "always-call"]})
    done = command("run", "c.yaml", "--season", season)
    assert (done.returncode, "entrant may read" in done.stderr) == (2, True)
