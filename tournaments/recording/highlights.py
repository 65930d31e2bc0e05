"""What a report needs beyond the result: winnings over time, and each player's biggest episodes.

A chunk's notes are dicts with a `kind`. They are stored in run folders, so keys are only added.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from envs.core.parts import Narration
from envs.core.tables import Tables
from envs.jit import Array, entry, kernel
from envs.jit.intrinsics import bit_length
from envs.players.dealer import Dealer
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult
from tournaments.play.hooks import Hook
from tournaments.play.playing import make_roster
from tournaments.play.state import RunState
from tournaments.recording.frames import replay_of
from tournaments.schedule.format import Batch, Finished, Reasoning

HIGHLIGHTS = 3
"""How many of each player's wins are kept, and as many of its losses."""
_Episode = TypeVar("_Episode")


class Big(NamedTuple, Generic[_Episode]):
    player: int
    size: float
    """Below zero for a loss."""
    episode: _Episode


class Biggest(Generic[_Episode]):
    """Of two that are equally big, the earlier stays."""

    def __init__(self, players: int, most: int = HIGHLIGHTS) -> None:
        self._most = most
        self._kept: dict[tuple[int, bool], list[Big[_Episode]]] = {}
        self._bars = np.zeros((players, 2))
        """By player, the size that a loss, and a win, must beat."""

    def offer(self, player: int, size: float, episode: Callable[[], _Episode]) -> None:
        """`episode` is called only if this one is to be kept."""
        if abs(size) > self._bars[player, int(is_win := size > 0)]:
            kept = self._kept.setdefault((player, is_win), [])
            kept.append(Big(player, size, episode()))
            kept[:] = sorted(kept, key=lambda each: -abs(each.size))[: self._most]
            self._bars[player, int(is_win)] = abs(kept[-1].size) * (len(kept) == self._most)

    def offer_all(
        self, seating: Array, sizes: Array, episode: Callable[[int, int], _Episode]
    ) -> None:
        """The arrays, and the arguments of `episode`, are by table and seat."""
        at = -1
        while (at := _next_bigger(seating, sizes, self._bars, at + 1)) >= 0:
            cell = divmod(at, seating.shape[1])
            self.offer(int(seating[cell]), float(sizes[cell]), functools.partial(episode, *cell))

    def in_turn(self, players: Iterable[int] | None = None) -> Iterator[Big[_Episode]]:
        """Every player's biggest win and loss come before anyone's second."""
        players = sorted({player for player, _ in self._kept}) if players is None else players
        for place, player, is_win in itertools.product(range(self._most), players, (True, False)):
            yield from self._kept.get((player, is_win), [])[place : place + 1]


