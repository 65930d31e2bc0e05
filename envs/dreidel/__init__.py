"""Dreidel, classic or with a choice of how to spin."""

from envs.dreidel.spinning import BOLD, CAREFUL, PLAIN

__all__ = ["BOLD", "CAREFUL", "PLAIN"]
