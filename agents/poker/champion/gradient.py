"""The policy gradient at one of the learner's decisions, from the value of every choice."""

import numpy as np

from agents.poker.champion.choices import FIRST_SIZE
from agents.poker.champion.network import (
    CHOICES,
    EMBEDDING,
    SITUATION_WIDTH,
    Network,
    find_logits,
    forward_situation,
)
from agents.poker.champion.sample import HANDS, Sample
from agents.poker.champion.situation_inputs import winnable_pot
from agents.poker.champion.walk import Node, Walk
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import scratch
from envs.native.vectors import LANES, filled, load, multiply_add, square_root, store, total
from envs.poker.rules.betting import to_call
from envs.poker.rules.table import Table, has

_MAGNET = 0.08
"""The pull towards a running average of the network, in pots. It damps the cycles of self-play."""
_BARRIERS = np.array([0.002, 0.002, 0.005, 0.005, 0.008, 0.014, 0.014])
"""A push for each choice. Unless big bets are kept alive, it never learns how to answer them."""
_OUT_OF_RANGE = 0.15
"""The weight of a holding that never comes here. It must still learn what it would be worth."""
_BY_POT = 0.33
"""Decisions count by this power of the pot, so that big pots do not drown the small ones."""
_BY_CHOICE = CHOICES * HANDS


@kernel
def _by_logit(walk: Walk, table: Table, node: Node, pulled_to: Array, gradient: Array) -> None:
    """The policy gradient weighs a choice's advantage by its chance, and so never finds out that a
    move which it has given up has become good. This uses a root of the chance instead."""
    pot = winnable_pot(table) + to_call(table, table.actor)
    for at in range(0, HANDS, LANES):
        usual_pull, sums = filled(0), filled(0)
        for place in range(at, _BY_CHOICE, HANDS):
            pull = _MAGNET * load(pulled_to, place)
            pull -= (walk.entropy + _MAGNET) * load(node.logits, place)
            store(gradient, place, pull)
            usual_pull = multiply_add(load(node.chances, place), pull, usual_pull)
        for choice in range(CHOICES):
            place, raised = choice * HANDS + at, max(node.moves[choice] - table.bet, 0)
            gain = load(node.values, place) - load(node.value, at)
            gain = gain * (1 / np.sqrt(pot * (pot + raised))) + load(gradient, place) - usual_pull
            weight = square_root(load(node.chances, place))
            gain *= square_root(weight) if choice >= FIRST_SIZE else weight
            gain += _BARRIERS[choice] * has(node.legal, choice)
            store(gradient, place, gain)
            sums += gain
        weights = square_root(load(node.range, at)) + _OUT_OF_RANGE
        weights *= walk.weight * (pot / table.big_blind) ** _BY_POT
        for place in range(at, _BY_CHOICE, HANDS):
            loss = load(node.chances, place) * sums - load(gradient, place)
            store(gradient, place, weights * loss)


@entry
def note_gradient(
    walk: Walk, sample: Sample, table: Table, node: Node, magnet: Network, by_output: Array
) -> None:
    """Write the loss's gradient by the situation's outputs, and add to that by the hands'."""
    outputs, street = scratch(SITUATION_WIDTH, np.float32), table.street
    pulled_to, gradient = scratch(_BY_CHOICE, np.float32), scratch(_BY_CHOICE, np.float32)
    for at in range(0, SITUATION_WIDTH, LANES):
        store(outputs, at, load(node.inputs, at))
        store(by_output, at, 0)
    forward_situation(magnet, outputs)
    find_logits(outputs, sample.magnet_hands[street], HANDS, node.legal, pulled_to, filled(0))
    _by_logit(walk, table, node, pulled_to, gradient)
    hands, by_hand = sample.hands[street], sample.gradients[street]
    for index in range(EMBEDDING):
        for choice in range(1, CHOICES):
            if has(node.legal, choice):
                products = filled(0)
                for at in range(0, HANDS, LANES):
                    by_logit = load(gradient, choice * HANDS + at)
                    products = multiply_add(by_logit, load(hands, index * HANDS + at), products)
                by_output[(choice - 1) * EMBEDDING + index] = total(products)
        for at in range(0, HANDS, LANES):
            sums = load(by_hand, index * HANDS + at)
            for choice in range(1, CHOICES):
                if has(node.legal, choice):
                    factor = node.outputs[(choice - 1) * EMBEDDING + index]
                    sums = multiply_add(factor, load(gradient, choice * HANDS + at), sums)
            store(by_hand, index * HANDS + at, sums)
