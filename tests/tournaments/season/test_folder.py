import contextlib
import json
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from tournaments.season.ledger import SeasonFolder

RUN = "run", "class.yaml", "--season", "s", "--workers", 1
HELD = """
import os, time
from pathlib import Path

class Bot:
    def act(self, view):
        if os.environ.get("HOLD"):
            Path("held").touch()
            time.sleep(600)
        return 0
"""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "rules.stack=2000"], "rules.stack was 10000 and is now 2000"),
        (["--seed", 2], "seed was 1 and is now 2"),
        (["--set", "luck=none"], 'luck was "adjusted" and is now "none"'),
        (["--set", "match_length=5"], "match_length was 1 and is now 5"),
        (["--set", "game=kuhn"], 'changed: game was "poker" and is now "kuhn". Its'),
        (["--set", "format=freezeout"], "a season is a league"),
        (["--set", "rules.sweep={ante: [0, 1]}"], "one set of rules"),
        (["--out", "elsewhere"], "--out cannot go with --season"),
        (["--season", "bots"], "bots holds ada.py, and no season"),
        (["--season", "class.yaml"], "class.yaml: cannot be read"),
        (["--json", "s/season.sqlite"], "this name is kept"),
    ],
)
def test_what_is_refused_leaves_the_season_as_it_was(play, command, words, cause):
    play("--hands", 12)
    before = Path("s/season.sqlite").read_bytes()
    done = command(*RUN, *words)
    assert done.returncode == 2 and cause in done.stderr
    assert Path("s/season.sqlite").read_bytes() == before


def test_a_season_and_a_run_are_not_taken_for_each_other(play, command):
    play("--hands", 12)
    assert "s holds a season" in command("resume", "s").stderr
    assert "s holds a season" in command("run", "class.yaml", "--out", "s").stderr
    command("run", "class.yaml", "--hands", 12, "--out", "kept")
    assert (
        "holds a run, and not a season" in command("run", "class.yaml", "--season", "kept").stderr
    )


def test_a_silent_config_keeps_the_seed_and_the_seats(play, write, submit):
    write("class.yaml", {"game": "poker", "hands": 40, "agents": [{"folder": "bots"}]})
    first = play("--set", "rules.seats=4")
    submit("eve", 0.5)
    second = play()
    assert (second["seed"], second["rules"]["seats"]) == (first["seed"], 4)
    assert second["details"]["season"]["reused_episodes"] == 40


@pytest.mark.skipif(sys.platform == "win32", reason="kills a process")
def test_a_killed_round_ends_as_an_unbroken_one(play, command, launch, environment, wait_for):
    first = play()
    Path("bots/eve.py").write_text(HELD)
    Path("bots/ada.py").write_text(Path("bots/ada.py").read_text() + "# better\n")
    shutil.copytree("s", "unbroken")
    process = launch("tournaments", *RUN, env=environment | {"HOLD": "1"})
    wait_for(Path("held").exists)
    assert "another process is already playing this season" in command(*RUN).stderr
    process.kill()
    process.wait()
    assert json.loads(command("standings", "s", "--json", "-").stdout)["pairs"] == first["pairs"]
    mended, unbroken = play(), play(season="unbroken")
    played = [each["details"].pop("season")["played_episodes"] for each in (mended, unbroken)]
    assert mended == unbroken and played == [4 * 120, 7 * 120]


@pytest.fixture
def interrupt_after(command, monkeypatch):
    """Begin the first round, and press Ctrl-C once it has stored so many chunks."""
    add_chunk = SeasonFolder.add_chunk

    def run(chunks):
        def add_or_interrupt(self, note):
            if self.chunks == chunks:
                raise KeyboardInterrupt
            add_chunk(self, note)

        with monkeypatch.context() as patch:
            patch.setattr(SeasonFolder, "add_chunk", add_or_interrupt)
            assert command(*RUN).returncode == 130 and not Path("s/site").exists()

    return run


@pytest.mark.parametrize("chunks", [3, 8, 11])
def test_an_interrupted_stage_of_stop_goes_on_as_it_was_planned(
    play, configure, command, interrupt_after, chunks
):
    agents = ["cfr", "always-raise", "always-fold", "random"]
    configure(game="leduc", agents=agents, stop="decided", hands=6000)
    interrupt_after(chunks)
    assert "no round has been finished" in command("standings", "s").stderr
    assert play()["standings"] == play(season="unbroken")["standings"]


