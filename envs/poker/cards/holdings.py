"""The 1,326 pairs of hole cards, in the order that every array over a whole range has."""

import itertools

import numpy as np

from envs.poker.cards.deck import CARD_BITS, DECK_SIZE

HOLDING_CARDS = np.array(list(itertools.combinations(range(DECK_SIZE), 2)))
"""By holding, its lower card and its higher."""
HOLDING_SETS = CARD_BITS[HOLDING_CARDS].sum(axis=1)
HOLDINGS = len(HOLDING_CARDS)
HOLDING_OF = np.zeros((DECK_SIZE, DECK_SIZE), np.int64)
"""By two different cards in either order, their holding."""
HOLDING_OF[*HOLDING_CARDS.T] = HOLDING_OF[*HOLDING_CARDS.T[::-1]] = np.arange(HOLDINGS)
