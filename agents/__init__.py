"""Who plays: random, heuristic, scripted, solved and trained agents, and users' own."""

from agents.base import Agent
from agents.catalog import make

__all__ = ["Agent", "make"]
