"""What was handed in: whose each file is, and which are bots. None of them is run to find out.

Archives, and the files that Canvas has renamed, are put together again in the cache.
"""

import ast
import itertools
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agents.hosts.process.workspace import exact_digest, kept_folder
from agents.hosts.sources import (
    BOT_METHODS,
    files_in,
    files_under,
    parse,
    weights_beside,
    with_siblings,
)
from envs.core.faults import Fault
from envs.inputs.errors import InputError
from tournaments.config import archives
from tournaments.config.archives import Allowance

ENTRY_FILE = "bot.yaml"
REPLACED = "a later upload takes its place"
_IGNORED_PREFIXES = (".", "_", "test_", "conftest.", "setup.")
_POLICY_FILE = "policy.onnx"
_FROM_TRAINING = {"learning-curve.png", "log.csv", "checkpoint.bin"}
_LIBRARIES = {"node_modules", "site-packages", "venv"}
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_.*")
# The student, their number, the file's number and its name. A version's date is not those.
_CANVAS = re.compile(
    r"([^_/]+(?:_[^_/\d]+)*?)(?:_LATE|_late)?_(?!20\d\d_\d\d?_\d\d?(?!\d))(\d+)_(\d+)_(.+)"
)
_MOODLE_FILE = re.compile(r"(.+?)_(\d+)_assignsubmission_file_(.+)")
"""In a download without folders."""
_CODE = re.compile(r"(?i)\.(py|ya?ml|onnx|[cm]?js|ts|java|jar|kt|[ch](pp)?|cc|cs|go|rs|sh)$")
_UPLOADED_AGAIN = re.compile(r"-\d\d?(?=(\.tar|\.py|\.yaml)?\.[^.]*$|$)")
"""What Canvas adds to a name that the student has used before."""
_ROOM_FOR_NUMBERS = 45
_MOST_NESTED = 2
"""Archives within archives."""
_MOST_BOTS = 10
"""In one upload."""
_WHOLE_DOWNLOAD = 4000, 200_000
"""In megabytes and files."""


def public_names(
    names: Sequence[str], kept: Collection[str] = (), given: dict[str, str] | None = None
) -> list[str]:
    """The names without the numbers that Canvas and Moodle put into a download, except the `kept`.

    Namesakes are numbered in the order of the numbers that they lose. A student who is in `given`
    keeps that name, which no other gets, and new students are added to it.

    >>> public_names(["ada_LATE_11_501_bot", "Bo Li_1002_assignsubmission_file", "v_2026_10_11_a"])
    ['ada', 'Bo Li', 'v_2026_10_11_a']
    >>> public_names(["li_12_7_bot", "li_9_8_bot", "li 1"])
    ['li 3', 'li 2', 'li 1']
    >>> public_names(["li_5_7_bot", "li_9_8_bot"], given={"li_9_1": "li"})
    ['li 2', 'li']
    """
    given = {} if given is None else given
    matches = (pattern.fullmatch(name) for pattern in (_CANVAS, _MOODLE) for name in names)
    found = {each[0]: (each[1], int(each[2])) for each in matches if each and each[0] not in kept}
    taken, public = {*names} - found.keys(), {}
    uses = Counter([*taken, *(student for student, _ in found.values())])
    bots = Counter[tuple[str, int]]()
    for name in sorted(found, key=lambda name: (found[name], name)):
        student, number = found[name]
        bots[found[name]] += 1
        key, used = f"{student}_{number}_{bots[found[name]]}", {*given.values()}
        own = given.get(key)
        if not own and uses[student] == 1:
            earlier = {each for old, each in given.items() if old.rsplit("_", 2)[0] == student}
            # Moodle numbers its students afresh for each assignment.
            is_back = earlier == {student} and _MOODLE.fullmatch(name)
            own = student if is_back or not (earlier or student in used) else None
        if not own or own in taken:
            numbered = (f"{student} {each}" for each in itertools.count(1 + (student in used)))
            own = next(each for each in numbered if each not in {*taken, *uses, *used})
        public[name] = own
        given.setdefault(key, own)
        taken.add(own)
    return [public.get(name, name) for name in names]


def cut_name(name: str, most: int) -> str:
    """At most so long. A student's name is cut first, so that `public_names` finds the number."""
    if len(name) > most and (found := _CANVAS.fullmatch(name) or _MOODLE.fullmatch(name)):
        name = found[1][: most - _ROOM_FOR_NUMBERS].rstrip("_ ") + name[found.end(1) :]
    return name[:most]


@dataclass(frozen=True)
class Upload:
    """One bot."""

    name: str
    file: Path
    """Its Python, ONNX or entry file. With a `problem`, what was handed in."""
    files: tuple[Path, ...] = ()
    """All that is its own: its folder's files, or a loose file with its helpers."""
    own_folder: Path | None = None
    handed_in: tuple[Path, ...] = ()
    """What those were made from, if they lie in the cache."""
    problem: str = ""


