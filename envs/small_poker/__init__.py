"""Kuhn and Leduc poker: two games small enough to solve exactly.

An action is this module's `FOLD`, `CALL` or `RAISE`.
"""

from envs.small_poker.hand import CALL, FOLD, RAISE

__all__ = ["CALL", "FOLD", "RAISE"]
