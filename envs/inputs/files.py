"""Read a text file however an editor saved it."""

import json
from pathlib import Path

from bs4.dammit import UnicodeDammit

from envs.inputs.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with LF line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
    # It tries the encodings in order. Statistical detectors take short Windows files for UTF-16.
    decoded = UnicodeDammit(content or b"\n", [json.detect_encoding(content), "cp1252"])
    if decoded.contains_replacement_characters or decoded.unicode_markup is None:
        raise InputError(f"{path}: this is not a text file. Save it as UTF-8.")
    text = decoded.unicode_markup.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")
