"""Commands keep the options and the JSON keys of the first release. They may gain more."""

import json
import re
import shlex
from pathlib import Path

import pytest

RECORDED = json.loads((Path(__file__).parent / "commands.json").read_text("utf-8"))
FAULTY = {
    "game": "poker",
    "agents": [{"type": "python", "class": "mute.py"}, "random"],
    "episodes": 12,
    "seed": 1,
    "on_fault": "forfeit",
}


def options_in(help_text):
    """Those that head an entry, and not those that a description mentions."""
    heads = re.findall(r"^  (-\S.*?)(?:  |$)", help_text, re.M)
    return set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", " ".join(heads)))


def keys_in(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{path}[]")}
    if isinstance(value, dict):
        below = {found for key, part in value.items() for found in keys_in(part, f"{path}.{key}")}
        return below | {f"{path}.{key}" for key in value}
    return set()


@pytest.mark.parametrize("name", RECORDED["options"])
def test_a_command_keeps_its_options(command, monkeypatch, name):
    monkeypatch.setenv("NO_COLOR", "1")
    done = command(name, "--help")
    assert done.returncode == 0
    assert set(RECORDED["options"][name].split()) - options_in(done.stdout) == set()


@pytest.mark.parametrize("lines", RECORDED["keys"])
def test_json_keeps_its_keys(command, write, lines):
    write("mute.py", "class Mute:\n    def act(self, view):\n        pass\n")
    write("faulty.yaml", FAULTY)
    *earlier, last = map(shlex.split, lines.split(" && "))
    for words in [*earlier, [*last, "--json", "-"]]:
        done = command(*words)
        assert done.returncode == 0, done.stderr
    assert set(RECORDED["keys"][lines].split()) - keys_in(json.loads(done.stdout)) == set()
