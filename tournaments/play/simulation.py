"""Play a short run's tables on other deals, to learn how often big pots come.

Only compiled agents can be simulated: they are quick, and they remember nothing. The simulation
sizes the intervals, and adds nothing to the scores.
"""

import contextlib

from tournaments.play.chunks import Chunk, Span
from tournaments.play.playing import ChunkPlayer
from tournaments.play.state import RunState, Simulation
from tournaments.stats.intervals import MIN_SAMPLES
from tournaments.stats.luck import PILOT_SAMPLES
from tournaments.stats.tally import Tally

_TIMES_THE_RUN = 8
_FEWEST_SAMPLES = 1024
_MOST_COST = 49_152
"""In tens of decisions: under a tenth of a second for most built-ins."""
_FIRST_DEAL = 2**44
"""Beyond the longest run."""
_KEPT_SUMS = ("together", "scores", "products", "squares")


def simulation_for(state: RunState, samples: int) -> Simulation | None:
    """The simulation that a run of this many samples uses, if any. It depends on nothing else but
    the config and the seed, and goes on from the one that the state has."""
    tournament, format = state.tournament, state.tournament.format
    most = int(_MOST_COST / format.cost)
    is_quick = tournament.is_compiled and not format.has_rollouts and format.match_length == 1
    if not (is_quick and MIN_SAMPLES <= samples < min(most, PILOT_SAMPLES)):
        return None
    done = state.simulation or Simulation(0, Tally())
    while done.samples < min(_TIMES_THE_RUN * samples, most):
        size = min(max(2 * done.samples, _FEWEST_SAMPLES), most)
        done = _extended(state, done, -(-size // format.round) * format.round)
    return done


def _extended(state: RunState, done: Simulation, samples: int) -> Simulation:
    format = state.tournament.format
    first = _FIRST_DEAL // format.round * format.round
    span = Span(0, first + done.samples, first + samples)
    with contextlib.closing(ChunkPlayer(state.tournament)) as player:
        sums = player.play(Chunk(span, state.luck_weights, False, state.faults_left)).tally.sums
    tally = Tally({name: sums[name] for name in _KEPT_SUMS if name in sums})
    tally.merge(done.tally)
    return Simulation(samples, tally)
