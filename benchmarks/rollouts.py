"""What `luck: rollouts` saves, what it costs and how often its intervals hold.

    python -m benchmarks.rollouts [PART ...] [--hands N]

The parts are `heads-up`, `six-seats`, `small`, `side-pots` and `references`.

Gains compare squared intervals with those of `luck: none`, whose variance is from a longer run. If
N is below 20,000, the gain there is projected from the second half of the run. Coverage is found by
resampling the run's own deals, whose mean is then the truth.
"""

import argparse
import statistics
import subprocess
import sys
import time

import numpy as np
from scipy.special import stdtrit

from benchmarks.panel import SCRIPT, THRESHOLDS, NoisyChampion
from envs.jit.cache import cache_folder
from tournaments.config.loading import load
from tournaments.play.hooks import Hook
from tournaments.runner import Run
from tournaments.stats.intervals import UNSEEN_EVENTS

LONG, SHORT, PLAIN_HANDS = 20_000, 1000, 40_000
COVERED_AT, RESAMPLES = (200, 1000, 10_000), 2000
TRAINING_STEPS = 300_000
HEADING = "| black box | gain at 20,000 | at 1,000 | `adjusted` | ms a hand | off by | coverage |"


class Scores(Hook):
    name = "scores"

    def __init__(self):
        self.found = []

    def on_scores(self, samples, members, scores, raw):
        self.found += scores[:, 0].tolist()


