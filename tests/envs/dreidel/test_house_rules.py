"""The house rules, against a calculation that shares nothing with the engine."""

import functools
from collections import Counter

import gymnasium
import numpy as np
import pytest

import agents
import envs
import tournaments
from envs.core.engine import NOBODY
from envs.dreidel.narration import caption, narrate
from envs.registry import make_game

FACES = ("nun", "gimel", "hey", "shin")
DEFAULTS = {"ante": 1, "shin": 3, "half": "up", "refill_at": 0, "ante_each_round": False}
HOUSES = [
    {"half": "down"},
    {"refill_at": 1},
    {"refill_at": 50, "ante": 2},
    {"ante_each_round": True},
    {"half": "down", "refill_at": 2, "ante_each_round": True, "shin": 1},
]


class House:
    """A position is (spinner, banks, pot), or the payoffs once the game is over."""

    def __init__(self, **rules):
        vars(self).update(DEFAULTS | {"end_after": None} | rules)
        self.start = self.before_turn(-1, [self.bank] * self.seats, 0, 0)

    def before_turn(self, last, banks, pot, spins):
        def following():
            left = [seat for seat, bank in enumerate(banks) if bank]
            return next((seat for seat in left if seat > last), left[0])

        if spins != self.end_after:
            is_due = pot <= self.refill_at or (self.ante_each_round and following() <= last)
            if is_due and max(banks) > self.ante:
                pot += sum(min(bank, self.ante) for bank in banks)
                banks = [max(bank - self.ante, 0) for bank in banks]
            if sum(map(bool, banks)) > 1:
                return following(), tuple(banks), pot
        return "over", tuple((bank == max(banks)) / banks.count(max(banks)) for bank in banks), pot

    def after(self, position, choice, face, spins=-1):
        seat, banks, pot = position
        half, shin = (pot + 1) // 2 if self.half == "up" else pot // 2, -self.shin
        row = [(0, pot, half, shin), (-1, half, half, -1), (-1, pot, pot, shin)][choice]
        won = max(row[FACES.index(face)], -banks[seat])
        banks = [bank + won * (other == seat) for other, bank in enumerate(banks)]
        return self.before_turn(seat, banks, pot - won, spins)

    def classic(self):
        """Each seat's chance; and by spins, the chance of the end and of the first player out."""
        wins, ends, first_outs = np.zeros(self.seats), Counter(), Counter()
        chances, spins = {(self.start, True): 1.0}, 0
        while sum(chances.values()) > 1e-9:
            spins, later = spins + 1, Counter()
            for (position, all_in), chance in chances.items():
                for face in FACES:
                    new = self.after(position, 0, face, spins)
                    still = all_in and all(new[1])
                    first_outs[spins] += chance / 4 * (all_in and not still)
                    if new[0] == "over":
                        wins += chance / 4 * np.array(new[1])
                        ends[spins] += chance / 4
                    else:
                        later[new, still] += chance / 4
            chances = later
        return wins, ends, first_outs

    def best_reply_to_plain(self, seat):
        @functools.cache
        def options(position):
            choices = range(3 if position[0] == seat else 1)
            return [[self.after(position, choice, face) for face in FACES] for choice in choices]

        values, waiting = {}, [self.start]
        while waiting:
            if (position := waiting.pop()) not in values:
                values[position] = position[1][seat] if position[0] == "over" else 0.0
                for row in () if position[0] == "over" else options(position):
                    waiting += row
        for _ in range(400):
            for position in (each for each in values if each[0] != "over"):
                values[position] = max(sum(map(values.get, row)) / 4 for row in options(position))
        return values[self.start]


def quantile_bounds(chances, share, slack=0.01):
    totals = np.cumsum([chances[spins] for spins in range(max(chances) + 1)])
    return np.searchsorted(totals, [share - slack, share + slack])


@pytest.mark.parametrize("house", [{}, *HOUSES, {"end_after": 2}, {"end_after": 9, "refill_at": 1}])
def test_chances_and_lengths_are_those_of_the_exact_calculation(house):
    rules, games = {"seats": 3, "bank": 4} | house, 60_000
    wins, ends, first_outs = House(**rules).classic()
    config = {"game": "dreidel", "rules": rules | {"choices": False}, "agents": ["A", "B", "C"]}
    result = tournaments.run(config, games=games, seed=1, workers=1)
    details = result.details
    for seat, chance in zip(details["seats"], wins, strict=True):
        assert abs(seat["chance"] - chance) < seat["high"] - seat["low"] < 0.009
    mean = sum(spins * chance for spins, chance in ends.items())
    assert details["mean_spins"] == pytest.approx(mean, rel=0.015)
    expected = [("median_spins", ends, 0.5), ("nine_in_ten_spins", ends, 0.9)]
    expected += [("first_out_spins", first_outs, 0.5)] * ("end_after" not in house)
    for key, chances, share in expected:
        least, most = quantile_bounds(chances, share)
        assert least <= details[key] <= most, key
    assert sum(row.share_won for row in result.standings) == pytest.approx(1)
    assert [row.score for row in result.standings] == pytest.approx([100 / 3] * 3, abs=0.7)


