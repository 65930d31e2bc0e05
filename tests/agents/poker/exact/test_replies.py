"""Exact replies, against plain recursion, the solver's own figure, and chips won in play."""

import functools

import numpy as np
import pytest
from phevaluator import evaluate_cards

import agents
from agents.poker.exact.forest import Starts
from agents.poker.exact.range_probe import RangeProbe
from agents.poker.exact.replies import RIVERS, SIZES, ExactReply, Lines
from agents.poker.solver.spots import Solver, opposing_weights
from agents.poker.solver.tree import ALL_IN, Sizes, build_tree
from envs.core.engine import NOBODY
from envs.core.policy import Probabilities
from envs.core.tables import Tables
from envs.players.protocol import Player
from envs.poker import CALL, FOLD
from envs.poker.cards.deck import HOLDING_CARDS, HOLDING_OF, HOLDING_SETS, HOLDINGS, card_set
from envs.poker.rules.table import RIVER, TURN
from envs.registry import make_game

BOARD = [45, 30, 14, 2, 26]
CHAMPION = agents.make("champion")


def heads_up(stack, **rules):
    return make_game("poker", {"seats": 2, "stack": stack} | rules)


def dealt(game, street, count=1):
    setup = game.blank_records(count)
    setup["board"][:, : street + 2] = BOARD[: street + 2]
    return Tables(game, setup).begin(1, range(count))


def checked_to(game, street):
    table = dealt(game, RIVER)
    while table.records["street"][0] < street:
        table.apply(0, CALL)
    return table


def some_ranges(street, count):
    dice, ranges = np.random.default_rng(5), np.zeros((2, HOLDINGS), np.float32)
    possible = np.flatnonzero(HOLDING_SETS & card_set(BOARD[: street + 2]) == 0)
    for own in ranges:
        own[dice.choice(possible, count, replace=False)] = dice.random(count)
    return ranges


def exact(table, agent, ranges, sizes=SIZES, rivers=RIVERS, seed=0):
    """By the reply's seat, its winnings over all pairs of holdings."""
    probe = RangeProbe(table.game, agent)
    probe.seed(seed, 0)
    reach = np.array([ranges[::-1]] * probe.samples(table.views(0)))
    starts = Starts(table.take([0, 0]), np.arange(2), reach, np.zeros(2))
    reply = ExactReply(table.game, probe, sizes)
    if table.records["street"][0] == RIVER:
        return reply.from_river(starts, ranges)
    return reply.from_turn(starts, ranges, rivers, probe.dice)


def by_recursion(table, agent, ranges, seat):
    own, theirs = np.flatnonzero(ranges[seat]), np.flatnonzero(ranges[1 - seat])
    can_meet = HOLDING_SETS[own, None] & HOLDING_SETS[theirs] == 0

    @functools.cache
    def signs(river):
        def ranks(holdings):
            pairs = HOLDING_CARDS[holdings].tolist()
            return np.array([river in p or evaluate_cards(*BOARD[:4], river, *p) for p in pairs])

        return np.sign(ranks(theirs) - ranks(own)[:, None]) * can_meet

    def value(table, reach, river):
        record = table.records[0]
        if record["live"] != 0b11:
            return record["payoff"][seat] * (can_meet @ reach)
        if river is None and record["street"] == RIVER:
            total = 0
            for card in set(range(52)) - set(BOARD[:4]):
                table.records["board"][0, 4], is_free = card, (card != HOLDING_CARDS).all(axis=1)
                total += is_free[own] * value(table, reach * is_free[theirs], card)
            return total / 44
        if record["actor"] == NOBODY:
            return min(record["paid"][:2]) * (signs(river) @ reach)
        view = table.views(0)
        if record["actor"] != seat:
            moves, chances = agent.holding_probabilities(view)
            parts = zip(moves, chances[theirs].T, strict=True)
            return sum(value(after(table, move), reach * part, river) for move, part in parts)
        sizes = (0.8, 1e9) if record["bet"] else (0.2, 0.45, 0.9, 1.8, 4, 1e9)
        moves = {FOLD, CALL, *map(view[0].raise_pot, sizes)}
        return np.max([value(after(table, move), reach, river) for move in moves], axis=0)

    river = BOARD[4] if table.records["street"][0] == RIVER else None
    return ranges[seat, own] @ value(table, ranges[1 - seat, theirs], river)


def after(table, move):
    table = table.copy()
    table.apply(0, move)
    return table


