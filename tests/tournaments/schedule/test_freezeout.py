"""Freezeouts are checked from their hands alone, by a plain referee who keeps the books."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

import agents
import tournaments
from envs.inputs.errors import InputError
from envs.players.dealer import Dealer
from envs.poker import CALL, FOLD
from envs.poker.analysis.setups import situation
from envs.poker.freezeout import LAST_LEVEL_HANDS
from tournaments.config.loading import load
from tournaments.play.playing import make_roster

LEVELS = [
    {"blinds": [10, 20], "hands": 3},
    {"blinds": [25, 50], "ante": 5, "hands": 4},
    {"blinds": [100, 200], "ante": 20},
]


def freezeout(field, **keys):
    keys = {"rules": {"stack": 500}, "levels": LEVELS, "payouts": [50, 30, 20], "seed": 3} | keys
    return {"game": "poker", "format": "freezeout", "agents": field, **keys}


@dataclass
class Hand:
    players: list
    before: list
    after: list
    stakes: tuple
    level: int
    left: int

    @property
    def big_blind(self):
        return self.players[len(self.players) > 2]


def watch(config, count):
    """Each tournament's hands, with the batch that the format made of them."""
    tournament, hands = load(config), defaultdict(list)

    def spectate(finished):
        for deal, seating, table in zip(
            finished.deals, finished.seating, finished.tables.records, strict=True
        ):
            seats = slice(table["seats"])
            after, won = table["stacks"][seats], table["payoff"][seats]
            stakes = tuple(table[name] for name in ("small_blind", "big_blind", "ante"))
            books = seating[seats].tolist(), (after - won).tolist(), after.tolist()
            hands[deal].append(Hand(*books, stakes, table["level"], table["entrants_left"]))

    format, deals = tournament.format, np.arange(count)
    seatings = format.plan(deals).seatings[:1]
    batch = format.play([Dealer(make_roster(tournament))], deals, seatings, spectate)
    return [hands[deal] for deal in deals], batch, format


def in_rounds(hands):
    """A round ends when it has seen everyone who is left."""
    hands, current = iter(hands), []
    for hand in hands:
        current.append(hand)
        if sum(len(each.players) for each in current) == hand.left:
            yield current
            current = []
    assert not current


