import re
import shutil
import tomllib
from pathlib import Path

import pokerkit
import pytest

TALKER = """
class Bot:
    def act(self, view):
        print("holding", "".join(view.hole))
        return -1 if view.to_call and view.random() < 0.3 else view.raise_pot(view.random() < 0.3)
"""


@pytest.fixture
def talkers(write, configure):
    for name in ("ada", "bo", "cy"):
        write(f"bots/{name}.py", TALKER)
    configure(hands=120, match_length=10, agents=[{"folder": "bots"}])
    return "run", "class.yaml", "--workers", 1, "--season"


def hands_in(path):
    return list(tomllib.loads(Path(path).read_text()).values())


def test_a_team_has_its_hands_as_it_saw_them_and_its_prints(talkers, command):
    assert command(*talkers, "s", "--history", "all.phhs").returncode == 0
    truth = [hand for hand in hands_in("all.phhs") if "bo" in hand["players"]]
    own, log = hands_in("s/private/bo/hands.phhs"), Path("s/private/bo/log.txt").read_text()
    assert [hand["hand"] for hand in own] == [hand["_deal"] for hand in own] == [*range(1, 81)]
    headings = r"--- hand (\d+), against (\w+)\nholding (\w+)"
    printed = {int(number): rest for number, *rest in re.findall(headings, log)}
    for seen, whole in zip(own, truth, strict=True):
        seat = seen["players"].index("bo")
        actions = whole["actions"]
        actions[1 - seat] = f"d dh p{2 - seat} ????"
        assert seen["actions"] == actions
        has_acted = any(re.match(f"p{seat + 1} (f|c)", each) for each in actions)
        expected = [seen["players"][1 - seat], actions[seat][-4:]] if has_acted else None
        assert printed.get(seen["hand"]) == expected
    with Path("s/private/bo/hands.phhs").open("rb") as file:
        for hand in pokerkit.HandHistory.load_all(file):
            assert list(hand)[-1].stacks == hand.finishing_stacks


def test_the_records_are_whole_after_a_stop(talkers, command, write, interrupted):
    """The round stops between a chunk's records and the chunk. `di` is put out on the way."""
    write("bots/di.py", TALKER.replace("print(", "1 / (view.random() > 0.2), print("))
    words = "--hands", 240, "--set", "max_faults=12"
    assert "di (disqualified)" in command(*talkers, "unbroken", *words).stdout
    with interrupted():
        assert command(*talkers, "s", *words).returncode == 130
    command(*talkers, "s", *words)
    for name in ("ada", "bo", "cy", "di"):
        assert len(hands_in(f"s/private/{name}/hands.phhs")) == 120
        for file in ("hands.phhs", "log.txt"):
            mended, unbroken = (Path(each, "private", name, file) for each in ("s", "unbroken"))
            assert mended.read_bytes() == unbroken.read_bytes()


def test_a_flood_of_prints_is_cut_short_and_stays_text(talkers, command, write):
    write("bots/ada.py", TALKER.replace('"holding"', r'"\x1b[2J" + "x" * 10**5'))
    command(*talkers, "s", "--hands", 60)
    log = Path("s/private/ada/log.txt").read_text()
    assert log.count("are left out") == 4 and len(log) < 4 * 270_000 and "\x1b" not in log


def test_stored_records_open(command):
    """This folder stands for users' own: never write it again."""
    shutil.copytree(stored := Path(__file__).with_name("format-2-records"), ".", dirs_exist_ok=True)
    assert command("report", "s").returncode == 0
    assert hands_in("s/private/ada/hands.phhs") == hands_in(stored / "hands.phhs")
    assert Path("s/private/ada/log.txt").read_text() == (stored / "log.txt").read_text()


def test_a_change_to_a_shared_file_plays_its_readers_again(play, write, configure):
    configure(hands=12, agents=[{"folder": "bots", "files": "data"}])
    played = []
    for content in "112":
        write("data/deep/table.txt", content)
        played.append(play()["details"]["season"]["played_episodes"])
    assert played == [12, 0, 12]
