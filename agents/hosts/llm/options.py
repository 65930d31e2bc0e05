"""The keys of a `type: llm` entry."""

import json
import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agents.player import FilePath
from envs.inputs.errors import InputError
from envs.inputs.settings import Real, Settings, Whole, real_number, with_types
from envs.players.instances import CONCURRENCY, MAX_CONCURRENCY

LIMITS = ("concurrency", "max_calls", "max_cost", "timeout")
"""The keys that change no reply, so that a stored run can go on with other values."""
_OWN_PARAMS = ("model", "messages", "stream", "n")


# These two repeat nothing of what they refuse, since it may hold a key.
def _read_url(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or re.search(r"[^!-~]", text.strip()):
        raise InputError("expected an address such as http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError('an address is stored, so it has no password and no "?". Use api_key_env')
    return text.strip().rstrip("/").removesuffix("/chat/completions")


def _read_variable(text: str) -> str:
    name = text.strip().removeprefix("$")
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or (len(name) > 30 and not name.isupper()):
        raise InputError("expected the name of a variable, such as MY_API_KEY, and not the key")
    return name


def _read_params(params: dict[str, Any]) -> dict[str, Any]:
    for key in _OWN_PARAMS:
        if key in params:
            raise InputError("Gelt sets this itself", (key,))
    try:
        json.dumps(params, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError):
        raise InputError("expected only what JSON can hold") from None
    return params


Money = Annotated[
    float, BeforeValidator(lambda value: real_number(str(value).lstrip("$€£"))), Field(ge=0)
]


class Price(Settings):
    input: Money = Field(description="of a million tokens sent, in any currency")
    output: Money = Field(description="of a million tokens in replies, reasoning included")

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


class LlmOptions(Settings):
    model: str = Field(min_length=1, description="the model's name on the server")
    base_url: Annotated[str, AfterValidator(_read_url)] = Field(
        description="the server's address, such as `http://localhost:8080/v1`"
    )
    api_key_env: Annotated[str, AfterValidator(_read_variable)] | None = Field(
        None, description="the environment variable that holds the key"
    )
    concurrency: Annotated[Whole, Field(ge=1, le=MAX_CONCURRENCY)] = Field(
        CONCURRENCY, description="the most calls in flight"
    )
    max_calls: Annotated[Whole, Field(ge=1)] | None = Field(
        None, description="the run ends after this many calls"
    )
    max_cost: Annotated[Money, Field(gt=0)] | None = Field(
        None, description="the run ends before it costs more"
    )
    price: Price | None = Field(None, description="{input: X, output: Y}, for a million tokens")
    params: Annotated[dict[str, Any], BeforeValidator(with_types), AfterValidator(_read_params)] = (
        Field({}, description="sent with each request, such as {temperature: 0.7}")
    )
    prompt: FilePath | None = Field(None, description="a file with a template of your own")
    earlier_hands: Annotated[Whole, Field(ge=0, le=1000)] = Field(
        10, description="how many of a match's latest hands the prompt holds"
    )
    timeout: Annotated[Real, Field(gt=0, le=86_400)] = Field(
        600, description="seconds to wait for a whole reply, before asking again"
    )

    @property
    def longest_reply(self) -> int | None:
        """In tokens, if `params` set a limit. To llama.cpp, -1 means none."""
        keys = "max_tokens", "max_completion_tokens", "n_predict"
        limits = [self.params[key] for key in keys if self.params.get(key) is not None]
        are_limits = all(isinstance(each, int | float) and each > 0 for each in limits)
        return int(max(limits)) if limits and are_limits else None

    @model_validator(mode="after")
    def _cost_needs_a_price(self) -> Self:
        if self.max_cost and not self.price:
            raise InputError('this key needs "price: {input: X, output: Y}"', ("max_cost",))
        return self
