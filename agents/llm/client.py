"""One request to an OpenAI-compatible server, and what its failures mean."""

import contextlib
import email.utils
import json
import math
import os
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from agents.llm.options import LlmOptions
from agents.llm.reading import Reply
from envs.inputs.errors import InputError, import_extra, shorten

_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
"""All that are sent. The package would add others from the user's environment."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PASSING = (408, 409, 425, 429)
_CHARACTERS_PER_TOKEN = 3
"""For a server that reports no usage. Most tokenizers need more, so cost is not understated."""


class UnavailableError(Exception):
    """A failure that may pass: a rate limit, a server's error or no connection."""

    def __init__(self, cause: str, seconds: float = 0.0, *, is_connected: bool = True) -> None:
        super().__init__(cause)
        self.seconds = seconds
        """How long the server asked us to wait."""
        self.is_connected = is_connected


class Client:
    def __init__(self, options: LlmOptions) -> None:
        self._openai = openai = import_extra("openai", "llm")
        self._options, self._key = options, _read_key(options.api_key_env)
        connection = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,  # only the user's address is called
            trust_env=urlsplit(options.base_url).hostname not in _LOOPBACK,
            event_hooks={"request": [self._set_headers]},
        )
        # The package's own retries give up at a Retry-After of minutes, and repeat a spent quota.
        self._client = openai.AsyncOpenAI(
            api_key="unused",
            base_url=options.base_url,
            max_retries=0,
            timeout=openai.Timeout(options.timeout, connect=min(options.timeout, 20)),
            http_client=connection,
        )

    async def ask(self, messages: list[dict[str, str]]) -> Reply:
        """Raises an `UnavailableError`, or an `InputError` for what no waiting will mend."""
        options = self._options
        request = {"model": options.model, "messages": messages, **options.params}
        try:  # as text, since servers differ in which fields they give
            body = await self._client.post("/chat/completions", body=request, cast_to=str)
        except self._openai.APIStatusError as error:
            if error.code == "content_filter":
                return Reply("", ending="content_filter")
            raise self._meaning_of(error) from None
        except self._openai.APITimeoutError:
            raise UnavailableError(f"no reply in {options.timeout:g} s") from None
        except self._openai.APIConnectionError as error:
            cause = f"no connection ({self._quote(error.__cause__)})"
            raise UnavailableError(cause, is_connected=False) from None
        return self._read(body, messages)

    async def close(self) -> None:
        await self._client.close()

    async def _set_headers(self, request: Any) -> None:
        for name in set(request.headers).difference(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _meaning_of(self, error: Any) -> Exception:
        status, variable = error.status_code, self._options.api_key_env
        if status in (401, 403):  # the server's own words may quote a part of the key
            key = f"the key in {variable}" if variable else "a call without a key: set api_key_env"
            return InputError(f"the server refused {key} (status {status})")
        told = error.body.get("message") if isinstance(error.body, dict) else None
        cause = f"status {status}: {self._quote(told or error.body)}"
        if (status in _PASSING or status >= 500) and "insufficient_quota" not in (
            error.type,
            error.code,
        ):
            return UnavailableError(cause, _retry_after(error.response.headers))
        return InputError(
            f"{cause}{'. Check model and base_url' * (status == 404 or status < 400)}"
        )

    def _read(self, body: str, messages: list[dict[str, str]]) -> Reply:
        try:
            data = json.loads(body)
            if data.get("error") or data["choices"] == []:  # as gateways report a provider's error
                raise UnavailableError(self._quote(data.get("error") or "a reply with no choices"))
            choice, usage = data["choices"][0], data.get("usage") or {}
            message = choice["message"]
            text = _text_of(message.get("content") or message.get("refusal"))
            thinking = _text_of(message.get("reasoning_content") or message.get("reasoning"))
            ending = "refusal" if message.get("refusal") else choice.get("finish_reason") or "stop"
            asked = sum(len(each["content"]) for each in messages)
            tokens = (
                _tokens(usage.get("prompt_tokens"), asked),
                _tokens(usage.get("completion_tokens"), len(text + thinking)),
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = f'the answer is no chat completion: "{self._quote(body)}". Check base_url'
            raise InputError(cause) from None
        return Reply(self._without_key(text), self._without_key(thinking), str(ending), *tokens)

    def _without_key(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair
        # A local server's token may be a short word, which a reply could hold by chance.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _quote(self, told: object) -> str:
        text = str(told).replace(self._key, "[key]") if self._key else str(told)
        return shorten(" ".join(text.split()), 300)


def _read_key(variable: str | None) -> str:
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        name = variable if variable.isupper() else "that api_key_env names"  # it may be a key
        raise InputError(f"the environment variable {name} is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has")
    return key


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content)
    return str(content or "")


def _tokens(reported: Any, characters: int) -> int:
    is_count = type(reported) is int and 0 < reported < 2**40
    return reported if is_count else math.ceil(characters / _CHARACTERS_PER_TOKEN)


def _retry_after(headers: Mapping[str, str]) -> float:
    """
    >>> _retry_after({"retry-after": "2"}), _retry_after({"retry-after-ms": "250"})
    (2.0, 0.25)
    >>> round(_retry_after({"retry-after": email.utils.formatdate(time.time() + 600)}), -1)
    600.0
    """
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) * unit):
                return seconds
    with contextlib.suppress(ValueError, OverflowError):
        date = email.utils.parsedate_tz(headers.get("retry-after", ""))
        return email.utils.mktime_tz(date) - time.time() if date else 0.0
    return 0.0
