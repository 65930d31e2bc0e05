"""Do the intervals and verdicts keep their promises? `python -m benchmarks.calibration [REPEATS]`

Each repeat is a whole run with a seed of its own. The truth comes from one much longer run.
"""

import functools
import json
import sys

import numpy as np

import tournaments

FIELDS = {
    "poker, tight": {"game": "poker", "agents": ["tight-aggressive", "tight-passive"]},
    "poker, wild": {"game": "poker", "agents": ["maniac", "random"]},
    "poker, six seats": {
        "game": "poker",
        "agents": [
            *("tight-aggressive", "loose-aggressive", "tight-passive"),
            *("loose-passive", "maniac", "random"),
        ],
    },
    "dreidel, tight": {"game": "dreidel", "agents": ["survivor", "always-careful"]},
    "dreidel, wild": {"game": "dreidel", "agents": ["always-bold", "random"]},
}
_KINGS = {
    "name": "Kings",
    "type": "scripted",
    "script": [{"if": {"hand": "KK+"}, "do": "all-in"}, {"do": "fold"}],
}
_SHOVERS = [{"type": "scripted", "name": f"Shover {n}", "actions": ["all-in"]} for n in range(9)]
RARE = {
    "built-in": {"game": "poker", "luck": "none", "agents": [_KINGS, *_SHOVERS]},
    "black box": {
        "game": "poker",
        "luck": "none",
        "agents": [{"name": "Kings", "type": "python", "class": f"{__file__}:Kings"}, *_SHOVERS],
    },
}
"""An agent that plays only KK+ against nine who always shove. Its rare win is nine stacks."""
RARE_LENGTHS = (300, 500, 2000)
EQUALS = {
    "poker, tight": ("poker", "tight-aggressive", 2),
    "poker, wild": ("poker", "maniac", 2),
    "poker, six seats": ("poker", "loose-aggressive", 6),
    "dreidel": ("dreidel", "random", 2),
}
LENGTHS = (50, 100, 1000, 12_000)
"""In deals. The longest goes on past the pilot, and so uses fitted weights."""
_TRUTH_DEALS = 3_000_000
_TRUTH_SEED = 2**40


class Kings:
    """The same agent in Python, which Gelt cannot simulate."""

    stateless = True

    def act_batch(self, views):
        ranks = views.hole // 4
        return np.where(
            (ranks[:, 0] == ranks[:, 1]) & (ranks[:, 0] >= 11), views.raise_pot(1000), -1
        )


def play(config, deals, seed, **keys):
    episodes = deals * (1 if config.get("luck") == "none" else len(config["agents"]))
    return tournaments.run(config, episodes=episodes, seed=seed, workers=1, **keys)


def truth(config, deals=_TRUTH_DEALS, luck="adjusted"):
    """Standings by name."""
    return _truth(json.dumps(config), deals, luck)


@functools.cache
def _truth(config, deals, luck):
    result = play(json.loads(config), deals, _TRUTH_SEED + len(luck), luck=luck)
    return {row.name: row for row in result.standings}


def coverage(config, true, deals, repeats, only=None):
    """How often an agent's interval holds its true score, and all pairs' their differences; and
    the intervals' mean half-width over the real error, which is 1.96 standard deviations."""
    rows, pairs = [], []
    for seed in range(repeats):
        result = play(config, deals, seed)
        rows += [row for row in result.standings if only in (None, row.name)]
        gaps = [(pair, true[pair.a].score - true[pair.b].score) for pair in result.pairs]
        pairs.append(all(pair.low <= gap <= pair.high for pair, gap in gaps))
    covered = [row.low <= true[row.name].score <= row.high for row in rows]
    error = 1.96 * np.sqrt(np.mean([(row.score - true[row.name].score) ** 2 for row in rows]))
    width = np.mean([(row.high - row.low) / 2 for row in rows])
    return np.mean(covered), np.mean(pairs), width / error


def false_alarms(game, agent, seats, deals, repeats, **keys):
    """How often copies of one agent, each with dice of its own, are declared different."""
    copies = [{"type": agent, "name": str(salt), "salt": salt} for salt in range(1, seats + 1)]
    results = (
        play({"game": game, "agents": copies}, deals, seed, **keys) for seed in range(repeats)
    )
    return np.mean([any(pair.better for pair in result.pairs) for result in results])


def power(config, true, repeats):
    """How often the better of two is found, with a margin of half the true difference."""
    best, worst = true.values()
    stop = {"decided": True, "margin": (best.score - worst.score) / 2}
    results = (play(config, 10**7, seed, stop=stop) for seed in range(repeats))
    return np.mean([result.pairs[0].better == best.name for result in results])


def disagreement(adjusted, unadjusted):
    """The largest gap between two estimates of an agent's score, in standard errors."""

    def gap(ours, theirs):
        width = np.hypot(ours.high - ours.score, theirs.high - theirs.score)
        return 1.96 * abs(ours.score - theirs.score) / width

    return max(gap(row, unadjusted[name]) for name, row in adjusted.items())


def _table(*headings):
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")


def _row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def _cell(one, every, width):
    return f"{one:.1%}, {every:.1%}, {width:.2f}"


def main(repeats):
    def runs(deals):
        """Long runs are repeated less often."""
        return max(repeats // (1 if deals < 1000 else 2 if deals < 10_000 else 4), 1)

    _table("one agent, all pairs, width", *(f"{deals:,} deals" for deals in LENGTHS))
    for name, config in FIELDS.items():
        _row(name, *(_cell(*coverage(config, truth(config), n, runs(n))) for n in LENGTHS))
    _table("KK+ against nine shovers", *(f"{hands:,} hands" for hands in RARE_LENGTHS))
    true = truth(RARE["built-in"], luck="none")
    for name, config in RARE.items():
        _row(name, *(_cell(*coverage(config, true, n, runs(n), "Kings")) for n in RARE_LENGTHS))
    _table("equals declared different", "1,000 deals", "12,000 deals", "stopping when decided")
    for name, equals in EQUALS.items():
        shares = [false_alarms(*equals, deals, runs(deals)) for deals in LENGTHS[-2:]]
        shares.append(false_alarms(*equals, LENGTHS[-1], runs(10**4), stop={"decided": True}))
        _row(name, *(f"{share:.1%}" for share in shares))
    _table("field", "edge of twice the margin found", "`adjusted` less `none`, in errors")
    for name, config in FIELDS.items():
        is_pair = len(config["agents"]) == 2
        found = f"{power(config, truth(config), runs(10**4)):.1%}" if is_pair else ""
        _row(name, found, f"{disagreement(truth(config), truth(config, luck='none')):.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
