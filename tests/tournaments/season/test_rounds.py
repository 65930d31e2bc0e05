import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest


def progress(result):
    season = result["details"]["season"]
    assert season["played_episodes"] + season["reused_episodes"] == result["episodes"]
    return season["round"], season["played_episodes"], season["reused_episodes"]


def meetings(result):
    return {(each["a"], each["b"]): each["score"] for each in result["details"]["head_to_head"]}


def column(result, key):
    return {row["name"]: row[key] for row in result["standings"]}


def test_a_round_plays_only_a_changed_entrants_pairings(play, submit, result_of):
    first = play()
    again = play()
    assert (progress(first), progress(again)) == ((1, 1200, 0), (1, 0, 1200))
    assert again["standings"] == first["standings"]
    submit("bo", 0.9)
    second = play()
    assert progress(second) == (2, 600, 600) and second["details"]["season"]["changed"] == ["bo"]
    for pairing, score in meetings(second).items():
        assert (score == meetings(first)[pairing]) == ("bo" not in pairing)
    assert second["standings"] == play(season="fresh")["standings"]
    assert result_of("standings", "s") == second
    submit("bo", 0.2)
    back = play()
    assert progress(back) == (3, 0, 1200) and back["standings"] == first["standings"]


def test_the_standings_are_those_of_the_hands_that_were_played(play, result_of):
    played = play("--history", "all.phhs")
    read = result_of("standings", "all.phhs")
    assert column(read, "raw_score") == pytest.approx(column(played, "raw_score"))
    for name, details in column(played, "details").items():
        assert details["vpip"] == pytest.approx(column(read, "details")[name]["vpip"])


def test_a_new_version_meets_fresh_deals(play):
    def holes():
        play("--history", "new.phhs")
        return set(re.findall(r"d dh p1 (\w+).*?d dh p2 (\w+)", Path("new.phhs").read_text(), re.S))

    first = holes()
    Path("bots/ada.py").write_text(Path("bots/ada.py").read_text() + "# better\n")
    both = holes()
    assert (len(first), len(both)) == (1200, 1200 + 600) and first < both


def test_more_hands_add_to_what_is_there(play):
    play()
    longer = play("--hands", 3600)
    assert progress(longer) == (2, 2400, 1200)
    same_matches = "--set", f"match_length={longer['details']['match_length']}"
    at_once = play("--hands", 3600, *same_matches, season="t")
    assert column(longer, "score") == pytest.approx(column(at_once, "score"))
    assert progress(play("--hands", 600)) == (2, 0, 3600)


def test_entrants_join_and_leave_and_every_pairing_weighs_the_same(play, submit):
    play()
    submit("eve", 0.3)
    joined = play()
    assert progress(joined) == (2, 4 * 120, 1200)
    for name, score in column(joined, "score").items():
        own = [each for (a, _), each in meetings(joined).items() if a == name]
        assert score == pytest.approx(np.mean(own), abs=1e-8)
    Path("bots/cy.py").unlink()
    left = play()
    assert progress(left) == (3, 0, 600 + 3 * 120) and "cy" not in column(left, "rank")
    Path("bots/di.py").rename("bots/dee.py")
    season = play()["details"]["season"]
    assert (season["new"], season["withdrawn"], season["played_episodes"]) == (["dee"], ["di"], 360)