class Uploads:
    """The bots in a folder or in the archive of one, and why anything else there does not play."""

    def __init__(
        self, path: Path, shared: Collection[Path], *, is_trusted: bool, only: str = ""
    ) -> None:
        """The `shared` paths are the organiser's. Given `only`, no other name is looked at."""
        self._is_trusted = is_trusted
        skeletons = [each for each in files_in(shared) if _is_surely_a_bot(each)]
        self._shared_bases = _classes_in(skeletons)
        self.bots: list[Upload] = []
        self.left_out: dict[str, str] = {}
        """Reasons, by path from the folder."""
        is_archive = bool(archives.SUFFIX.search(path.name)) and path.is_file()
        self.folder = _opened_download(path) if is_archive else path
        paths = [self.folder / only] if only else sorted(self.folder.iterdir())
        self._read([each for each in paths if each not in shared], is_named=bool(only))
        if is_archive:
            self.bots = [replace(each, handed_in=(path,)) for each in self.bots]
        self.bots.sort(key=lambda each: each.name)

    def _read(self, paths: list[Path], *, is_named: bool) -> None:
        visible = [
            each for each in paths if is_named or not each.name.startswith(_IGNORED_PREFIXES)
        ]
        students = _files_by_student(visible)
        loose = [each for each in visible if not any(each in files for files in students)]
        bots = {*_python_bots(loose), *filter(self._may_be_a_bot, loose)}
        imported = {helper for bot in bots for helper in with_siblings(bot)[1:]}
        helpers = set(filter(self._is_helper, imported.difference(bots)))
        networks = {each: self._weights_of(each) for each in loose if _is_network(each)}
        helpers_and_weights = helpers.union(*networks.values())
        for files in students:
            self._read_student(files)
        for path in loose:
            if path in bots:
                own = (each for each in with_siblings(path) if each == path or each in helpers)
                self.bots.append(Upload(path.stem, path, tuple(own)))
            elif path in networks:
                self.bots.append(Upload(path.stem, path, (path, *networks[path])))
            elif any(helper.is_relative_to(path) for helper in helpers_and_weights):
                continue
            elif path.is_dir():
                self._read_upload(path.name, path, path.resolve(), self._own_files(path))
            elif _needs_opening(path):
                name = archives.SUFFIX.sub("", _proper_name(path.name, path)).removesuffix(".py")
                self._read_upload(name, path, None, {path.name: path})
            elif not (path.name.lower().startswith("readme") or path.name in _FROM_TRAINING):
                self._leave_out(path, _why_no_bot(path))
        for path in {*paths} - {*visible, *helpers}:
            is_download = _CANVAS.fullmatch(path.name) or _MOODLE.fullmatch(path.name)
            is_bot = path.suffix == ".py" and defines_a_bot(path)
            if (is_bot or is_download) and not path.name.startswith("."):
                self._leave_out(path, "its name marks it as a test or a helper")

    def _is_helper(self, file: Path) -> bool:
        """Whether a file that a loose bot imports is nobody's bot, nor part of anybody's."""
        if self._is_trusted or not file.is_relative_to(self.folder):
            return self._is_trusted
        top = self.folder / file.relative_to(self.folder).parts[0]
        if _CANVAS.fullmatch(top.name) or _MOODLE.fullmatch(top.name):
            return False
        inside = files_in([top])
        return not any(self._may_be_a_bot(each) or _is_packed_or_entry(each) for each in inside)

    def _may_be_a_bot(self, file: Path) -> bool:
        """If so, no rival gets to read it, or takes it out of play, by importing it."""
        if self._is_trusted or file.suffix != ".py" or not file.is_file():
            return False
        is_derived = not self._shared_bases.isdisjoint(_bases_in(file))
        return is_derived or not parse(file) or _is_surely_a_bot(file)

    def _weights_of(self, network: Path) -> list[Path]:
        """Of a loose one, which might name a rival's file."""
        own = f"{network.with_suffix('')}."
        named = weights_beside(network)
        return [each for each in named if self._is_trusted or str(each).startswith(own)]

    def _own_files(self, folder: Path) -> dict[str, Path]:
        own, found = folder.resolve(), {}
        for file in files_under(own):
            name = file.relative_to(own).as_posix()
            if self._is_trusted or file.resolve().is_relative_to(own):
                found[name] = file
            elif not _LIBRARIES.intersection(name.split("/")):
                self._leave_out(folder / name, "it is a link to a file outside its folder")
        return found

    def _read_student(self, files: list[Path]) -> None:
        """The files come in the order of their uploads. Data also keeps a name like `a-1.txt`."""
        named: dict[str, Path] = {}
        for file in files:
            written = _as_uploaded(file)[2]
            name = _UPLOADED_AGAIN.sub("", written, 1) if _CANVAS.fullmatch(file.name) else written
            is_code = archives.SUFFIX.search(name) or _CODE.search(_proper_name(name, file))
            if name in named and (is_code or name == written):
                self._leave_out(named[name], REPLACED)
            if is_code or not any(_as_uploaded(each)[2] == name for each in files):
                named[name] = file
            if not is_code:
                named[written] = file
        main = next((file for file in files[::-1] if _is_surely_a_bot(file)), files[-1])
        self._read_upload(main.stem, main, None, named, tuple(files))

    def _read_upload(
        self,
        name: str,
        path: Path,
        folder: Path | None,
        files: Mapping[str, Path],
        handed_in: tuple[Path, ...] = (),
    ) -> None:
        """Enter the bots among one student's files, which without a `folder` are put into one."""
        originals, first = handed_in or tuple(files.values()), folder
        own, bots = list(files.values()), list[Path]()
        try:
            folder = folder or _put_together(files, None)
            for depth in range(1 + _MOST_NESTED):
                own = own if folder == first else files_under(folder)
                bots, is_sure = _bots_in(own, folder)
                if is_sure or depth == _MOST_NESTED or not any(map(_needs_opening, own)):
                    break
                names = {each.relative_to(folder).as_posix(): each for each in own}
                folder = _put_together(names, Allowance())
            if len(bots) > _MOST_BOTS and not self._is_trusted:
                raise InputError(f"it holds {len(bots):,} bots, and the limit is {_MOST_BOTS}")
        except InputError as error:
            self.bots.append(Upload(name, originals[0], handed_in=originals, problem=error.cause))
            return
        for file in bots:
            is_plain = file.name in (ENTRY_FILE, _POLICY_FILE) and file.parent != folder
            label = file.parent.name if is_plain else file.stem
            full, made_from = f"{name}/{label}" if bots[1:] else name, originals * (folder != first)
            self.bots.append(Upload(full, file, tuple(own), folder, made_from))
        if not bots:
            self._leave_out(path, f"it holds no .py file with a class, and no {ENTRY_FILE}")

    def _leave_out(self, path: Path, reason: str) -> None:
        self.left_out[path.relative_to(self.folder).as_posix()] = reason