@entry
def _next_bigger(seating: Array, sizes: Array, bars: Array, start: int) -> int:
    seats = seating.shape[1]
    for row in range(start // seats, len(seating)):
        for seat in range(max(start - row * seats, 0), seats):
            player, size = seating[row, seat], sizes[row, seat]
            if (size > bars[player, 1]) | (-size > bars[player, 0]):
                return int(row * seats + seat)
    return -1


_STEP_BITS = 5
"""The curves have 2 ** this many steps to each doubling of the run."""
_MOST_ACTIONS = 20_000
_REPLAYED_AT_ONCE = 64
_LARGE_FIELD = 30


class Seated(NamedTuple):
    """An episode, and a seat in it."""

    deal: int
    rotation: int
    seat: int


class HighlightsHook(Hook):
    """Takes the notes while chunks are played, and adds them up in `gathered`."""

    name = "report"

    def __init__(self, tournament: Tournament) -> None:
        format = tournament.format
        self._has_replays = format.has_plain_episodes and bool(tournament.game.narration)
        self._shape = format.agents, format.ranked
        self.gathered = Highlights(format.agents)
        self._dealer: Dealer | None = None
        self._has_hands = not format.has_plain_episodes and bool(tournament.game.narration)
        self._start_afresh()

    def wants_tables(self, samples: Array) -> bool:
        return self._has_hands and bool(samples[0] == 0)

    def on_tables(self, tournament: Tournament, finished: Finished) -> None:
        """A freezeout's hand cannot be dealt again by its number, since its stacks come from all
        the hands before it. So those of the first deal are kept as the replayer's data."""
        if self._has_hands and (narration := tournament.game.narration):
            sizes = narration.result_sizes(finished.tables)
            for row in np.flatnonzero(finished.deals == 0).tolist():
                for seat in range(finished.tables.records["seats"][row]):
                    replay = functools.partial(_replay_of_hand, narration, finished, row, seat)
                    self._hands.offer(
                        int(finished.seating[row, seat]), sizes[row, seat].item(), replay
                    )

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        if not (self._has_replays and (narration := tournament.game.narration)):
            return
        played = zip(batch.rotations, batch.seatings, strict=True)
        for rotation, (tables, seating) in enumerate(played, batch.first_rotation):
            where = functools.partial(_seated_at, batch, rotation)
            self._biggest.offer_all(seating, narration.result_sizes(tables), where)
        if not tournament.is_compiled:
            self._keep_actions(batch)

    def on_scores(self, samples: Array, members: Array, scores: Array, raw: Array) -> None:
        first, last = (_step_at(int(sample)) for sample in (samples[0], samples[-1]))
        sums = np.zeros((last + 1 - first, 3, self._shape[1]))
        _add_to_steps(samples, members, scores, raw, first, sums)
        for step, each in enumerate(sums, first):
            self._steps[step] = self._steps.get(step, 0) + each

    def take_notes(self) -> list[Any]:
        notes: list[Any] = [
            {"kind": "step", "step": step, "sums": np.round(sums, 2).tolist()}
            for step, sums in self._steps.items()
        ]
        hands = [
            replay | {"agent": agent, "isWin": int(size > 0), "size": abs(size)}
            for agent, size, replay in self._hands.in_turn()
        ]
        notes += [{"kind": "hands", "replays": hands}] * bool(hands)
        rows = [[agent, size, *where] for agent, size, where in self._biggest.in_turn()]
        wanted = _episodes_of(self._biggest)
        actions = [[*key, moves] for key, moves in self._actions.items() if key in wanted]
        said = [[*key, [*each.items()]] for key, each in self._reasoning.items() if key in wanted]
        notes += [{"kind": "reasoning", "episodes": said}] * bool(said)
        self._start_afresh()
        return [*notes, {"kind": "highlights", "rows": rows, "actions": actions}]

    def on_chunk(self, state: RunState, played: ChunkResult) -> None:
        """Add a chunk's notes. Compiled play keeps no log, so new highlights are played again."""
        tournament, notes = state.tournament, played.notes[self.name]
        self.gathered.add(played.notes)
        if not (self._has_replays and tournament.is_compiled and tournament.game.has_decisions):
            return
        self._dealer = self._dealer or Dealer(make_roster(tournament))
        missing = sorted(_episodes_of(self.gathered.biggest) - self.gathered.actions.keys())
        for start in range(0, len(missing), _REPLAYED_AT_ONCE):
            keys = missing[start : start + _REPLAYED_AT_ONCE]
            deals, rotations = np.array(keys).T.copy()
            tables = tournament.game.deal(tournament.seed, deals)
            self._dealer.play(tables, tournament.format.seatings_of(deals, rotations))
            for row, key in enumerate(keys):
                self.gathered.actions[key] = actions_at(tables, row)
                notes[-1]["actions"].append([*key, self.gathered.actions[key]])

    def _start_afresh(self) -> None:
        agents = self._shape[0]
        self._biggest = Biggest[Seated](agents)
        self._hands = Biggest[dict[str, Any]](agents, HIGHLIGHTS if agents <= _LARGE_FIELD else 1)
        self._steps: dict[int, Array] = {}
        self._actions: dict[tuple[int, int], list[int] | None] = {}
        self._reasoning: Reasoning = {}

    def _keep_actions(self, batch: Batch) -> None:
        """Note the actions of new highlights now, since a user's bot may not repeat them."""
        first, last = batch.deals.min(), batch.deals.max()
        for deal, rotation in _episodes_of(self._biggest):
            is_new = (deal, rotation) not in self._actions and first <= deal <= last
            if is_new and deal in batch.deals:
                row = int((batch.deals == deal).argmax())
                self._actions[deal, rotation] = actions_at(
                    batch.rotations[rotation - batch.first_rotation], row
                )
                if said := batch.reasoning.get((deal, rotation)):
                    self._reasoning[deal, rotation] = said


class Highlights:
    """The notes of a run, added up. Their size grows with the logarithm of the run's length."""

    def __init__(self, agents: int) -> None:
        self.steps: dict[int, Array] = {}
        """For each stretch of the run: samples, scores and raw scores, by ranked agent."""
        self.biggest = Biggest[Seated](agents)
        self.actions: dict[tuple[int, int], list[int] | None] = {}
        """By deal and rotation. None if they were too many to keep."""
        self.reasoning: Reasoning = {}
        self.hands: list[dict[str, Any]] = []
        """Of a freezeout, as the replayer takes them."""

    def add(self, notes: dict[str, list[Any]]) -> None:
        for note in notes.get(HighlightsHook.name, ()):
            if note["kind"] == "step":
                self.steps[note["step"]] = self.steps.get(note["step"], 0) + np.array(note["sums"])
            elif note["kind"] == "highlights":
                self._add_highlights(note)
            elif note["kind"] == "reasoning":
                self.reasoning |= {tuple(key): dict(said) for *key, said in note["episodes"]}
            elif note["kind"] == "hands":
                self.hands = note["replays"]

    def _add_highlights(self, note: dict[str, Any]) -> None:
        for agent, size, *where in note["rows"]:
            self.biggest.offer(agent, size, functools.partial(Seated, *where))
        wanted = _episodes_of(self.biggest)
        self.actions |= {(deal, rotation): moves for deal, rotation, moves in note["actions"]}
        self.actions = {key: moves for key, moves in self.actions.items() if key in wanted}
        self.reasoning = {key: said for key, said in self.reasoning.items() if key in wanted}


def _episodes_of(biggest: Biggest[Seated]) -> set[tuple[int, int]]:
    """The deal and rotation of every highlight, and of the run's first episode."""
    return {(0, 0), *(each.episode[:2] for each in biggest.in_turn())}


def _replay_of_hand(
    narration: Narration, finished: Finished, row: int, seat: int
) -> dict[str, Any]:
    agents = finished.seating[row, : finished.tables.records["seats"][row]].tolist()
    number = None if finished.numbers is None else int(finished.numbers[row])
    where = {"agents": agents, "deal": 0, "rotation": finished.rotation, "hand": number}
    return where | replay_of(narration, finished.tables, row, seat, finished.reasoning)


def _seated_at(batch: Batch, rotation: int, row: int, seat: int) -> Seated:
    return Seated(int(batch.deals[row]), rotation, seat)


def actions_at(tables: Tables, row: int) -> list[int] | None:
    if tables.records["turns"][row].sum() > _MOST_ACTIONS:
        return None
    return [event.action for event in tables.events(row)]


@kernel
def _step_of(sample: int) -> int:
    doublings = max(bit_length(sample) - 1 - _STEP_BITS, 0)
    return int((doublings << _STEP_BITS) + (sample >> doublings))


@entry
def _step_at(sample: int) -> int:
    return _step_of(sample)


@entry
def _add_to_steps(
    samples: Array, members: Array, scores: Array, raw: Array, first: int, sums: Array
) -> None:
    for row in range(len(samples)):
        step = _step_of(samples[row]) - first
        for column in range(members.shape[1]):
            agent = members[row, column]
            sums[step, 0, agent] += 1
            sums[step, 1, agent] += scores[row, column]
            sums[step, 2, agent] += raw[row, column]
