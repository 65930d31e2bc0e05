"""Is scoring by rollouts unbiased? In Kuhn and Leduc, every way that a hand can go is listed.

The hands' chances give the exact values of a black box and of the reference. The gains that the
rollouts find, weighed by the same chances, must be the difference. Only the worlds are sampled.
"""

import functools
import itertools
from collections import defaultdict

import numpy as np

import agents
from agents.game_support import support_for
from agents.rollouts.episodes import Episodes
from envs.core.engine import NOBODY
from envs.registry import make_game
from envs.small_poker import CALL, FOLD, RAISE

MOVES = np.array([FOLD, CALL, RAISE])


def eccentric(views):
    """The black box, which likes to fold kings and to bluff with jacks."""
    ranks, ones = views.hole % 3, np.ones(len(views))
    weights = np.column_stack([(1 + ranks) * (views.to_call > 0), 2 * ones, 3 - ranks])
    weights[:, 2] *= views.can_raise * (1 + views.round)
    return weights / weights.sum(axis=1, keepdims=True)


def strategy_of(name):
    agent = agents.make(name)

    def chances(views):
        if known := agent.probabilities(views):
            return known.of(MOVES)
        return agent.act_batch(views)[:, None] == MOVES

    return chances


def every_hand(game, strategies, deals):
    """Yield the actions of each line of play, with its chances and payoffs in each of the deals."""

    def walk(tables, chances, path):
        if tables.actors[0] == NOBODY:
            yield path, chances, tables.payoffs
            return
        rows = range(len(tables))
        for move, share in zip(
            MOVES, strategies[tables.actors[0]](tables.views(rows)).T, strict=True
        ):
            if share.any():
                (after := tables.copy()).apply(rows, move)
                yield from walk(after, chances * share, [*path, move])

    return walk(game.deal(1, deals, logged=False), np.full(len(deals), 1 / len(deals)), [])


@functools.cache
def listed(name, size):
    """All hands of the black box against `cfr`, in both seats, and their chances.

    A likely hand is listed several times, about `size` in all. Each time it has another deal with
    the same cards, so that it gets worlds of its own.
    """
    game, deals_of, rows = make_game(name, {}), defaultdict(list), []
    for deal, cards in enumerate(game.deal(1, range(3 * size + 20_000)).records["cards"].tolist()):
        deals_of[tuple(cards)].append(deal)
    firsts = [deals[0] for deals in deals_of.values()]
    for seat in range(2):
        strategies = np.roll([eccentric, strategy_of("cfr")], seat)
        for path, chances, payoffs in every_hand(game, strategies, firsts):
            for deals, chance, payoff in zip(deals_of.values(), chances / 2, payoffs, strict=True):
                copies = int(np.ceil(chance * size)) * (chance > 1e-9)
                rows += [(deals.pop(), seat, path, payoff, chance / copies) for _ in range(copies)]
    deals, seats, paths, payoffs, chances = zip(*rows, strict=True)
    lengths, seats = np.array(list(map(len, paths))), np.array(seats)
    played = np.array(payoffs), lengths.cumsum() - lengths, lengths, np.concatenate(paths)
    seating = np.column_stack([seats, 1 - seats])
    return (
        Episodes(1, np.array(deals), 0 * seats, seating, seats, *played),
        np.array(chances),
        firsts,
    )


def measure(name, reference, size, worlds):
    """The black box's exact value, that by rollouts, and that with a fitted reference."""
    game, (episodes, chances, firsts) = make_game(name, {}), listed(name, size)
    own, gains = (np.arange(len(episodes)), episodes.subjects), np.zeros(episodes.payoffs.shape)
    value = sum(
        each @ payoffs[:, seat] / 2
        for seat in range(2)
        for _, each, payoffs in every_hand(
            game, np.roll([strategy_of(reference), strategy_of("cfr")], seat), firsts
        )
    )
    valuer = support_for(name).valuer(
        game, [None, agents.make("cfr")], agents.make(reference), worlds
    )
    _, sums = valuer.payoffs(
        episodes, np.zeros(0), lambda found: np.add.at(gains, found.step.rows, found.gains)
    )
    sums[..., -2:] = 1, 2  # so that it plays by the agent's habits half the time
    fitted = valuer.payoffs(episodes, sums, None)[0][own]
    assert abs(chances.sum() - 1) < 1e-5
    return chances @ episodes.payoffs[own], value + chances @ gains[own], chances @ fitted


def main():
    print("| game | reference | exact | by rollouts | fitted |\n|---|---|---|---|---|")
    for name, reference in itertools.product(("kuhn", "leduc"), ("cfr", "random")):
        figures = " | ".join(f"{each:.4f}" for each in measure(name, reference, 100_000, 32))
        print(f"| {name} | `{reference}` | {figures} |")


if __name__ == "__main__":
    main()
