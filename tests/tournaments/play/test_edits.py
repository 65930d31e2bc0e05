import json

import pytest

BOT = """
    import pathlib

    class Bot:
        stateless, calls = True, 0

        def act(self, view):
            Bot.calls += 1
            if Bot.calls == 3000:  # as its author might, in an editor
                file = pathlib.Path(__file__)
                file.write_text(file.read_text().replace("return 0", "return -1"))
            return 0
"""


def test_a_run_gives_the_standings_from_before_an_edit(command, write):
    write("bot.py", BOT)
    agents = [{"type": "python", "class": "bot.py"}, "random"]
    write("c.yaml", {"game": "poker", "agents": agents, "hands": 20_000, "seed": 1})
    done = command("run", "c.yaml", "--workers", 1, "--json", "-")
    result = json.loads(done.stdout)
    assert "bot.py changed, and a score" in done.stderr and done.returncode
    assert result["stopped"] == "interrupted" and 0 < result["episodes"] < 3000


@pytest.mark.parametrize(
    "words",
    [
        ["bench", "bot.py", "--seats", 2, "--hands", 1000],
        ["exploit", "bot.py", "--method", "local", "--hands", 100],
        ["compare", "bot.py", "always-call"],
    ],
)
def test_no_score_is_given_for_two_versions(command, write, words):
    write("bot.py", BOT)
    done = command(*words, "--workers", 1)
    assert (done.returncode, done.stdout) == (1, "")
    assert "bot.py changed, and a score" in done.stderr


READER = """
    import os, pathlib, sqlite3

    data = pathlib.Path(__file__).with_name("data.txt")

    class Bot:
        stateless, calls = True, 0

        def __init__(self):
            self.action = -int(data.read_text())

        def act(self, view):
            Bot.calls += 1
            if Bot.calls == 50:
                {}
            return self.action
"""
BY_ANOTHER = "os.system(f'echo {} > {{data}}')"
DUEL = {"game": "poker", "seed": 1, "hands": 400}
DUEL |= {"agents": [{"type": "python", "class": "bot.py"}, "random"]}


@pytest.mark.parametrize("words", [["run", "c.yaml"], ["compare", "bot.py", "always-call"]])
def test_data_that_a_bot_reads_is_watched_too(command, write, words):
    write("bot.py", READER.format(BY_ANOTHER.format(1))), write("data.txt", "0")
    write("c.yaml", DUEL)
    done = command(*words, "--workers", 1)
    assert "data.txt changed, and a score" in done.stderr and done.returncode


@pytest.mark.parametrize(
    "statement",
    [
        BY_ANOTHER.format(0),
        "os.utime(__file__, (1, 1))",
        "data.write_text('1')",
        "data.with_suffix('.new').write_text('1'); data.with_suffix('.new').replace(data)",
        "sqlite3.connect(data.with_name('notes.db')).execute('create table hands (n)')",
    ],
)
def test_the_same_content_and_a_bots_own_notes_are_no_edit(result_of, write, statement):
    write("bot.py", READER.format(statement)), write("data.txt", "0"), write("notes.db", "")
    write("c.yaml", DUEL)
    assert result_of("run", "c.yaml", "--workers", 1)["stopped"] == "episodes"


def test_a_season_keeps_nothing_of_an_edit_under_the_old_version(command, result_of, write):
    # The organiser's own bot stands in for whoever edits the submission.
    edit = "pathlib.Path('class/cy/data.txt').write_text('1')"
    write("bot.py", READER.format(edit)), write("data.txt", "0")
    write("class/cy/bot.py", READER.format("pass")), write("class/cy/data.txt", "0")
    agents = [{"folder": "class"}, {"type": "python", "class": "bot.py"}]
    write("c.yaml", DUEL | {"agents": agents, "match_length": 200})
    done = command("run", "c.yaml", "--season", "s", "--workers", 1)
    assert done.returncode == 1 and "The round is not finished" in done.stderr

    write("bot.py", READER.format("pass")), write("class/cy/data.txt", "0")
    stopped, clean = (result_of("run", "c.yaml", "--season", name) for name in ("s", "clean"))
    assert stopped["standings"] == clean["standings"]


def test_training_goes_on_without_scores_against_an_edited_opponent(command, write):
    write("bot.py", BOT.replace("3000", "100"))
    bot = {"type": "python", "class": "bot.py"}
    keys = {"steps": 2000, "opponents": [bot], "evaluate": {"against": [bot], "episodes": 100}}
    write("c.yaml", {"game": "poker", "rules": {"seats": 2}} | keys)
    done = command("train", "c.yaml", "--out", "t")
    assert done.returncode == 0 and "Against" not in done.stdout
    assert "without a score against bot: play stopped" in done.stderr
