import pytest

from envs.registry import make_game


@pytest.mark.parametrize(
    ("seats", "positions"),
    [
        (3, "sb bb button"),
        (6, "sb bb early middle cutoff button"),
        (7, "sb bb early early middle cutoff button"),
        (8, "sb bb early early middle middle cutoff button"),
    ],
)
def test_positions(seats, positions):
    views = make_game("poker", {"seats": seats}).deal(0, 0).views([0] * seats, range(seats))
    assert [view.position for view in views] == positions.split()
