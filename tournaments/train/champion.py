"""The champion's training: deal, walk the betting, and follow the gradient.

The optimiser is SOAP (Vyas et al., 2024): Adam, along the axes in which a matrix's gradients are
uncorrelated.
"""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from agents.poker.champion.agent import SHIPPED
from agents.poker.champion.network import (
    EMBEDDING,
    FORMAT,
    HALVES,
    HAND_WIDTH,
    SITUATION_WIDTH,
    THRESHOLD,
    WEIGHT_UNIT,
    blank_networks,
    read_weights,
)
from agents.poker.champion.reply_lessons import Lesson, ReplyLessons
from agents.poker.champion.traversal import Workspace, walk_hands
from agents.poker.champion.walk import HANDS, MAX_DEPTH, NODE, SAMPLE, WALK, prepare_samples
from envs.core.engine import MAX_SEATS
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.jit import Array
from envs.jit.vectors import aligned_zeros
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE, HOLDING_CARDS, HOLDING_SETS
from envs.poker.cards.ranking import rank_rows
from envs.poker.rules.table import RIVER, STREETS, TABLE, TURN
from envs.registry import make_game
from tournaments.train.networks import on_one_thread


class Replies(NamedTuple):
    """Lessons from exact replies that begin on a street."""

    street: int
    boards: int
    """In each step."""
    lines: int
    """On each board."""
    weight: float
    """Of a line, as against one decision of self-play."""


class Stage(NamedTuple):
    until: float
    """The share of the steps at which it ends."""
    exploiter: tuple[float, float]
    """A walk's `full_weight` and `by_share`."""
    replies: Sequence[Replies] = ()
    rival_walks: int = 0
    """On each board, those in which the opponent is the network that it started from."""


class Recipe(NamedTuple):
    steps: int
    stages: Sequence[Stage]
    seats: Mapping[int, int]
    """In percent."""
    boards: int
    """Of self-play, in each step."""
    rate: float
    first_entropy: float
    start: Path | None = None


_HARSH, _MILD, _SLIGHT = (3.0, 0.6), (0.9, 0.2), (0.3, 0.2)
"""A harsh exploiter closes holes quickly, but leaves the network paying off honest bettors. So do
exact replies, and so each recipe ends more gently than it begins."""
_MANY_REPLIES = Replies(TURN, 2, 2, 280), Replies(RIVER, 2, 4, 80)
_FEW_REPLIES = Replies(TURN, 1, 3, 170), Replies(RIVER, 1, 6, 70)
RECIPES = {
    "champion": Recipe(
        steps=18_000,
        stages=(Stage(0.8, _HARSH), Stage(1, _MILD)),
        seats={2: 56, 3: 6, 4: 3, 5: 3, 6: 19, 7: 2, 8: 2, 9: 7, 10: 2},
        boards=16,
        rate=0.0016,
        first_entropy=0.01,
    ),
    "champion-2": Recipe(
        steps=14_000,
        stages=(
            Stage(0.25, _MILD, _MANY_REPLIES),
            Stage(0.40325, _MILD, _MANY_REPLIES, rival_walks=2),
            Stage(1, _SLIGHT, _FEW_REPLIES, rival_walks=3),
        ),
        seats={2: 100},
        boards=8,
        rate=0.0008,
        first_entropy=0.003,
        start=SHIPPED,
    ),
}
_BIG_BLIND = 100
_GAME = make_game("poker", {"blinds": (50, _BIG_BLIND)})


