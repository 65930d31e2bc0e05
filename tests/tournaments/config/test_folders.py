import json
import pickle
import shutil
from pathlib import Path

import pytest

from tournaments.cluster.job_bundle import Unpacked, pack
from tournaments.config.loading import load
from tournaments.play.chunks import ChunkResult, spans
from tournaments.play.executors import Job
from tournaments.play.state import RunState

CALLER = "class Caller:\n    def act(self, view):\n        return 0\n"
EXAMPLE = Path(__file__).parents[3] / "examples" / "bots" / "bot.py"


@pytest.fixture
def classroom(write):
    files = {
        "ada.py": "import sizes\n" + CALLER + "class Final(Caller): pass",
        "sizes.py": "class Table: pass",
        "bo/bot.py": "import base\nclass Bot(base.Caller): pass",
        "bo/base.py": CALLER,
        "broken.py": "def (",
        "misnamed.py": CALLER.replace("act", "play"),
        "random.py": CALLER,
        "notes.py": "x = 1",
        "README.txt": "",
        "__pycache__/old.py": CALLER,
        "cy/bot.yaml": "{type: process, command: [python, bot.py]}",
    }
    paths = [write(f"class/{name}", text) for name, text in files.items()]
    shutil.copy(EXAMPLE, paths[-1].parent)
    agents = [{"folder": "class/"}, "random"]
    return write(
        "c.yaml", {"game": "poker", "seed": 1, "hands": 500, "match_length": 25, "agents": agents}
    )


def test_every_bot_is_entered_and_the_broken_ones_are_disqualified(command, classroom, caplog):
    done = command("run", classroom, "--set", "on_fault=forfeit", "--json", "-")
    rows = {row["name"]: row["disqualified"] for row in json.loads(done.stdout)["standings"]}
    sound = dict.fromkeys(["ada", "bo", "cy", "random 1", "random 2"], False)
    assert rows == sound | {"broken": True, "misnamed": True}
    assert "notes.py' holds no bot" in caplog.text


def test_check_tries_each_bot(command, classroom):
    done = command("check", classroom)
    assert done.returncode == 3
    assert "ok     ada played 24 hands" in done.stdout
    assert "FAULT  broken raised SyntaxError while it was loading" in done.stdout
    assert "importlib" not in done.stdout
    assert "misnamed.py defines no class with act or act_batch" in done.stdout
    assert done.stdout.endswith("2 of 6 faulted.\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{type: process, command: [node", "not valid YAML"),
        ("{type: proces}", 'Did you mean "process"?'),
        ("survivor", "does not play poker"),
        ("{type: python, class: gone.py}", "there is no file"),
        ("{type: process, command: [node], files: [gone.txt]}", "there is no file"),
    ],
)
def test_a_broken_entry_file_is_that_bots_fault(command, write, text, cause):
    write("class/ada.py", CALLER)
    write("class/bo/bot.yaml", text)
    entry = {"folder": "class", "trusted": text == "survivor"}  # or no built-in may be named
    config = write("c.yaml", {"game": "poker", "hands": 400, "agents": [entry]})
    done = command("run", config, "--set", "on_fault=forfeit", "--out", "kept")
    assert (done.returncode, "bo (disqualified)" in done.stdout) == (0, True)
    assert cause in command("check", config).stdout


def test_an_entry_file_of_any_type_is_fingerprinted_and_shipped(command, write):
    entry = write("class/bo/bot.yaml", "{type: scripted, actions: [call]}")
    keys = {"game": "poker", "hands": 20, "agents": [{"folder": "class"}, "random"]}
    config = write("c.yaml", keys)
    command("run", config, "--out", "kept")
    assert command("resume", "kept", "--episodes", 40).returncode == 0
    bundle = pack(Job(tournament := load(config)))
    entry.write_text("{type: scripted, actions: [fold]}")
    assert 'bot.yaml, a file of "bo", has changed' in command("resume", "kept").stderr
    chunk = RunState(tournament).chunk(next(spans(tournament)))
    assert isinstance(
        pickle.loads(Unpacked(bundle).play(pickle.dumps(chunk), lambda: False)), ChunkResult
    )


@pytest.mark.parametrize(
    ("other", "entered"),
    [
        ("from base import Caller\nclass Trainer: pass", "base.py"),
        ("import base, unittest\nclass Test(unittest.TestCase): pass", "base.py"),
        ("from base import Caller as Old\nclass New(Old): pass", "other.py"),
        ("import base\n" + CALLER, "other.py"),
    ],
)
def test_a_submissions_bot_is_told_from_the_files_that_only_use_it(write, other, entered):
    write("class/bo/base.py", CALLER)
    write("class/bo/other.py", other)
    config = write("c.yaml", {"game": "poker", "agents": [{"folder": "class"}, "random"]})
    assert [each.submission.upload.file.name for each in load(config).entrants[:-1]] == [entered]


def test_a_loose_file_of_another_kind_is_not_dropped_in_silence(command, write, caplog):
    write("class/ada.py", CALLER)
    write("class/bo.ipynb", "{}")
    command("check", write("c.yaml", {"game": "poker", "agents": [{"folder": "class"}, "random"]}))
    assert "bo.ipynb' holds no bot" in caplog.text


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"folder": "nowhere"}, "cannot be read"),
        ({"folder": "."}, "there is no bot in"),
        ({"folder": ".", "salt:1": None}, "a space after the colon"),
        ({"folder": ".", "isolated": True}, 'Did you mean "isolate"?'),
    ],
)
def test_a_bad_entry_is_explained(command, write, entry, cause):
    done = command("check", write("c.yaml", {"game": "poker", "agents": [entry]}))
    assert (done.returncode, cause in done.stderr) == (2, True)
