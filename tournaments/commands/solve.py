"""Solve heads-up no-limit poker with Monte Carlo CFR, and write a strategy for `blueprint`."""

import argparse
import time
from pathlib import Path
from typing import Any

from agents.poker.blueprint.files import checkpoint_bytes, resume, strategy_bytes
from agents.poker.blueprint.solver import Solver
from envs.core.game import Game
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Settings
from envs.registry import make_game
from tournaments.commands import DONE, INTERRUPTED, options
from tournaments.config.keys import read_keys
from tournaments.config.loading import read_config
from tournaments.output.console import printable, say
from tournaments.output.files import STDOUT, require_writable
from tournaments.output.progress import progress_bar
from tournaments.store.files import write_bytes

_AT_ONCE = 20_000
_CHECKPOINT_SECONDS = 120


def execute(arguments: argparse.Namespace) -> int:
    total, seed = options.whole(arguments, "iterations", 1, 10**12), options.seed(arguments)
    out, checkpoint = Path(arguments.out), Path(f"{arguments.out}.checkpoint")
    if arguments.out == STDOUT:
        raise InputError("--out: a strategy needs a file")
    require_writable(arguments.out)
    if not arguments.resume and (out.exists() or checkpoint.exists()):
        existing = out if out.exists() else checkpoint
        raise InputError(f"{existing} exists. Add --resume to go on, or choose another name")
    source, changes = arguments.config or {"game": "poker"}, options.overrides(arguments, ())
    solver = read_solver(source, changes, seed)
    if arguments.resume:
        resume(solver, checkpoint)
    code = _solve(solver, total, out, checkpoint)
    print(f"Solved {len(solver.nodes):,} betting nodes with {solver.iterations:,} iterations.")
    print(printable(f"Enter it as: {{type: blueprint, path: {out}}}"))
    if code == INTERRUPTED:
        say("Interrupted. Add --resume to the same command to go on.")
    return code


def read_solver(source: str | dict[str, Any], changes: dict[str, Any], seed: int) -> Solver:
    return read_config(source, changes, None, lambda data, _: Solver(_game(data), seed))


def _game(data: dict[str, Any]) -> Game:
    """A config's agents are not read, since one of them may be the file that is to be made."""
    config, _ = read_keys({"agents": ["blueprint"]} | data)
    with under("rules"):
        return make_game(config.game, {"seats": 2} | Settings.spell_keys(config.rules))


def _solve(solver: Solver, total: int, out: Path, checkpoint: Path) -> int:
    code, saved = DONE, time.monotonic()
    solver.iterate(0)  # compiles, before an interruption could count iterations that never ran
    try:
        with progress_bar(total, "iterations") as show:
            while solver.iterations < total:
                solver.iterate(min(_AT_ONCE, total - solver.iterations))
                show(solver.iterations, "")
                if time.monotonic() > saved + _CHECKPOINT_SECONDS:
                    write_bytes(checkpoint, checkpoint_bytes(solver))
                    saved = time.monotonic()
    except KeyboardInterrupt:
        code = INTERRUPTED
    write_bytes(checkpoint, checkpoint_bytes(solver))
    write_bytes(out, strategy_bytes(solver))
    return code
