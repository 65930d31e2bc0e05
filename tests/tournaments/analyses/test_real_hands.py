import csv
import json
import re
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from envs.inputs import files
from envs.poker.histories.reader import split_hands, stream_hands


def hand(actions, *, players=("Ann", "Bob"), blinds=(1, 2), stack=200, **more):
    """Heads-up. The first player has the big blind."""
    fields = {"variant": "NT", "antes": [0, 0], "blinds_or_straddles": blinds, "min_bet": blinds[1]}
    fields |= {"starting_stacks": [stack] * 2, "actions": actions.split(", "), "players": players}
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in (fields | more).items())


def history(*hands):
    return "".join(f"[{number}]\n{text}\n" for number, text in enumerate(hands, 1))


UNSEEN = "d dh p1 ????, d dh p2 ????"
WALK = f"{UNSEEN}, p2 f"
TO_TURN = f"{UNSEEN}, p2 cc, p1 cc, d db Qh8c5h, p1 cc, p2 cc, d db 2d"
ALL_IN = f"{TO_TURN}, p1 cbr 198, p2 cc"
FLUSH_COMES = f"{ALL_IN}, p1 sm AhKh, p2 sm QsQd, d db 3h"
"""Ann wins 100 big blinds with one of her seven outs."""
LOSER_MUCKS = f"{ALL_IN}, d db 3h, p1 sm AhKh, p2 sm"


@pytest.fixture
def standings(write, result_of):
    def score(*hands):
        found = result_of("standings", write("hands.phhs", history(*hands)))
        return found | {row["name"]: row for row in found["standings"]}

    return score


@pytest.fixture
def run(result_of):
    """One of Gelt's own runs, with side pots and antes, and the standings of its history."""
    words = "--hands", 1200, "--set", "luck=none", "--set", "rules.stack=20bb..200bb"
    words += "--set", "rules.ante=10", "--history", "run.phhs", "--workers", 1
    return result_of("run", "poker6", *words), result_of("standings", "run.phhs")


def test_a_history_gives_the_raw_scores_and_styles_of_its_run(run):
    played, read = ({row["name"]: row for row in each["standings"]} for each in run)
    assert (run[1]["luck"], run[1]["episodes"], set(read)) == ("adjusted", 1200, set(played))
    for name, row in played.items():
        for each in (row, read[name]):
            each |= each["details"].pop("score_by_position") | each.pop("details")
        same = set(row) - {"rank", "rank_low", "rank_high", "name", "score", "low", "high"}
        assert read[name]["rank_low"] <= read[name]["rank"] <= read[name]["rank_high"]
        assert {key: read[name][key] for key in same} == pytest.approx({k: row[k] for k in same})
    assert sum(row["score"] for row in read.values()) == pytest.approx(0, abs=1e-6)


def test_luck_is_taken_out_of_a_game_with_no_edge(write, result_of):
    """Both players go all-in at once, so each hand wins or loses 100 big blinds by luck."""
    pusher = {"type": "scripted", "actions": ["all-in"], "copies": 2}
    config = {"game": "poker", "seed": 1, "luck": "none", "episodes": 3000, "agents": [pusher]}
    result_of("run", write("push.yaml", config), "--history", "run.phhs", "--workers", 1)
    row = result_of("standings", "run.phhs")["standings"][0]
    raw_half_width = 1.96 * 100 * 100 / 3000**0.5
    assert row["low"] < 0 < row["high"] < row["low"] + raw_half_width / 2


def test_stakes_vary_and_players_come_and_go(standings):
    found = standings(
        hand(WALK),
        hand(WALK, players=["Cy", "Ann"], blinds=[0.1, 0.25], stack=25),
        hand(f"{UNSEEN}, p2 cbr 600, p1 f", blinds=[100, 200], stack=9000),
    )
    rows = [(row["name"], row["episodes"], row["raw_score"]) for row in found["standings"]]
    assert rows == [("Cy", 1, 40), ("Bob", 2, 25), ("Ann", 3, pytest.approx(-30))]
    assert found["Ann"]["details"]["score_by_position"] == {"bb": -25, "button": -40}
    assert (found["luck"], found["Ann"]["low"]) == ("none", None)


def test_the_interval_is_students_with_room_for_a_lost_stack(standings):
    found = standings(*[hand(WALK), hand(f"{UNSEEN}, p2 cbr 6, p1 f")] * 200)["Ann"]
    variance = np.var([50, -100] * 200, ddof=1) / 400 + 2.5 * (10_000 / 400) ** 2
    expected = stats.t.interval(0.95, 399, -25, variance**0.5)
    assert (found["low"], found["high"]) == pytest.approx(expected)


def test_a_sure_winner_is_named(standings):
    found = standings(*[hand(f"{UNSEEN}, p2 cbr 4, p1 f", stack=10)] * 50)
    assert (found["details"]["winners"], found["details"]["losers"]) == (["Bob"], ["Ann"])


