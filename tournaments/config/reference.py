"""`luck: rollouts`: whether it can apply to a tournament, and by which reference."""

from pathlib import Path

from agents.catalog import make
from agents.support import SUPPORT, Support
from envs.core.game import Game
from envs.inputs.errors import InputError, under
from tournaments.config.entrants import Entrant, expand
from tournaments.config.keys import Config
from tournaments.formats.base import Format


def read_reference(
    config: Config, schedule: Format, entrants: list[Entrant], folder: Path
) -> Entrant | None:
    """The strategy that decisions are measured against, if the config scores by rollouts."""
    if config.luck != "rollouts":
        return None
    if obstacle := why_no_rollouts(schedule, entrants):
        raise InputError(obstacle, ("luck",))
    with under("reference"):
        entry = default_reference(schedule.game) if config.reference is None else config.reference
        reference, *others = expand(entry, ("reference",), folder)
        if others:
            raise InputError("expected one agent, without copies or a sweep")
        reference.agent.check(schedule.game)
        if not reference.agent.compiled_policy(schedule.game):
            raise InputError(
                f'"{reference.name}" is not compiled, and rollouts would ask it thousands of times '
                "a hand. Use a script, or a built-in without memory"
            )
    return reference


def why_no_rollouts(schedule: Format, entrants: list[Entrant]) -> str:
    """What keeps a tournament from being scored by rollouts, with what to use instead."""
    game = schedule.game
    if not schedule.has_plain_episodes:
        return f"rollouts value single {game.episode_word}s, and not a freezeout. Use duplicate"
    if not game.has_decisions:
        return "rollouts value decisions, and these rules leave none. Use adjusted"
    if not SUPPORT.get(game.name, Support).valuer:
        return f"{game.name} has no rollouts. Use adjusted"
    unknown = [at for at, each in enumerate(entrants) if not each.agent.compiled_policy(game)]
    if pair := schedule.meeting_among(unknown):
        first, second = (entrants[agent].name for agent in pair)
        return (
            f'rollouts need to know how all but one player at a table play, but "{first}" and '
            f'"{second}" are both black boxes, and would meet. Use adjusted, or play each against '
            "scripts and built-ins without memory: in a gauntlet, or with compare's --field"
        )
    return ""


def default_reference(game: Game) -> str:
    """The first of the game's references that plays these rules."""
    *strongest, last = SUPPORT.get(game.name, Support).references
    for name in strongest:
        try:
            make(name).check(game)
        except InputError:
            continue
        return name
    return last
