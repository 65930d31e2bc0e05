import dataclasses
import hashlib
import json

import numpy as np
import pytest

import agents
from envs.players.dealer import Dealer, Roster
from envs.registry import make_game
from tournaments.analyses.bench import FIELDS, LADDERS, ladders_of

PINS = {
    ("poker", 2): "c5e64eaf a0cadc21 a8501825 8aebcdde df0e0c65 dce1da37",
    ("poker", 6): "f701546b 726c9930 9041e603 b1f962a6 e63cffd8 122414ae",
    ("dreidel", 2): "af544011 87898aa1 99fe425d f857b57a 00f51439 96bbe580",
    ("dreidel", 6): "74e5c961 eecc0871 7678b705 c552ac22 77121cff 6aadb19b",
    ("kuhn", 2): "108c7d55 9247caba 3f06d87c bd3cf023",
    ("leduc", 2): "2a461500 911e873f 83f9edd0 b236b223",
}


def fingerprint(game, name, deals=2000):
    """Of every action in some deals against `random`, and as many against itself."""
    roster = Roster(game, [agents.make(name), agents.make("random")])
    count = int(deals / game.cost)
    tables = game.deal(1, range(count))
    seating = (np.arange(count)[:, None] + np.arange(game.seats)) % 2
    seating[: count // 2] = 0
    Dealer(roster).play(tables, seating)
    actions = [[event.action for event in tables.events(row)] for row in range(count)]
    return hashlib.sha256(repr((actions, tables.payoffs.tolist())).encode()).hexdigest()[:8]


@pytest.mark.parametrize("name", LADDERS)
def test_the_opponents_of_the_first_suite_never_change(name):
    """If this fails, keep the old behaviour under its name, and add the new to a new suite."""
    for ladder in ladders_of("gelt-1", name):
        game = make_game(name, ladder.rules)
        found = " ".join(fingerprint(game, rung) for rung in ladder.rungs)
        assert found == PINS[name, game.seats]


def test_the_tables_and_rungs_of_the_first_two_suites_never_change():
    weak, strong = "always-call random maniac loose-aggressive", "tight-aggressive champion"
    spinners, small = (
        "random always-plain always-bold greedy survivor",
        "always-call always-raise cfr",
    )
    found = [
        (*ladder.rules.values(), ladder.precision, ladder.most_episodes, " ".join(ladder.rungs))
        for game in LADDERS
        for ladder in ladders_of("gelt-2", game)
    ]
    poker, dreidel = ([50, 100], 0, 10_000, "no-limit"), (10, 1, 3, True, 1_000_000)
    assert found == [
        (2, *poker, 5, 300_000, f"{weak} tight-aggressive blueprint champion resolver"),
        (2, [50, 100], 0, 20_000, "no-limit", 10, 200_000, f"loose-aggressive {strong} resolver"),
        (6, *poker, 10, 120_000, f"{weak} shark tight-aggressive mixed champion"),
        (9, *poker, 10, 90_000, f"loose-aggressive {strong}"),
        (2, *dreidel, 0.1, 200_000, f"{spinners} optimal"),
        (6, *dreidel, 0.1, 48_000, f"{spinners} planner"),
        *[(2, 0.01, 2_000_000, f"random {small}")] * 2,
    ]
    assert (
        " ".join(FIELDS["mixed"])
        == "champion shark tight-aggressive loose-aggressive tight-passive"
    )


def test_cards_of_two_suites_agree_on_all_that_they_share(result_of):
    words = "bench", "tight-passive", "--seats", 6, "--hands", 120, "--workers", 1
    old, new = result_of(*words, "--suite", "gelt-1"), result_of(*words)
    assert new["suite"] == "gelt-3" and old["tables"][0]["rungs"] == new["tables"][0]["rungs"][:6]


def test_the_opponents_of_the_second_suite_never_change():
    found = [
        fingerprint(make_game("poker", ladder.rules), "champion")
        for ladder in ladders_of("gelt-2", "poker")
    ]
    found.append(fingerprint(make_game("poker", {"seats": 2}), "resolver", 60))
    assert " ".join(found) == "9fcddb42 e257d6ac 413b75fc 0f667354 217510f3"


def test_the_rung_of_the_third_suite_never_changes():
    ladders = [each for each in ladders_of("gelt-3", "poker") if "champion-2" in each.rungs]
    found = [fingerprint(make_game("poker", each.rules), "champion-2") for each in ladders]
    assert found == ["7421f859", "ccdfd282"]


def test_a_card_of_the_second_suite_does_not_depend_on_the_clock(result_of, monkeypatch):
    words = "bench", "tight-passive", "--suite", "gelt-2", "--hands", 100, "--workers", 1
    cards = []
    for seconds in (1e-9, 1.0):
        monkeypatch.setattr("tournaments.analyses.bench._time", lambda *_, s=seconds: s)
        cards.append(result_of(*words))
    assert cards[0] == cards[1]
    tables = [(table["seats"], table["rules"]["stack"]) for table in cards[0]["tables"]]
    assert tables == [(2, 10_000), (2, 20_000), (6, 10_000), (9, 10_000)]
    assert cards[0]["tables"][0]["not_played"] == ["resolver"]


def test_a_full_card_adds_the_resolver(command):
    words = "--suite", "gelt-2", "--seats", 2, "--hands", 100, "--workers", 1
    printed = command("bench", "always-fold", *words, "--full").stdout
    assert printed.count("\n resolver ") == 2 and "At 200 big blinds" in printed


@pytest.fixture
def short_suite(monkeypatch):
    for name, ladders in LADDERS.items():
        shorter = [dataclasses.replace(ladder, most_episodes=1200) for ladder in ladders]
        monkeypatch.setitem(LADDERS, name, shorter)
    monkeypatch.setattr("tournaments.analyses.exploitability._PLAYED_COST", 6000)


def test_a_card_agrees_with_what_is_known(command):
    card = json.loads(command("bench", "cfr", "--game", "kuhn", "--json", "-").stdout)
    (table,) = card["tables"]
    assert [rung["beaten"] for rung in table["rungs"]] == [True, True, True, False]
    assert table["highest_beaten"] == "always-raise"
    assert all(rung["high"] - rung["score"] <= 0.01 for rung in table["rungs"])
    assert card["exploitability"]["exploitability"] < 1e-4
    assert card["timing"]["seconds_per_decision"] > 0


def test_a_table_that_the_agent_cannot_play_is_left_out(command, short_suite):
    printed = command("bench", "optimal", "--game", "dreidel", "--workers", 1).stdout
    assert "6 seats: left out" in printed and "0.000000 win%, exact" in printed


def test_an_agent_that_heeds_earlier_spins_gets_a_played_reply(command, short_suite):
    cycler = "{type: scripted, actions: [plain, bold]}"
    printed = command("bench", cycler, "--game", "dreidel", "--seats", 2, "--workers", 1).stdout
    assert "Highest rung beaten" in printed and "a reply wins" in printed


def test_a_bot_that_needs_its_turns_in_order_keeps_its_card(command, write, short_suite):
    bot = """
        class Orderly:
            def act(self, view):
                if view.turn:
                    assert view.seat == self.seat
                self.seat = view.seat
                return 0
    """
    printed = command("bench", write("bot.py", bot), "--game", "leduc", "--workers", 1).stdout
    assert "Highest rung beaten" in printed and "a reply wins" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["optimal"], "plays dreidel"),
        (["random", "--suite", "gelt1"], 'Did you mean "gelt-1"'),
        (["random", "--suite", "gelt-2", "--seats", 3], "at 2, 6 and 9"),
        (["random", "--suite", "gelt-1", "--seats", 3], "at 2 and 6"),
    ],
)
def test_bad_input_is_explained(command, words, message):
    done = command("bench", *words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
