"""`train`, `champion` and `solve`: long jobs that make an agent, and can be resumed."""

import argparse
import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.poker.blueprint.agent import checkpoint_bytes, resume, strategy_bytes
from agents.poker.blueprint.solver import Solver
from agents.poker.champion.network import weights_bytes
from envs.core.game import Game
from envs.inputs.errors import InputError, import_extra, under
from envs.inputs.files import locked
from envs.inputs.settings import Settings
from envs.registry import make_game
from tournaments.cli import options, outputs
from tournaments.cli.parser import DONE, INTERRUPTED
from tournaments.config.loading import read_config
from tournaments.config.tournament import read_keys
from tournaments.present.document import plain
from tournaments.present.export import STDOUT, require_writable
from tournaments.present.progress import progress_bar
from tournaments.present.terminal import printable, say, stdout_to_stderr
from tournaments.store.database import write_bytes
from tournaments.train.plan import Plan, load_plan
from tournaments.train.progress import Curve, Progress, draw_curve, mean_curve

if TYPE_CHECKING:
    from tournaments.train.folder import TrainingFolder

_MOST_SEEDS = 100
_AT_ONCE = 20_000
_CHECKPOINT_SECONDS = 120


def train_command(arguments: argparse.Namespace) -> int:
    # The trainer is imported only now, so that a missing library gets a plain message.
    for module in ("torch", "onnx", "onnxruntime", "matplotlib"):
        import_extra(module, "rl")
    from tournaments.train.folder import TrainingFolder
    from tournaments.train.networks import find_device, on_one_thread

    whole = TrainingFolder(Path(arguments.out))
    count = 0 if arguments.seeds is None else options.whole(arguments, "seeds", 2, _MOST_SEEDS)
    folders = [whole.of_seed(n + 1) for n in range(count)] or [whole]
    overrides = options.overrides(arguments, ("seed", "steps"))
    resumed = folders[0].identity() if arguments.resume else None
    plan = load_plan(arguments.config, overrides, resumed)
    if plan.config.algorithm == "ppo":
        import_extra("sb3_contrib", "rl")
    find_device(plan.config.device)  # before the folder is made
    threads = contextlib.nullcontext() if "OMP_NUM_THREADS" in os.environ else on_one_thread()
    try:
        with whole.lock(), threads:
            if count:
                _train_group(plan, whole, folders, resume=arguments.resume)
            else:
                _train(plan, whole, resume=arguments.resume)
    except KeyboardInterrupt:
        say("Interrupted. Add --resume to the same command to go on.")
        return INTERRUPTED
    return DONE


def _train(plan: Plan, folder: "TrainingFolder", *, resume: bool) -> Progress:
    from tournaments.train.trainer import Trainer

    interruption = None
    with stdout_to_stderr(), progress_bar(plan.config.steps, "steps") as show:
        trainer = Trainer(plan, folder, resume=resume)
        progress = trainer.progress

        def report() -> None:
            in_training = [f"{progress.recent_score():.1f} {plan.unit}"] * bool(progress.curve)
            scores = _latest_scores(plan, progress.scores)
            show(progress.steps, printable([*scores, *in_training, ""][0]))

        try:
            trainer.train(report)
        except KeyboardInterrupt as error:
            interruption = error
    lines = [f"Trained for {progress.steps:,} steps with seed {trainer.plan.seed}."]
    if progress.curve:
        lines.append(f"Score in the last rollouts: {progress.recent_score():.1f} {plan.unit}")
    files = f"Policy: {folder.policy}", f"Learning curve: {folder.curve}", f"Log: {folder.log}"
    outputs.print_answer(plain(*lines, *_latest_scores(plan, progress.scores), *files))
    if interruption:
        raise interruption
    return progress


def _train_group(
    plan: Plan, whole: "TrainingFolder", folders: list["TrainingFolder"], *, resume: bool
) -> None:
    """One run after another, with consecutive seeds."""
    if whole.checkpoint.exists():
        raise InputError(f"{whole.path} holds a single training run. Choose another folder")
    if whole.curve.exists() and not folders[0].checkpoint.exists():
        raise InputError(f"{whole.curve} would be overwritten. Choose another folder")
    runs: list[Progress] = []
    for folder in folders:
        with folder.lock():
            own = replace(plan, seed=(runs[-1].seed or 0) + 1) if runs else plan
            runs.append(_train(own, folder, resume=resume and folder.checkpoint.exists()))
    draw_curve(whole.curve, runs, plan)
    scores = _latest_scores(plan, lambda name: mean_curve([run.scores(name) for run in runs]))
    lines = "", f"The mean of {len(runs)} seeds, with 95% intervals from the spread between them:"
    entry = f"Enter them as: {{folder: {whole.path}, group: {whole.path.resolve().name}}}"
    outputs.print_answer(plain(*lines, *scores, f"Learning curve: {whole.curve}", entry))