def test_a_version_is_what_its_files_hold_and_not_where_they_lie(play, write, configure):
    reader = (
        "import odds\nfrom pathlib import Path\nTABLE = Path(__file__).parent / 'data' / 'a.txt'"
    )
    write("bots/ada.py", reader + Path("bots/ada.py").read_text())
    write("bots/eve/bot.py", Path("bots/bo.py").read_text())
    parts = [write(f"bots/{name}", "") for name in ("odds.py", "data/a.txt", "eve/deep/net.bin")]
    play("--hands", 200)
    for part, name in zip(parts, ["ada", "ada", "eve"], strict=True):
        part.write_text("1\n")
        assert play("--hands", 200)["details"]["season"]["changed"] == [name]
    for file in Path("bots").rglob("*.py"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    write("bots/eve/.DS_Store", "x")
    shutil.move("bots", "week 2")
    configure(agents=[{"folder": "week 2", "trusted": True}])
    assert progress(play("--hands", 200)) == (4, 0, 200)
    configure(agents=[{"folder": "week 2", "trusted": True, "salt": 1}])
    assert progress(play("--hands", 200)) == (5, 200, 0)


def test_giving_a_file_its_right_name_makes_a_new_version(play, write):
    write("bots/eve/bot.py", "import odds" + Path("bots/bo.py").read_text())
    misnamed = write("bots/eve/odds (1).py", "")
    assert column(play("--hands", 2000), "disqualified")["eve"]
    misnamed.rename("bots/eve/odds.py")
    assert not column(play("--hands", 2000), "disqualified")["eve"]


def test_a_file_that_its_params_name_is_part_of_a_version(play, write, configure):
    write("bots/ada.py", Path("bots/ada.py").read_text() + "\n    def __init__(self, nets): ...")
    ada = {"name": "ada", "type": "python", "class": "bots/ada.py", "params": {"nets": ["a.net"]}}
    configure(agents=[ada, "random", "tight-aggressive"])
    write("a.net", "1")
    play()
    write("a.net", "2")
    assert progress(play()) == (2, 800, 400)


def test_a_bot_that_writes_notes_beside_itself_stays_one_version(play, write):
    code = """
    from pathlib import Path

    class Bot:
        def act(self, view):
            with Path(__file__).with_name("seen.txt").open("a") as notes:
                print(view.hole, file=notes)
            return 0
    """
    write("bots/ada.py", code)
    assert [progress(play("--hands", hands))[1] for hands in (12, 12, 24, 24)] == [12, 0, 12, 0]
    write("bots/seen.txt", "other notes")
    assert play("--hands", 24)["details"]["season"]["changed"] == ["ada"]


def test_an_entry_is_part_of_a_version(play, configure):
    def agents(file, bluff):
        ada = {"name": "ada", "type": "python", "class": f"{file}:Bot"}
        return [ada, {"name": "house", "type": "tight-aggressive", "bluff": bluff}, "random"]

    configure(agents=agents("bots/ada.py", 0.1))
    play()
    shutil.copy("bots/ada.py", "moved.py")
    configure(agents=agents("moved.py", 0.2)[::-1])
    assert progress(play()) == (2, 800, 400)


def test_broken_bots_stop_nobody_and_forfeit_to_all_alike(play, write, configure):
    """`late` plays for a while, which only its first opponents would otherwise meet."""
    write("bots/broken.py", "class Bot:\n  def act(self, view)\n")
    late = "class Bot:\n  def act(self, view):\n    return 0 if view.random() > 0.02 else 1 / 0\n"
    write("bots/late.py", late)
    configure(max_faults=20, hands=3000)
    result = play()
    assert set(result["details"]["disqualified"]) == {"broken", "late"}
    assert column(result, "details")["late"]["vpip"] == 0 and column(result, "faults")["late"] == 20
    assert progress(result) == (1, 3000, 0) and progress(play()) == (1, 0, 3000)
    write("bots/late.py", late.replace("1 / 0", "0"))
    assert not column(play(), "disqualified")["late"]


def test_faults_against_an_entrant_who_returns_count_again(play, write, configure):
    flaky = "class Bot:\n  def act(self, view):\n    return 0 if view.random() > 0.1 else 1 / 0\n"
    write("flaky.py", flaky)

    def against(*rivals):
        entry = {"name": "flaky", "type": "python", "class": "flaky.py"}
        configure(agents=[entry, *rivals], hands=200 * math.comb(1 + len(rivals), 2))
        return next(row for row in play()["standings"] if row["name"] == "flaky")

    faults = [against(rival)["faults"] for rival in ("always-call", "loose-passive")]
    assert max(faults) < 100 <= sum(faults)
    for row in against("always-call", "loose-passive"), against("always-call"):
        assert row["disqualified"] and row["details"]["vpip"] == 0


@pytest.mark.parametrize("hands", [1680, 150])
def test_at_more_seats_only_its_tables_are_played_again(play, submit, configure, hands):
    """Eight bots can form 56 tables of three. With few hands, some of them are drawn."""
    for number in range(4):
        submit(f"x{number}", number / 7)
    configure(rules={"seats": 3}, hands=hands)
    first = play()
    submit("bo", 0.9)
    second = play()
    own = column(first, "episodes")["bo"]
    assert progress(second) == (2, own, hands - own) and own == pytest.approx(
        hands * 3 / 8, rel=0.4
    )
    submit("new", 0.5)
    third = play()
    assert progress(third)[1] == column(third, "episodes")["new"]


def test_drawn_tables_estimate_the_score_against_the_whole_field(result_of, write):
    styles = ["tight-aggressive", "loose-aggressive", "tight-passive", "loose-passive", "maniac"]
    agents = [*styles, "random", "always-call", "always-fold", {"type": "random", "salt": 1}]
    agents += [{"type": style, "name": f"other {style}", "salt": 1} for style in styles]
    write("a.yaml", {"game": "poker", "seed": 1, "agents": agents})
    true = column(result_of("run", "a.yaml", "--hands", 300_000, "--workers", 1), "score")
    rows = result_of("run", "a.yaml", "--hands", 9600, "--workers", 1, "--season", "s")["standings"]
    assert sum(row["low"] < true[row["name"]] < row["high"] for row in rows) >= 12


@pytest.mark.parametrize(
    "keys",
    [
        {"game": "dreidel", "agents": ["random", "always-bold", "survivor"], "rules": {}},
        {"game": "leduc", "agents": ["cfr", "random", "always-call"], "match_length": 10},
        {"game": "kuhn", "agents": ["cfr", "random", "always-call"], "luck": "rollouts"},
        {"agents": ["random", "always-call", "adaptive"], "luck": "none"},
    ],
    ids=["dreidel", "matches", "rollouts", "no rotations"],
)
def test_other_games_and_settings(play, configure, result_of, keys):
    configure(**keys)
    play()
    configure(**keys | {"agents": [*keys["agents"], {"type": "random", "name": "new", "salt": 1}]})
    result = play("--report", "r.html")
    assert progress(result)[1:] == (column(result, "episodes")["new"], 1200)
    assert result_of("standings", "s") == result


def test_a_slow_agent_plays_the_same_deals(play, write):
    code = "class Bot:\n    {}def act(self, view):\n        return 0\n"
    write("bots/ada.py", code.format("async "))
    slow = play("--hands", 120)
    assert progress(slow) == (1, 120, 0) and column(slow, "details")["ada"]["pfr"] == 0
    Path("bots/ada.py").unlink()
    quick = play("--hands", 60, season="t")
    assert meetings(quick).items() <= meetings(slow).items()


def test_stop_plays_the_open_pairings_and_gives_a_new_version_its_share(play, configure):
    def agents(salt):
        twins = [{"name": "a", "type": "cfr"}, {"name": "b", "type": "cfr", "salt": salt}]
        return [*twins, "always-raise", "always-fold"]

    keys = {"game": "leduc", "stop": "decided", "ranking": "runoff", "hands": 30_000}
    configure(agents=agents(1), **keys)
    first = play()
    assert column(first, "episodes")["a"] > 5 * column(first, "episodes")["always-fold"]
    assert first["episodes"] == pytest.approx(30_000, abs=12) and progress(play())[:2] == (1, 0)
    configure(agents=[*agents(1), "random"], **keys)
    assert progress(play())[1] == pytest.approx(4 * 3000, abs=20)
    configure(agents=agents(1), **keys | {"stop": {"precision": 5}})
    assert play()["stopped"] == "precision"


def test_scores_by_position_average_to_the_raw_score_when_pairings_are_unequal(play, submit):
    play()
    submit("eve", 0.9)
    for row in play()["standings"]:
        by_position = row["details"]["score_by_position"].values()
        assert np.mean(list(by_position)) == pytest.approx(row["raw_score"], abs=1e-5)


@pytest.mark.parametrize(("seats", "others"), [(None, 3), (3, 4), (6, 6)])
def test_a_friend_who_dumps_chips_wins_nobody_a_season(result_of, write, seats, others):
    friend = [
        {"if": {"raises": 1, "to_call": "137..237"}, "do": "raise 9999"},
        {"if": {"to_call": 0}, "do": "check"},
    ]
    fed = [{"if": {"to_call": "9762"}, "do": "all-in"}, {"if": {"raises": 0}, "do": "raise 237"}]
    fed.append({"do": "call"})
    sound = [{"type": "tight-aggressive", "range": 0.1 + n / 50, "bluff": 0} for n in range(others)]
    agents = [{"name": "fed", "type": "scripted", "script": fed}, *sound]
    agents.append({"name": "friend", "type": "scripted", "script": friend})
    rules = {"seats": seats} if seats else {}
    write("a.yaml", {"game": "poker", "rules": rules, "seed": 1, "agents": agents})
    words = "run", "a.yaml", "--season", "s", "--workers", 1, "--hands", 60_000
    by_mean = result_of(*words, "--set", "ranking=mean")
    assert column(by_mean, "rank_high")["fed"] == 1
    runoff = result_of(*words)
    assert (
        column(runoff, "rank_low")["fed"] > 1 and column(runoff, "rank_low")["friend"] == others + 2
    )
    assert runoff["details"]["season"]["played_episodes"] == 0
    assert result_of("standings", "s") == runoff


@pytest.mark.parametrize(
    "line",
    [
        "sorted(HERE.glob(NAME[:2] + '*'))",
        "os.listdir(HERE)",
        "os.path.exists(HERE / ('step_%d.txt' % 2))",
        "sqlite3.connect(f'{HERE}/{NAME}').close()",
    ],
)
def test_a_bot_plays_again_once_the_data_that_it_sought_is_there(play, write, line):
    source = "import os, pathlib, sqlite3\nHERE = pathlib.Path(__file__).parent / 'data'\n"
    source += f"NAME = 'txt.2_pets'[::-1]\nclass Bot:\n    act = lambda self, view: 0\n{line}"
    write("bots/ada.py", source), write("bots/data/readme.md", "")
    play("--hands", 120)
    assert play("--hands", 120)["details"]["season"]["played_episodes"] == 0
    write("bots/data/step_2.txt", "1")
    assert play("--hands", 120)["details"]["season"]["changed"] == ["ada"]


def test_a_small_season_is_heads_up_and_check_agrees(command, result_of, write):
    write("a.yaml", {"game": "poker", "hands": 60, "agents": ["random", "maniac", "always-call"]})

    def checked(*words):
        return " ".join(command("check", "a.yaml", *words).stdout.split())

    assert "at 3 seats" in checked() and "A new season would have 2 seats" in checked()
    assert "at 2 seats" in checked("--season", "s") and not Path("s").exists()
    first = result_of("run", "a.yaml", "--season", "s", "--workers", 1)
    assert first["rules"]["seats"] == result_of("standings", "s")["rules"]["seats"] == 2


def test_nobody_wins_a_runoff_at_one_table(command, write):
    agents = ["tight-aggressive", "always-fold", "always-call"]
    write("a.yaml", {"game": "poker", "rules": {"seats": 3}, "seed": 1, "agents": agents})
    done = command("run", "a.yaml", "--season", "s", "--workers", 1, "--hands", 6000)
    told = " ".join(done.stdout.split())
    assert "tight-aggressive does best" in told and "cannot be taken out" in told
    assert not re.search("wins the runoff|by runoff", told)
