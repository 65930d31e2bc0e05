"""`type: llm`: ask the model, read its move, and give it one more try.

A change to the default prompt or to a view's text is a new version.
"""

import functools
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from agents.hosts.llm.caller import Caller
from agents.hosts.llm.options import LlmOptions
from agents.hosts.llm.reading import BLOCKED, read_reply
from agents.player import ConfiguredAgent
from envs.core.faults import Fault, Faults, MachineError
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError, shorten, under, unknown
from envs.inputs.files import read_text
from envs.jit import Array
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.players.waiting import wait, wait_all

DEFAULT_PROMPT_NAME = "default-1"
DEFAULT_PROMPT = """{rules}

{earlier}{situation}

Choose one of the legal moves. You may reason briefly first. End with a line of this form:
Action: <your move>"""
SECOND_TRY = """That cannot be played: {reason}
Choose one of the legal moves, and end with a line of this form:
Action: <your move>"""

_FIELDS = ("rules", "earlier", "situation")
_FIELD = re.compile(r"\{(\w+)\}")
_MOST_BYTES = 200_000


def _read_template(path: Path) -> str:
    """Only a word in braces is a field, so a template may show JSON as it is."""
    text = read_text(path, _MOST_BYTES).strip()
    for number, line in enumerate(text.split("\n"), 1):
        for name in _FIELD.findall(line):
            if name not in _FIELDS:
                raise InputError(f"{path}:{number}: {unknown('field', name, _FIELDS)}")
    if "{situation}" not in text:
        raise InputError(f"{path}: a template needs {{situation}}, where the game is described")
    return text


def fill(template: str, view: Any, earlier: Sequence[str]) -> str:
    """`earlier` holds the texts of the match's latest episodes."""
    game = view.as_batch().game
    word, description = game.episode_word, game.description
    told = "".join(f"An earlier {word} with these players:\n{text}\n\n" for text in earlier)
    values = {
        "rules": description.rules(view),
        "earlier": told and f"{told}This {word}:\n",
        "situation": description.situation(view),
    }
    return _FIELD.sub(lambda field: values[field[1]], template)


_LONGEST_REASONING = 4000
_LONGEST_NAME = 100
_FEW_BLOCKED, _RARELY_BLOCKED = 5, 0.01
"""A filter may block so many decisions, and this share of all, before it stops the run."""


class LlmAgent(ConfiguredAgent):
    """A language model, behind any server that has OpenAI's API.

    Gelt calls no address but `base_url`, and follows no redirect. Without `api_key_env` no key is
    sent, not even from the `OPENAI_` variables. The key is written nowhere.

    The move is taken from the last `Action:` line, from JSON such as `{"action": "raise", "amount":
    300}`, or from a last line that holds only a move. Markdown and case do not matter, and an
    amount may be `300`, `$300`, `3 BB` or `2/3 pot`. Nothing is taken from thinking, and an illegal
    amount is not rounded to a legal one.

    - After an unreadable, illegal, empty, refused or cut-off reply, Gelt asks once more, with the
      reason. A second such reply is a fault.
    - What a content filter blocks is asked again, and is not stored. A decision that is blocked
      twice is forfeited, but is no fault. More of those than 5 plus 1% of the model's decisions end
      the command with exit code 1.
    - After a rate limit, a server error, a timeout or a broken reply, Gelt waits as long as
      `Retry-After` says, or else longer each time, and asks again. It gives up after an hour, or
      after three tries if the server has never answered, with exit code 1.
    - A wrong key, model or parameter, or a spent quota, ends the command with exit code 2.

    Before each call, its worst case is set aside from `max_cost`: a token for each byte of the
    request, and the longest reply that `max_tokens`, `max_completion_tokens` or `n_predict` allows.
    If there is no such limit, or the dearest call so far cost more, that call's cost is set aside.
    A call that fails without a count of its tokens keeps its share. Calls go together only while
    the budget could pay for 16,384 tokens of each. So without a limit that the server applies,
    `max_cost` can be passed by the last call, and by what calls in flight write beyond that length.

    An entry's `copies` share its budget, while each agent of a `sweep` has its own.
    """

    options_type = LlmOptions
    on_fault = "forfeit"
    is_metered = True

    @property
    def has_budget(self) -> bool:
        return bool(self.options.max_calls or self.options.max_cost)

    def default_name(self) -> str:
        return shorten(self.options.model, _LONGEST_NAME)

    def check(self, game: Game) -> None:
        if not game.description:
            raise InputError(f"{game.name} has no text for a model to read")
        self.template()

    def files(self) -> list[Path]:
        return [self.folder / self.options.prompt] if self.options.prompt else []

    def template(self) -> str:
        with under("prompt"):
            return next(map(_read_template, self.files()), DEFAULT_PROMPT)

    def make_factory(self, game: Game) -> "LlmFactory":
        return LlmFactory(self)


