"""Files that are given in the wrong place, and folders that are named as Gelt's packages."""

import subprocess
import sys

import pytest

BOT = "{}\nclass Mine:\n    def act(self, view):\n        return 0\n"


@pytest.mark.parametrize("name", ["check", "run"])
@pytest.mark.parametrize("word", ["bot.py", "bot.py:Mine", "agent.yaml", "net.onnx"])
def test_an_agent_in_place_of_a_config_gets_a_command_to_try(command, write, name, word):
    write("bot.py", BOT.format("")), write("agent.yaml", "type: random")
    done = command(name, word)
    if (name, word) == ("check", "bot.py"):
        assert done.returncode == 0 and "bot played 500 hands" in done.stdout
        return
    is_upload = (name, word) == ("check", "net.onnx")  # which is not there
    told = "net.onnx: cannot be read" if is_upload else f"gelt compare {word} random"
    assert done.returncode == 2 and told in done.stderr


@pytest.mark.parametrize("text", ["", "# to do\n", "---\n", "{}"])
def test_an_empty_agent_file_is_called_empty(command, write, text):
    done = command("compare", write("agent.yaml", text), "random")
    assert done.returncode == 2 and ": this file is empty" in done.stderr


@pytest.mark.parametrize(
    ("folder", "line", "word"),
    [
        ("agents", "import agents.util", "agents/mine.py:Mine"),
        ("agents", "from agents import util", "agents/mine.py"),
        ("agents", "", "agents.mine:Mine"),
        ("envs", "from envs.util import x", "envs/mine.py:Mine"),
        ("agents", "import agents.util", "{type: python, class: agents/mine.py, isolate: true}"),
    ],
)
def test_a_folder_that_is_named_as_a_package_of_ours_is_blamed(command, write, folder, line, word):
    write(f"{folder}/mine.py", BOT.format(line)), write(f"{folder}/util.py", "x = 1")
    done = command("compare", word, "random", "--game", "kuhn", "--hands", 20)
    assert done.returncode and f"Rename yours, as to my_{folder}" in done.stderr


def test_the_advice_works_and_a_slip_gets_none(command, write):
    write("bot.py", BOT.format("import agents.bse"))
    assert "Rename" not in command("compare", "bot.py", "random", "--game", "kuhn").stderr
    write("agents/mine.py", BOT.format("import util")), write("agents/util.py", "")
    done = command("compare", "agents/mine.py:Mine", "random", "--game", "kuhn", "--hands", 20)
    assert done.returncode == 0


def test_importing_agents_names_a_folder_that_hides_envs(write, tmp_path, environment):
    write("envs/__init__.py", "")
    words = [sys.executable, "-c", "import agents"]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "hides Gelt's own package" in done.stderr


def test_the_advice_on_a_hidden_package_works_for_a_bot_that_imports_it(gelt, write, tmp_path):
    write("agents/__init__.py", "")
    assert "to my_agents, in your imports too. Only if none" in gelt("run", "poker6").stderr
    (tmp_path / "agents").rename(tmp_path / "my_agents")
    write("my_agents/mine.py", BOT.format("import my_agents.util")), write("my_agents/util.py", "")
    done = gelt("compare", "my_agents/mine.py:Mine", "random", "--game", "kuhn", "--hands", 20)
    assert done.returncode == 0
