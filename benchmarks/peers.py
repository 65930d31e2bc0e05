"""Other libraries at the common workload: six random players, no-limit, 100 big blinds.

Each function plays some hands and returns how many.
"""

import functools
import random
import warnings

SEATS = 6


def open_spiel_game():
    import pyspiel

    return pyspiel.load_game(
        "universal_poker",
        {
            "betting": "nolimit",
            "bettingAbstraction": "fchpa",
            "numPlayers": SEATS,
            "numRounds": 4,
            "blind": "50 100 0 0 0 0",
            "firstPlayer": "3 1 1 1",
            "numSuits": 4,
            "numRanks": 13,
            "numHoleCards": 2,
            "numBoardCards": "0 3 1 1",
            "stack": " ".join(["10000"] * SEATS),
        },
    )


def open_spiel_hands(hands=20_000):
    """Cards are uniform, so chance nodes take the same quick path as decisions."""
    game, choose = open_spiel_game(), random.Random(1).choice
    for _ in range(hands):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(choose(state.legal_actions()))
        state.returns()
    return hands


def rlcard_hands(hands=500):
    """The bare game, without the observations that its environment would build."""
    from rlcard.games.nolimitholdem import Game

    game, choose = Game(num_players=SEATS), random.Random(1).choice
    game.configure({"game_num_players": SEATS, "chips_for_each": 200, "dealer_id": None})
    for _ in range(hands):
        game.init_game()
        while not game.is_over():
            game.step(choose(game.get_legal_actions()))
        game.get_payoffs()
    return hands


def pokerkit_hands(hands=100):
    from pokerkit import Automation, NoLimitTexasHoldem

    game = NoLimitTexasHoldem(tuple(Automation), True, 0, (50, 100), 100)
    choose = random.Random(1).choice
    warnings.simplefilter("ignore")
    for _ in range(hands):
        state = game(10_000, SEATS)
        while state.status:
            price = state.checking_or_calling_amount
            moves = [state.check_or_call, *[state.fold] * (price > 0)]
            if state.can_complete_bet_or_raise_to():
                most = state.max_completion_betting_or_raising_to_amount
                pot, bet = state.total_pot_amount + price, max(state.bets)
                totals = [total for total in (bet + pot // 2, bet + pot) if total < most]
                totals = filter(state.can_complete_bet_or_raise_to, [*totals, most])
                moves += [functools.partial(state.complete_bet_or_raise_to, n) for n in totals]
            choose(moves)()
    return hands
