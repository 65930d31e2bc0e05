"""The trainers' speed and strength, on one core: `python -m benchmarks.training [NAME ...]`.

All of it takes about an hour, so `make bench` leaves it out.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

import tournaments
from benchmarks.measure import HEADING, Row, rates
from tournaments.train.folder import TrainingFolder
from tournaments.train.mmd import MmdLearner
from tournaments.train.networks import as_agent
from tournaments.train.plan import Mmd, load_plan
from tournaments.train.ppo import PpoLearner
from tournaments.train.progress import Progress, mean_curve
from tournaments.train.trainer import Trainer

_SEED = 8102
"""For the measurements. No training or tuning uses it."""


def speed(folder: Path) -> Iterator[Row]:
    """Both learn heads-up no-limit by self-play, with the same hidden layers."""

    def work(learner):
        def learn():
            before = learner.progress.steps
            while learner.progress.steps < before + 2**16:
                learner.learn()
            return learner.progress.steps - before

        learner.start()
        return learn

    for layers in ([64, 64], [128, 128, 128]):
        mmd = MmdLearner(load_plan("train-heads-up", {"mmd.network": layers}), Progress({}), "cpu")
        plan = load_plan("train-self-play", {"ppo.network": layers, "seed": 1})
        ppo = PpoLearner(plan, TrainingFolder(folder), Progress({}), "cpu")
        ours, theirs = rates(work(mmd), work(ppo), rounds=3)
        yield Row(f"`mmd`, layers of {layers}", ours, "decisions/s", "`ppo`", theirs)


def learning_from_a_share(folder: Path, layers=(64, 64), steps=3_000_000, seeds=4) -> Iterator[Row]:
    """The default, beside `learn_from: 1`: the speed, and the strength after the same decisions."""
    found = {}
    for share in (1, Mmd().learn_from):
        seconds, curves = 0.0, []
        for seed in range(seeds):
            changes = {"mmd.network": layers, "mmd.learn_from": share, "steps": steps, "seed": seed}
            plan = load_plan("train-heads-up", changes)
            learner = MmdLearner(plan, Progress({}), "cpu")
            learner.start(), learner.learn()
            began, before = time.process_time(), learner.progress.steps
            while learner.progress.steps < steps:
                learner.learn()
            seconds += (time.process_time() - began) / (learner.progress.steps - before) / seeds
            agent = as_agent(learner.layers(), plan.encoding, "policy", greedy=False)
            config = {"game": "poker", "agents": [agent, "blueprint"], "hands": 200_000}
            result = tournaments.run(config, seed=_SEED, workers=1)
            curves.append([(steps, result.pair(0, 1).difference / 2)])
        ((_, score, low, high),) = mean_curve(curves)
        found[share], unit = 1 / seconds, f"bb/100 ({low:.0f} to {high:.0f})"
        yield Row(f"`learn_from: {share}`, {seeds} seeds, against `blueprint`", score, unit)
    whole, part = found.values()
    yield Row(f"`mmd`, layers of {list(layers)}", part, "decisions/s", "`learn_from: 1`", whole)


def _train(config: str, folder: Path) -> tuple[str, str]:
    """The policy file, and what to call the run."""
    began = time.process_time()
    Trainer(load_plan(config, {}), TrainingFolder(folder), resume=False).train(lambda: None)
    return str(
        folder / "policy.onnx"
    ), f"`{config}`, {(time.process_time() - began) / 60:.1f} minutes"


def heads_up(folder: Path) -> Iterator[Row]:
    policy, title = _train("train-heads-up", folder)
    entries = [{"name": "policy", "type": "model", "path": policy}, "blueprint"]
    result = tournaments.run({"game": "poker", "agents": entries}, hands=1_000_000, seed=_SEED)
    (row,) = (row for row in result.standings if row.name == "policy")
    unit = f"bb/100 ({row.low:.1f} to {row.high:.1f})"
    yield Row(f"{title}: against `blueprint`", row.score, unit)


def leduc(folder: Path) -> Iterator[Row]:
    policy, title = _train("train-leduc", folder)
    found = tournaments.exploit(policy, game="leduc").to_dict()
    yield Row(f"{title}: exploitability", found["exploitability"], found["unit"])


def dreidel(folder: Path) -> Iterator[Row]:
    policy, title = _train("train-dreidel-heads-up", folder)
    found = tournaments.exploit(policy, game="dreidel").to_dict()
    yield Row(f"{title}: exploitability", found["exploitability"], found["unit"])


def sit_and_go(folder: Path) -> Iterator[Row]:
    policy, title = _train("train-sit-and-go", folder)
    yield from prizes_beside_champion(policy, title)


def prizes_beside_champion(policy: str, title: str) -> Iterator[Row]:
    """Each takes the sixth seat of the same tournaments, and then both sit at one table."""
    styles = ["push-fold", "tight-aggressive", "loose-aggressive", "tight-passive", "loose-passive"]
    unmet = ["shark", "shark", "maniac", "always-call", "always-raise"]
    mine = {"name": "policy", "type": "model", "path": policy}

    def prizes(*entries):
        result = tournaments.run("sit-and-go", agents=entries, episodes=6000, seed=_SEED, workers=1)
        return {row.name: row for row in result.standings}

    fields = {"the styles of `sit-and-go`": styles, "five that it never met": unmet}
    fields["five of `champion`"] = ["champion"] * 5
    tables = {
        name: prizes(mine, *field) | prizes({"name": "rival", "type": "champion"}, *field)
        for name, field in fields.items()
    }
    tables["one table with four styles"] = prizes(
        mine, {"name": "rival", "type": "champion"}, *styles[:4]
    )
    for name, rows in tables.items():
        for who, row in ((title, rows["policy"]), ("`champion`", rows["rival"])):
            yield Row(f"{who}: {name}", row.score, f"prize% ({row.low:.1f} to {row.high:.1f})")


def replies(folder: Path) -> Iterator[Row]:
    for agent in ("random", "always-call", "always-raise"):
        exact, learned = (
            tournaments.exploit(agent, game="leduc", method=method, seed=_SEED).to_dict()
            for method in ("auto", "learned")
        )
        found = learned["exploitability"], learned["unit"], "exact", exact["exploitability"]
        yield Row(f"learned reply to `{agent}` in Leduc", *found)
    found = tournaments.exploit("blueprint", method="learned", seed=_SEED).to_dict()
    unit = f"bb/100 ({found['low']:.0f} to {found['high']:.0f})"
    yield Row("learned reply to `blueprint`", found["exploitability"], unit)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(HEADING)
    parts = speed, learning_from_a_share, heads_up, leduc, dreidel, sit_and_go, replies
    known = {each.__name__: each for each in parts}
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as scratch:
            for row in known[name](Path(scratch)):
                print(row, flush=True)
