"""Check the keys of a config, and put its game, entrants and format together."""

import contextlib
import logging
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.catalog import make
from agents.game_support import support_for
from envs.core.game import Game
from envs.inputs.errors import InputError, under
from envs.inputs.settings import plain_word
from envs.players.generators import seeded_run
from envs.registry import GAMES, game_type, make_game
from tournaments.config.entrants import (
    Entrant,
    check_entrants,
    expand,
    explain_names_alone,
    has_models,
    read_entrants,
    with_people,
)
from tournaments.config.fingerprints import same_files
from tournaments.config.overrides import split_sweep
from tournaments.config.submissions import not_entered
from tournaments.config.tournament import EPISODE_KEYS, Config, Tournament, draw_seed, read_keys
from tournaments.schedule import FORMATS
from tournaments.schedule.format import Format, Setup
from tournaments.schedule.matches import Memory

_GUESSABLE_SEEDS = 10**11
"""A drawn seed is above this, all but once in 90,000 times."""


def _memory_of(entrants: list[Entrant], game: Game, seed: int, match_length: int | None) -> Memory:
    """This builds users' classes. A language model is told of earlier episodes only in a match."""
    if not game.has_decisions:
        return Memory()
    players = {id(each.agent): each.agent for each in entrants}
    with seeded_run(seed), contextlib.redirect_stdout(sys.stderr), contextlib.chdir("."):
        remembers = {
            key: (match_length or 1) > 1 if player.is_metered else not player.is_stateless(game)
            for key, player in players.items()
        }
    agents = tuple(n for n, each in enumerate(entrants) if remembers[id(each.agent)])
    unseen_only = tuple(n for n in agents if not entrants[n].agent.is_trusted)
    return Memory(agents, unseen_only)


def _read_reference(
    config: Config, format: Format, entrants: list[Entrant], folder: Path
) -> Entrant | None:
    """The strategy that decisions are measured against, if the config scores by rollouts."""
    if config.luck != "rollouts":
        return None
    if obstacle := why_no_rollouts(format, entrants):
        raise InputError(obstacle, ("luck",))
    with under("reference"):
        entry = default_reference(format.game) if config.reference is None else config.reference
        reference, *others = expand(entry, ("reference",), folder)
        if others:
            raise InputError("expected one agent, without copies or a sweep")
        reference.agent.check(format.game)
        if not reference.agent.compiled_policy(format.game):
            raise InputError(
                f'"{reference.name}" is not compiled, and rollouts would ask it thousands of times '
                "a hand. Use a script, or a built-in without memory"
            )
    return reference


def why_no_rollouts(format: Format, entrants: list[Entrant]) -> str:
    """What keeps a tournament from being scored by rollouts, with what to use instead."""
    game = format.game
    if not format.has_plain_episodes:
        return f"rollouts value single {game.episode_word}s, and not a freezeout. Use duplicate"
    if not game.has_decisions:
        return "rollouts value decisions, and these rules leave none. Use adjusted"
    if not support_for(game.name).valuer:
        return f"{game.name} has no rollouts. Use adjusted"
    unknown = [at for at, each in enumerate(entrants) if not each.agent.compiled_policy(game)]
    if pair := format.meeting_among(unknown):
        first, second = (entrants[agent].name for agent in pair)
        return (
            f'rollouts need to know how all but one player at a table play, but "{first}" and '
            f'"{second}" are both black boxes, and would meet. Use adjusted, or play each against '
            "scripts and built-ins without memory: in a gauntlet, or with compare's --field"
        )
    return ""


def default_reference(game: Game) -> str:
    """The first of the game's references that plays these rules."""
    *strongest, last = support_for(game.name).references
    for name in strongest:
        try:
            make(name).check(game)
        except InputError:
            continue
        return name
    return last


