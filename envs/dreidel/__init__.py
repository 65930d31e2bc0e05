"""Dreidel. An action is `PLAIN` (0), `CAREFUL` (1) or `BOLD` (2)."""

from envs.dreidel.spinning import BOLD, CAREFUL, PLAIN

__all__ = ["BOLD", "CAREFUL", "PLAIN"]
