"""The tables and boards that the champion trains on."""

import numpy as np

from agents.poker.champion.sample import HANDS
from envs.core.engine import MAX_SEATS
from envs.core.tables import Tables
from envs.native.compiler import Array
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_SETS, HOLDINGS
from envs.registry import make_game

_SEATS = {2: 42, 3: 8, 4: 5, 5: 5, 6: 24, 7: 2, 8: 3, 9: 9, 10: 2}
"""In percent."""
_BIG_BLIND = 100
_GAME = make_game("poker", {"blinds": (50, _BIG_BLIND)})


def deal_boards(dice: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Boards, and for each the cards of some holdings that it leaves possible."""
    boards = dice.random((count, DECK_SIZE)).argsort()[:, :5]
    clashes = CARD_BITS[boards].sum(axis=1)[:, None] & HOLDING_SETS != 0
    order = (dice.random((count, HOLDINGS)) + clashes).argpartition(HANDS)
    return boards, HOLDING_CARDS[order[:, :HANDS]]


def deal_tables(dice: np.random.Generator, boards: Array, each: int) -> Array:
    """By board, `each` hands whose blinds are posted, with all sorts of seats, stacks and antes."""
    count = len(boards) * each
    setup = _GAME.setup(count)
    setup["board"] = boards.repeat(each, axis=0)
    setup["seats"] = dice.choice(list(_SEATS), count, p=np.array([*_SEATS.values()]) / 100)
    depths = np.exp(dice.uniform(np.log(6), np.log(260), count))
    depths = np.select(dice.random((2, count)) < [[0.4], [0.15]], [100, 200], depths)
    spreads = dice.random((count, 1)) * (dice.random((count, 1)) < 0.35)
    stacks = depths[:, None] * np.exp(spreads * dice.standard_normal((count, MAX_SEATS)))
    is_seated = np.arange(MAX_SEATS) < setup["seats"][:, None]
    setup["stacks"] = stacks.clip(2.5, 500) * _BIG_BLIND * is_seated
    kind = dice.random(count)
    setup["ante"] = dice.integers(5, 31, count) * (kind < 0.12)
    setup["big_blind_ante"] = _BIG_BLIND * (kind > 0.93)
    setup["small_blind"] = np.where(dice.random(count) < 0.05, dice.integers(0, 101, count), 50)
    return Tables(_GAME, setup, logged=False).begin(0, 0).records.reshape(len(boards), each)
