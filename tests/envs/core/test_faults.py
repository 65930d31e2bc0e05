"""Which answers count as actions."""

from enum import IntEnum

import numpy as np
import pytest

from envs.core.faults import read_actions

Size = IntEnum("Size", {"POT": 7})


@pytest.mark.parametrize("neighbour", [0, np.int8(0), None])
@pytest.mark.parametrize("answer", [-(2**63), 2**63 - 1, np.uint64(7), np.array(7), Size.POT])
def test_an_integer_of_64_bits_is_read_whatever_the_other_rows_hold(answer, neighbour):
    actions, faults = read_actions([neighbour, answer], 2)
    assert actions[1] == answer and 1 not in faults


@pytest.mark.parametrize(
    "answer",
    [2**63, -(2**63) - 1, np.uint64(2**63), 7.0, True, np.True_, np.timedelta64(7, "D")],
    ids=repr,
)
def test_any_other_number_is_a_fault_of_its_own_row(answer):
    actions, faults = read_actions([3, answer, 5], 3)
    assert (actions[0], list(faults), actions[2]) == (3, [1], 5)
