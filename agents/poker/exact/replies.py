"""What a reply wins that plays as the agent does up to the turn or river, and then at its best.

Up to there both ranges are known, and the two seats' results cancel. So the mean of what the reply
wins in each seat from there on is a lower bound on the agent's exploitability.
"""

from typing import NamedTuple

import numpy as np

from agents.poker.exact.forest import REPLY, Ask, Forest, Starts, board_of
from agents.poker.exact.range_probe import RangeProbe
from agents.poker.solver.tree import ALL_IN, Sizes
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.tables import Tables
from envs.jit import Array, entry
from envs.jit.vectors import LANES, aligned_zeros, filled, load, store, where
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE, HOLDING_SETS, HOLDINGS, Card, CardSet
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.table import CALL, RIVER, board_size

SIZES = Sizes((0.2, 0.45, 0.9, 1.8, 4.0, ALL_IN), (0.8, ALL_IN), max_raises=4)
RIVERS = DECK_SIZE - 4
_UNSEEN = RIVERS - 4
"""The rivers that can come once both holdings are known."""
_TURN_HOLDINGS = RIVERS * (RIVERS - 1) // 2
_PADDED = -(-_TURN_HOLDINGS // LANES) * LANES
_STARTS_AT_ONCE = 24


class Tilt(NamedTuple):
    """A move is sampled by its share of the range, to the power `by_share`, times the growth of
    the pot, to the power `by_pot`."""

    by_share: float = 1
    by_pot: float = 0


class Lines:
    """Hands on one board in which each seat holds the agent's whole range, and nobody folds."""

    def __init__(
        self,
        tables: Tables,
        ask: Ask,
        samples: int,
        dice: np.random.Generator,
        tilt: Tilt | None = None,
    ) -> None:
        self.tables, self._ask, self._dice, self._tilt = tables, ask, dice, tilt or Tilt()
        self._reach = np.ones((samples, len(tables), 2, HOLDINGS), np.float32)
        self.weights = 1.0 * (tables.actors != NOBODY)
        """One over the chance with which each line was sampled, or 0 once its betting is over."""

    def play_to(self, street: int, least_share: float) -> tuple[Starts, Array]:
        """Each line that gets there, with the reply in either seat; and the reply's ranges."""
        records = self.tables.records
        for now in range(street):
            while len(rows := np.flatnonzero((records["street"] == now) & (self.weights > 0))):
                self._move(rows)
            self._reach *= HOLDING_SETS & board_of(self.tables, now + 1) == 0
        rows = np.flatnonzero(self.weights).repeat(2)
        seats = np.arange(len(rows)) % 2
        reach, own = self._reach[:, rows, 1 - seats], self._reach[-1, rows, seats]
        return Starts(self.tables.take(rows), seats, reach, least_share * reach[0].sum(1)), own

    def _move(self, rows: Array) -> None:
        views, each = self.tables.due_views(rows), np.arange(len(rows))
        seats, records = self.tables.actors[rows], views.records
        held = self._reach[:, rows, seats]
        moves, chances = self._ask(views, lambda: held)
        chances = chances[..., :HOLDINGS]
        bet, covering = records["bet"][:, None], (records["bets"] + records["stacks"])[:, :2].min(1)
        pot = records["pot"][:, None] + bet - records["bets"][each, seats, None]
        goes_on = (moves >= CALL) & (moves < covering[:, None])
        growth = 1 + 2 * np.maximum(moves * goes_on - bet, 0) / pot
        shares = np.where(goes_on, (chances[-1] @ held[-1, ..., None])[..., 0], 0)
        odds = shares**self._tilt.by_share * growth**self._tilt.by_pot
        totals = odds.cumsum(axis=1)
        picks = (totals > self._dice.random((len(rows), 1)) * totals[:, -1:]).argmax(axis=1)
        self._reach[:, rows, seats] = held * chances[:, each, picks]
        self.weights[rows] *= totals[:, -1] / np.maximum(odds[each, picks], 1e-300)
        self.tables.apply_due(rows, np.where(totals[:, -1] > 0, moves[each, picks], CALL))
        self.weights[self.tables.actors == NOBODY] = 0


def river_cards(board: CardSet) -> Array:
    return np.flatnonzero(CARD_BITS[:DECK_SIZE] & board == 0)


def from_river_to_turn(river: Forest, turn: Forest, values: Array) -> Array:
    """Values on one river, as if on every river that a pair of holdings leaves."""
    return turn.by_column(river.by_holding(values)) * np.float32(RIVERS / _UNSEEN)


class Showdowns:
    """The showdowns of a turn's holdings against each other, over all rivers."""

    def __init__(self) -> None:
        self._leads = aligned_zeros((_TURN_HOLDINGS, _PADDED), np.float32)
        self._ranks = aligned_zeros((2, RIVERS, _PADDED), np.int32)

    def prepare(self, turn: Forest) -> None:
        self._forest, sets = turn, np.resize(HOLDING_SETS[turn.holdings], _PADDED)
        rivers = CARD_BITS[river_cards(turn.board)]
        _count_leads(turn.board, rivers, sets, self._ranks, self._leads)

    def values(self, reach: Array) -> Array:
        """At the forest's leaves, of checking down against the other player's `reach` there."""
        stakes = self._forest.nodes["stake"][self._forest.leaves, None].astype(np.float32)
        return np.asarray(reach @ self._leads[:, :_TURN_HOLDINGS].T * (stakes / _UNSEEN))


@entry
def _count_leads(board: CardSet, rivers: Array, sets: Array, ranks: Array, leads: Array) -> None:
    """By two holdings, the rivers on which the first wins less those on which it loses.

    A holding that a river rules out ranks highest in `ranks[0]` and lowest in `ranks[1]`.
    """
    for river in range(RIVERS):
        for column, holding in enumerate(sets):
            rank, is_out = rank_cards(board | rivers[river] | holding), holding & rivers[river] != 0
            ranks[0, river, column] = 2**31 - 1 if is_out else rank
            ranks[1, river, column] = -1 if is_out else rank
    high, low, width = ranks[0], ranks[1], len(sets)
    for at in range(0, width, LANES):
        for own in range(len(leads)):
            lead = filled(0)
            for river in range(RIVERS):
                lead = where(low[river, own] > load(high, river * width + at), lead + 1, lead)
                lead = where(load(low, river * width + at) > high[river, own], lead - 1, lead)
            store(leads, own * width + at, where(load(sets, at) & sets[own] == 0, lead, 0))


class ExactReply:
    """`least_share` is of the agent's range at the start. In rarer lines the reply never raises."""

    def __init__(
        self, game: Game, probe: RangeProbe, sizes: Sizes = SIZES, least_share: float = 0.004
    ) -> None:
        self._game, self._probe, self._sizes, self._least_share = game, probe, sizes, least_share
        self.turn, self.river = Forest(game, probe.of_ranges), Forest(game, probe.of_ranges)
        self._showdowns = Showdowns()

    def gain(self, street: int, rivers: int, seed: int, deal: int) -> float:
        """In chips, from one board and one line to `street`. Its mean is what the reply wins."""
        tables, probe = self._game.deal(seed, deal), self._probe
        if tables.actors[0] == NOBODY:
            return 0.0
        probe.seed(seed, deal)
        dice = np.random.default_rng([seed, deal, street])
        lines = Lines(tables, probe.of_ranges, probe.samples(tables.views(0)), dice)
        found = lines.play_to(street, self._least_share)
        if not lines.weights[0]:
            return 0.0
        won = self.from_river(*found) if street == RIVER else self.from_turn(*found, rivers, dice)
        cards = DECK_SIZE - board_size(street)
        pairs = cards * (cards - 1) * (cards - 2) * (cards - 3) / 4
        return float(lines.weights[0] * won.mean() / pairs)

    def from_river(self, starts: Starts, ranges: Array) -> Array:
        """By start, the reply's winnings, added up over all pairs of holdings by their reach."""
        river = self.river
        river.grow(starts, self._sizes)
        river.choose()
        river.follow(river.by_column(ranges))
        return np.asarray(river.winnings(REPLY)[: river.roots].sum(1, np.float64))

    def from_turn(
        self, starts: Starts, ranges: Array, rivers: int, dice: np.random.Generator
    ) -> Array:
        """As `from_river`. With fewer than all `RIVERS`, each scores moves chosen on the others.

        Only what the river's betting adds is sampled. Showdowns count every river.
        """
        turn = self.turn
        turn.grow(starts, self._sizes)
        self._showdowns.prepare(turn)
        cards = river_cards(turn.board)
        cards = cards if rivers == RIVERS else dice.choice(cards, rivers)
        added = np.array([self._added_by_river(card) for card in cards])
        checked, whole = self._showdowns.values(turn.reach(turn.leaves)), added.sum(axis=0)
        if rivers == RIVERS:
            folds = [(whole[0] / rivers, whole[-1] / rivers)]
        else:
            folds = [((whole[0] - each[0]) / (rivers - 1), each[-1]) for each in added]
        won = np.zeros(turn.roots)
        for chosen_on, scored_on in folds:
            turn.choose(checked[0] + chosen_on)
            turn.follow(turn.by_column(ranges))
            leaves = turn.plan(turn.leaves) * (checked[-1] + scored_on)
            won += turn.winnings(REPLY, leaves)[: turn.roots].sum(1, np.float64)
        return won / len(folds)

    def _added_by_river(self, card: Card) -> Array:
        """By sample and leaf of the turn, what betting on one river adds for the reply."""
        turn, river, places = self.turn, self.river, self.turn.open_leaves()
        added = np.zeros((turn.samples, len(turn.leaves), _TURN_HOLDINGS), np.float32)
        for first in range(0, len(places), _STARTS_AT_ONCE):
            some = places[first : first + _STARTS_AT_ONCE]
            river.grow(turn.river_starts(some, card), self._sizes)
            river.choose()
            added[0, some] = from_river_to_turn(river, turn, river.added_by_betting())
            if turn.samples > 1:
                river.follow(1)
                river.winnings(REPLY)
                added[1, some] = from_river_to_turn(river, turn, river.added_by_betting())
        return added