@pytest.mark.parametrize(("entrants", "seats"), [(4, 4), (6, 6), (10, 10), (13, 6), (23, 9)])
def test_a_plain_referee_agrees(entrants, seats):
    field = [["random", "push-fold", "maniac"][number % 3] for number in range(entrants)]
    config = freezeout(field, rules={"stack": 500, "seats": seats})
    played, batch, format = watch(config, 60)
    prizes, seen = [50, 30, 20] + [0] * entrants, Counter()
    for deal, hands in enumerate(played):
        stacks, expected, had_big_blind = dict.fromkeys(range(entrants), 500), {}, set()
        for number, tables in enumerate(in_rounds(hands)):
            sizes, level = [len(hand.players) for hand in tables], (number >= 3) + (number >= 7)
            assert len(tables) == -(-len(stacks) // seats) and max(sizes) - min(sizes) <= 1
            assert sorted(p for hand in tables for p in hand.players) == sorted(stacks)
            out = {}
            for hand in tables:
                assert hand.before == [stacks[player] for player in hand.players]
                assert hand.stakes == (*LEVELS[level]["blinds"], LEVELS[level].get("ante", 0))
                assert hand.level == level + 1
                assert hand.big_blind not in had_big_blind or set(hand.players) <= had_big_blind
                seen["short of the blind"] += stacks[hand.big_blind] < hand.stakes[1]
                for player, before, after in zip(
                    hand.players, hand.before, hand.after, strict=True
                ):
                    stacks[player] = after
                    out |= {} if after else {player: before}
            had_big_blind = {hand.big_blind for hand in tables}
            stacks = {player: chips for player, chips in stacks.items() if chips}
            for player, began in out.items():
                first = len(stacks) + sum(other > began for other in out.values())
                sharing = list(out.values()).count(began)
                expected[player] = np.mean(prizes[first : first + sharing])
                seen["shared"] += sharing > 1
                seen["ordered"] += len(set(out.values())) > 1
        assert list(stacks.values()) == [500 * entrants]
        expected[next(iter(stacks))] = 50
        paid = dict(zip(batch.seatings[0, deal], format.payoffs(batch)[0, deal], strict=True))
        assert paid == pytest.approx(expected)
    assert min(seen.values()) > 0 and len(seen) == 3


def test_the_big_blind_moves_to_the_next_player_still_in():
    played, *_ = watch(freezeout(["random", "maniac", "push-fold"] * 2), 100)
    for hands in played:
        for last, hand in itertools.pairwise(hands):
            start = last.players.index(last.big_blind) + 1
            onward = [p for p in last.players[start:] + last.players[:start] if p in hand.players]
            start = hand.players.index(hand.big_blind)
            assert hand.players[start:] + hand.players[:start] == onward


@pytest.mark.parametrize("entrants", [6, 14])
def test_salted_copies_come_out_even(entrants):
    field = [{"type": "loose-aggressive", "name": str(n), "salt": n + 1} for n in range(entrants)]
    result = tournaments.run(freezeout(field), episodes=6000, workers=1)
    assert sum(row.score for row in result.standings) == pytest.approx(100)
    assert sum(row.share_won for row in result.standings) == pytest.approx(1)
    assert not any(pair.better for pair in result.pairs)
    assert len({row.score for row in result.standings}) > 1
    for row in result.standings:
        assert abs(row.score - 100 / entrants) < 1.7 * (row.high - row.score)
        assert row.details["mean_place"] == pytest.approx((entrants + 1) / 2, abs=0.25)
        assert row.details["in_the_money"] == pytest.approx(3 / entrants, abs=0.04)


def test_players_who_only_fold_are_stopped_and_share_the_prizes():
    config = freezeout(["always-fold"] * 2, levels=[{"blinds": [1, 2]}], payouts=[3, 1])
    result = tournaments.run(config, episodes=2, workers=1)
    assert [(row.score, row.share_won) for row in result.standings] == [(50, 0.5)] * 2
    assert (result.details["cut_short"], result.details["mean_hands"]) == (2, LAST_LEVEL_HANDS)
    assert "outlasted the last level" in repr(result)


class Diarist(agents.Agent):
    """Calls, and insists that it is one player in one tournament for as long as it lives."""

    label = chips = None

    def act(self, view):
        assert view.payouts == (50, 30, 20) and 1 <= view.level <= 3
        assert len(view.stacks) <= view.players_left <= 9
        assert view.big_blind == LEVELS[view.level - 1]["blinds"][1]
        return CALL

    def observe(self, outcome):
        if self.chips:
            assert outcome.stack - outcome.payoffs[outcome.seat] == self.chips
            assert outcome.labels[outcome.seat] == self.label
        self.label, self.chips = outcome.labels[outcome.seat], outcome.stack


def test_a_python_bot_follows_its_player_from_table_to_table(as_played):
    others, keys = ["push-fold"] * 8, {"episodes": 40, "workers": 1, "rules.seats": 4}
    python = tournaments.run(freezeout([Diarist(), *others]), **keys)
    compiled = tournaments.run(
        freezeout([{"type": "always-call", "name": "Diarist"}, *others]), **keys
    )
    assert as_played(python) == as_played(compiled)


def test_without_levels_the_blinds_double_and_the_winner_takes_all():
    config = freezeout(["tight-passive"] * 2, levels=None, payouts=None, rules={"stack": 10**5})
    (hands,), batch, format = watch(config, 1)
    assert [hands[n].stakes[1] for n in (0, 19, 20, 40)] == [100, 100, 200, 400]
    assert sorted(format.payoffs(batch)[0, 0]) == [0, 100]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"payouts": [1] * 4}, "payouts: 4 places are paid, but only 3"),
        ({"payouts": [0]}, "payouts: at least one place"),
        ({"payouts": [5, -1]}, r"payouts\[1\]: a prize cannot be negative"),
        ({"levels": [{"blinds": "1/2"}, {"blinds": "2/4"}]}, r'levels\[0\]: .* needs "hands"'),
        ({"levels": [{"blind": "1/2"}]}, r'levels\[0\].blind: .* mean "blinds"'),
        ({"match_length": 5}, "match_length: a freezeout is a match already"),
        ({"game": "dreidel"}, "format: dreidel cannot be played as a freezeout"),
        ({"format": "league"}, 'levels: this key needs "format: freezeout"'),
    ],
)
def test_bad_freezeouts_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load(freezeout(["random"] * 3, **keys))


@pytest.mark.parametrize(
    ("hole", "stack", "actions", "expected"),
    [
        ("Kh5d", 1000, "", 1000),
        ("Kh5d", 10_000, "", FOLD),
        ("7h2d", 1000, "", FOLD),
        ("Ah9d", 1000, "all-in", CALL),
        ("Jh5d", 1000, "all-in", FOLD),
    ],
)
def test_push_fold_follows_the_heads_up_charts(hole, stack, actions, expected):
    view = situation(hole=hole, stacks=[stack] * 2, actions=actions)
    assert agents.make("push-fold").act(view) == expected


def test_a_freezeout_can_be_watched_and_its_hands_replayed(command):
    assert "hand 2\n" in command("watch", "sit-and-go").stdout
    done = command(
        "run", "multi-table", "--episodes", 2, "--history", "h.phhs", "--report", "r.html"
    )
    assert "prize%" in done.stdout
    assert command("replay", "h.phhs", "--verify").returncode == 0
