"""Who plays: random, heuristic, scripted, solved and trained agents, and users' own."""

from agents.base import Agent
from agents.catalog import make
from agents.learned import from_policy
from agents.pypokerengine import from_pypokerengine

__all__ = ["Agent", "from_policy", "from_pypokerengine", "make"]
