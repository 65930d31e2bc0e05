"""Get a model's reply: from the store, or else from the server, within the budget."""

import asyncio
import hashlib
import json
import random
import time

from agents.llm.budget import Budget
from agents.llm.client import Client, UnavailableError
from agents.llm.options import LlmOptions
from agents.llm.reading import Reply
from agents.llm.store import ReplyStore, Usage
from envs.core.faults import MachineError
from envs.inputs.errors import InputError

_FIRST_PAUSE, _LONGEST_PAUSE, _PATIENCE_SECONDS = 0.25, 60.0, 3600.0
_TRIES_TO_CONNECT = 3
"""To a server that has never answered: its address is more likely wrong than it is down."""
_GRACE_SECONDS = 5.0
_jitter = random.Random()


class NoReplyError(InputError):
    """A reply is not stored, where no call may be made."""


class Caller:
    """A run sets the `budget`, the `store` and the `usage`. With no store, nothing is kept."""

    def __init__(self, options: LlmOptions, name: str, prompt: str) -> None:
        self.options, self.name = options, name
        self.usage = Usage(prompt, cost=0.0 if options.price else None)
        self.budget = Budget(options)
        self.budget.usages.append(self.usage)
        self.store: ReplyStore | None = ReplyStore(None)
        self.may_call = True
        self.replies = 0
        """How many it has been asked for."""
        self._client: Client | None = None
        self._has_connected = False
        self._refusal: InputError | None = None
        self._sent: set[asyncio.Task[Reply]] = set()

    async def reply(self, decision: object, messages: list[dict[str, str]]) -> Reply:
        """`decision` tells this one from all others, so that equal situations are two draws."""
        options, self.replies = self.options, self.replies + 1
        request = [decision, options.base_url, options.model, options.params, messages]
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        if self.store and (stored := self.store.get(key)):
            self.usage.cached += 1
            return stored
        if not self.may_call:
            raise NoReplyError(
                f'no reply of "{self.name}" is stored for this deal, and only a run calls a model. '
                "If the run has a folder, name that in place of the config"
            )
        try:
            self._client = self._client or Client(options)
            async with self.budget.call(self.name, self.usage):
                return await self._call_patiently(self._client, key, messages)
        except InputError as error:
            self._refusal = error
            raise InputError(f'"{self.name}" at {options.base_url}: {error}') from None

    async def close(self) -> None:
        """Calls in flight are paid for, so their replies get a moment to arrive."""
        try:
            if self._sent:
                await asyncio.wait(self._sent, timeout=_GRACE_SECONDS)
        finally:
            for task in self._sent:
                task.cancel()
            await asyncio.gather(*self._sent, return_exceptions=True)
            client, self._client, self._refusal = self._client, None, None
            if client:
                await client.close()
            if self.store:
                if self.may_call and self.replies:
                    self._save()
                self.store.close()

    async def _call_patiently(
        self, client: Client, key: str, messages: list[dict[str, str]]
    ) -> Reply:
        if self._refusal:
            raise self._refusal.with_traceback(None)
        self.usage.calls += 1
        self._save()
        began, failures = time.monotonic(), 0
        while True:
            self._sent.add(task := asyncio.create_task(self._call(client, key, messages)))
            task.add_done_callback(self._forget)
            try:
                return await asyncio.shield(task)
            except InputError:
                self.usage.calls -= 1  # it was turned away
                raise
            except UnavailableError as error:
                failures += 1
                self._has_connected |= error.is_connected
                backoff = min(_FIRST_PAUSE * 2 ** min(failures - 1, 16), _LONGEST_PAUSE)
                pause = error.seconds if error.seconds > 0 else backoff * _jitter.uniform(1, 1.5)
                is_wrong = not self._has_connected and failures >= _TRIES_TO_CONNECT
                if is_wrong or time.monotonic() + pause > began + _PATIENCE_SECONDS:
                    self.usage.calls -= 1
                    advice = "Is the server running?" if is_wrong else "Run or resume it later."
                    where = f'"{self.name}" at {self.options.base_url}'
                    raise MachineError(f"{where}: {error}. {advice}") from None
            await asyncio.sleep(pause)
            self.usage.retries += 1

    async def _call(self, client: Client, key: str, messages: list[dict[str, str]]) -> Reply:
        reply, usage = await client.ask(messages), self.usage
        self._has_connected = True
        usage.answered += 1
        usage.input_tokens += reply.input_tokens
        usage.output_tokens += reply.output_tokens
        if price := self.options.price:
            usage.cost = price.of(usage.input_tokens, usage.output_tokens)
            usage.dearest = max(usage.dearest, price.of(reply.input_tokens, reply.output_tokens))
        self._save({key: reply})
        return reply

    def _forget(self, task: asyncio.Task[Reply]) -> None:
        self._sent.discard(task)
        if not task.cancelled():
            task.exception()  # or asyncio logs it, where its table has been given up

    def _save(self, replies: dict[str, Reply] | None = None) -> None:
        if self.store:
            self.store.save(self.name, self.usage, replies)