@pytest.mark.parametrize(("street", "stack", "count"), [(RIVER, "25bb", 300), (TURN, "3bb", 60)])
def test_it_equals_a_plain_recursion(street, stack, count):
    table, ranges = checked_to(heads_up(stack), street), some_ranges(street, count)
    expected = [by_recursion(table, CHAMPION, ranges, seat) for seat in range(2)]
    assert exact(table, CHAMPION, ranges) == pytest.approx(expected, rel=1e-4)


class Solved(Player):
    """Plays a solver's strategy on its first street, and evenly among a tree's moves after it."""

    def __init__(self, solver, street):
        self.solver, self.street = solver, ("turn", "river")[street - TURN]

    def holding_probabilities(self, view):
        (seen,) = view
        if seen.street != self.street:
            moves = {FOLD if seen.to_call else CALL, CALL, seen.raise_pot(1e9)}
            moves |= set() if seen.to_call else {seen.raise_pot(0.5)}
            return Probabilities(
                np.array([*moves]), np.full((HOLDINGS, len(moves)), 1 / len(moves))
            )
        line = [event.action for event in seen.history if event.street == self.street]
        node = self.solver.tree.walk(line)
        return Probabilities(np.array(self.solver.tree.actions(node)), self.solver.strategy(node))


@pytest.mark.parametrize(("street", "iterations"), [(RIVER, 8), (TURN, 0)])
def test_it_equals_the_solvers_own_exploitability(street, iterations):
    table, ranges = checked_to(heads_up("12bb"), street), some_ranges(street, 150)
    sizes = Sizes((0.5, ALL_IN), (ALL_IN,))
    solver = Solver(build_tree(table.records, sizes), ranges)
    solver.iterate(iterations)
    pairs = ranges[0] @ opposing_weights(ranges[1].astype(float))
    found = exact(table, Solved(solver, street), ranges, sizes).mean() / pairs
    assert found == pytest.approx(solver.exploitability(), rel=1e-3)


def test_sampled_rivers_come_close_to_all_and_never_beat_them():
    table, ranges = checked_to(heads_up("12bb"), TURN), some_ranges(TURN, 1000)
    whole = exact(table, CHAMPION, ranges).mean()
    found = [exact(table, CHAMPION, ranges, rivers=6, seed=seed).mean() for seed in range(16)]
    assert 0.7 * whole < np.mean(found) < whole + 2 * np.std(found) / 4


@pytest.mark.parametrize(
    ("rules", "bet"),
    [
        ({"ante": 25}, 9875),
        ({"big_blind_ante": 100}, 9800),
        ({"betting": "limit"}, 200),
        ({"betting": "pot-limit"}, 200),
        ({"stack": 100}, 0),
    ],
)
def test_under_any_rules_a_caller_loses_a_quarter_of_the_largest_river_bet(rules, bet):
    """The reply bets when ahead, and wins the mean of 2u - 1 over the better half of all u."""
    game = heads_up(**{"stack": 10_000} | rules)
    reply = ExactReply(game, RangeProbe(game, agents.make("always-call")))
    won = [reply.gain(RIVER, 0, 1, deal) for deal in range(4)]
    assert np.mean(won) == pytest.approx(bet / 4, rel=0.05)


class Answers(Player):
    stateless = True

    def act_batch(self, views):
        return CHAMPION.act_batch(views)


class Chances(Answers):
    def probabilities(self, views):
        return CHAMPION.probabilities(views)


def test_a_reply_to_answers_does_not_know_the_dice():
    """One that did would win more than the best reply."""
    table, ranges = checked_to(heads_up("25bb"), RIVER), some_ranges(RIVER, 400)
    best = exact(table, CHAMPION, ranges).mean()
    assert exact(table, Chances(), ranges).mean() == pytest.approx(best, rel=1e-3)
    found = [exact(table, Answers(), ranges, seed=seed).mean() for seed in range(12)]
    assert 0.3 * best < np.mean(found) < best


def test_it_folds_to_the_raises_that_it_has_no_room_for():
    class AnySize(Player):
        stateless = True

        def act_batch(self, views):
            sizes = views.min_raise_to + (views.random() * 900).astype(int)
            return np.where(views.can_raise, np.minimum(sizes, views.max_raise_to), CALL)

    table, ranges = checked_to(heads_up("1000bb"), RIVER), some_ranges(RIVER, 1000)
    pairs = ranges[0] @ opposing_weights(ranges[1].astype(float))
    won = exact(table, AnySize(), ranges, Sizes((), ())) / pairs
    assert (won >= -100).all() and (won < -85).all()


