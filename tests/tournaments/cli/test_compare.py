import html
import re
import shlex

import pytest

import tournaments


def test_a_verdict_does_not_hide_that_one_side_was_disqualified(command, write):
    bot = write("mute.py", "class Mute:\n    def act(self, view):\n        pass\n")
    forfeit = "--set", "on_fault=forfeit", "--set", "max_faults=1"
    done = command("compare", "always-call", bot, "--episodes", 100, *forfeit)
    assert "mute had 1 fault, and was disqualified" in done.stderr


def test_a_freezeout_of_two_is_heads_up(command):
    freezeout = "--set", "format=freezeout", "--episodes", 4
    assert "4 tournaments heads-up" in command("compare", "random", "maniac", *freezeout).stdout


FOLDER = "{type: scripted, name: Folder, actions: [fold]}"
FOLDS_TO_RAISES = FOLDER, "always-raise", "--seed", 1, "--set", "luck=duplicate"
"""Folder loses both blinds in turn, 75 bb/100, so it is 150 behind."""


def test_the_styles_follow_the_verdict(command):
    sentence, *rest = command("compare", *FOLDS_TO_RAISES, "--details").stdout.splitlines()
    rows = {line.split()[0]: line.split()[1:3] for line in rest if line.strip()}
    assert sentence.startswith("always-raise is better than Folder")
    assert (rows["agent"], rows["Folder"]) == (["VPIP", "PFR"], ["0%", "0%"])
    assert rows["always-raise"] == ["100%", "100%"]


@pytest.mark.parametrize(
    ("words", "code", "told"),
    [
        (["--margin", 151], 0, "Folder is surely no more than 151 bb/100 behind always-raise"),
        (["--margin", 149], 3, "Folder is surely more than 149 bb/100 behind always-raise"),
        (["--margin", 151, "--hands", 200], 3, "Folder may be more than 151 bb/100 behind"),
        (["--margin", 151, "--hands", 2], 3, "Folder may be more than 151 bb/100 behind"),
    ],
)
def test_not_worse_is_settled_at_the_margin_and_not_at_zero(command, words, code, told):
    done = command("compare", *FOLDS_TO_RAISES, "--require-not-worse", "--workers", 1, *words)
    assert done.returncode == code
    assert told in done.stdout


def test_the_default_margin_does_not_let_a_random_player_pass_in_kuhn(command):
    words = "--game", "kuhn", "--require-not-worse", "--seed", 1, "--workers", 1
    assert command("compare", "random", "cfr", *words).returncode == 3
    assert command("compare", "cfr", "cfr", *words).returncode == 0


def test_a_harmless_refactor_is_not_worse_but_a_disqualified_bot_fails(command, write):
    same = write("same.py", "class Same:\n    def act(self, view):\n        return 0\n")
    mute = write("mute.py", "class Mute:\n    def act(self, view):\n        pass\n")
    rest = "always-call", "--require-not-worse", "--margin", 50, "--seed", 1, "--workers", 1
    assert command("compare", same, *rest).returncode == 0
    assert command("compare", mute, *rest, "--set", "on_fault=forfeit").returncode == 3


def test_the_report_has_replays_and_a_command_that_repeats_it(command, tmp_path):
    words = "random", "maniac", "--hands", 200, "--set", "rules.stack=2000", "--field", "random"
    first = command("compare", *words, "--report", "r.html").stdout
    page = (tmp_path / "r.html").read_text("utf-8")
    again = html.unescape(re.search(r'class="command">(.*?)</pre>', page)[1])
    assert command(*shlex.split(again)[1:]).stdout == first
    assert 'id="replayer"' in page


def test_python_takes_the_same_options(tmp_path):
    keys = {"seed": 1, "luck": "duplicate", "workers": 1, "margin": 151}
    report = tmp_path / "r.html"
    found = tournaments.compare(
        "always-fold", "always-raise", require_not_worse=True, report=report, **keys
    )
    assert (found.better, found.not_worse, found.margin) == ("always-raise", True, 151)
    assert "always-raise wins 75.0" in report.read_text("utf-8")
    with pytest.raises(ValueError, match="there is no folder"):
        tournaments.compare("random", "maniac", report=tmp_path / "missing" / "r.html")


def test_a_bot_yaml_is_called_after_its_folder(command, write):
    write("theirs/bot.yaml", "{type: scripted, actions: [call]}")
    done = command("compare", "theirs/bot.yaml", "always-fold", "--hands", 20)
    assert "theirs" in done.stdout and "bot" not in done.stdout
    done = command("compare", "theirs", "always-fold")
    assert done.returncode == 2 and "theirs is a bot's folder: give theirs" in done.stderr


def test_the_field_is_told_from_a_challenger_only_where_their_names_clash(command):
    words = "watch", "always-call", "--game", "kuhn", "--seed", 1, "--field"
    assert "always-call in the field" in command(*words, "always-call").stdout
    other = command(*words, "always-raise").stdout
    assert "always-raise" in other and "in the field" not in other