@pytest.mark.parametrize(("count", "is_sure"), [(9, False), (25, True)])
def test_a_report_explains_the_losses_only_of_a_sure_loser(standings, command, count, is_sure):
    """Ann's own interval is below zero both times. To be sure among all players takes more."""
    steal = hand(f"{UNSEEN}, p2 cbr 4, p1 f", stack=10)
    others = [hand(WALK, players=[f"a{n}", f"b{n}"], stack=10) for n in range(15)] * 10
    found = standings(*[steal] * 2 * count, *others)
    assert found["Ann"]["high"] < 0 and ("Ann" in found["details"]["losers"]) == is_sure
    command("report", "hands.phhs")
    assert ("Ann loses 100" in Path("report.html").read_text("utf-8")) == is_sure


def test_an_all_in_with_shown_cards_is_scored_by_its_equity(standings):
    found = standings(hand(FLUSH_COMES), hand(WALK))
    assert (found["luck"], found["Ann"]["raw_score"]) == ("all-in", (10_000 + 50) / 2)
    assert found["Ann"]["score"] == pytest.approx((20_000 * 7 / 44 - 10_000 + 50) / 2)


def test_no_luck_is_taken_out_where_losers_hide_their_cards(standings):
    found = standings(hand(FLUSH_COMES), hand(LOSER_MUCKS))
    assert (found["luck"], found["Ann"]["score"]) == ("none", 10_000)


def test_recorded_stacks_give_the_rake_and_the_winner_of_an_unseen_showdown(standings):
    found = standings(
        hand(FLUSH_COMES, finishing_stacks=[394, 0]),
        hand(f"{ALL_IN}, d db 3h", finishing_stacks=[0, 400]),
        hand(f"{ALL_IN}, d db 3h"),
        hand(TO_TURN, finishing_stacks=[198, 198]),
    )
    assert (found["Ann"]["raw_score"], found["Bob"]["raw_score"]) == (-150, 0)
    assert (found["episodes"], found["details"]["raked"], found["details"]["unfinished"]) == (
        2,
        1,
        2,
    )


def test_bad_hands_are_named_and_the_rest_are_scored(write, command):
    hands = hand(WALK), hand(f"{UNSEEN}, p1 f"), hand(WALK, finishing_stacks=[190, 210])
    done = command("standings", write("h.phhs", history(*hands)).name, "--csv", "-")
    assert done.returncode == 2
    assert 'h.phhs:10: hand 2: actions[2]: "p1 f" is illegal' in done.stderr
    assert "hand 3: finishing_stacks: the actions do not lead to these stacks" in done.stderr
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["name"], row["score"]) for row in rows] == [("Ann", "50.0"), ("Bob", "-50.0")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["h.phh", "./h.phh"], "given twice"),
        (["h.phh", "."], "expected .phh or .phhs files, or else one run folder"),
        (["missing.phhs"], "missing.phhs: no such file"),
        (["cut.phh"], "there is no hand to score: 1 hand with no recorded outcome"),
        (["stars.txt"], "Turn it into PHH first"),
        (["stars.phhs"], "this is PokerStars text"),
    ],
)
def test_bad_sources_are_explained(write, command, words, cause):
    write("h.phh", hand(WALK)), write("cut.phh", hand(TO_TURN))
    write("stars.txt", "PokerStars Hand #1"), write("stars.phhs", "PokerStars Hand #1")
    done = command("standings", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("encoding", "piece"),
    [*product(["utf-16", "cp1252"], [None]), *product(["utf-8", "utf-8-sig"], [None, 1, 7, 200])],
)
def test_a_file_is_cut_alike_whole_or_in_pieces(tmp_path, monkeypatch, encoding, piece):
    noted = hand(WALK) + "note = '''Zoë\n[7]\n'''\n"
    text = "# A comment\n\n" + history(hand(WALK), noted, hand(TO_TURN)).rstrip()
    (tmp_path / "h.phhs").write_text(text, encoding, newline="\r\n")
    if piece:
        monkeypatch.setattr(files, "_MOST_READ_WHOLE", 0)
        monkeypatch.setattr(files, "_PIECE", piece)
    streamed = list(stream_hands(files.read_pieces(tmp_path / "h.phhs")))
    assert [entry.label for entry in streamed] == ["1", "2", "3"]
    assert streamed == list(split_hands(text))


def test_a_streamed_file_in_another_encoding_is_refused(tmp_path, monkeypatch, command):
    (tmp_path / "h.phhs").write_text(history(hand(WALK)), "utf-16")
    monkeypatch.setattr(files, "_MOST_READ_WHOLE", 100)
    done = command("standings", "h.phhs")
    assert done.returncode == 2
    assert "h.phhs: a file this large must be saved as UTF-8" in done.stderr


def test_hands_are_read_before_their_file_ends():
    def endless():
        while True:
            yield history(hand(WALK))

    assert next(stream_hands(endless())).label == "1"


