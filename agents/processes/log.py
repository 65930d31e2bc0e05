"""The latest of what a bot has printed."""

import contextlib
import os
from pathlib import Path

MAX_BYTES = 2**20


class Log:
    """All of a bot's processes append to one file. A file that cannot be written is no fault."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, content: bytes) -> None:
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                if file.tell() + len(content) > MAX_BYTES:
                    file.seek(-MAX_BYTES // 2, os.SEEK_END)
                    content = file.read() + content
                    file.truncate(0)
                file.write(content)
