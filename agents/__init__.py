"""Who plays: random, heuristic, scripted, solved and trained agents, and users' own."""

from agents.base import Agent
from agents.bots.pypokerengine import from_pypokerengine
from agents.catalog import make
from agents.learned.functions import from_policy

__all__ = ["Agent", "from_policy", "from_pypokerengine", "make"]