def test_the_report_replays_the_biggest_hands_and_keeps_names_as_text(write, command):
    hero = "d dh p1 7c2d, d dh p2 ????, p2 cbr 6, p1 f"
    names = {"players": ["<b>Ann</b>", "Bob\x1b[2J"]}
    file = write("h.phhs", history(hand(hero, **names), hand(FLUSH_COMES, **names)))
    assert command("report", file).returncode == 0
    page = Path("report.html").read_text("utf-8")
    assert "<b>Ann" not in page and "\x1b" not in page + command("standings", file).stdout
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    own = [each for each in data["replays"] if data["names"][each["agent"]] == "<b>Ann</b>"]
    assert [(each["caption"], each["where"]) for each in own] == [
        ("wins 100 bb with Ah Kh", "h.phhs, hand 2."),
        ("loses 1 bb with 7c 2d", "h.phhs, hand 1."),
    ]
    winnings, *_, grids = data["charts"]
    assert [own[0]["agent"], [0, 1, 2], [0, -1, 99]] in winnings["lines"]
    assert [name for name, _ in grids["grids"]] == ["<b>Ann</b>"]


def test_pluribus_scores_what_its_recorded_stacks_add_up_to(shared, result_of):
    file, won = shared / "phh/pluribus.phhs", defaultdict(list)
    for each in tomllib.loads(file.read_text("utf-8")).values():
        for name, stack in zip(each["players"], each["finishing_stacks"], strict=True):
            won[name].append(stack - 10_000)
    raw = {row["name"]: row["raw_score"] for row in result_of("standings", file)["standings"]}
    assert raw == pytest.approx({name: np.mean(chips) for name, chips in won.items()})
    assert round(raw["Pluribus"], 1) == -3.4


CALLED_DOWN = f"{UNSEEN}, p2 cbr 50, p1 cc, d db Qh8c5h, p1 cc, p2 cc, d db 2d, p1 cc, p2 cc"
CALLED_DOWN += ", d db 3h, p1 cc, p2 cc"
SHOWN = f"{CALLED_DOWN}, p1 sm AhKh, p2 sm QsQd"
BET_AND_FOLD = f"{UNSEEN}, p2 cbr 50, p1 cc, d db Qh8c5h, p1 cbr 60, p2 f"


@pytest.mark.parametrize(
    ("actions", "more", "won"),
    [
        (SHOWN, {"winnings": [96, 0]}, 46),
        (SHOWN, {"winnings": [95.5, 0]}, 45.5),
        (SHOWN, {"winnings": [0, 0]}, 50),
        (SHOWN, {"winnings": [96, 0], "finishing_stacks": [245, 150]}, 45),
        (CALLED_DOWN, {"winnings": [96, 0]}, 46),
        (BET_AND_FOLD, {"winnings": [96, 0]}, 46),
        (BET_AND_FOLD, {"winnings": [156, 0]}, 46),
    ],
    ids=range(7),
)
def test_winnings_are_after_rake(standings, actions, more, won):
    """Each puts 50 chips, or 25 big blinds, into a pot that Ann wins."""
    found = standings(hand(actions, **more))
    assert (found["Ann"]["raw_score"], found["Bob"]["raw_score"]) == (50 * won, -2500)
    assert found["details"]["raked"] == (won < 50)


def test_winnings_need_no_known_stacks(standings):
    text = hand(SHOWN, winnings=[96, 0]).replace("[200, 200]", "[inf, inf]")
    assert standings(text)["Ann"]["raw_score"] == 2300


@pytest.mark.parametrize("winnings", [[0, 96], [120, 0], [50, 0]])
def test_winnings_that_the_hand_cannot_give_are_named(write, command, winnings):
    done = command("standings", write("h.phh", hand(SHOWN, winnings=winnings)))
    assert done.returncode == 2 and "winnings: the actions do not lead to these" in done.stderr


def test_a_name_is_one_player_however_its_accents_are_stored(standings):
    hands = (hand(WALK, players=[name, "Bob"]) for name in ("Zo\u00eb", "Zoe\u0308 "))
    assert standings(*hands)["Zo\u00eb"]["episodes"] == 2


def test_unknown_players_are_not_pooled(standings, command):
    found = standings(hand(WALK, players=["Ann", ""]), hand(WALK, players=[" ", "Ann"]))
    assert [(row["name"], row["episodes"]) for row in found["standings"]] == [("Ann", 2)]
    assert "some players have no name" in command("standings", "hands.phhs").stdout
    assert command("report", "hands.phhs").returncode == 0


@pytest.mark.parametrize("line", ["KEY = 1", "[KEY]", "[[KEY]]", "_a = {b = 1, KEY = 1}"])
@pytest.mark.parametrize("part", ["a.", '"a b" . '])
def test_a_key_of_thousands_of_parts_is_refused(write, command, line, part):
    text = hand(WALK) + line.replace("KEY", part * 3000 + "a")
    assert "at most 16 parts" in command("standings", write("h.phh", text)).stderr


def test_a_report_does_not_tell_where_its_author_keeps_files(write, command, tmp_path):
    assert command("report", write("secret/h.phh", hand(WALK))).returncode == 0
    config = write("secret/c.yaml", {"game": "kuhn", "episodes": 20, "agents": ["random"] * 2})
    assert command("run", config, "--report", "run.html").returncode == 0
    for page, name in (("report.html", "h.phh"), ("run.html", "c.yaml")):
        text = (tmp_path / page).read_text("utf-8")
        assert name in text and "secret" not in text and tmp_path.name not in text
