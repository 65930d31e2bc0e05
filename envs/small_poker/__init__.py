"""Kuhn and Leduc poker: two games small enough to solve exactly."""

from envs.small_poker.hand import CALL, FOLD, RAISE

__all__ = ["CALL", "FOLD", "RAISE"]
