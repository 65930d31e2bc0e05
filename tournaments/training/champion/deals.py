"""The tables and boards that the champion trains on."""

import numpy as np

from agents.poker.champion.sample import HANDS
from envs.core.engine import MAX_SEATS
from envs.core.tables import Tables
from envs.native.compiler import Array
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_SETS
from envs.poker.cards.ranking import rank_rows
from envs.registry import make_game

_SEATS = {2: 56, 3: 6, 4: 3, 5: 3, 6: 19, 7: 2, 8: 2, 9: 7, 10: 2}
"""In percent."""
_BIG_BLIND = 100
_GAME = make_game("poker", {"blinds": (50, _BIG_BLIND)})


def deal_boards(dice: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Boards, and for each the cards of some holdings, evenly spaced from the worst to the best."""
    boards, samples = dice.random((count, DECK_SIZE)).argsort()[:, :5], []
    for board in boards:
        holdings = dice.permutation(HOLDING_CARDS[HOLDING_SETS & CARD_BITS[board].sum() == 0])
        ranks = np.empty(len(holdings), np.int64)
        rank_rows(np.hstack([holdings, np.tile(board, (len(holdings), 1))]), ranks)
        places = (np.arange(HANDS) * len(ranks) + dice.integers(len(ranks))) // HANDS
        samples.append(holdings[ranks.argsort(kind="stable")[places]])
    return boards, np.array(samples)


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
