"""A fault is a player's failure to answer with a legal action."""

import contextlib
import re
import reprlib
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from envs.inputs.errors import InputError
from envs.jit import Array
from envs.jit.cache import SOURCE_ROOT

_OUR_FOLDERS = [SOURCE_ROOT / package for package in ("envs", "agents")]
_SMALLEST_ACTION, _LARGEST_ACTION = -(2**63), 2**63 - 1
_LONGEST_TRACE = 20_000
_DUMPED_FRAME = re.compile(r'  File "(.*)", line \d+ in .*')
_IMPORTING = re.compile(
    r"^<frozen importlib|(importlib.__init__|agents.hosts.python.importing)\.py$"
)
_LOADING = " while it was loading"


class MachineError(RuntimeError):
    """The machine has run out of something that a player needs. That is no player's fault."""


class Fault(RuntimeError):
    """`reason` completes a sentence that starts with the player's name."""

    def __init__(self, reason: str, trace: str = "") -> None:
        super().__init__(reason, trace)
        self.reason = reason
        self.trace = trace

    def __str__(self) -> str:
        return f"{self.reason}\n{self.trace}".rstrip()

    def while_loading(self) -> "Fault":
        if self.reason.startswith("could not be ") or self.reason.endswith(_LOADING):
            return self
        return Fault(self.reason + _LOADING, self.trace)

    @classmethod
    def from_error(cls, error: BaseException) -> "Fault":
        """The fault for an error in a player's code, with the player's part of the traceback.

        Ctrl-C is raised again. Any other `BaseException` counts, as a Rust library's panic does.
        """
        if isinstance(error, KeyboardInterrupt | GeneratorExit | MachineError):
            raise error
        if isinstance(error, Fault):
            return error
        frames = error.__traceback__
        while frames and _is_ours(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        told = traceback.TracebackException(type(error), error, frames)
        told.stack[:] = [frame for frame in told.stack if not _IMPORTING.search(frame.filename)]
        trace = "".join(told.format()) + name_clash(error, [each.filename for each in told.stack])
        return cls(f"raised {type(error).__name__}", trace[-_LONGEST_TRACE:].rstrip())


Faults: TypeAlias = dict[int, Fault]
"""By row of a batch."""


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """Any error in the block is a player's failure to load."""
    try:
        yield
    except InputError as error:
        raise Fault(f"could not be loaded: {error}") from None
    except BaseException as error:
        raise Fault.from_error(error).while_loading() from None


def name_clash(error: BaseException, files: list[str]) -> str:
    """Advice, if code in `files` failed to import from a folder that is named as one of Gelt's."""
    top = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else ""
    if top not in ("envs", "agents", "tournaments"):
        return ""
    folders = [parent for file in files for parent in Path(file).absolute().parents]
    for folder in (*folders, Path.cwd()):
        if folder.resolve() != SOURCE_ROOT and (folder / top).is_dir():
            return (
                f'Your folder "{top}" has the name of one of Gelt\'s packages, and "import {top}" '
                f"finds Gelt's. Rename yours, as to my_{top}. Or name the bot by its file, as in "
                f'{top}/bot.py:Bot, and have it import the files beside it without "{top}."'
            )
    return ""


def without_our_frames(printed: str) -> str:
    """What a player's process printed, with only its own part of a crash's stack."""
    frames = ((line, _DUMPED_FRAME.fullmatch(line)) for line in printed.splitlines())
    lines = (line for line, frame in frames if not (frame and _is_ours(frame[1])))
    return "\n".join(line for line in lines if not line.startswith("Extension modules: ")).strip()


def _is_ours(file: str) -> bool:
    return file.startswith(("<frozen", "<string>")) or any(
        Path(file).is_relative_to(f) for f in _OUR_FOLDERS
    )


def _shown(answer: Any) -> str:
    try:
        return reprlib.repr(answer)
    except ValueError:  # it holds an integer with too many digits to print
        return f"a {type(answer).__name__}"


def read_action(answer: Any) -> int:
    if type(answer) is int and _SMALLEST_ACTION <= answer <= _LARGEST_ACTION:  # nearly always
        return answer
    if isinstance(answer, np.ndarray) and answer.ndim == 0:
        answer = answer.item()
    if isinstance(answer, bool | np.timedelta64) or not isinstance(answer, int | np.integer):
        raise Fault(f"answered {_shown(answer)}, but an action is an integer")
    if not _SMALLEST_ACTION <= int(answer) <= _LARGEST_ACTION:
        raise Fault("answered with a number too large to be an action")
    return int(answer)


def read_actions(answers: Any, count: int) -> tuple[Array, Faults]:
    """Check the types of a batch of answers. Rows with a fault hold no meaningful action."""
    if isinstance(answers, np.ndarray) and answers.dtype.kind == "i" and answers.shape == (count,):
        return np.array(answers, np.int64), {}
    is_sequence = isinstance(answers, list | tuple) or getattr(answers, "ndim", 0) == 1
    if not is_sequence or len(answers) != count:
        found = getattr(answers, "shape", None) or _shown(answers)
        raise Fault(f"was asked for an array of {count} actions, and answered {found}")
    if not isinstance(answers, list | tuple):
        answers = answers.tolist()
    if set(map(type, answers)) == {int}:
        try:
            return np.array(answers, np.int64), {}
        except OverflowError:
            pass  # the loop finds the row
    actions, faults = np.zeros(count, np.int64), {}
    for row, answer in enumerate(answers):
        try:
            actions[row] = read_action(answer)
        except Fault as fault:
            faults[row] = fault
    return actions, faults


def read_batch_of_one(answers: Any) -> int:
    actions, faults = read_actions(answers, 1)
    if faults:
        raise faults[0]
    return int(actions[0])
