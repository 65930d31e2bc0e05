"""The shipped champion: its arithmetic against NumPy's, and its play against common sense."""

import numpy as np
import pytest

import agents
import tournaments
from agents.poker.champion import network
from agents.poker.champion.agent import SHIPPED
from agents.poker.champion.inputs import BOARD, describe_holding, kind_of_holding, read_board
from agents.poker.champion.network import HAND_WIDTH, read_weights
from envs.core.engine import NOBODY
from envs.jit import entry
from envs.poker import CALL, FOLD, situation
from envs.poker.cards.deck import HOLDING_CARDS, HOLDING_SETS, card_set
from envs.poker.rules.table import FLOP, RIVER, TURN
from envs.registry import make_game

CHAMPION = agents.make("champion")


def chance_of(move, **table):
    return CHAMPION.probabilities(situation(**table).as_batch()).of([move])[0, 0]


@pytest.mark.parametrize(
    ("half", "forward", "threshold"),
    [
        ("situation", network.forward_situation, network.THRESHOLD),
        ("hand", network.forward_hand, 0),
    ],
)
def test_each_half_calculates_as_plain_matrix_products_do(half, forward, threshold):
    dice = np.random.default_rng(1)
    for street in read_weights(SHIPPED):
        *hidden, last = street[half] * network.WEIGHT_UNIT
        found = (dice.random(len(last)) * (dice.random(len(last)) < 0.3)).astype(np.float32)
        values = found.astype(float)
        for layer in hidden:
            values = values @ layer
            values = np.maximum(values - threshold * np.sqrt(np.mean(values**2)), 0)
        forward(street, found)
        assert found == pytest.approx(values @ last, abs=1e-3)


@pytest.mark.parametrize("seats", [2, 5])
def test_a_whole_range_plays_as_its_holdings_do_one_by_one(seats):
    game = make_game("poker", {"seats": seats, "stack": "20bb..200bb", "ante": 10})
    tables, streets = game.deal(3, range(6)), set()
    while len(rows := np.flatnonzero(tables.actors != NOBODY)):
        for row in rows:
            view = tables.views(row)
            moves, chances = CHAMPION.holding_probabilities(view)
            possible = HOLDING_SETS & card_set(view.records["board"][0].tolist()) == 0
            some = np.flatnonzero(possible)[::23]
            views = view.take(0 * some)
            views.records["hole"][:, view.seat[0]] = HOLDING_CARDS[some]
            assert chances[some] == pytest.approx(CHAMPION.probabilities(views).of(moves), abs=1e-6)
            assert not chances[~possible].any()
            streets.add(view[0].street)
        tables.apply(rows, np.where(tables.records["bet"][rows], CALL, 170 * (rows % 2)))
    assert len(streets) == 4


@pytest.mark.parametrize("seats", [2, 3, 6, 10])
@pytest.mark.parametrize("stack", [1000, 4000, 20_000])
def test_it_calls_a_shove_with_aces_and_folds_seven_deuce(seats, stack):
    table = {"stacks": [stack] * seats, "actions": "all-in"}
    assert chance_of(FOLD, hole="AsAh", **table) == 0
    assert chance_of(FOLD, hole="7s2h", **table) == 1


@pytest.mark.parametrize("bet", [100, 170, 333, 600, 1234, 4321, 9700])
def test_on_the_river_it_keeps_the_nuts_and_never_calls_with_the_worst_hand(bet):
    line = f"raise 300, call, check, check, check, check, raise {bet}"
    table = {"stacks": [10_000] * 2, "actions": line, "board": "Ks 9h 6d Jc 4c"}
    assert chance_of(FOLD, hole="QsTh", **table) == 0
    assert chance_of(CALL, hole="3s2h", **table) <= 0.05


def test_the_second_champion_is_the_first_at_three_seats():
    views = make_game("poker", {"seats": 3}).deal(1, range(200)).views(range(200))
    assert (agents.make("champion-2").act_batch(views) == CHAMPION.act_batch(views)).all()


def test_chips_that_it_cannot_win_make_no_difference():
    found = [
        chance_of(CALL, hole="KsTh", stacks=[1800, deep], actions="all-in") for deep in (1800, 9000)
    ]
    assert found[0] == found[1]


def test_only_the_ratio_of_chips_to_blinds_matters():
    small = situation(hole="Ts9s", stacks=[400] * 6, blinds=[2, 4], actions="raise 10")
    large = situation(hole="Ts9s", stacks=[40_000] * 6, blinds=[200, 400], actions="raise 1000")
    chances = [CHAMPION.probabilities(view.as_batch()).of([FOLD, CALL]) for view in (small, large)]
    assert chances[0] == pytest.approx(chances[1], abs=1e-4)


@pytest.mark.parametrize("seats", [2, 6])
def test_it_beats_a_sound_style(seats):
    field = [{"type": "tight-aggressive", "copies": seats - 1}]
    config = {"game": "poker", "format": "gauntlet", "challengers": ["champion"], "agents": field}
    result = tournaments.run(config, rules={"seats": seats}, hands=30_000, seed=4, workers=1)
    assert result.standings[0].low > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["champion", "--set", "rules.betting=limit"], "plays no-limit, and not limit"),
        (["{type: champion, path: missing.npz}"], "missing.npz: cannot be read"),
        (["{type: champion, path: text.npz}"], "is not a file that `gelt champion` wrote"),
        (["{type: champion-2, path: text.npz}", "--set", "rules.seats=3"], "are for two seats"),
        (["resolver", "--set", "rules.seats=3"], "at two seats"),
    ],
)
def test_bad_input_is_explained(command, write, words, message):
    write("text.npz", "not an archive")
    done = command("ask", *words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("street", [FLOP, TURN, RIVER])
def test_holdings_of_one_kind_are_described_alike(street):
    board = np.zeros(1, BOARD)[0]
    for table in make_game("poker", {"seats": 2}).deal(street, range(12)).records:
        read_board(table, street, board)
        rows, cards = {}, int(board["cards"])
        for low, high in HOLDING_CARDS[HOLDING_SETS & cards == 0].tolist():
            describe_holding(low, high, board, row := np.zeros(HAND_WIDTH, np.float32))
            assert (rows.setdefault(_kind(low, high, cards), row) == row).all()


@entry
def _kind(low: int, high: int, cards: int):
    return kind_of_holding(low, high, cards)
