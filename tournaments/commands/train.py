"""Train a policy with masked PPO, and write it as DIR/policy.onnx."""

import argparse
from pathlib import Path

from envs.inputs.errors import import_extra
from tournaments.commands import DONE, INTERRUPTED, options
from tournaments.output.console import printable, say, stdout_to_stderr
from tournaments.output.progress import progress_bar
from tournaments.training.plan import load_plan


def execute(arguments: argparse.Namespace) -> int:
    plan = load_plan(arguments.config, options.overrides(arguments, ("seed", "steps")))
    # The trainer is imported only now, so that a missing library gets a plain message.
    for module in ("sb3_contrib", "onnx", "onnxruntime", "matplotlib"):
        import_extra(module, "rl")
    from tournaments.training.folder import TrainingFolder, recent_score
    from tournaments.training.trainer import Trainer

    folder, unit, code = TrainingFolder(Path(arguments.out)), plan.encoding.game.unit, DONE
    with stdout_to_stderr(), progress_bar(plan.config.steps, "steps") as show:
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
