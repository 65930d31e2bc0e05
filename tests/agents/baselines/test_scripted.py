import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
from envs.dreidel import BOLD, CAREFUL, PLAIN
from envs.inputs.errors import InputError
from envs.poker import CALL, FOLD, situation
from envs.poker.cards.notation import read_cards
from envs.poker.cards.ranges import read_range
from envs.registry import make_game

# The big blind, with top pair, faces a bet of 300 into 600 on the flop.
SPOT = {
    "seats": 3,
    "hole": "AhQd",
    "board": "Qs7c2d",
    "actions": "raise 300, fold, call, check, raise 300",
}


def scripted(*rules):
    return agents.make({"type": "scripted", "script": list(rules)})


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        ("street", "flop", "turn..river"),
        ("position", ["sb", "bb"], "button"),
        ("hand", "TT+, AJo+", "AQs, KQo"),
        ("made_hand", "pair", ">= two pair"),
        ("equity", ">= 0.75", "< 75%"),
        ("pot_odds", "0.23..0.25", "> 0.25"),
        ("to_call", "3bb", "< 300"),
        ("stack", "9700", "> 97bb"),
        ("pot", "950", "<= 9bb"),
        ("players_left", 2, "3..10"),
        ("raises", "1", "0"),
        ("chance", 1, 0),
    ],
)
def test_each_condition_of_poker(condition, holds, fails):
    view = situation(**SPOT)
    assert scripted({"if": {condition: holds}, "do": "call"}).act(view) == CALL
    assert scripted({"if": {condition: fails}, "do": "call"}).act(view) == FOLD


@pytest.mark.parametrize(
    ("move", "action"),
    [
        ("fold", FOLD),
        ("check", FOLD),
        ("call", CALL),
        ("min-raise", 600),
        ("raise 3bb", 600),
        ("raise 8.5bb", 850),
        ("raise 0.75pot", 300 + 937),
        ("raise 1000pot", 9700),
        ("all-in", 9700),
    ],
)
def test_each_action_is_the_nearest_legal_one(move, action):
    assert scripted({"do": move}).act(situation(**SPOT)) == action


def test_the_first_matching_rule_is_played_and_each_chance_is_its_own():
    agent = scripted(
        {"if": {"bank": "< 10"}, "do": "plain"},
        {"if": {"pot": 6, "players_left": 6, "chance": 0.5}, "do": "bold"},
        {"if": {"chance": "50%"}, "do": "careful"},
    )
    views = make_game("dreidel", {"bank": 11}).deal(1, range(20_000)).views(range(20_000))
    shares = np.bincount(agent.act_batch(views)) / 20_000
    assert shares[[BOLD, CAREFUL, PLAIN]] == pytest.approx([0.5, 0.25, 0.25], abs=0.012)


def test_a_list_of_actions_repeats_and_starts_afresh():
    agent = agents.make({"type": "scripted", "actions": ["bold", "careful", "plain"]})
    for deal in range(3):
        tables = make_game("dreidel", {"seats": 2, "bank": 50}).deal(1, deal)
        for _ in range(8):
            tables.apply(0, agent.act(tables.views(0)[0]))
        assert [spin.action for spin in tables.events(0)[::2]] == [BOLD, CAREFUL, PLAIN, BOLD]


@pytest.mark.parametrize(
    ("text", "holdings", "inside", "outside"),
    [
        ("TT+", 30, "TcTd", "9c9d"),
        ("A2s-A5s", 16, "5hAh", "Ah6h"),
        ("KQo", 12, "KcQd", "KcQc"),
        ("ATs+", 16, "AsKs", "As9s"),
        ("54s-76s", 12, "6d5d", "7d5d"),
        ("AK", 16, "AcKc", "AcQc"),
        (99, 6, "9c9d", "TcTd"),
    ],
)
def test_ranges(text, holdings, inside, outside):
    held = read_range(text)
    assert held.sum() == 2 * holdings
    assert held[tuple(read_cards(inside))] and not held[tuple(read_cards(outside))]


WORDS = [
    *"AKT29so+-,. %<>=",
    "..",
    "bb",
    "pot",
    "raise ",
    "1e99",
    "9" * 30,
    "nan",
    "Ah",
    "flop",
    "pair",
]
TEXT = st.lists(st.sampled_from(WORDS), max_size=6).map("".join)
CONDITIONS = ["hand", "street", "made_hand", "equity", "to_call", "raises", "chance"]


@given(st.sampled_from(CONDITIONS), TEXT | st.lists(TEXT, max_size=2) | st.floats(), TEXT)
def test_any_script_is_refused_or_plays_legally(condition, value, amount):
    view = situation(**SPOT)
    for rule in ({"if": {condition: value}, "do": "call"}, {"do": f"raise {amount}"}):
        with contextlib.suppress(InputError):
            assert scripted(rule).act(view) in (FOLD, CALL, *range(600, 9701))


def test_a_weighted_hand_matches_that_share_of_the_time(result_of, write):
    rules = [{"if": {"hand": "AA, KQo:0.25"}, "do": "call"}]
    bot = write("bot.yaml", {"type": "scripted", "script": rules})
    asked = result_of("ask", bot, "--hole", "KhQd", "--trials", 4000)
    shares = {row["move"]: row["frequency"] for row in asked["actions"]}
    assert shares == pytest.approx({"call 100": 0.25, "fold": 0.75}, abs=0.025)