def test_an_interruption_does_not_change_whose_fault_is_shown(
    play, write, configure, interrupt_after
):
    """Once `a` is out its tables begin again. The cards in the fault tell where `ed` first sat."""
    write("bots/a.py", "class Bot:\n  def act(self, view): 1 / 0\n")
    write("bots/ed.py", "class Bot:\n  def act(self, view): raise KeyError(view.hole)\n")
    configure(max_faults=5)
    interrupt_after(1)
    assert play()["details"]["faults"] == play(season="unbroken")["details"]["faults"]


def test_a_full_disk_loses_nothing(play, command, monkeypatch):
    connect = sqlite3.connect

    def connect_to_small_disk(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 7")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_to_small_disk)
        done = command(*RUN)
    assert done.returncode == 1 and "disk is full" in done.stderr and "same command" in done.stderr
    mended = play()
    assert 0 < mended["details"]["season"]["reused_episodes"] < 1200
    assert mended["standings"] == play(season="unbroken")["standings"]


def test_workers_change_nothing(play):
    assert play("--workers", 2) == play(season="alone")


def test_a_newer_or_damaged_database_is_refused(play, command):
    play("--hands", 12)
    with contextlib.closing(sqlite3.connect("s/season.sqlite", isolation_level=None)) as database:
        database.execute("DELETE FROM chunks WHERE number = 2")
        assert "damaged (some chunks are missing)" in command(*RUN).stderr
        database.execute("PRAGMA user_version = 3")
    for words in (RUN, ("standings", "s"), ("report", "s")):
        assert "this season has format 3, which is newer" in command(*words).stderr


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_season_opens_and_goes_on(command, result_of, version):
    """These folders stand for users' own: never write them again."""
    shutil.copytree(Path(__file__).with_name(f"format-{version}"), ".", dirs_exist_ok=True)
    stored = json.loads(Path("result.json").read_text())
    for found in (result_of("standings", "s"), again := result_of(*RUN)):
        for row, then in zip(found["standings"], stored["standings"], strict=True):
            assert row.pop("details").items() >= then["details"].items()
            assert {key: row[key] for key in row.keys() & then} == pytest.approx(
                {key: value for key, value in then.items() if key != "details"}
            )
    assert again["details"]["season"].items() >= {"round": 2, "played_episodes": 0}.items()
    shutil.rmtree("s/site")
    shutil.rmtree("bots")
    assert command("report", "s").returncode == 0
    assert "di (withdrawn)" in Path("s/site/index.html").read_text("utf-8")
    assert '"frames"' in Path("s/private/ada/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("log", "keys"),
    [
        ("h.txt", {}),
        ("h.phhs", {}),
        ("h.jsonl", {"game": "dreidel", "agents": ["random", "greedy", "survivor", "always-bold"]}),
    ],
)
def test_going_on_completes_the_hand_log(play, configure, command, interrupted, log, keys):
    """The round stops between writing a chunk's hands and storing it, and its last hand is cut."""
    configure(hands=120, **keys)
    play("--history", f"whole-{log}", season="unbroken")
    with interrupted():
        assert command(*RUN, "--history", log).returncode == 130
    Path(log).write_bytes(Path(log).read_bytes().rstrip()[:-3])
    for _ in range(2):
        play("--history", log)
        assert Path(log).read_bytes() == Path(f"whole-{log}").read_bytes()


@pytest.mark.parametrize(
    ("log", "game"), [("h.txt", "poker"), ("h.phhs", "poker"), ("h.jsonl", "dreidel")]
)
def test_a_run_replaces_its_own_hand_log_and_never_a_seasons(command, write, log, game):
    write("a.yaml", {"game": game, "seed": 123, "episodes": 4, "agents": ["random", "random"]})
    words = "run", "a.yaml", "--workers", 1, "--history", log
    for more in ([], ["--set", "format=freezeout"] * (game == "poker"), [], ["--season", "s"]):
        assert command(*words, *more).returncode == 0
    kept, done = Path(log).read_bytes(), command(*words)
    assert done.returncode == 2 and "a season's episodes" in done.stderr
    assert Path(log).read_bytes() == kept
