"""Read a text file however an editor saved it."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path

from envs.inputs.errors import InputError

_PIECE = 2**18


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with LF line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
    is_ascii = content.isascii() and b"\0" not in content  # as UTF-16 has
    text = (content.decode() or "\n") if is_ascii else _decode(path, content)
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _decode(path: Path, content: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # slow to import

    # It tries the encodings in order. Statistical detectors take short Windows files for UTF-16.
    decoded = UnicodeDammit(content, [json.detect_encoding(content), "cp1252"])
    if decoded.contains_replacement_characters or decoded.unicode_markup is None:
        raise InputError(f"{path}: this is not a text file. Save it as UTF-8.")
    return decoded.unicode_markup


def read_pieces(path: Path) -> Iterator[str]:
    """`read_text` for a file of any size, in pieces that may end anywhere."""
    try:
        with path.open(encoding=_encoding_of(path)) as file:
            while piece := file.read(_PIECE):
                yield piece.rstrip("\x1a")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: this is not a text file. Save it as UTF-8.") from None


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.peek(4))
        try:
            for _ in codecs.iterdecode(iter(lambda: file.read(_PIECE), b""), encoding):
                pass
        except UnicodeError:
            return "cp1252"
    return encoding