@pytest.mark.parametrize("seed", range(40))
def test_games_with_choices_follow_the_house_spin_by_spin(seed):
    chance = np.random.default_rng(seed)
    seats, ante, shin, refill, rounds, down = chance.integers(
        [2, 1, 0, 0, 0, 0], [7, 4, 6, 4, 2, 2]
    )
    rules = {"seats": int(seats), "bank": int(ante + chance.integers(1, 5)), "ante": int(ante)}
    rules |= {"shin": int(shin), "refill_at": int(refill), "ante_each_round": bool(rounds)}
    rules |= {"half": ["up", "down"][down], "end_after": [None, 1, 6][seed % 3]}
    house, tables = House(**rules), make_game("dreidel", rules).deal(seed, 0)
    position, spins = house.start, 0
    while position[0] != "over":
        view = tables.views(0)[0]
        assert (view.seat, view.banks, view.pot) == position
        tables.apply(0, choice := int(chance.integers(3)))
        position = house.after(position, choice, tables.events(0)[-1].face, spins := spins + 1)
    assert tables.actors[0] == NOBODY and tables.views(0, 0)[0].payoffs == position[1]
    *_, last = scenes = list(narrate(tables, 0))
    assert last.pot == str(position[2]) and ("shares the win" in last.text) == (
        1 not in position[1]
    )
    assert all(
        int(each.pot) + sum(map(int, each.stacks)) == seats * rules["bank"] for each in scenes
    )


@pytest.mark.parametrize("house", HOUSES)
def test_exploit_and_the_solved_players_honour_a_house_rule(house):
    rules = {"seats": 2, "bank": 5} | house
    found = tournaments.exploit("always-plain", game="dreidel", rules=rules)
    exact = [House(**rules).best_reply_to_plain(seat) for seat in range(2)]
    assert found.share_won_by_seat == pytest.approx(exact, abs=1e-6)
    for name in ("optimal", "planner")[: 1 + ("ante_each_round" in house)]:
        assert tournaments.exploit(name, game="dreidel", rules=rules).exploitability < 1e-6


@pytest.mark.parametrize("agent", ["optimal", "planner", "always-plain"])
def test_what_is_solved_refuses_end_after_by_name(agent):
    with pytest.raises(ValueError, match="end_after"):
        tournaments.exploit(agent, game="dreidel", rules={"end_after": 20})


@pytest.mark.parametrize("limit", ["end_after", "max_spins"])
def test_a_loser_who_still_has_coins_is_not_called_out(limit):
    tables = make_game("dreidel", {"seats": 2, limit: 1}).deal(1, range(40))
    tables.apply(range(40), 0)
    row = next(row for row in range(40) if tables.events(row)[0].face == "hey")
    assert caption(tables, row, 1) == "does not win, and has 9 coins after 1 spin"


def test_environments_pay_a_shared_win():
    rules = {"seats": 2, "end_after": 1}  # a Nun, one spin in four, leaves the banks equal
    tables = envs.self_play("dreidel", 2000, seed=1, **rules)
    tables.reset()
    rewards = tables.step(np.zeros(2000, int)).rewards
    assert (rewards.sum(axis=1) == 1).all()
    assert (rewards[:, 0] == 0.5).mean() == pytest.approx(0.25, abs=0.03)
    env = gymnasium.make("envs:gelt/Dreidel-v0", opponents=[agents.make("always-plain")], **rules)
    found = set()
    for seed in range(40):
        env.reset(seed=seed)
        found.add(env.step(0)[1])
    assert found == {0, 0.5, 1}


def test_pey_is_shin_and_the_defaults_are_stored_as_they_were():
    assert make_game("dreidel", {"Pey": 1}).rules == make_game("dreidel", {"shin": 1}).rules
    with pytest.raises(ValueError, match='another name for "shin"'):
        make_game("dreidel", {"shin": 1, "pey": 2})
    stored = make_game("dreidel", {"half": "UP", "end_after": "none"}).rules.model_dump()
    assert list(stored) == ["seats", "bank", "ante", "shin", "choices", "max_spins"]
