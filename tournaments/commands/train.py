"""Train a policy with masked PPO, and write it as DIR/policy.onnx."""

import argparse
from pathlib import Path

from tournaments.commands import DONE, INTERRUPTED, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a training config, such as the bundled train-poker")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for this run")
    parser.add_argument("--resume", action="store_true", help="go on from the folder's checkpoint")
    parser.add_argument("--steps", metavar="N", help="how many decisions to learn from, in all")
    parser.add_argument("--seed", metavar="N", help="the seed; by default the config's, or drawn")
    options.add_set(parser)


def execute(arguments: argparse.Namespace) -> int:
    from envs.inputs.errors import import_extra
    from tournaments.output.console import printable, say, stdout_to_stderr
    from tournaments.output.progress import counting
    from tournaments.training.plan import load_plan

    plan = load_plan(arguments.config, options.overrides(arguments, ("seed", "steps")))
    for module in ("sb3_contrib", "onnx", "onnxruntime", "matplotlib"):
        import_extra(module, "rl")
    from tournaments.training.folder import TrainingFolder, recent_score
    from tournaments.training.trainer import Trainer

    folder, unit, code = TrainingFolder(Path(arguments.out)), plan.encoding.game.unit, DONE
    with stdout_to_stderr(), counting(plan.config.steps, "steps") as show:
        trainer = Trainer(plan, folder, resume=arguments.resume)
        progress = trainer.progress
        try:
            trainer.train(
                lambda: show(progress.steps, f"{recent_score(progress.curve):.1f} {unit}")
            )
        except KeyboardInterrupt:
            code = INTERRUPTED
    print(f"Trained for {progress.steps:,} steps with seed {plan.seed}.")
    if progress.curve:
        print(f"Score in the last rollouts: {recent_score(progress.curve):.1f} {unit}")
    print(printable(f"Policy: {folder.policy}\nLearning curve: {folder.curve}", keep="\n"))
    if code == INTERRUPTED:
        say("Interrupted. Add --resume to the same command to go on.")
    return code
