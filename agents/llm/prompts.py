"""What a model is asked. A change to the default prompt or to a view's text is a new version."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from envs.inputs.errors import InputError, unknown
from envs.inputs.files import read_text

DEFAULT_NAME = "default-1"
DEFAULT = """{rules}

{earlier}{situation}

Choose one of the legal moves. You may reason briefly first. End with a line of this form:
Action: <your move>"""
SECOND_TRY = """That cannot be played: {reason}
Choose one of the legal moves, and end with a line of this form:
Action: <your move>"""

_FIELDS = ("rules", "earlier", "situation")
_FIELD = re.compile(r"\{(\w+)\}")
_MOST_BYTES = 200_000


def read_template(path: Path) -> str:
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
