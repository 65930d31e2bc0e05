import numpy as np
import pytest

import agents
import tournaments
from envs.core.engine import NOBODY
from envs.dreidel import BOLD, CAREFUL, PLAIN
from envs.inputs.errors import InputError
from envs.players.dealer import Dealer, Roster
from envs.registry import make_game


def classic(games, **rules):
    players = [{"type": "always-plain", "copies": rules["seats"]}]
    config = {"game": "dreidel", "rules": {"choices": False, **rules}, "agents": players}
    return tournaments.run(config, games=games, seed=1, workers=1)


@pytest.mark.parametrize(
    ("rules", "win_by_seat", "mean_spins"),
    [
        ({"seats": 2, "bank": 2}, [0.537313433, 0.462686567], 2.162162),
        ({"seats": 2, "bank": 5, "shin": 1}, [0.514751973, 0.485248027], 28.371577),
        ({"seats": 2}, [0.496145992, 0.503854008], 31.0816),
        ({"seats": 3, "bank": 5, "shin": 2}, [0.354808953, 0.331818395, 0.313372651], 33.86035),
        ({"seats": 3}, [0.339232826, 0.332647995, 0.328119178], 85.70519),
        ({"seats": 6}, [0.17726, 0.17372, 0.16877, 0.16449, 0.16003, 0.15573], 414.49),
    ],
)
def test_classic_games_match_the_markov_chain(rules, win_by_seat, mean_spins):
    games = 60_000 if rules["seats"] == 6 else 200_000
    details = classic(games, **rules).details
    assert details["share_won_by_seat"] == pytest.approx(win_by_seat, abs=1.6 / games**0.5)
    assert details["mean_spins"] == pytest.approx(mean_spins, rel=3.5 / games**0.5)


class PlainDreidel:
    """The rules, written out slowly."""

    def __init__(self, seats, bank, ante, shin):
        self.banks, self.pot, self.ante, self.shin, self.seat = [bank] * seats, 0, ante, shin, -1
        self.next_turn()

    def pay(self, seat, coins):
        coins = min(coins, self.banks[seat])
        self.banks[seat] -= coins
        self.pot += coins

    def next_turn(self):
        seats = range(len(self.banks))
        for seat in seats if self.pot == 0 else ():
            self.pay(seat, self.ante)
        left = [seat for seat in seats if self.banks[seat]]
        self.seat = NOBODY if len(left) == 1 else next((s for s in left if s > self.seat), left[0])

    def spin(self, choice, face):
        half, whole = -((self.pot + 1) // 2), -self.pot
        owed = {
            PLAIN: {"nun": 0, "gimel": whole, "hey": half, "shin": self.shin},
            CAREFUL: {"nun": 1, "gimel": half, "hey": half, "shin": 1},
            BOLD: {"nun": 1, "gimel": whole, "hey": whole, "shin": self.shin},
        }
        self.pay(self.seat, owed[choice][face])
        self.next_turn()


@pytest.mark.parametrize("seed", range(25))
def test_games_with_choices_follow_a_plain_implementation(seed):
    chance = np.random.default_rng(seed)
    seats, ante, shin = chance.integers([2, 1, 0], [11, 4, 6]).tolist()
    rules = {"seats": seats, "bank": ante + int(chance.integers(1, 4)), "ante": ante, "shin": shin}
    tables, plain = make_game("dreidel", rules).deal(seed, 0), PlainDreidel(**rules)
    while plain.seat != NOBODY:
        view = tables.views(0)[0]
        assert (view.seat, view.pot, list(view.banks)) == (plain.seat, plain.pot, plain.banks)
        tables.apply(0, choice := int(chance.integers(3)))
        plain.spin(choice, tables.events(0)[-1].face)
    assert tables.actors[0] == NOBODY
    assert tables.payoffs[0].tolist() == [int(bank > 0) for bank in plain.banks]


def test_nobody_wins_a_game_that_is_cut_short():
    details = classic(100, seats=6, max_spins=3).details
    assert (details["share_truncated"], details["mean_spins"]) == (1, 3)
    assert details["share_won_by_seat"] == [0] * 6


def test_the_bank_must_outlast_the_first_ante():
    with pytest.raises(InputError, match=r"bank .* larger than the ante"):
        make_game("dreidel", {"bank": 2, "ante": 2})


def test_the_luck_of_the_spins_has_mean_zero_for_every_seat():
    game, deals = make_game("dreidel", {"seats": 3, "bank": 5}), 20_000
    seating = np.tile(np.arange(3), (deals, 1))
    tables, luck = game.deal(1, range(deals), logged=False), np.zeros((deals, 3, 1))
    players = [agents.make(name) for name in ("always-bold", "survivor", "always-plain")]
    Dealer(Roster(game, players)).play(tables, seating)
    game.add_luck([tables], np.zeros((1, deals, 3), bool), seating[None], luck)
    assert (abs(luck.mean(axis=0)) < 4 * luck.std(axis=0) / deals**0.5).all()
    assert (tables.payoffs - luck[..., 0]).var() < tables.payoffs.var() / 3
