"""A game as a `pyspiel.Game`, on its own kernels and with the actions of its environments.

The engine takes its cards and spins from a key, while OpenSpiel chooses them. So a move that turns
up a card or spins the dreidel waits until chance has chosen, and is only then made.
"""

import functools
import json
import random
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from envs.adapters.arguments import read_arguments
from envs.core.encoding import Encoding
from envs.core.engine import EVENT, NOBODY, Move, Seat
from envs.core.tables import Tables
from envs.core.views import View
from envs.dreidel.settings import DreidelRules
from envs.dreidel.spinning import FACES, land
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from envs.jit import Array, entry
from envs.poker.cards import deck
from envs.poker.rules.table import board_size
from envs.small_poker import hand

_BEGIN: Move = -2
_Type = pyspiel.GameType


class _Node(NamedTuple):
    record: bytes
    log: bytes
    cards: tuple[int, ...]
    """Those that chance has dealt. The record holds stand-ins for the rest."""
    waiting: Move | None
    """The move that is to be made once chance has chosen."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Tree:
    """The nodes of one game. Subclasses say what chance does."""

    outcomes: tuple[str, ...]
    most_moves: int
    utility_sum = 0.0

    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.game = encoding, encoding.game
        # Solvers go over the same nodes again and again.
        self.after = functools.lru_cache(2**14)(self._after)
        self.turn = functools.lru_cache(2**14)(self._turn)
        self.describe = functools.lru_cache(2**14)(self._describe)

    def tables(self, node: _Node) -> Tables:
        records = np.frombuffer(bytearray(node.record), self.game.engine.dtype)
        log = np.frombuffer(bytearray(node.log + bytes(EVENT.itemsize)), EVENT)
        return Tables.on_log(self.game, records, log)

    def node(self, tables: Tables, cards: tuple[int, ...], waiting: Move | None = None) -> _Node:
        log = tables.log[: tables.log["previous"][0] + 1]
        return _Node(tables.records.tobytes(), log.tobytes(), cards, waiting)

    def _turn(self, node: _Node) -> tuple[int, dict[int, Move]]:
        """Who is to act, and the move of each legal action."""
        if node.waiting is not None:
            return pyspiel.PlayerId.CHANCE, {}
        if (tables := self.tables(node)).actors[0] == NOBODY:
            return pyspiel.PlayerId.TERMINAL, {}
        views = tables.views(0)
        legal = np.flatnonzero(self.encoding.encode(views)[1][0])
        moves = self.encoding.decode(views.take(0 * legal), legal)
        return int(tables.actors[0]), dict(zip(legal.tolist(), moves.tolist(), strict=True))

    def returns(self, node: _Node) -> list[float]:
        tables = self.tables(node)
        if tables.records["truncated"][0]:  # nobody has won, but OpenSpiel wants one sum
            return [self.utility_sum / self.game.seats] * self.game.seats
        return list((tables.payoffs[0] * self.encoding.reward_per_payoff).tolist())

    def root(self) -> _Node:
        raise NotImplementedError

    def node_of(self, tables: Tables) -> _Node:
        """From a single table at which someone is to act."""
        raise NotImplementedError

    def _after(self, node: _Node, action: int) -> _Node:
        raise NotImplementedError

    def _describe(self, node: _Node, seat: Seat) -> str:
        """All that a seat knows which can matter."""
        raise NotImplementedError


class _CardTree(_Tree):
    def __init__(self, encoding: Encoding) -> None:
        super().__init__(encoding)
        game, self._is_holdem = self.game, self.game.name == "poker"
        if self._is_holdem:
            stacks, spread = game.rules.stacks_and_spread()
            if spread:
                raise InputError("a game tree needs fixed stacks, and not a range", ("stack",))
            self.outcomes, self._held = tuple(deck.CARD_NAMES[: deck.DECK_SIZE]), 2
            self.most_moves = game.seats * (max(stacks) // game.rules.blinds[1] + game.seats + 4)
        else:
            self.outcomes, self._held = hand.CARD_NAMES[: game.deck], 1
            self.most_moves = (2 + game.most_raises) * len(game.bet_sizes)

    def root(self) -> _Node:
        return self.node(Tables(self.game, self.game.blank_records(1)), (), _BEGIN)

    def node_of(self, tables: Tables) -> _Node:
        cards = np.concatenate(self._places(tables))[: self._cards_needed(tables)]
        return self.node(tables, tuple(cards.tolist()))

    def _places(self, tables: Tables) -> list[Array]:
        """Where the cards lie in the record, in the order of the deal."""
        table = tables.records[0]
        if self._is_holdem:
            return [table["hole"][: self.game.seats].reshape(-1), table["board"]]
        return [table["cards"][: hand.BOARD], table["cards"][hand.BOARD :]]

    def _cards_needed(self, tables: Tables) -> int:
        table = tables.records[0]
        board = board_size(table["street"]) if self._is_holdem else table["round"]
        return int(self._held * self.game.seats + board)

    def _after(self, node: _Node, action: int) -> _Node:
        tables, cards, move = self.tables(node), node.cards, node.waiting
        if move is None:
            move = self.turn(node)[1][action]
        else:
            (holes, board), at = self._places(tables), len(cards)
            place = holes[at:] if at < len(holes) else board[at - len(holes) :]
            place[0] = action
            cards += (action,)
        before = self.node(tables, cards, move)
        if move == _BEGIN:
            tables.begin(0, 0)
        else:
            tables.apply(0, move)
        return before if self._cards_needed(tables) > len(cards) else self.node(tables, cards)

    def _describe(self, node: _Node, seat: Seat) -> str:
        names = [self.outcomes[card] for card in node.cards]
        hole = sorted(names[self._held * seat :][: self._held])
        board = names[self._held * self.game.seats :]
        moves = [event.action for event in self.tables(node).events(0)]
        moves += [node.waiting] * (node.waiting not in (None, _BEGIN))
        raised = "r{}" if self._is_holdem else "r"
        betting = "".join(raised.format(move) if move > 0 else "cf"[move] for move in moves)
        return (
            f"seat {seat}, hole [{' '.join(hole)}], board [{' '.join(board)}], betting [{betting}]"
        )


class _SpinTree(_Tree):
    outcomes, utility_sum = FACES, 1.0

    def __init__(self, encoding: Encoding) -> None:
        super().__init__(encoding)
        self.most_moves = self.game.rules.most_spins
        self._has_clock = self.most_moves != DreidelRules().most_spins

    def root(self) -> _Node:
        return self.node_of(self.game.deal(0, 0))

    def node_of(self, tables: Tables) -> _Node:
        tables.records["last_event"], tables.log = 0, np.zeros(1, EVENT)
        return self.node(tables, ())

    def _after(self, node: _Node, action: int) -> _Node:
        if node.waiting is None:
            return node._replace(waiting=self.turn(node)[1][action])
        tables = self.tables(node)
        _land_on(tables.records, node.waiting, action)
        return self.node(tables, ())

    def _describe(self, node: _Node, seat: Seat) -> str:
        table = self.tables(node).records[0]
        banks = table["banks"][: self.game.seats].tolist()
        told = f"seat {seat}, spinner {table['actor']}, pot {table['pot']}, banks {banks}"
        told += f", spins {table['spins']}" * self._has_clock
        return told if node.waiting is None else f"{told}, {self.encoding.choices[node.waiting]}"


@entry
def _land_on(tables: Array, choice: Move, face: int) -> None:
    tables[0].turns[tables[0].actor] += 1
    land(tables[0], choice, face)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: "SpielGame", node: _Node) -> None:
        super().__init__(game)
        self.node = node

    @property
    def _tree(self) -> _Tree:
        tree: _Tree = self.get_game().tree
        return tree

    def view(self) -> View:
        """What the player who is to act may know, as an agent of Gelt's is shown it."""
        if self.current_player() < 0:
            raise InputError("no player is to act in this state")
        views = self._tree.tables(self.node).views(0)
        views.records["dice"] = random.getrandbits(64)  # or an agent that mixes would never vary
        view: View = views[0]
        return view

    def current_player(self) -> int:
        return self._tree.turn(self.node)[0]

    def is_terminal(self) -> bool:
        return bool(self.current_player() == pyspiel.PlayerId.TERMINAL)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        left = [each for each in range(len(self._tree.outcomes)) if each not in self.node.cards]
        return [(each, 1 / len(left)) for each in left]

    def returns(self) -> list[float]:
        return self._tree.returns(self.node) if self.is_terminal() else [0.0] * self.num_players()

    def _legal_actions(self, player: int) -> list[int]:
        return list(self._tree.turn(self.node)[1])

    def _apply_action(self, action: int) -> None:
        tree, node = self._tree, self.node
        if node.waiting is None:
            is_legal = action in tree.turn(node)[1]
        else:
            is_legal = 0 <= action < len(tree.outcomes) and action not in node.cards
        if not is_legal:
            raise InputError(f"the action {action} is not legal in this state")
        self.node = tree.after(node, action)

    def _action_to_string(self, player: int, action: int) -> str:
        is_chance = player == pyspiel.PlayerId.CHANCE
        return (self._tree.outcomes if is_chance else self._tree.encoding.choices)[action]

    def __str__(self) -> str:
        return "\n".join(self._tree.describe(self.node, n) for n in range(self.num_players()))


