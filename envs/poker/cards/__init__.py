"""The deck, and how good a hand is."""