def is_upload(path: Path) -> bool:
    """Whether it is meant as a bot, and not as a config."""
    is_bot = path.suffix == ".py" or _is_packed_or_entry(path)
    return is_bot or os.path.isdir(path)  # noqa: PTH112 - takes a name of any length


def _as_uploaded(file: Path) -> tuple[str, int, str]:
    """Whose it is, its number, and its name before Canvas or Moodle changed that. Or nobody's."""
    if found := _CANVAS.fullmatch(file.name):
        return f"{found[1]}_{found[2]}", int(found[3]), found[4]
    if found := _MOODLE_FILE.fullmatch(file.name):
        return f"{found[1]}_{found[2]}", 0, found[3]
    return "", 0, file.name


def _files_by_student(paths: list[Path]) -> list[list[Path]]:
    """Of a download, the oldest first. A lone Python file is left to be a loose one."""
    uploads = defaultdict(list)
    for path in sorted(filter(Path.is_file, paths), key=_as_uploaded):
        uploads[_as_uploaded(path)[0]].append(path)
    uploads.pop("", None)
    return [files for files in uploads.values() if files[1:] or files[0].suffix != ".py"]


def _opened_download(archive: Path) -> Path:
    """The folder of uploads in it, which may be all that lies at its top."""
    folder = _put_together({archive.name: archive}, Allowance(*_WHOLE_DOWNLOAD))
    first, *others = [*folder.iterdir()] or [folder]
    return first if first.is_dir() and not (others or _MOODLE.fullmatch(first.name)) else folder


