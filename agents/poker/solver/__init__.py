"""Solve a heads-up turn or river between two whole ranges, by discounted CFR."""