def deal_boards(dice: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Boards, and for each the cards of some holdings, evenly spaced from the worst to the best."""
    boards, samples = dice.random((count, DECK_SIZE)).argsort()[:, :5], []
    for board in boards:
        holdings = dice.permutation(HOLDING_CARDS[HOLDING_SETS & CARD_BITS[board].sum() == 0])
        ranks = np.empty(len(holdings), np.int64)
        rank_rows(np.hstack([holdings, np.tile(board, (len(holdings), 1))]), ranks)
        places = (np.arange(HANDS) * len(ranks) + dice.integers(len(ranks))) // HANDS
        samples.append(holdings[ranks.argsort(kind="stable")[places]])
    return boards, np.array(samples)


def deal_tables(
    dice: np.random.Generator, boards: Array, each: int, seats: Mapping[int, int]
) -> Array:
    """By board, `each` hands whose blinds are posted, with all sorts of seats, stacks and antes."""
    count = len(boards) * each
    setup = _GAME.blank_records(count)
    setup["board"] = boards.repeat(each, axis=0)
    setup["seats"] = dice.choice(list(seats), count, p=np.array([*seats.values()]) / 100)
    depths = np.exp(dice.uniform(np.log(6), np.log(260), count))
    depths = np.select(dice.random((2, count)) < [[0.4], [0.15]], [100, 200], depths)
    spreads = dice.random((count, 1)) * (dice.random((count, 1)) < 0.35)
    stacks = depths[:, None] * np.exp(spreads * dice.standard_normal((count, MAX_SEATS)))
    is_seated = np.arange(MAX_SEATS) < setup["seats"][:, None]
    setup["stacks"] = stacks.clip(2.5, 500) * _BIG_BLIND * is_seated
    kind = dice.random(count)
    setup["ante"] = dice.integers(5, 31, count) * (kind < 0.12)
    setup["big_blind_ante"] = _BIG_BLIND * (kind > 0.93)
    setup["small_blind"] = np.where(dice.random(count) < 0.05, dice.integers(0, 101, count), 50)
    return Tables(_GAME, setup, logged=False).begin(0, 0).records.reshape(len(boards), each)


_MOMENTUM, _MEMORY = 0.5, 0.995
_STEPS_ON_ONE_BASIS = 40


class Soap:
    """For a stack of square matrices. Momentum is slight, since lag makes self-play circle."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.state = {name: torch.zeros_like(weights) for name in ("mean", "squares")}
        for side in ("inputs", "outputs"):
            self.state[side] = torch.zeros_like(weights)  # the gradients' covariance
            self.state[f"{side}_axes"] = torch.eye(weights.shape[-1]).expand_as(weights).clone()

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float, number: int) -> None:
        """`number` counts the steps from 1."""
        state = self.state
        if number % 2:
            state["inputs"].lerp_(gradient @ gradient.mT, 2 * (1 - _MEMORY))
            state["outputs"].lerp_(gradient.mT @ gradient, 2 * (1 - _MEMORY))
        if number % _STEPS_ON_ONE_BASIS == 1:
            self._turn_axes()
        left, right = state["inputs_axes"], state["outputs_axes"]
        turned = left.mT @ gradient @ right
        state["mean"].lerp_(turned, 1 - _MOMENTUM)
        state["squares"].lerp_(turned.square(), max(1 - _MEMORY, 1 / number))
        sizes = state["squares"].sqrt()
        change = state["mean"] / (sizes + 1e-2 * sizes.mean(dim=(-1, -2), keepdim=True) + 1e-20)
        self.weights.sub_(left @ change @ right.mT, alpha=rate)

    def _turn_axes(self) -> None:
        """Take the covariances' eigenvectors, and carry Adam's averages over to them."""
        state, turns = self.state, []
        for side in ("inputs", "outputs"):
            covariance = state[side].double()
            axes = torch.linalg.eigh(covariance).eigenvectors.float()
            turns.append(axes.mT @ state[f"{side}_axes"])
            state[f"{side}_axes"] = axes.contiguous()
        state["mean"] = turns[0] @ state["mean"] @ turns[1].mT
        state["squares"] = turns[0].square() @ state["squares"] @ turns[1].square().mT


_MOST_DECISIONS = 30_000
_LARGEST = (2**15 - 1) * WEIGHT_UNIT
_WALKS_A_BOARD = 6
_WARM_UP, _DECAY, _LAST_ENTROPY = 50, 0.05, 0.003
_MAGNET_MEMORY = 80
"""In steps. The magnet is the network that is kept."""


@contextlib.contextmanager
def _repeatably() -> Iterator[None]:
    """So that a seed gives one result on a machine. Subnormal numbers, which are slow, are off."""
    torch.set_flush_denormal(True)
    try:
        with on_one_thread():
            yield
    finally:
        torch.set_flush_denormal(False)


Layers: TypeAlias = dict[str, list[list[Tensor]]]
"""By half, street and depth."""
Taught: TypeAlias = tuple[Tensor, Tensor]
"""Some outputs of the network, and the loss's gradient by them."""


