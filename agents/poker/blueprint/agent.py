"""The blueprint as an agent, and its strategy and checkpoint as files."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from agents.player import CompiledAgent, FilePath
from agents.poker.archives import ArchiveFormat
from agents.poker.blueprint.abstraction import NODE, require_heads_up_no_limit
from agents.poker.blueprint.playing import STRATEGY, RangeStrategy, decide
from agents.poker.blueprint.solver import Solver
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Settings
from envs.jit import Array

FORMAT = ArchiveFormat("solve", 1)


def strategy_bytes(solver: Solver) -> bytes:
    strategy = np.zeros(len(solver.nodes), STRATEGY)
    for field in NODE.names or ():
        strategy[field] = solver.nodes[field]
    strategy["stack"] = solver.game.rules.stacks_and_spread()[0][0]
    strategy["big_blind"] = solver.game.rules.blinds[1]
    strategy["percentages"] = solver.percentages()
    return FORMAT.write(_label(solver), {"strategy": strategy}, packed=True)


def checkpoint_bytes(solver: Solver) -> bytes:
    return FORMAT.write(_label(solver), {"sums": solver.sums}, packed=False)


def read_strategy(path: Path) -> Array:
    _, (strategy,) = FORMAT.read(path, ["strategy"])
    if strategy.dtype != STRATEGY or strategy.ndim != 1 or not len(strategy):
        raise InputError(f"{path} is not a strategy that `gelt solve` wrote")
    return strategy


def resume(solver: Solver, path: Path) -> None:
    label, (sums,) = FORMAT.read(path, ["sums"])
    for key, value in _label(solver).items():
        if key != "iterations" and label.get(key) != value:
            raise InputError(f"{path} was solved with {key}: {label.get(key)}, and not {value}")
    is_whole = sums.shape == solver.sums.shape and sums.dtype == solver.sums.dtype
    if not is_whole or type(label.get("iterations")) is not int:
        raise InputError(f"{path} is not a checkpoint of this game")
    solver.sums[:], solver.iterations = sums, label["iterations"]


def _label(solver: Solver) -> dict[str, Any]:
    return {
        "rules": solver.game.rules.model_dump(mode="json"),
        "seed": solver.seed,
        "iterations": solver.iterations,
    }


SHIPPED = Path(__file__).with_name("gelt-1-100bb.npz")


class BlueprintOptions(Settings):
    path: FilePath | None = Field(
        None, description="a strategy from `gelt solve`; by default the one for 100 big blinds"
    )


class BlueprintAgent(CompiledAgent):
    """Heads-up no-limit poker, from a strategy solved with Monte Carlo CFR.

    It tells apart the 169 starting hands, and after the flop 20 levels of strength, 6 kinds of
    board and 4 kinds of draw. It bets half a pot, one, two or all-in, with fewer sizes for raises.
    Another bet is taken for one of the two neighbouring sizes, by the pseudo-harmonic mapping, and
    at other depths the pot is matched as a share of the stack.

    `gelt solve --out FILE` makes the bundled strategy, for 100 big blinds, in about 20 minutes on
    one core. `gelt solve poker-200bb --out FILE` solves the depth of the ACPC and Slumbot.
    """

    options_type = BlueprintOptions
    games = ("poker",)

    def default_name(self) -> str:
        return self.files()[0].stem if self.options.path else "blueprint"

    def files(self) -> list[Path]:
        return [self.folder / self.options.path] if self.options.path else []

    def build_policy(self, game: Game) -> Policy:
        require_heads_up_no_limit(game)
        with under("path"):
            nodes = read_strategy(*self.files()) if self.options.path else _shipped()
        return Policy(decide, nodes, weigh_holdings=RangeStrategy(nodes))


@functools.cache
def _shipped() -> Array:
    return read_strategy(SHIPPED)