def assemble(
    data: dict[str, Any],
    folder: Path,
    entrants: list[Entrant] | None = None,
    memory: Memory | None = None,
    *,
    is_season: bool = False,
) -> Tournament:
    """Check a config. Given `entrants` take the place of those that it describes, and with a stored
    `memory` none is asked whether it is stateless."""
    _refuse_stray_keys(data)
    config, options = read_keys(data)
    rules = _unswept_rules(data)
    is_to_play, left_out = not entrants, list[dict[str, str]]()
    if not entrants:
        with under("rules"):
            entries = with_people(config.agents, game_type(config.game), rules)
        lists = options.entries() | {"agents": entries}
        with explain_names_alone(config.agents, game_type(config.game)):
            entrants, left_out = read_entrants(lists, folder), not_entered(lists, folder)
    if is_season and rules.get("seats") is None:
        rules = rules | {"seats": season_seats(config.game, len(entrants))}
        data = data | {"rules": rules}
    setup = _set_up(config, rules | options.implied_rules(game_type(config.game)), entrants)
    # Once before any bot is built, which checks the keys and may give the game its prizes.
    _refuse_groups_in_field(entrants[FORMATS[config.format](setup, options).ranked :])
    check_entrants(entrants, setup.game)
    is_new = is_to_play and not memory
    if is_new and setup.seed < _GUESSABLE_SEEDS and any(each.is_sandboxed for each in entrants):
        logging.getLogger(__name__).warning(
            "An entrant can guess the seed %s, and work out every card from it. In a competition, "
            "leave the seed out, and Gelt draws one.",
            setup.seed,
        )
    if has_models(entrants):  # a match would lengthen their prompts
        setup = replace(setup, match_length=setup.match_length or 1)
    memory = memory or _memory_of(entrants, setup.game, setup.seed, setup.match_length)
    format = FORMATS[config.format](replace(setup, memory=memory), options)
    settled = (*EPISODE_KEYS, "rounds", "match_length")
    written = {key: value for key, value in data.items() if key not in settled}
    return Tournament(
        config=config,
        game=setup.game,
        entrants=entrants,
        format=format,
        seed=setup.seed,
        episodes=setup.episodes,
        folder=folder,
        written=written | {"episodes": setup.episodes, "seed": setup.seed, **format.settled_keys},
        not_entered=left_out,
        reference=_read_reference(config, format, entrants, folder) if is_to_play else None,
        same_files=same_files(_without_shared_folders(entrants))
        if config.format == "league"
        else [],
    )


def season_seats(game: str, entrants: int) -> int:
    """A run's seats if the entrants would fill two such tables, and otherwise two: a runoff can
    drop an entrant only where the others share enough tables without it.

    >>> [season_seats("poker", entrants) for entrants in (3, 11, 12)]
    [2, 2, 6]
    """
    seats = Format.default_seats(game, entrants, 0)
    return seats if entrants >= 2 * seats else 2


def _without_shared_folders(entrants: list[Entrant]) -> list[Entrant]:
    """Bots that were handed in together are compared by their own files, and not their folder's."""
    files = {each.submission.upload.file: each.own_folder for each in entrants if each.submission}
    bots = Counter(filter(None, files.values()))

    def alone(entrant: Entrant) -> Entrant:
        if not (entrant.submission and entrant.own_folder and bots[entrant.own_folder] > 1):
            return entrant
        upload = replace(entrant.submission.upload, files=())
        return replace(entrant, submission=replace(entrant.submission, upload=upload))

    return list(map(alone, entrants))


def _set_up(config: Config, rules: dict[str, Any], entrants: list[Entrant]) -> Setup:
    """Make the game, and choose the seats, the seed and the length where the config has none."""
    kind, challengers = FORMATS[config.format], sum(each.place[0] != "agents" for each in entrants)
    with under("rules"):
        if rules.get("seats") is None:
            rules = rules | {"seats": kind.default_seats(config.game, len(entrants), challengers)}
        game = make_game(config.game, rules)
    return Setup(
        game=game,
        agents=len(entrants),
        challengers=challengers,
        seed=draw_seed() if config.seed is None else config.seed,
        match_length=config.match_length,
        luck=config.luck,
        stop=config.stop,
        episodes=config.asked_episodes or kind.default_episodes,
        memory=Memory(),
    )


def _unswept_rules(data: dict[str, Any]) -> dict[str, Any]:
    rules, sweep = split_sweep(data)
    if sweep:
        cause = "only `run` plays a sweep over rules. Choose one set, with --set rules.KEY=VALUE"
        raise InputError(f"{cause} for each, or with --set rules.sweep=null", ("rules", "sweep"))
    return rules


def _refuse_groups_in_field(field: list[Entrant]) -> None:
    for entrant in field:
        if entrant.group:
            cause = "the field is not ranked, so it has no groups. Pool the challengers"
            raise InputError(cause, (*entrant.place, "group"))


def _refuse_stray_keys(data: dict[str, Any]) -> None:
    """Raise for a key that belongs in the rules, in an entry or in a training config."""
    if "opponents" in data and "agents" not in data:
        cause = 'this is a training config, for `train`. A tournament lists "agents"'
        raise InputError(cause, ("opponents",))
    if (game := plain_word(data.get("game"))) in GAMES:
        for key in game_type(game).rules_type.key_names():
            if key in data:
                raise InputError(f'this is a rule: write it as "rules: {{{key}: ...}}"', (key,))
    if "sweep" in data:
        cause = 'write it as "rules: {sweep: ...}", or in the entry of the agent that it varies'
        raise InputError(cause, ("sweep",))