def _latest_scores(plan: Plan, curve_against: Callable[[str], Curve]) -> list[str]:
    """The strongest opponent's, which is the last of the ladder, comes first."""
    return [
        f"Against {name}: {score:,.2f} {plan.unit} ({low:,.2f} to {high:,.2f})"
        for name in reversed(plan.ladder)
        for _, score, low, high in curve_against(name)[-1:]
    ]


def champion_command(arguments: argparse.Namespace) -> int:
    with _job_files(arguments) as (out, checkpoint):
        return _train_champion(arguments, out, checkpoint)


def _train_champion(arguments: argparse.Namespace, out: Path, checkpoint: Path) -> int:
    steps = None if arguments.steps is None else options.whole(arguments, "steps", 1, 10**9)
    seed = options.seed(arguments)
    import_extra("torch", "rl")
    from tournaments.train.champion import ChampionLearner, checkpoint_bytes, resume

    learner = ChampionLearner(seed, arguments.recipe)
    total = steps or learner.recipe.steps
    if arguments.resume:
        resume(learner, checkpoint)

    def save() -> None:
        write_bytes(checkpoint, checkpoint_bytes(learner))
        write_bytes(out, weights_bytes(learner.magnets, learner.label()))

    code = _work(learner.steps, total, "steps", lambda: learner.step(total), save)
    outputs.print_answer(
        plain(
            f"Trained for {learner.steps:,} steps.",
            f"Enter it as: {{type: {arguments.recipe}, path: {out}}}",
        )
    )
    return code


def solve_command(arguments: argparse.Namespace) -> int:
    with _job_files(arguments) as (out, checkpoint):
        return _solve(arguments, out, checkpoint)


def _solve(arguments: argparse.Namespace, out: Path, checkpoint: Path) -> int:
    total, seed = options.whole(arguments, "iterations", 1, 10**12), options.seed(arguments)
    source, changes = arguments.config or {"game": "poker"}, options.overrides(arguments, ())
    solver = read_solver(source, changes, seed)
    if arguments.resume:
        resume(solver, checkpoint)
    solver.iterate(0)  # compiles, before an interruption could count iterations that never ran

    def advance() -> int:
        solver.iterate(min(_AT_ONCE, total - solver.iterations))
        return solver.iterations

    def save() -> None:
        write_bytes(checkpoint, checkpoint_bytes(solver))
        write_bytes(out, strategy_bytes(solver))

    code = _work(solver.iterations, total, "iterations", advance, save)
    outputs.print_answer(
        plain(
            f"Solved {len(solver.nodes):,} betting nodes with {solver.iterations:,} iterations.",
            f"Enter it as: {{type: blueprint, path: {out}}}",
        )
    )
    return code


def read_solver(source: str | dict[str, Any], changes: dict[str, Any], seed: int) -> Solver:
    return read_config(source, changes, None, lambda data, _: Solver(_game(data), seed))


def _game(data: dict[str, Any]) -> Game:
    """A config's agents are not read, since one of them may be the file that is to be made."""
    config, _ = read_keys({"agents": ["blueprint"]} | data)
    with under("rules"):
        return make_game(config.game, {"seats": 2} | Settings.spell_keys(config.rules))


@contextlib.contextmanager
def _job_files(arguments: argparse.Namespace) -> Iterator[tuple[Path, Path]]:
    """The output and its checkpoint, locked. Neither is replaced unless the job is resumed."""
    out, checkpoint = Path(arguments.out), Path(f"{arguments.out}.checkpoint")
    if arguments.out == STDOUT:
        raise InputError("--out: a strategy needs a file")
    require_writable(arguments.out)
    with locked(out.with_name(f".{out.name}.lock"), f"another process is already writing {out}"):
        if not arguments.resume and (out.exists() or checkpoint.exists()):
            existing = out if out.exists() else checkpoint
            raise InputError(f"{existing} exists. Add --resume to go on, or choose another name")
        if arguments.resume and not checkpoint.exists():
            anew = "choose another name" if out.exists() else "leave out --resume"
            raise InputError(f"there is no {checkpoint} to resume. To start afresh, {anew}")
        yield out, checkpoint


def _work(
    done: int, total: int, unit: str, advance: Callable[[], int], save: Callable[[], None]
) -> int:
    """Call `advance`, which returns how much is done, until the end or Ctrl-C. Returns the code."""
    code, saved = DONE, time.monotonic()
    try:
        with progress_bar(total, unit) as show:
            while done < total:
                with _ctrl_c_afterwards():
                    show(done := advance(), "")
                if time.monotonic() > saved + _CHECKPOINT_SECONDS:
                    save()
                    saved = time.monotonic()
    except KeyboardInterrupt:
        code = INTERRUPTED
    save()
    if code == INTERRUPTED:
        say("Interrupted. Add --resume to the same command to go on.")
    return code


@contextlib.contextmanager
def _ctrl_c_afterwards() -> Iterator[None]:
    """So that no checkpoint holds half a step."""
    received = []
    usual = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if received:
        signal.raise_signal(signal.SIGINT)
