"""Pickles over the pipes between a Python child and its parent."""

import contextlib
import os
import pickle
import queue
import struct
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

import cloudpickle

_LENGTH = struct.Struct("<Q")


def pack(message: Any, *, is_plain: bool = False) -> bytes:
    """A message that `is_plain` holds no class or function of the user's, and packs faster."""
    content: bytes = (pickle if is_plain else cloudpickle).dumps(message)
    return _LENGTH.pack(len(content)) + content


def send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pack(message))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises `EOFError` if the other side has gone."""
    return pickle.loads(_read_message(pipe))


def connect_to_parent() -> tuple[Iterator[Any], IO[bytes]]:
    """In a child: the parent's messages, and the pipe for replies.

    Standard output is pointed at standard error, so that no print can corrupt a reply. The process
    ends as soon as its parent does, whatever it is doing.
    """
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                inbox.put(_read_message(incoming))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return map(pickle.loads, iter(inbox.get, None)), replies


def _read_message(pipe: IO[bytes]) -> bytes:
    return _read_exactly(pipe, _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))[0])


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    content = pipe.read(size)
    if len(content) < size:
        raise EOFError
    return content
