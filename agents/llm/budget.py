"""An entry's limits on calls in flight, calls and cost, which its copies share."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from agents.llm.options import LlmOptions
from agents.llm.store import Usage
from envs.core.faults import MachineError


class BudgetError(MachineError):
    """A call would pass `max_calls` or `max_cost`. A run ends there, with its standings."""


class Budget:
    """A call's cost is known only from its reply, so each is expected to cost as much as the
    dearest so far. Under `max_cost`, the first call therefore goes alone."""

    def __init__(self, options: LlmOptions) -> None:
        self._options = options
        self.usages: list[Usage] = []
        self._in_flight = 0
        self._slots, self._landed = asyncio.Semaphore(options.concurrency), asyncio.Event()

    def calls_left(self) -> float:
        """Roughly, for how many more calls the limits allow."""
        options, usages = self._options, self.usages
        left = (options.max_calls or math.inf) - sum(each.calls for each in usages)
        if options.max_cost and (spent := sum(each.cost or 0 for each in usages)):
            mean = spent / sum(each.answered for each in usages)
            return min(left, (options.max_cost - spent) / mean)
        return left

    @contextlib.asynccontextmanager
    async def call(self, name: str, usage: Usage) -> AsyncIterator[None]:
        """Wait until a call may be sent. The block must count it before it first waits."""
        async with self._slots:
            while (limit := self._limit_in_the_way()) and self._in_flight:
                self._landed.clear()
                await self._landed.wait()
            if limit:
                usage.is_spent = True
                raise BudgetError(f'"{name}" has reached its {limit}')
            self._in_flight += 1
            try:
                yield
            finally:
                self._in_flight -= 1
                self._landed.set()

    def _limit_in_the_way(self) -> str:
        options, usages = self._options, self.usages
        if options.max_calls and sum(each.calls for each in usages) >= options.max_calls:
            return "max_calls"
        if not options.max_cost:
            return ""
        if not any(each.answered for each in usages):
            return "max_cost" * bool(self._in_flight)
        unanswered = sum(each.calls - each.answered for each in usages)  # in flight, or lost
        expected = (unanswered + 1) * max(each.dearest for each in usages)
        spent = sum(each.cost or 0 for each in usages)
        return "max_cost" * (spent + expected > options.max_cost * (1 + 1e-9))
