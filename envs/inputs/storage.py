"""Write files whole or not at all, and notice when they are damaged.

The cache of compiled code depends on this module, so it imports nothing of Gelt's.
"""

import contextlib
import hashlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

_CHECKSUM_BYTES = 32


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft file to write, which replaces `path` unless the block raises."""
    draft = path.with_name(f".{os.getpid()}.{threading.get_ident()}.draft")
    try:
        draft.unlink(missing_ok=True)
        yield draft
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def with_checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest() + content


def without_checksum(stored: bytes) -> bytes:
    """The content that `with_checksum` was given, or nothing if it has been damaged."""
    content = stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == stored[:_CHECKSUM_BYTES] else b""
