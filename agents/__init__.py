"""Who plays: random, heuristic, scripted, solved and trained agents, and users' own."""

try:
    from agents.player import Agent
except ModuleNotFoundError as error:
    if (error.name or "").startswith("envs."):
        error.add_note(
            'A folder or file of yours that is named "envs" hides Gelt\'s own package. Rename it, '
            "as to my_envs, or run from another folder."
        )
    raise
from agents.catalog import make
from agents.chances import probabilities
from agents.hosts.learned.functions import from_policy
from agents.hosts.python.pypokerengine import from_pypokerengine
from agents.openspiel import from_openspiel

__all__ = ["Agent", "from_openspiel", "from_policy", "from_pypokerengine", "make", "probabilities"]
