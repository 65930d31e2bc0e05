"""What a reply wins that plays as the agent does up to the turn or river, and then at its best.

Up to there both ranges are known, and the two seats' results cancel. So the mean of what the reply
wins in each seat from there on is a lower bound on the agent's exploitability.
"""

from typing import NamedTuple

import numpy as np

from agents.poker.exact.forest import OTHER_RAISE, REPLY, Ask, Forest
from agents.poker.solver.tree import ALL_IN, Sizes
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.tables import Tables
from envs.jit import Array, entry
from envs.jit.vectors import LANES, filled, load, store, where
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE, HOLDING_SETS, HOLDINGS, CardSet
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.table import CALL, RIVER, TURN, board_size

SIZES = Sizes((0.2, 0.45, 0.9, 1.8, 4.0, ALL_IN), (0.8, ALL_IN), max_raises=4)
RIVERS = DECK_SIZE - 4
_UNSEEN = RIVERS - 4
"""The rivers that can come once both holdings are known."""
_BY_POT = 0.7
"""What a reply gains grows by about this power of the pot, so big pots are sampled that often."""
_STARTS_AT_ONCE = 24


class Starts(NamedTuple):
    """Tables at the start of a street, and by table what a `Forest` needs to know of each."""

    tables: Tables
    reply_seats: Array
    reach: Array
    """The agent's, by sample, table and holding."""
    ranges: Array
    """The reply's, by table and holding."""


def take(tables: Tables, rows: Array) -> Tables:
    taken = Tables(tables.game, tables.records.take(rows), logged=False)
    taken.log = tables.log
    return taken


def board_of(tables: Tables, street: int) -> CardSet:
    return int(CARD_BITS[tables.records["board"][0, : board_size(street)]].sum())


class Lines:
    """Hands on one board in which each seat holds the agent's whole range, and nobody folds."""

    def __init__(self, tables: Tables, ask: Ask, samples: int, dice: np.random.Generator) -> None:
        self.tables, self._ask, self._dice = tables, ask, dice
        self._reach = np.ones((samples, len(tables), 2, HOLDINGS), np.float32)
        self.weights = 1.0 * (tables.actors != NOBODY)
        """One over the chance with which each line was sampled, or 0 once its betting is over."""

    def play_to(self, street: int, evenness: float = 0) -> Starts:
        """Each line that gets there, with the reply in either seat. `evenness` favours the rare."""
        records = self.tables.records
        for now in range(street):
            while len(rows := np.flatnonzero((records["street"] == now) & (self.weights > 0))):
                self._move(rows, evenness)
            self._reach *= HOLDING_SETS & board_of(self.tables, now + 1) == 0
        rows = np.flatnonzero(self.weights).repeat(2)
        seats, reach = np.arange(len(rows)) % 2, self._reach
        own = reach[-1, rows, seats]
        return Starts(take(self.tables, rows), seats, reach[:, rows, 1 - seats], own)

    def _move(self, rows: Array, evenness: float) -> None:
        views, each = self.tables.due_views(rows), np.arange(len(rows))
        seats, records = self.tables.actors[rows], views.records
        held = self._reach[:, rows, seats]
        moves, chances = self._ask(views, lambda: held)
        chances = chances[..., :HOLDINGS]
        bet, covering = records["bet"][:, None], (records["bets"] + records["stacks"])[:, :2].min(1)
        pot = records["pot"][:, None] + bet - records["bets"][each, seats, None]
        goes_on = (moves >= CALL) & (moves < np.minimum(covering, OTHER_RAISE)[:, None])
        growth = 1 + 2 * np.maximum(moves * goes_on - bet, 0) / pot
        shares = np.where(goes_on, (chances[-1] @ held[-1, ..., None])[..., 0], 0)
        odds = shares ** (1 - evenness) * growth**_BY_POT
        totals = odds.cumsum(axis=1)
        picks = (totals > self._dice.random((len(rows), 1)) * totals[:, -1:]).argmax(axis=1)
        self._reach[:, rows, seats] = held * chances[:, each, picks]
        self.weights[rows] *= totals[:, -1] / np.maximum(odds[each, picks], 1e-300)
        self.tables.apply_due(rows, np.where(totals[:, -1] > 0, moves[each, picks], CALL))
        self.weights[self.tables.actors == NOBODY] = 0