class ChampionLearner:
    def __init__(self, seed: int, recipe: str = "champion") -> None:
        self.seed, self.steps, self.name, self.recipe = seed, 0, recipe, RECIPES[recipe]
        self.networks, self.magnets = blank_networks(), blank_networks()
        dice = np.random.default_rng(seed)
        self.weights = {half: _random_layers(dice, self.networks[half].shape) for half in HALVES}
        self.weights["situation"][:, :-1] *= 1.5  # makes up for the threshold
        self.weights["situation"][:, -1] *= 0.01  # so that it starts by playing at random
        self.rivals = read_weights(self.recipe.start) if self.recipe.start else blank_networks()
        if self.recipe.start:
            self.weights = {half: _unrounded(self.rivals[half]) for half in HALVES}
        self.averages = {half: self.weights[half].clone() for half in HALVES}
        self.round_weights()
        self.optimisers = {half: Soap(self.weights[half]) for half in HALVES}
        boards, self.replies = self.recipe.boards, ReplyLessons(_GAME)
        self.samples, self.walk = aligned_zeros(boards, SAMPLE), aligned_zeros(1, WALK)
        self.holdings = np.zeros((len(STREETS), boards, HANDS, HAND_WIDTH), np.float32)
        noted = np.zeros((2, len(STREETS), _MOST_DECISIONS, SITUATION_WIDTH), np.float32)
        by_depth = np.zeros(MAX_DEPTH, TABLE), aligned_zeros(MAX_DEPTH, NODE)
        self.space = Workspace(self.networks, self.magnets, self.rivals, *by_depth, *noted)

    @_repeatably()
    def step(self, total: int) -> int:
        """Of `total` in all, over which the rate and the bonuses fall. Returns the count so far."""
        self.steps += 1
        done = self.steps / total
        dice, walk = np.random.default_rng([self.seed, self.steps]), self.walk[0]
        walk["key"], walk["draws"], walk["decisions"] = dice.integers(2**63), 0, 0
        first = self.recipe.first_entropy
        walk["entropy"] = first * (_LAST_ENTROPY / first) ** done**0.5
        stage = next(each for each in self.recipe.stages if done <= each.until)
        walk["full_weight"], walk["by_share"] = stage.exploiter
        walk["rival_walks"] = stage.rival_walks
        gradients = self._find_gradients(stage, dice)
        rate = self.recipe.rate * min(self.steps / _WARM_UP, 1) * (1 - done)
        for half in HALVES:
            self.optimisers[half].step(gradients[half], rate, self.steps)
            self.weights[half].mul_(1 - rate * _DECAY).clamp_(-_LARGEST, _LARGEST)
            window = min(_MAGNET_MEMORY, 1 + self.steps / 10)
            self.averages[half].lerp_(self.weights[half], 1 / window)
        self.round_weights()
        return self.steps

    def label(self) -> dict[str, object]:
        return {"recipe": self.name, "seed": self.seed, "steps": self.steps}

    def round_weights(self) -> None:
        """Bring the networks that the kernels read up to date."""
        for weights, networks in ((self.weights, self.networks), (self.averages, self.magnets)):
            for half in HALVES:
                torch.from_numpy(networks[half])[:] = (weights[half] / WEIGHT_UNIT).round_()

    def _find_gradients(self, stage: Stage, dice: np.random.Generator) -> dict[str, Tensor]:
        weights = {half: self.weights[half].detach().requires_grad_() for half in HALVES}
        layers = {half: [[*street] for street in weights[half]] for half in HALVES}
        pairs = [*self._from_self_play(layers, dice), *self._from_replies(stage, layers, dice)]
        outputs, gradients = zip(*pairs, strict=True)
        found = torch.autograd.grad(outputs, [*weights.values()], gradients)
        return dict(zip(weights, found, strict=True))

    def _from_self_play(self, layers: Layers, dice: np.random.Generator) -> Iterator[Taught]:
        boards, holdings = deal_boards(dice, len(self.samples))
        tables, samples = deal_tables(dice, boards, _WALKS_A_BOARD, self.recipe.seats), self.samples
        prepare_samples(tables[:, 0], holdings, samples, self.holdings)
        hands = self._embed(layers["hand"], samples["hands"])
        self._embed(self.averages["hand"], samples["magnet_hands"])
        if self.walk[0]["rival_walks"]:
            self._embed(_unrounded(self.rivals["hand"]), samples["rival_hands"])
        samples["gradients"] = 0
        walk_hands(self.space, self.walk[0], samples, tables)
        yield from zip(hands, torch.from_numpy(samples["gradients"]).mT.unbind(1), strict=True)
        for street, count in enumerate(self.walk[0]["decisions"]):
            inputs = torch.from_numpy(self.space.inputs[street, :count])
            outputs = _forward(layers["situation"][street], inputs, THRESHOLD)
            yield outputs, torch.from_numpy(self.space.gradients[street, :count])

    def _from_replies(
        self, stage: Stage, layers: Layers, dice: np.random.Generator
    ) -> Iterator[Taught]:
        self.replies.play_against(self.networks)
        for street, count, lines, weight in stage.replies:
            boards = dice.random((count, DECK_SIZE)).argsort()[:, :5]
            for records in deal_tables(dice, boards, lines, {2: 100}):
                tables = Tables(_GAME, records, logged=False)
                for lesson in self.replies.from_street(street, tables, dice):
                    yield from _taught(layers, lesson, weight * HANDS)

    def _embed(self, layers: Iterable[Iterable[Tensor]], target: Array) -> list[Tensor]:
        """By street, the outputs for each sample and holding. The kernels get them in `target`."""
        outputs = []
        for street, own in enumerate(layers):
            outputs.append(_forward_hands(own, torch.from_numpy(self.holdings[street])))
            torch.from_numpy(target[:, street])[:] = outputs[-1].detach().mT
        return outputs


