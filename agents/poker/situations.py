"""Hold'em's decisions as a player would group them. docs/review.md defines the classes of hand."""

from collections.abc import Mapping

import numpy as np

from agents.valuation.situations import Situations
from envs.core.views import Views
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import bit_length, count_bits
from envs.poker.cards import ranking
from envs.poker.cards.deck import HOLE_CLASSES, CardSet, hole_class, hole_class_name
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.strength import count_outs
from envs.poker.rules.table import (
    CALL,
    FOLD,
    POSITIONS,
    PREFLOP,
    STREETS,
    board_set,
    hole_set,
    position_of,
    starting_hand,
)
from envs.poker.views import PokerViews

_FACING = {
    "no raise": "with no raise yet",
    "no bet": "with no bet yet",
    "bet": "facing a bet",
    "raise": "facing a raise",
    "re-raise": "facing a re-raise",
}
_HANDS = {
    "premium": "a premium hand",
    "strong": "a strong hand",
    "medium": "a medium hand",
    "weak": "a weak hand",
    "nothing": "no pair and no draw",
    "draw": "a draw",
    "weak pair": "a weak pair",
    "top pair": "top pair or an overpair",
    "two pair or trips": "two pair or trips",
    "straight or better": "a straight or better",
}
_PERCENTILES = np.array([0.05, 0.2, 0.55])
"""Where the classes of starting hands end."""
_NOTHING, _DRAW, _WEAK_PAIR, _TOP_PAIR, _TWO_PAIR, _STRAIGHT = range(4, 10)
_SEATS = {"sb": "in the small blind", "bb": "in the big blind", "button": "on the button"}
_SEATS |= {"early": "in early position", "middle": "in middle position", "cutoff": "in the cutoff"}
_SHOWN_RAISES = (0.5, 1.0)
_FEATURES = {
    "street": STREETS,
    "facing": tuple(_FACING),
    "hand": tuple(_HANDS),
    "position": POSITIONS,
}


class HoldemSituations(Situations):
    features = _FEATURES
    minor_features = ("position",)
    moves = ("fold", "check", "call", "bet", "raise")
    starting_hands = tuple(map(hole_class_name, range(HOLE_CLASSES)))

    def classify(self, views: Views) -> Array:
        _classify_all(views.records, found := np.empty((len(views), 4), np.int64))
        return found

    def phrase(self, where: Mapping[str, str]) -> str:
        hand = where.get("hand")
        parts = where["street"].title(), _SEATS.get(where.get("position", ""))
        more = _FACING.get(where.get("facing", "")), hand and f"holding {_HANDS[hand]}"
        return ", ".join(filter(None, (*parts, *more)))

    def kinds(self, views: Views, moves: Array) -> Array:
        assert isinstance(views, PokerViews)
        calls, raises = 1 + (views.to_call > 0), 3 + (views.records["bet"] > 0)
        return np.select([moves > CALL, moves == CALL], [raises[:, None], calls[:, None]])

    def sizes(self, views: Views, moves: Array) -> Array:
        assert isinstance(views, PokerViews)
        added = np.maximum(moves - views.records["bet"][:, None], 0)
        return np.array(added / (views.pot + views.to_call)[:, None])

    def options(self, views: Views, action: int) -> dict[int, str]:
        view = views[0]
        named = {FOLD: "fold", CALL: f"call {view.to_call:,}"} if view.to_call else {CALL: "check"}
        totals = {*map(view.raise_pot, _SHOWN_RAISES), view.raise_to(view.max_raise_to), action}
        verb = "raise to" if any(view.bets) else "bet"
        return named | {total: f"{verb} {total:,}" for total in sorted(totals) if total > CALL}

    def starting_hand(self, records: Array, seats: Array) -> Array:
        holes = records["hole"][np.arange(len(records)), seats].tolist()
        return np.array([hole_class(*hole) for hole in holes], np.int64)


@kernel
def _class_after_the_flop(hole: CardSet, board: CardSet) -> int:
    """What the hole cards add to the board, since everybody holds the board's own hand."""
    rank, own_ranks = ranking.rank_cards(hole | board), ranking.ranks_present(hole)
    category, making = ranking.category_of(rank), ranking.making_ranks(rank)
    if category >= ranking.STRAIGHT:
        if count_bits(board) < 5 or rank > ranking.rank_cards(board):
            return _STRAIGHT
    elif category != ranking.HIGH_CARD and making & own_ranks:
        if category == ranking.TRIPS or count_bits(making & own_ranks) == 2:
            return _TWO_PAIR
        is_below = ranking.ranks_present(board) >> bit_length(making & own_ranks)
        return _WEAK_PAIR if is_below else _TOP_PAIR
    return _DRAW if count_outs(hole, board) >= 8 else _NOTHING


@entry
def _classify_all(views: Array, found: Array) -> None:
    for row in range(len(views)):
        view, hand = views[row], 0
        raises = view.raise_count[view.street]
        if view.street == PREFLOP:
            facing = 2 + min(raises, 2) if raises else 0
            for bound in _PERCENTILES:
                hand += PERCENTILE[starting_hand(view, view.actor)] > bound
        else:
            facing = 1 + min(raises, 2)
            hand = _class_after_the_flop(hole_set(view, view.actor), board_set(view, view.street))
        found[row, 0], found[row, 1], found[row, 2] = view.street, facing, hand
        found[row, 3] = position_of(view.actor, view.seats)
