"""Wait for slow players, whose answers come from coroutines.

They all run on one event loop in a thread of its own, so that Gelt works inside a caller's loop
too, as in a notebook. The play loop is plain code. Under `pausable` it runs in a greenlet on that
thread, and steps aside for other tables whenever it calls `wait`.
"""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

_Value = TypeVar("_Value")
_THREAD = "gelt-event-loop"


class _Pausable(greenlet):
    pass


def event_loop() -> asyncio.AbstractEventLoop:
    return _loop_of(os.getpid())


@functools.cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop


def wait(coroutine: Coroutine[Any, Any, _Value]) -> _Value:
    """Run a coroutine on the loop, and return its result."""
    if isinstance(current := getcurrent(), _Pausable) and current.parent is not None:
        found: _Value = current.parent.switch(coroutine)
        return found
    if threading.current_thread().name == _THREAD:
        coroutine.close()
        raise RuntimeError("an async act cannot call another slow agent's plain act")
    future = asyncio.run_coroutine_threadsafe(coroutine, event_loop())
    try:
        while not concurrent.futures.wait([future], timeout=0.2).done:
            pass  # Windows cannot interrupt an endless wait
        return future.result()
    finally:
        future.cancel()


def wait_all(calls: Iterable[Callable[[], Awaitable[_Value]]]) -> list[_Value | BaseException]:
    """Make the calls together. Returns what each gave, or else the error that it raised."""

    async def gather() -> list[_Value | BaseException]:
        return await asyncio.gather(*map(_outcome, calls))

    return wait(gather())


async def _outcome(call: Callable[[], Awaitable[_Value]]) -> _Value | BaseException:
    try:
        return await call()
    except BaseException as error:  # a SystemExit would end the loop
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from None
        return error


async def pausable(function: Callable[[], _Value]) -> _Value:
    """Call a plain function, and let other tasks run whenever it calls `wait`."""
    child = _Pausable(function)
    child.gr_context = getcurrent().gr_context
    value: Any = child.switch()
    while not child.dead:
        try:
            answer = await value
        except BaseException as error:
            value = child.throw(type(error), error, error.__traceback__)
        else:
            value = child.switch(answer)
    returned: _Value = value
    return returned
