"""Two agents, played until it is clear which is better."""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from envs.core.engine import MAX_SEATS
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.inputs.settings import Real, key_word
from tournaments.analyses.session import Options, open_session
from tournaments.config.loading import load
from tournaments.config.parse_agent import read_agent, read_field
from tournaments.config.tournament import Config, Tournament
from tournaments.play.models import is_unlimited
from tournaments.present.document import Document
from tournaments.present.export import require_report_file
from tournaments.present.report import report
from tournaments.present.sentences import FEW_MATCHES, behind, comparison
from tournaments.present.standings import styles
from tournaments.present.terminal import as_text
from tournaments.result import Result, Standing, Timing
from tournaments.runner import Run
from tournaments.schedule import FORMATS
from tournaments.stats.verdicts import StopWhenNotWorse

_CAP = 5_000_000
_VERDICT_KEYS = ("a", "b", "difference", "low", "high", "better", "sentence", "margin", "not_worse")
_GATE_MARGINS = {"chips/hand": 0.05}
"""By unit, where a game's own margin would let a random player pass as no worse than the best."""


class _Options(Options):
    field: Any = ()
    margin: Real | None = None
    precision: Real | None = None
    rules: dict[str, Any] = Field({})
    report: Path | None = None
    require_not_worse: bool = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns: the JSON of its run, and the verdict on the first two agents."""

    format_version: int
    version: str
    game: str
    rules: Mapping[str, object]
    format: str
    luck: str
    seed: int
    episodes: int
    deals: int
    stopped: str
    unit: str
    confidence: float
    standings: Sequence[Mapping[str, object]]
    pairs: Sequence[Mapping[str, object]]
    groups: Sequence[Mapping[str, object]] = ()
    group_pairs: Sequence[Mapping[str, object]] = ()
    """These four are as in JSON. `result` has them as typed objects."""
    details: Mapping[str, object]
    timing: Timing
    a: str
    b: str
    difference: float
    low: float | None
    high: float | None
    better: str | None
    margin: float
    not_worse: bool
    result: Result
    require_not_worse: bool

    @property
    def standing(self) -> Standing:
        """The first agent's own score, with its interval."""
        return next(row for row in self.result.standings if row.name == self.a)

    @property
    def sentence(self) -> str:
        return comparison(self.result)

    def to_dict(self) -> dict[str, Any]:
        keys = [*self.result.to_dict(), *_VERDICT_KEYS]
        return {key: copy.deepcopy(getattr(self, key)) for key in keys}

    def __repr__(self) -> str:
        return as_text(comparison_document(self))


def _compare(result: Result, margin: float, *, require_not_worse: bool) -> Comparison:
    pair, data = result.pair(0, 1), result.to_dict()
    if result.disqualified:  # even in the field, which is then not the one that was asked for
        pair = replace(pair, better=None)
        data["pairs"] = [each | {"better": None} for each in data["pairs"]]
    return Comparison(
        **data,
        **vars(pair),
        margin=margin,
        not_worse=not result.disqualified and pair.low is not None and pair.low >= -margin,
        result=result,
        require_not_worse=require_not_worse,
    )


def comparison_document(found: Comparison) -> Document:
    result, findings = found.result, [FEW_MATCHES] * ("few_matches" in found.details)
    if found.require_not_worse and not result.disqualified:
        findings.append(behind(result, result.pair(0, 1), found.margin))
    return Document(verdict=found.sentence, sections=list(styles(result)), findings=findings)


def make_comparison(
    a: Any,
    b: Any,
    given: Mapping[str, Any],
    settings: Mapping[str, Any] | None = None,
    command: Callable[[int], str] | None = None,
) -> tuple[Comparison, Document | None]:
    """The comparison, and its report if one is asked for.

    `settings` change config keys, as does whatever in `given` is no option.
    `command` takes the seed, and gives what a report shows as the way to play this again.
    """
    own = _Options.key_names()
    known = [*own, *Config.key_names()]
    known += [key for kind in FORMATS.values() for key in kind.options_type.key_names()]
    _Options.require_known([key_word(re.split(r"[.[]", key)[0]) for key in given], known)
    options = _Options.read({key: value for key, value in given.items() if key in own})
    changes = {f"rules.{key}": value for key, value in options.rules.items()}
    changes |= {key: value for key, value in given.items() if key not in own} | dict(settings or {})
    tournament = _tournament(a, b, options, changes | _changes(options))
    stop = tournament.config.stop
    margin = stop.margin if stop.decided else _default_margin(tournament.game, options)
    if options.require_not_worse and stop.decided:
        config = tournament.config.model_copy(update={"stop": StopWhenNotWorse(**stop)})
        tournament = replace(tournament, config=config)
    if options.report is not None:
        require_report_file(str(options.report))
    with open_session(tournament.seed, options) as session, Run(tournament) as run:
        session.progress.title = " and ".join(tournament.names[:2])
        run.record(report=options.report is not None, history=None, folder=None)
        found = _compare(session.finish(run), margin, require_not_worse=options.require_not_worse)
    if options.report is None:
        return found, None
    again = command(tournament.seed) if command else _call(tournament, given)
    return found, report(run, found.result, again, with_config=False)


def _default_margin(game: Game, options: _Options) -> float:
    return _GATE_MARGINS.get(game.unit, game.margin) if options.require_not_worse else game.margin


def _call(tournament: Tournament, given: Mapping[str, Any]) -> str:
    """The Python call, with names in place of the agents."""
    kept = {key: value for key, value in given.items() if key not in ("report", "field")}
    kept |= {"field": tournament.names[2:]} if tournament.names[2:] else {}
    keywords = [f"{key}={value!r}" for key, value in (kept | {"seed": tournament.seed}).items()]
    return f"tournaments.compare({', '.join([*map(repr, tournament.names[:2]), *keywords])})"


def _changes(options: _Options) -> dict[str, Any]:
    if options.margin is not None and options.precision is not None:
        raise InputError("give a margin or a precision, and not both", ("precision",))
    changes = {"seed": options.seed, "episodes": options.budget, "stop.margin": options.margin}
    stop = {} if options.precision is None else {"stop": {"precision": options.precision}}
    return {key: value for key, value in changes.items() if value is not None} | stop


def _tournament(first: Any, second: Any, options: _Options, changes: dict[str, Any]) -> Tournament:
    others = options.field if isinstance(options.field, list | tuple) else [options.field]
    config: dict[str, Any] = {"game": options.game, "episodes": _CAP, "stop": {"decided": True}}
    config["rules"] = {"seats": min(len(others) + 1, MAX_SEATS) if others else 2}
    game = load(config | {"agents": ["random"] * MAX_SEATS}, changes).game
    config["stop"]["margin"] = _default_margin(game, options)
    a, b = read_agent(first, game), read_agent(second, game)
    field = read_field(others, game, [a, b]) if others else []
    if any(map(is_unlimited, [a, b, *field])):
        del config["episodes"]  # so that the run asks for a length
    are_words = all(isinstance(each, str | PathLike) for each in (first, second))
    if a.name == b.name and are_words and str(first) != str(second):
        a.name, b.name = str(first), str(second)
    if not others:
        if game.seats > 2:
            raise InputError(
                f"{game.seats} seats need other players too: name them with --field, "
                "or in Python with field=[...]"
            )
        return load(config | {"agents": [a, b]}, changes)
    return load(config | {"format": "gauntlet", "challengers": [a, b], "agents": field}, changes)