class Showdowns:
    """The showdowns of a turn's holdings against each other, over all rivers."""

    def __init__(self, forest: Forest, board: CardSet) -> None:
        self._forest, count = forest, len(forest.holdings)
        sets = np.zeros(-(-count // LANES) * LANES, np.int64)
        sets[:count] = HOLDING_SETS[forest.holdings]
        rivers = CARD_BITS[:DECK_SIZE][CARD_BITS[:DECK_SIZE] & board == 0]
        leads = np.empty((count, len(sets)), np.float32)
        _count_leads(board, rivers, sets, np.empty((2, RIVERS, len(sets)), np.int32), leads)
        self._leads = leads[:, :count]

    def values(self, reach: Array) -> Array:
        """At the forest's leaves, of checking down against the other player's `reach` there."""
        stakes = self._forest.nodes["stake"][self._forest.leaves, None].astype(np.float32)
        return np.asarray(reach @ self._leads.T * (stakes / _UNSEEN))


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
        self, game: Game, ask: Ask, samples: int, sizes: Sizes = SIZES, least_share: float = 0.004
    ) -> None:
        self._game, self._ask, self._samples = game, ask, samples
        self._sizes, self._least_share = sizes, least_share
        self.turn, self.river = Forest(game, ask), Forest(game, ask)

    def gain(self, street: int, rivers: int, seed: int, deal: int) -> float:
        """In chips, from one board and one line to `street`. Its mean is what the reply wins."""
        dice = np.random.default_rng([seed, deal, street])
        lines = Lines(self._game.deal(seed, deal), self._ask, self._samples, dice)
        starts = lines.play_to(street)
        if not lines.weights[0]:
            return 0.0
        won = self.from_river(starts) if street == RIVER else self.from_turn(starts, rivers, dice)
        cards = DECK_SIZE - board_size(street)
        pairs = cards * (cards - 1) * (cards - 2) * (cards - 3) / 4
        return float(lines.weights[0] * won.mean() / pairs)

    def from_river(self, starts: Starts) -> Array:
        """By start, the reply's winnings, added up over all pairs of holdings by their reach."""
        self.river.set_board(board_of(starts.tables, RIVER))
        least = self._least_share * starts.reach[0].sum(axis=1)
        values = self._river_values(starts.tables, starts.reply_seats, starts.reach, least)[0]
        return np.asarray((values[-1] * self.river.by_column(starts.ranges)).sum(1, np.float64))

    def _river_values(self, tables: Tables, seats: Array, reach: Array, least: Array) -> Array:
        """The reply's values and those of checking down, each by sample, start and column."""
        river = self.river
        river.grow(tables, seats, river.by_column(reach), least, self._sizes)
        found = [(river.choose(), river.checked_down())]
        if self._samples > 1:
            river.follow(1)
            found.append((river.winnings(REPLY)[: river.roots], river.checked_down()))
        return np.array(found).swapaxes(0, 1)

    def from_turn(self, starts: Starts, rivers: int, dice: np.random.Generator) -> Array:
        """As `from_river`. With fewer than all `RIVERS`, each scores moves chosen on the others.

        Only what the river's betting adds is sampled. Showdowns count every river.
        """
        turn, board = self.turn, board_of(starts.tables, TURN)
        turn.set_board(board)
        least = self._least_share * starts.reach[0].sum(axis=1)
        turn.grow(
            starts.tables, starts.reply_seats, turn.by_column(starts.reach), least, self._sizes
        )
        cards = np.flatnonzero(CARD_BITS[:DECK_SIZE] & board == 0)
        cards = cards if rivers == RIVERS else dice.choice(cards, rivers)
        added = np.array([self._added_by_river(board, card) for card in cards])
        checked, whole = Showdowns(turn, board).values(turn.reach(turn.leaves)), added.sum(axis=0)
        if rivers == RIVERS:
            folds = [(whole[0] / rivers, whole[-1] / rivers)]
        else:
            folds = [((whole[0] - each[0]) / (rivers - 1), each[-1]) for each in added]
        won = np.zeros(turn.roots)
        for chosen_on, scored_on in folds:
            turn.choose(checked[0] + chosen_on)
            turn.follow(turn.by_column(starts.ranges))
            won += turn.winnings(REPLY, checked[-1] + scored_on)[: turn.roots].sum(1, np.float64)
        return won / len(folds)

    def _added_by_river(self, board: CardSet, card: int) -> Array:
        """By sample and leaf of the turn, what betting adds on one river, as if on every river."""
        turn, river = self.turn, self.river
        river.set_board(board | int(CARD_BITS[card]))
        added = np.zeros((self._samples, len(turn.leaves), HOLDINGS), np.float32)
        with_chips = np.flatnonzero(turn.tables.actors[turn.leaves] != NOBODY)
        for first in range(0, len(with_chips), _STARTS_AT_ONCE):
            some = with_chips[first : first + _STARTS_AT_ONCE]
            tables, nodes = take(turn.tables, turn.leaves[some]), turn.nodes[turn.leaves[some]]
            tables.records["board"][:, -1] = card
            reach = turn.by_holding(turn.reach(turn.leaves[some]))
            values, checked = self._river_values(
                tables, nodes["reply_seat"], reach, nodes["least_mass"]
            )
            added[:, some] = river.by_holding(values - checked)
        return turn.by_column(added) * np.float32(RIVERS / _UNSEEN)