def _put_together(files: Mapping[str, Path], allowance: Allowance | None) -> Path:
    """A folder with these files under their proper names. With an `allowance`, archives are
    unpacked."""
    packed = [name for name in files if allowance and archives.SUFFIX.search(name)]

    def fill(folder: Path) -> None:
        for name, file in files.items():
            (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name not in packed:
                proper = _proper_name(name, file)
                shutil.copyfile(file, target if proper in files else folder / proper)
        for name in packed:
            place = folder / archives.SUFFIX.sub("", name) if packed[1:] else (folder / name).parent
            try:
                archives.unpack(files[name], place, allowance or Allowance())
            except InputError as error:
                raise Fault(f"{name}: {error}") from None

    try:
        digests = [(name, exact_digest(file)) for name, file in files.items()]
        return kept_folder([digests, allowance], fill)
    except OSError as error:
        raise InputError(f"{Path(error.filename).name} cannot be read: {error.strerror}") from None
    except Fault as fault:
        raise InputError(fault.reason) from None


def _proper_name(name: str, file: Path) -> str:
    """What a file was meant to be called, before an editor or a browser changed its suffix."""
    name = re.sub(r"(?i)\.py(\.txt)?$", ".py", name)
    name = re.sub(r"(?i)(^|/)bot\.ya?ml(\.txt)?$", rf"\1{ENTRY_FILE}", name)
    is_python = Path(name).suffix in ("", ".txt") and defines_a_bot(file)
    return f"{name.removesuffix('.txt')}.py" if is_python else name


def _is_packed_or_entry(file: Path) -> bool:
    """Whether it may stand for a bot, though it is no plain Python file."""
    return file.name == ENTRY_FILE or file.suffix == ".onnx" or _needs_opening(file)


def _needs_opening(file: Path) -> bool:
    return bool(archives.SUFFIX.search(file.name)) or _proper_name(file.name, file) != file.name


def _bots_in(files: list[Path], folder: Path) -> tuple[list[Path], bool]:
    """Those nearest to the top of a student's folder, and whether they are surely meant as bots."""
    levels: dict[int, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        parts = file.relative_to(folder).parts
        if not (file.name.startswith(_IGNORED_PREFIXES) or _LIBRARIES.intersection(parts)):
            levels[len(parts)][file.parent].append(file)
    doubtful: list[Path] = []
    for _, places in sorted(levels.items()):
        found = [bot for each in places.values() for bot in _bots_beside(each)]
        if sure := [each for each in found if each.name == ENTRY_FILE or _is_surely_a_bot(each)]:
            return sure, True
        if broken := [each for each in found if not parse(each)]:
            return broken, True
        doubtful = doubtful or found
    networks = (
        [*filter(_is_network, itertools.chain(*levels[at].values()))] for at in sorted(levels)
    )
    return doubtful or next(filter(None, networks), []), False


def _is_network(file: Path) -> bool:
    return file.suffix == ".onnx" and file.is_file()


def _bots_beside(files: list[Path]) -> list[Path]:
    """Among the files of one folder, without those that the others build on."""
    if entry := [file for file in files if file.name == ENTRY_FILE]:
        return entry
    bots = _python_bots(files)
    bots = list(filter(_is_surely_a_bot, bots)) or bots
    bases = {base for file in bots for base in with_siblings(file)[1:]}
    return [file for file in bots if file not in bases] or bots


def _python_bots(paths: list[Path]) -> list[Path]:
    """The files with a class, unless they only help another. One that is not valid is a bot."""
    files = [file for file in paths if file.suffix == ".py" and file.is_file()]
    imported = {helper for file in files for helper in with_siblings(file)[1:]}
    with_class = (file for file in files if not parse(file) or _nodes(file, ast.ClassDef))
    return [file for file in with_class if file not in imported or _is_surely_a_bot(file)]


def _is_surely_a_bot(file: Path) -> bool:
    return file.suffix == ".py" and (defines_a_bot(file) or _extends_a_bot(file))


def defines_a_bot(file: Path) -> bool:
    members = [node for each in _nodes(file, ast.ClassDef) for node in each.body]
    assigned = (target for node in members for target in getattr(node, "targets", ()))
    names = {getattr(node, "name", "") for node in members}
    return not names.union(getattr(node, "id", "") for node in assigned).isdisjoint(BOT_METHODS)


def _extends_a_bot(file: Path) -> bool:
    """Whether the file subclasses a bot beside it, and does not just import one as tests do."""
    siblings = with_siblings(file)[1:]
    return bool(_classes_in(siblings) & _bases_in(file)) and any(map(defines_a_bot, siblings))


def _classes_in(files: list[Path]) -> set[str]:
    return {each.name for file in files for each in _nodes(file, ast.ClassDef)}


def _bases_in(file: Path) -> set[str]:
    """The last part of the name of each class that it derives from, before any `as`."""
    bases = (base for each in _nodes(file, ast.ClassDef) for base in each.bases)
    names = {getattr(base, "attr", None) or getattr(base, "id", "") for base in bases}
    return names | {alias.name for alias in _nodes(file, ast.alias) if alias.asname in names}


def _nodes(file: Path, kind: type[ast.AST]) -> list[Any]:
    tree = parse(file)
    return [node for node in ast.walk(tree) if isinstance(node, kind)] if tree else []


def _why_no_bot(path: Path) -> str:
    if path.suffix == ".py":
        return "it defines no class"
    return (
        f"it is not a .py file or an archive, so it needs a folder with a {ENTRY_FILE}. If it is "
        "data for all, list it under files"
    )