def _taught(layers: Layers, lesson: Lesson, weight: float) -> Iterator[Taught]:
    situations, holdings, logits, gradients = map(torch.from_numpy, lesson[1:])
    hands = _forward_hands(layers["hand"][lesson.street], holdings)
    outputs = _forward(layers["situation"][lesson.street], situations, THRESHOLD)
    factors = outputs.view(-1, EMBEDDING)[logits]
    yield factors, weight * (gradients @ hands.detach())
    yield hands, gradients.T @ (weight * factors.detach())


def _forward_hands(layers: Iterable[Tensor], values: Tensor) -> Tensor:
    *hidden, last = layers
    return _forward([*hidden, last[:, :EMBEDDING]], values)


def _forward(layers: list[Tensor], values: Tensor, threshold: float = 0) -> Tensor:
    *hidden, last = layers
    for layer in hidden:
        values = values @ layer
        if threshold:
            values = values - threshold / len(layer) ** 0.5 * values.norm(dim=1, keepdim=True)
        values = values.relu_()
    return values @ last


def _unrounded(layers: Array) -> Tensor:
    return torch.from_numpy(layers * np.float32(WEIGHT_UNIT))


def _random_layers(dice: np.random.Generator, shape: tuple[int, ...]) -> Tensor:
    return torch.from_numpy(dice.normal(0, (2 / shape[-1]) ** 0.5, shape)).float()


def checkpoint_bytes(learner: ChampionLearner) -> bytes:
    return FORMAT.write(learner.label(), _state(learner), packed=False)


def resume(learner: ChampionLearner, path: Path) -> None:
    state = _state(learner)
    label, stored = FORMAT.read(path, state)
    label.setdefault("recipe", "champion")
    for key, value in (("recipe", learner.name), ("seed", learner.seed)):
        if label.get(key) != value:
            raise InputError(f"{path} was trained with {key} {label.get(key)}, and not {value}")
    for own, saved in zip(state.values(), stored, strict=True):
        if (own.shape, own.dtype) != (saved.shape, saved.dtype) or type(
            label.get("steps")
        ) is not int:
            raise FORMAT.damaged(path)
        own[:] = saved
    learner.steps = label["steps"]
    learner.round_weights()


def _state(learner: ChampionLearner) -> dict[str, Array]:
    """Arrays that share their memory with the learner's tensors."""
    return {
        f"{half}_{name}": tensor.numpy()
        for half in HALVES
        for name, tensor in {
            "weights": learner.weights[half],
            "averages": learner.averages[half],
            **learner.optimisers[half].state,
        }.items()
    }
