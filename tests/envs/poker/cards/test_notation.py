from hypothesis import given, settings
from hypothesis import strategies as st

from envs.inputs.errors import InputError
from envs.poker.cards.deck import card_names
from envs.poker.cards.notation import read_cards

RANKS, SUITS, SIGNS = "23456789TJQKA", "cdhs", "♣♦♥♠"


def spellings(card):
    rank, suit, sign = RANKS[card // 4], SUITS[card % 4], SIGNS[card % 4]
    number = rank.replace("T", "10")
    return [rank + suit, number + suit.upper(), rank.lower() + sign, f"{suit.upper()}-{number}"]


@given(st.lists(st.integers(0, 51), unique=True, max_size=9), st.randoms(use_true_random=False))
def test_cards_read_the_same_in_any_spelling(cards, chance):
    names = [chance.choice(spellings(card)) for card in cards]
    gap = chance.choice(["", " ", ", ", "\r\n", "\xa0"])
    assert read_cards(gap.join(names)) == read_cards(names) == cards


TEXT = st.text("120TAacsh♠- ,\ufe0f\x1cİ", max_size=8) | st.text(max_size=4)


@settings(max_examples=300)
@given(TEXT | st.lists(TEXT | st.integers(-2, 53) | st.floats() | st.none(), max_size=3))
def test_anything_is_refused_or_reads_as_distinct_cards_of_the_deck(written):
    try:
        cards = read_cards(written)
    except InputError as error:
        assert "is not a card" in str(error) or "appears twice" in str(error)
    else:
        assert len(set(cards) & set(range(52))) == len(cards)
        assert read_cards(card_names(cards)) == cards