class ByHighCard(Player):
    """The higher its best card, the less often it folds, and after the flop the more it bets."""

    def chances(self, views, highest):
        may_bet = (views.records["street"] > 0) & (views.to_call == 0)
        bets = np.where(may_bet, views.raise_pot(0.5), CALL)
        moves = np.column_stack([np.where(views.to_call, FOLD, CALL), 0 * bets, bets])
        height = highest / 52
        return Probabilities(moves, np.column_stack([1 - height, height - height**4, height**4]))

    def holding_probabilities(self, view):
        moves, chances = self.chances(view, HOLDING_CARDS[:, 1])
        return Probabilities(moves[0], chances)

    def act_batch(self, views):
        moves, chances = self.chances(views, views.hole.max(axis=1))
        chosen = (chances.cumsum(axis=1)[:, :2] <= views.random()[:, None]).sum(axis=1)
        return moves[np.arange(len(views)), chosen]


AGENT = ByHighCard()


class Follower:
    """Plays as the agent does up to `street`, and from there as the reply has chosen."""

    def __init__(self, game, street):
        self.game, self.street = game, street
        self.reply = ExactReply(game, RangeProbe(game, AGENT), least_share=0)
        self.plan = functools.cache(self.plan)

    def plan(self, seat, board, earlier):
        setup, reach = self.game.blank_records(1), np.ones((1, 1, HOLDINGS), np.float32)
        setup["board"][0, : len(board)] = board
        table = Tables(self.game, setup).begin(0, 0)
        for action in earlier:
            if table.actors[0] != seat:
                moves, chances = AGENT.holding_probabilities(table.views(0))
                reach *= chances @ (moves == action)
            table.apply(0, action)
        starts, anyone = Starts(table, np.array([seat]), reach, np.zeros(1)), np.ones((1, HOLDINGS))
        if len(board) == 5:
            forest, _ = self.reply.river, self.reply.from_river(starts, anyone)
        else:
            forest, _ = self.reply.turn, self.reply.from_turn(starts, anyone, RIVERS, None)
        return forest.nodes.copy(), forest.by_holding(forest.plan(np.arange(len(forest.nodes))))

    def act(self, view, record):
        board = tuple(record["board"][: record["street"] + 2].tolist())
        earlier = tuple(event.action for event in view.history if event.street != view.street)
        (nodes, plan), node = self.plan(view.seat, board, earlier), 0
        for event in [*view.history[len(earlier) :], None]:
            children = nodes["first_child"][node] + np.arange(nodes["children"][node])
            if event:
                node = children[nodes["action"][children] == event.action][0]
        holding = HOLDING_OF[*record["hole"][view.seat]]
        return nodes["action"][children[plan[children, holding].argmax()]]


@pytest.mark.parametrize(("street", "stack"), [(RIVER, "12bb"), (TURN, "4bb")])
def test_the_reply_wins_those_chips_in_play(street, stack, hands=20_000, lines=1000):
    """It plays each deal from both seats, which takes most of the luck out."""
    game, won = heads_up(stack), []
    follower = Follower(game, street)
    for seat in (0, 1):
        tables = dealt(game, street, hands)
        while len(rows := np.flatnonzero(tables.actors != NOBODY)):
            actions = AGENT.act_batch(views := tables.views(rows))
            for row in np.flatnonzero((views.seat == seat) & (views.records["street"] >= street)):
                actions[row] = follower.act(views[row], views.records[row])
            tables.apply(rows, actions)
        won.append(tables.payoffs[:, seat])
    played, dice = (won[0] + won[1]) / 2, np.random.default_rng(1)
    sampled = Lines(dealt(game, street, lines), RangeProbe(game, AGENT).of_ranges, 1, dice)
    starts, ranges = sampled.play_to(street, 0)
    reply, possible = follower.reply, 1.0 * (HOLDING_SETS & card_set(BOARD[: street + 2]) == 0)
    found, known = np.zeros(lines), {}
    for place, line in enumerate(np.flatnonzero(sampled.weights)):
        both = [2 * place, 2 * place + 1]
        one = Starts(starts.tables.take(both), np.arange(2), starts.reach[:, both], np.zeros(2))
        if (key := one.reach.tobytes()) not in known:
            given = (one, ranges[both]) if street == RIVER else (one, ranges[both], RIVERS, None)
            known[key] = (reply.from_river if street == RIVER else reply.from_turn)(*given).mean()
        found[line] = known[key]
    found *= sampled.weights / (possible @ opposing_weights(possible))
    error = np.hypot(played.std() / hands**0.5, found.std() / lines**0.5)
    assert abs(played.mean() - found.mean()) < 3 * error < found.mean() / 3
