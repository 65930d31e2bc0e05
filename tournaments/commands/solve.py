"""Solve heads-up no-limit poker with Monte Carlo CFR, and write a strategy for `blueprint`."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tournaments.commands import DONE, INTERRUPTED, options

if TYPE_CHECKING:
    from agents.poker.blueprint.solver import Solver
    from envs.core.game import Game

ITERATIONS = 30_000_000
_AT_ONCE = 20_000
_CHECKPOINT_SECONDS = 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", help="a tournament whose rules to solve; by default 100 big blinds"
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="such as mine.npz")
    parser.add_argument(
        "--iterations", default=ITERATIONS, metavar="N", help=f"deals in all ({ITERATIONS:,})"
    )
    parser.add_argument("--seed", default=1, metavar="N", help="for the deals (1)")
    parser.add_argument("--resume", action="store_true", help="go on from FILE.checkpoint")
    options.add_set(parser)


def execute(arguments: argparse.Namespace) -> int:
    from agents.poker.blueprint.files import resume
    from agents.poker.blueprint.solver import Solver
    from envs.inputs.errors import InputError
    from tournaments.config.loading import read_config
    from tournaments.output.console import printable, say
    from tournaments.output.files import STDOUT, require_writable

    total, seed = options.whole(arguments, "iterations", 1, 10**12), options.seed(arguments)
    out, checkpoint = Path(arguments.out), Path(f"{arguments.out}.checkpoint")
    if arguments.out == STDOUT:
        raise InputError("--out: a strategy needs a file")
    require_writable(arguments.out)
    if not arguments.resume and (out.exists() or checkpoint.exists()):
        existing = out if out.exists() else checkpoint
        raise InputError(f"{existing} exists. Add --resume to go on, or choose another name")
    source, changes = arguments.config or {"game": "poker"}, options.overrides(arguments, ())
    solver = read_config(source, changes, None, lambda data, _: Solver(_game(data), seed))
    if arguments.resume:
        resume(solver, checkpoint)
    code = _solve(solver, total, out, checkpoint)
    print(f"Solved {len(solver.nodes):,} betting nodes with {solver.iterations:,} iterations.")
    print(printable(f"Enter it as: {{type: blueprint, path: {out}}}"))
    if code == INTERRUPTED:
        say("Interrupted. Add --resume to the same command to go on.")
    return code


def _game(data: dict[str, Any]) -> "Game":
    """A config's agents are not read, since one of them may be the file that is to be made."""
    from envs.inputs.errors import under
    from envs.inputs.settings import Settings
    from envs.registry import make_game
    from tournaments.config.keys import read_keys

    config, _ = read_keys({"agents": ["blueprint"]} | data)
    with under("rules"):
        return make_game(config.game, {"seats": 2} | Settings.spell_keys(config.rules))


def _solve(solver: "Solver", total: int, out: Path, checkpoint: Path) -> int:
    from agents.poker.blueprint.files import checkpoint_bytes, strategy_bytes
    from tournaments.output.progress import counting
    from tournaments.store.files import write_bytes

    code, saved = DONE, time.monotonic()
    solver.iterate(0)  # compiles, before an interruption could count iterations that never ran
    try:
        with counting(total, "iterations") as show:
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