class Played:
    """A run's scores by sample."""

    def __init__(self, config, **keys):
        run, hook = Run(load({"format": "gauntlet", "seed": 1} | config | keys)), Scores()
        run.hooks.append(hook)
        began = time.process_time()
        run.play(workers=1)
        self.seconds = (time.process_time() - began) / run.state.episodes
        self.scores, format = np.array(hook.found), run.tournament.format
        self.per_sample, self.swing = (
            format.episodes_per_member,
            format.stakes(format.match_length).swing,
        )

    def variance(self, hands, is_learning=False):
        """Of the score after so many hands, with the allowance for what has not come yet."""
        samples, scores = hands // self.per_sample, self.scores
        spread = scores.var()
        if is_learning:
            first, later = scores[:samples], scores[len(scores) // 2 :]
            spread = (first.var() * len(first) + later.var() * (samples - len(first))) / samples
        return spread / samples + UNSEEN_EVENTS * (self.swing / samples) ** 2

    def coverage(self, hands, blunders=0.0):
        """`blunders` is how many times in such a run, on average, a whole swing is thrown away."""
        samples, chance = hands // self.per_sample, np.random.default_rng(1)
        if samples < 10:
            return np.nan
        drawn = chance.choice(self.scores, (RESAMPLES, samples))
        drawn -= self.swing * (chance.random(drawn.shape) < blunders / samples)
        variances = (
            drawn.var(axis=1, ddof=1) / samples + UNSEEN_EVENTS * (self.swing / samples) ** 2
        )
        errors = drawn.mean(axis=1) - self.scores.mean() + self.swing * blunders / samples
        return np.mean(abs(errors) <= stdtrit(samples - 1, 0.975) * np.sqrt(variances))


def row(name, config, hands, plain_hands=PLAIN_HANDS):
    Played(config, luck="rollouts", episodes=120, rollouts=1)  # compiles
    found = Played(config, luck="rollouts", episodes=hands)
    plain, adjusted = (
        Played(config, luck=luck, episodes=plain_hands, seed=2) for luck in ("none", "adjusted")
    )
    gains = [plain.variance(each) / found.variance(each, True) for each in (LONG, SHORT)]
    error = sum(each.scores.var() / len(each.scores) for each in (found, adjusted)) ** 0.5
    cells = [name, *(f"{gain:.1f}" for gain in gains)]
    cells.append(f"{plain.variance(LONG) / adjusted.variance(LONG):.1f}")
    cells.append(f"{1000 * (found.seconds - adjusted.seconds):.1f}")
    cells.append(f"{(found.scores.mean() - adjusted.scores.mean()) / error:+.1f}")
    cells.append(", ".join(f"{found.coverage(each):.1%}" for each in COVERED_AT))
    print(f"| {' | '.join(cells)} |", flush=True)
    return gains, found


def trained(seats):
    folder = cache_folder() / f"benchmark-policy-{seats}-{TRAINING_STEPS}"
    if not (folder / "policy.onnx").exists():
        words = ["train-poker", "--out", folder, "--steps", TRAINING_STEPS]
        words += ["--set", f"rules.seats={seats}", "--set", "evaluate.episodes=200"]
        command = [sys.executable, "-m", "tournaments", "train", *map(str, words)]
        subprocess.run(command, check=True, capture_output=True)
    return {"type": "model", "path": str(folder / "policy.onnx")}


def panel(seats, hands):
    table = {"game": "poker", "agents": [{"type": "champion", "copies": seats - 1}]}
    boxes = {
        "`init`'s thresholds": {"challengers": [THRESHOLDS]},
        "a script": {"challengers": [SCRIPT]},
        "a trained policy": {"challengers": [trained(seats)]},
        "`champion`, one move in five at random": {"challengers": [NoisyChampion(0.2)]},
        "`adaptive`, in matches of 10": {"challengers": ["adaptive"], "match_length": 10},
    }
    gains = [row(name, table | box, hands)[0] for name, box in boxes.items()]
    means = (f"{statistics.geometric_mean(each):.1f}" for each in zip(*gains, strict=True))
    print(f"| geometric mean | {' | '.join(means)} | | | | |")
    name = "`champion` with dice of its own"
    found = row(name, table | {"challengers": [NoisyChampion(0)]}, hands)[1]
    worst = (min(found.coverage(n, each) for each in (1, 2, 3.3, 5, 8)) for n in COVERED_AT)
    print(f"| the same with rare blunders | | | | | | {', '.join(f'{x:.1%}' for x in worst)} |")


def references(hands):
    """Heads-up, each champion as the reference for black boxes that play `champion`."""
    for reference in ("champion", "champion-2"):
        table = {"game": "poker", "agents": ["champion"], "reference": reference}
        for name, box in (("`init`'s thresholds", THRESHOLDS), ("a script", SCRIPT)):
            row(f"{name}, by `{reference}`", table | {"challengers": [box]}, hands)


def small(_):
    for game, opponent, boxes in (
        ("leduc", ["cfr"], ("always-call", "always-raise", "random")),
        ("dreidel", ["optimal"], ("always-plain", "greedy", "random")),
    ):
        for box in boxes:
            row(f"{game}, `{box}`", {"game": game, "challengers": [box], "agents": opponent}, LONG)
    config = {"game": "dreidel", "challengers": ["greedy"], "agents": ["survivor"] * 5}
    row("dreidel at six seats, `greedy`", config, 3000)


def side_pots(hands):
    """Odd bets and unequal stacks, against opponents that give no probabilities."""
    config = {"game": "poker", "rules": {"stack": [900, 4000, 2500, 1500], "ante": 10}}
    config |= {"challengers": [{"type": "loose-passive", "sizing": 2.3}], "rollouts": 16}
    config |= {"agents": ["maniac", "loose-aggressive", "random"], "reference": "tight-passive"}
    row("four unequal stacks", config, hands, 1_000_000)


def main():
    parts = {"heads-up": lambda hands: panel(2, hands), "six-seats": lambda hands: panel(6, hands)}
    parts |= {"small": small, "side-pots": side_pots, "references": references}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--hands", type=int, default=LONG)
    arguments = parser.parse_args()
    for part in arguments.parts:
        print(f"\n{part}\n\n{HEADING}\n|---|---|---|---|---|---|---|", flush=True)
        parts[part](arguments.hands)


if __name__ == "__main__":
    main()
