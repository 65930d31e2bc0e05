"""What earlier releases stored in run and season folders, brought up to today's form.

Each case has a sample in the tests. The facts here describe users' files, and never change.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tournaments.config.submissions import is_folder_entry
from tournaments.config.tournament import Tournament
from tournaments.config.uploads import public_names
from tournaments.play.state import RunState
from tournaments.schedule.matches import Memory
from tournaments.store.database import Totals

UNLESS_WRITTEN = {"rounds": "whole", "match_length": "1"}
"""What a stored config means without these keys, whatever length its run is given."""

# The first release stored no names. These are the ones that it meant.
_UNNAMED_TERMS = {
    "poker": "showdown flop_by_pot turn_by_pot river_by_pot flop_by_reach turn_by_reach "
    "river_by_reach hole_equity hole_top_3 hole_top_8 hole_top_20",
    "dreidel": "spins",
}
_UNNAMED_COUNTS = {
    "style": "hands choices entered raised could_three_bet three_bet later_raises later_calls "
    "flops showdowns showdowns_won",
    "positions": "hands big_blinds_won",
    "starting_hands": "choices entered raised",
    "choices": "plain careful bold",
    "places": "games places",
    "lengths": "tournaments hands cut_short",
    "finishes": "tournaments places paid",
}


def upgraded_totals(stored: Totals, tournament: Tournament) -> Totals:
    """With the names, the warnings and the `squares` that the first release left out."""
    implied = {
        "luck_terms": _UNNAMED_TERMS.get(tournament.game.name, "").split(),
        "count_columns": {name: columns.split() for name, columns in _UNNAMED_COUNTS.items()},
        "warnings": {},
    }
    arrays = dict(stored.arrays)
    if tournament.format.is_head_to_head and "sums.squares" not in arrays:
        scores, together = arrays["sums.scores"], arrays["sums.together"]
        total = (scores + scores.T) / np.maximum(together, 1)  # two scores have a fixed sum
        arrays["sums.squares"] = total * scores - arrays["sums.products"]
    return Totals(implied | stored.state, arrays)


def fresh_deals_from_here(state: RunState) -> Memory:
    """Format 1 gave every agent every rotation. Such a run keeps the samples that it has."""
    format = state.tournament.format
    first = state.samples * (1 if state.focus is None else format.round)
    return replace(format.memory, first_sample=first * bool(format.memory.agents))


def with_public_names(stored: Tournament, given: dict[str, str]) -> Tournament:
    """Format 1 of a season kept the names of downloads whole, with students' numbers in them."""
    entries = stored.config.agents
    chosen = {e.name for e in stored.entrants if not is_folder_entry(entries[int(e.place[1])])}
    named = zip(stored.entrants, public_names(stored.names, chosen, given), strict=True)
    return replace(stored, entrants=[replace(entrant, name=name) for entrant, name in named])


def rounds_with_public_names(
    rounds: Sequence[Any], current: Sequence[str], given: dict[str, str]
) -> list[Any]:
    """The same, for its rounds. The latest are named first, as `with_public_names` does."""
    renamed = []
    for each in reversed(rounds):
        names = public_names(list(each["standings"]), current, given)
        standings = dict(zip(names, each["standings"].values(), strict=True))
        renamed.append(each | {"standings": standings})
    return renamed[::-1]