class LlmFactory(PlayerFactory):
    def __init__(self, agent: LlmAgent) -> None:
        self.options, self.template = agent.options, agent.template()
        prompt = agent.options.prompt or DEFAULT_PROMPT_NAME
        self.caller = Caller(agent.options, agent.name or agent.default_name(), prompt)
        self.decisions = self.blocked = 0

    def count_blocked(self) -> None:
        """Raise once so many decisions are blocked that the score would be that of forced moves."""
        self.blocked += 1
        if self.blocked > _FEW_BLOCKED + _RARELY_BLOCKED * self.decisions and self.caller.may_call:
            raise MachineError(
                f'"{self.caller.name}" at {self.options.base_url}: the server\'s content filter '
                f"has blocked {self.blocked} of {self.decisions:,} decisions, which is too many "
                "for the score to be the model's. Turn the filter off, use another server, or "
                'reword the "prompt".'
            )

    def instances(self) -> "LlmInstances":
        return LlmInstances(self)

    def concurrency(self) -> int:
        return int(self.options.concurrency)

    def close(self) -> None:
        wait(self.caller.close())


class LlmInstances(PlayerInstances):
    def __init__(self, factory: LlmFactory) -> None:
        self._factory, self._seed, self._remembers = factory, 0, False
        self._earlier: dict[int, deque[str]] = defaultdict(
            lambda: deque(maxlen=factory.options.earlier_hands)
        )
        """By table, the latest episodes of its match."""
        self._said: list[list[str]] = []
        self._counts: Counter[str] = Counter()

    def seed(self, seed: int, first: int) -> None:
        self._seed = seed

    def begin_matches(self, *, lasting: bool) -> None:
        self._remembers = lasting and "{earlier}" in self._factory.template
        self._earlier.clear()

    def observes(self) -> bool:
        return self._remembers

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        for table, outcome in zip(outcomes.tables.tolist(), outcomes, strict=True):
            self._earlier[table].append(outcomes.game.description.situation(outcome))
            yield

    def act(self, views: Views) -> tuple[Array, Faults]:
        self._said = [[] for _ in range(len(views))]
        answers = wait_all(functools.partial(self._decide, views, row) for row in range(len(views)))
        actions, faults = np.zeros(len(views), np.int64), {}
        for row, answer in enumerate(answers):
            if isinstance(answer, Fault):
                faults[row] = answer
            elif isinstance(answer, BaseException):
                raise answer
            else:
                actions[row] = answer
        return actions, faults

    def reasoning(self) -> list[str]:
        return ["\n\n".join(filter(None, parts)) for parts in self._said]

    def take_counts(self) -> Counter[str]:
        """Since the last call: `decisions`, those `blocked`, `replies`, and those `unreadable`."""
        counts, self._counts = self._counts, Counter()
        return counts

    def first_messages(self, views: Views, row: int) -> list[dict[str, str]]:
        earlier = self._earlier.get(int(views.tables[row]), ())
        prompt = fill(self._factory.template, views[row], earlier)
        return [{"role": "user", "content": prompt}]

    async def _decide(self, views: Views, row: int) -> int:
        # The seed is the rotation's own, and the dice are those of this deal, seat and turn.
        decision = self._seed, int(views.records["dice"][row])
        messages, said = self.first_messages(views, row), self._said[row]
        self._counts["decisions"] += 1
        self._factory.decisions += 1
        # A filter's block is the server's doing, so it does not use up the model's second try.
        blocked = unreadable = 0
        while max(blocked, unreadable) < 2:
            reply = await self._factory.caller.reply(decision, messages)
            said += map(_abridged, (reply.thinking, reply.text))
            is_own = reply.ending != BLOCKED
            self._counts["replies"] += is_own
            try:
                return read_reply(reply, views[row])
            except InputError as error:
                reason = error.cause
            blocked, unreadable = blocked + (not is_own), unreadable + is_own
            self._counts["unreadable"] += is_own
            said.append(f"[Not played: {reason}]")
            messages = [
                *messages,
                {"role": "assistant", "content": _abridged(reply.text) or "(nothing)"},
                {"role": "user", "content": SECOND_TRY.format(reason=reason)},
            ]
        if unreadable == 2:
            raise Fault(f"gave no legal move in two tries: {reason}")
        self._counts["blocked"] += 1
        self._factory.count_blocked()
        return int(views.game.forfeit_action)


def _abridged(text: str) -> str:
    half, text = _LONGEST_REASONING // 2, text.strip()
    return text if len(text) <= _LONGEST_REASONING else f"{text[:half]} [...] {text[-half:]}"
