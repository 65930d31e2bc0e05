"""A run's state as plain data, and back.

Luck terms and counts are stored with their names and restored by name, so a run still opens after
a game has gained, lost or reordered some. A new count starts at zero, a new term at its default.
"""

from collections.abc import Sequence

import numpy as np

from envs.core.game import Game
from envs.core.parts import Counts
from envs.jit import Array
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Span
from tournaments.play.state import RunState, Simulation
from tournaments.stats.tally import Tally
from tournaments.store.database import Totals
from tournaments.store.migrations import upgraded_totals

_NUMBERS = ("chunks", "samples", "seconds", "cpu_seconds")


def totals_of(state: RunState, last: Span) -> Totals:
    format = state.tournament.format
    data = {
        name: getattr(state, name) for name in (*_NUMBERS, "first_faults", "warnings", "stopped")
    }
    data |= {"luck_terms": list(format.luck_weights), "count_columns": format.count_columns}
    arrays = {f"sums.{name}": values for name, values in state.tally.sums.items()}
    arrays |= {f"counts.{name}": values for name, values in state.tally.counts.items()}
    if state.looks:
        data["focus"] = None if state.focus is None else state.focus.tolist()
    if state.simulation:
        data["simulated_samples"] = state.simulation.samples
        arrays |= {f"simulated.{name}": each for name, each in state.simulation.tally.sums.items()}
    return Totals(data | {"is_whole": last.is_whole}, arrays | {"weights": state.luck_weights})


def restore(tournament: Tournament, stored: list[Totals]) -> RunState:
    """The state after the last of `stored`, for a run that may since have been extended."""
    state = RunState(tournament)
    if not stored:
        return state
    last = upgraded_totals(stored[-1], tournament)
    data, arrays = last.state, last.arrays
    state.tally.sums, state.tally.counts, simulated = (
        {name.removeprefix(kind): each for name, each in arrays.items() if name.startswith(kind)}
        for kind in ("sums.", "counts.", "simulated.")
    )
    if "focus" not in data:  # the run was begun without looks, and plays all its pairings
        state.looks = []
    elif data["focus"] is not None:
        state.focus = np.array(data["focus"])
    if simulated:
        state.simulation = Simulation(data["simulated_samples"], Tally(simulated))
    if tournament.format.luck_weights:
        _restore_luck(state, arrays["weights"], data["luck_terms"])
    elif tournament.format.has_rollouts:
        state.luck_weights = arrays["weights"]
    _restore_counts(state, data["count_columns"])
    state.first_faults = {int(agent): text for agent, text in data["first_faults"].items()}
    state.warnings = {int(agent): text for agent, text in data["warnings"].items()}
    for name in _NUMBERS:
        setattr(state, name, data[name])
    if state.samples >= tournament.samples:
        state.stopped = data["stopped"] or "episodes"
    elif data["is_whole"] and data["stopped"] != "episodes":
        state.stopped = data["stopped"]
    return state


def _restore_luck(state: RunState, weights: Array, stored: list[str]) -> None:
    terms, sums = list(state.tournament.format.luck_weights), state.tally.sums
    is_stored = [term in stored for term in terms]
    state.luck_weights = np.where(is_stored, by_name(weights, stored, terms), state.luck_weights)
    if "pilot_target" in sums:  # these run over groups of agents, and within each over the terms
        groups = range(len(sums["pilot_target"]) // len(stored))
        old, new = ([f"{n} {term}" for n in groups for term in each] for each in (stored, terms))
        sums["pilot_target"] = by_name(sums["pilot_target"], old, new)
        sums["pilot_gram"] = by_name(by_name(sums["pilot_gram"].T, old, new).T, old, new)


def _restore_counts(state: RunState, stored: dict[str, list[str]]) -> None:
    format, counts = state.tournament.format, state.tally.counts
    columns = format.count_columns
    for name in columns.keys() & stored.keys() & counts.keys():
        counts[name] = by_name(counts[name], stored[name], columns[name])
    if columns.keys() - counts.keys():
        state.tally.counts = blank_counts(format.game, format.agents) | counts


def blank_counts(game: Game, agents: int) -> Counts:
    """Zeros in the shapes of the game's counts."""
    return game.count(game.deal(0, range(0)), np.zeros((0, game.seats), np.int64), agents)


def by_name(values: Array, stored: Sequence[str], wanted: Sequence[str]) -> Array:
    """The `wanted` columns of the last axis, with zeros for those that are not `stored`."""
    padded = np.insert(values, len(stored), 0, axis=-1)
    return padded.take([stored.index(name) if name in stored else -1 for name in wanted], axis=-1)
