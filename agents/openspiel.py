"""A policy of OpenSpiel's as an agent."""

from typing import Any

import numpy as np

from agents.hosts.learned.functions import choice_probabilities, sample_choices
from agents.player import Agent
from agents.small_poker import cfr
from envs.core.game import Game
from envs.core.policy import Policy, Probabilities
from envs.core.views import Views
from envs.inputs.errors import InputError, import_extra, shorten
from envs.jit import Array
from envs.players.protocol import Player
from envs.registry import make_game
from envs.small_poker import CALL, FOLD, RAISE
from envs.small_poker.hand import CARD_NAMES, RANKS

_THEIR_GAMES = {"kuhn_poker": "kuhn", "leduc_poker": "leduc"}
_OUR_ACTIONS = {CALL: 0, FOLD: 1, RAISE: 2}


class SpielAgent(Agent, Player):
    """Asks the policy about each view, as a state of a game from `envs.to_openspiel`."""

    stateless = True

    def __init__(self, policy: Any, game: Any, name: str) -> None:
        self._policy, self._game, self.name = policy, game, name

    def check(self, game: Game) -> None:
        _require_same(self._game.tree.game, game)

    def act_batch(self, views: Views) -> Array:
        return sample_choices(self._game.tree.encoding, views, self._weights(views))

    def probabilities(self, views: Views) -> Probabilities:
        return choice_probabilities(self._game.tree.encoding, views, self._weights(views))

    def _weights(self, views: Views) -> Array:
        weights = [_ask(self._policy, self._game.state_of(view)) for view in views]
        return np.reshape(weights, (len(views), self._game.num_distinct_actions()))


class TabularAgent(Agent, Player):
    """In Kuhn or Leduc: the policy is read once, and then plays as `cfr` does, from a table."""

    stateless = True

    def __init__(self, policy: Any, game: Any, own: Game, name: str) -> None:
        self._own, self.name = own, name
        strategy = np.zeros((cfr.INFOSETS, len(cfr.MOVES)))
        for infosets, views in cfr.Tree(own).questions:
            for infoset, view in zip(infosets, views, strict=True):
                is_ours = hasattr(game, "state_of")
                state = game.state_of(view) if is_ours else _replay(game, own.name, view)
                actions = _OUR_ACTIONS if is_ours else _their_actions(own.name, view.to_call > 0)
                weights = _ask(policy, state)
                for move, action in actions.items():
                    strategy[infoset, cfr.MOVES.index(move)] = weights[action]
        self._strategy = strategy.ravel()

    def check(self, game: Game) -> None:
        _require_same(self._own, game)

    def compiled_policy(self, game: Game) -> Policy:
        self.check(game)
        return Policy(cfr.decide, self._strategy, weigh=cfr.weigh)

    def act_batch(self, views: Views) -> Array:
        return self.compiled_policy(views.game).act(views)


def _ask(policy: Any, state: Any) -> Array:
    """By action, its chance."""
    try:
        chances = policy.action_probabilities(state)
    except KeyError:
        known = shorten(state.information_state_string(), 200)
        raise InputError(f"the policy does not know the information state {known}") from None
    weights = np.zeros(state.num_distinct_actions())
    for action in state.legal_actions():
        weights[action] = chances.get(action, 0)
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError(f"the policy gives no chances for the legal actions: {shorten(chances)}")
    return weights


def _their_actions(name: str, faces_bet: bool) -> dict[int, int]:
    """By Gelt's move. In their Kuhn poker a player only passes or bets."""
    if name == "leduc":
        return {FOLD: 0, CALL: 1, RAISE: 2}
    return {FOLD: 0, CALL: 1} if faces_bet else {CALL: 0, RAISE: 1}


def _replay(game: Any, name: str, view: Any) -> Any:
    """A state of OpenSpiel's own game. Their Leduc numbers the cards by rank first."""
    cards = [CARD_NAMES.index(card) for card in (*view.hole, *view.board)]
    hole, *board = (card if name == "kuhn" else card % RANKS * 2 + card // RANKS for card in cards)
    other = min({0, 1, 2} - {hole, *board})
    state, faces_bet = game.new_initial_state(), False
    for card in (other, hole) if view.seat else (hole, other):
        state.apply_action(card)
    for event in view.history:
        state.apply_action(_their_actions(name, faces_bet)[event.action])
        faces_bet = event.action == RAISE
        if state.is_chance_node():
            state.apply_action(board[0])
    return state


def _require_same(own: Game, game: Game) -> None:
    if own.name != game.name:
        raise InputError(f"its policy is for {own.name}, and not {game.name}")
    then, now = dict(own.rules), dict(game.rules)
    if told := [f"{key}: {then[key]} (here {now[key]})" for key in now if then[key] != now[key]]:
        raise InputError(f"its policy is for other rules: {', '.join(told)}")


def from_openspiel(policy: Any, *, game: Any = None, name: str = "openspiel") -> Agent:
    """An agent from a policy of a game from `envs.to_openspiel`, `kuhn_poker` or `leduc_poker`.

    A policy from OpenSpiel's C++ solvers does not know its game, so give that as `game`.

    A policy of Kuhn or Leduc is read once, into a table, so later changes to it do not count. One
    of dreidel or hold'em is asked at each decision, and plays only by its game's rules. In hold'em
    an opponent may raise by a size that is not in the tree, which is a fault for a policy that only
    knows a table of information states.
    """
    pyspiel = import_extra("pyspiel", "openspiel")
    from envs.adapters.openspiel import SpielGame

    if not hasattr(policy, "action_probabilities"):
        raise TypeError("from_openspiel takes a policy, such as solver.average_policy()")
    if (game := game or getattr(policy, "game", None)) is None:
        raise InputError("this policy does not say which game it plays, so give it", ("game",))
    if isinstance(game, SpielGame):
        own = game.tree.game
    elif (theirs := game.get_type().short_name) not in _THEIR_GAMES:
        known = "kuhn_poker, leduc_poker or a game from envs.to_openspiel"
        raise InputError(f"expected a policy of {known}, and not of {theirs}")
    elif game.get_parameters() != pyspiel.load_game(theirs).get_parameters():
        raise InputError(f"Gelt plays {theirs} with its default parameters, and not as {game}")
    else:
        own = make_game(_THEIR_GAMES[theirs])
    if own.name in _THEIR_GAMES.values():
        return TabularAgent(policy, game, own, name)
    return SpielAgent(policy, game, name)
