"""Child Python processes that exchange pickled messages with their parent, and end with it.

They start as fresh interpreters on every platform, and never import the parent's main script.
"""

import contextlib
import json
import os
import pickle
import queue
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

import cloudpickle

_LENGTH = struct.Struct("<Q")
# The path is set before anything is imported, so that the user's folder cannot hide a library.
_BOOT = (
    "import sys, json, pkgutil; sys.path[:] = json.loads(sys.argv[1]); "
    "pkgutil.resolve_name(sys.argv[2])()"
)


def start_child(function: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run `module:function` in a process group of its own, which Ctrl-C does not reach."""
    command = [sys.executable, "-P", "-c", _BOOT, json.dumps(list(map(str, sys.path))), function]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **own_group(), **options
    )


def own_group() -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def end_child(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    child.wait()
    for pipe in (child.stdin, child.stdout):
        with contextlib.suppress(OSError):
            if pipe:
                pipe.close()


def send(pipe: IO[bytes], message: Any) -> None:
    content = cloudpickle.dumps(message)
    pipe.write(_LENGTH.pack(len(content)) + content)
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