class _Observer:
    """OpenSpiel's protocol for strings and tensors."""

    def __init__(self, tree: _Tree, encoding: Encoding) -> None:
        self._tree, self._encoding = tree, encoding
        self.tensor = np.zeros(encoding.size, np.float32)
        self.dict = {name: self.tensor[part] for name, part in encoding.slices.items()}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = 0
        if state.node.waiting != _BEGIN:
            self.tensor[:] = self._encoding.encode(self._tree.tables(state.node).views(0, player))[
                0
            ]

    def string_from(self, state: SpielState, player: int) -> str:
        return self._tree.describe(state.node, player)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Its one parameter, `settings`, is JSON. It is quoted, as OpenSpiel splits at commas."""

    name: str

    def __init__(self, params: Mapping[str, str] | None = None) -> None:
        name = self.name
        written = (params or {}).get("settings") or quote("{}")
        self.tree = tree = _make_tree(name, written)
        least, most = np.multiply(tree.game.payoff_range, tree.encoding.reward_per_payoff)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(tree.encoding.choices),
            max_chance_outcomes=len(tree.outcomes),
            num_players=tree.game.seats,
            min_utility=least,
            max_utility=most,
            utility_sum=tree.utility_sum,
            max_game_length=min(tree.most_moves, 10**9),
        )
        super().__init__(_game_type(name), info, {"settings": written})

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.name, self.get_parameters())

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self.tree.root())

    def state_of(self, view: View) -> SpielState:
        """A state in which the actor knows just this. Its `history()` is empty."""
        views = view.as_batch()
        single = Tables.on_log(self.tree.game, views.records, views.log).only(0)
        single.records["chance"] = single.records["dice"]
        self.tree.game.deal_unseen(single.records)
        return SpielState(self, self.tree.node_of(single))

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> _Observer:
        wanted = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        is_own = wanted.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or not (is_own and wanted.public_info):
            raise InputError("a Gelt game shows what one player knows, and takes no parameters")
        encoding = self.tree.encoding
        if wanted.perfect_recall and isinstance(self.tree, _CardTree):
            options = encoding.options.model_copy(update={"history": True})
            encoding = type(encoding)(encoding.game, options)
        return _Observer(self.tree, encoding)


@functools.lru_cache(maxsize=8)
def _make_tree(name: str, written: str) -> _Tree:
    encoding, _ = read_arguments(name, json.loads(unquote(written)), Settings)
    if encoding.has_free_sizes:
        raise InputError("a game tree needs a list of sizes, such as [0.5, 1]", ("raise_sizes",))
    if encoding.payouts:
        raise InputError("a game tree is of one hand, and takes no levels or payouts")
    if encoding.options.history:
        raise InputError("the information state has it already", ("history",))
    return _SpinTree(encoding) if name == "dreidel" else _CardTree(encoding)


def _game_type(name: str) -> Any:
    is_open, kinds = name == "dreidel", _Type.Information
    return _Type(
        short_name=f"gelt_{name}",
        long_name=f"Gelt's {name}",
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.PERFECT_INFORMATION if is_open else kinds.IMPERFECT_INFORMATION,
        utility=_Type.Utility.CONSTANT_SUM if is_open else _Type.Utility.ZERO_SUM,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=2 if name in ("kuhn", "leduc") else 10,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={"settings": ""},
    )


def make_spiel_game(name: str, settings: Mapping[str, Any]) -> SpielGame:
    encoding, _ = read_arguments(name, settings, Settings)
    if encoding.game.name not in _GAMES:
        raise InputError(f"{encoding.game.name} has no game tree")
    plain = encoding.game.rules.model_dump(mode="json", exclude_defaults=True)
    plain |= encoding.options.model_dump(mode="json", exclude_defaults=True)
    return _load(encoding.game.name, {"settings": quote(json.dumps(plain), safe="")})


def _load(name: str, params: Mapping[str, str]) -> SpielGame:
    return _GAMES[name](params)


_GAMES: dict[str, type[SpielGame]] = {
    name: type(name.title(), (SpielGame,), {"name": name})
    for name in ("poker", "dreidel", "kuhn", "leduc")
}
# So that games and states can be stored. OpenSpiel lets go of what it is given only after Python
# has ended, which crashes unless that is a class.
for _name, _kind in _GAMES.items():
    pyspiel.register_game(_game_type(_name), _kind)
