import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pokerkit import parse_range

from envs.inputs.errors import InputError
from envs.poker.cards.deck import card_names
from envs.poker.cards.ranges import read_range

RANKS = "23456789TJQKA"


def holdings(text):
    return {frozenset(card_names(pair)) for pair in np.argwhere(read_range(text))}


@st.composite
def terms(draw):
    """The forms that PokerKit reads too."""
    low, high = sorted(draw(st.lists(st.integers(0, 12), min_size=2, max_size=2)))
    suiting = "" if low == high else draw(st.sampled_from(["", "s", "o"]))
    shift = draw(st.integers(-low, 12 - high))
    end = f"-{RANKS[high + shift]}{RANKS[low + shift]}{suiting}"
    return RANKS[high] + RANKS[low] + suiting + draw(st.sampled_from(["", "+", end]))


@given(st.lists(terms(), min_size=1, max_size=3).map(", ".join))
def test_a_range_holds_what_pokerkit_says(text):
    assert holdings(text) == {frozenset(map(repr, pair)) for pair in parse_range(text)}


PIECES = ["A", "K", "2", "10", "s", "o", "h", "+", "-", "\u2013", ",", " ", "AK", "22", "any"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=6).map("".join))
def test_any_text_is_refused_or_holds_pairs_of_different_cards(text):
    try:
        held = read_range(text)
    except InputError as error:
        assert '"' in str(error)  # it quotes the term, or an example
    else:
        assert held.any() and (held == held.T).all() and not held.diagonal().any()
