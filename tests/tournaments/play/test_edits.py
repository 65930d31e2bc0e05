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
    assert "bot.py changed during play" in done.stderr and done.returncode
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
    assert "bot.py changed during play" in done.stderr
