"""A ledger as plain data, and back."""

from tournaments.execution.chunks import Span
from tournaments.execution.run_state import RunState
from tournaments.statistics.tally import Tally
from tournaments.store.database import Totals
from tournaments.tournament import Tournament

_NUMBERS = ("chunks", "samples", "seconds", "cpu_seconds")


def totals_of(ledger: RunState, last: Span) -> Totals:
    state = {name: getattr(ledger, name) for name in _NUMBERS}
    state |= {"first_faults": ledger.first_faults, "stopped": ledger.stopped}
    arrays = {f"sums.{name}": values for name, values in ledger.tally.sums.items()}
    arrays |= {f"counts.{name}": values for name, values in ledger.tally.counts.items()}
    return Totals(state | {"is_whole": last.is_whole}, arrays | {"weights": ledger.luck_weights})


def restore(tournament: Tournament, stored: list[Totals]) -> RunState:
    """The ledger after the last of `stored`, for a run that may since have been extended."""
    ledger = RunState(tournament)
    if not stored:
        return ledger
    state, arrays = stored[-1].state, stored[-1].arrays
    sums, counts = (
        {name.removeprefix(kind): each for name, each in arrays.items() if name.startswith(kind)}
        for kind in ("sums.", "counts.")
    )
    ledger.tally, ledger.luck_weights = Tally(sums, counts), arrays["weights"]
    ledger.first_faults = {int(agent): text for agent, text in state["first_faults"].items()}
    for name in _NUMBERS:
        setattr(ledger, name, state[name])
    if ledger.samples >= tournament.samples:
        ledger.stopped = state["stopped"] or "episodes"
    elif state["is_whole"] and state["stopped"] != "episodes":
        ledger.stopped = state["stopped"]
    return ledger


def restore_to_resume(tournament: Tournament, stored: list[Totals]) -> RunState:
    """A chunk that the run's old end cut short is played again, as an unbroken run has it."""
    ledger = restore(tournament, stored)
    is_cut = bool(stored) and not stored[-1].state["is_whole"] and not ledger.stopped
    return restore(tournament, stored[:-1]) if is_cut else ledger
