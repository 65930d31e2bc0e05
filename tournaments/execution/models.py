"""Give a run's language models their store of replies, and their budgets."""

from pathlib import Path

from agents.llm.agent import LlmFactory
from agents.llm.budget import Budget
from agents.llm.caller import Caller
from agents.llm.store import ReplyStore, Usage
from envs.players.dealer import Roster
from tournaments.config.tournament import Tournament


def has_models(tournament: Tournament) -> bool:
    return any(entrant.agent.is_metered for entrant in tournament.entrants)


def connect_models(
    tournament: Tournament, roster: Roster, folder: Path | None, *, may_call: bool = True
) -> dict[int, Caller]:
    """Connect each model to the store and a budget, and return their callers by agent.

    In a run folder, each goes on from what it has spent there.
    """
    callers = {
        agent: factory.caller
        for agent, factory in roster.factories.items()
        if isinstance(factory, LlmFactory)
    }
    store = ReplyStore(folder, is_writer=may_call)
    spent = store.usages() if callers else {}
    budgets: dict[int, Budget] = {}
    for agent, caller in callers.items():
        entrant = tournament.entrants[agent]
        caller.name, caller.store, caller.may_call = entrant.name, store, may_call
        caller.usage = spent.get(entrant.name, caller.usage)
        caller.usage.is_spent = False
        caller.budget = budgets.setdefault(id(entrant.agent), Budget(caller.options))
        caller.budget.usages.append(caller.usage)
    return callers


def stored_usage(tournament: Tournament, folder: Path) -> dict[int, Usage]:
    """By agent, what the models of a run folder have spent."""
    store = ReplyStore(folder, is_writer=False)
    try:
        spent = store.usages()
    finally:
        store.close()
    return {agent: spent[name] for agent, name in enumerate(tournament.names) if name in spent}
