"""Unpack an archive that nobody vouches for. Only plain files come out, and only so many."""

import bz2
import contextlib
import errno
import gzip
import lzma
import re
import shutil
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from agents.hosts.sources import LEFTOVERS
from envs.inputs.errors import InputError, shorten

SUFFIX = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
_MACHINE_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)
_DEEPEST = 32
_ENCRYPTED, _UTF8 = 0x1, 0x800


@dataclass
class Allowance:
    """What may come out of one upload's archives."""

    megabytes: int = 250
    files: int = 10_000
    _bytes_taken: int = 0
    _files_taken: int = 0

    def take(self, size: int, files: int) -> None:
        self._bytes_taken, self._files_taken = self._bytes_taken + size, self._files_taken + files
        if self._bytes_taken > self.megabytes * 2**20:
            raise InputError(f"it unpacks to more than the limit of {self.megabytes:,} MB")
        if self._files_taken > self.files:
            raise InputError(f"it holds more than the limit of {self.files:,} files")


class _Member(NamedTuple):
    name: str
    size: int
    is_folder: bool
    is_file: bool
    open: Callable[[], Any]


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    """An `InputError` says what is wrong with it, without its name."""
    try:
        with archive.open("rb") as file:
            start = file.read(2)
            file.seek(0)
            members = _in_zip(file) if start == b"PK" else _in_tar(file, start, allowance)
            for member in members:
                _write(member, folder, allowance)
    except InputError:
        raise
    except (*_DAMAGE, OSError, ValueError, RuntimeError) as error:
        if getattr(error, "errno", None) in _MACHINE_TROUBLE:
            raise
        cause = shorten(getattr(error, "strerror", None) or error, 100)
        raise InputError(f"it cannot be unpacked: {cause}") from None


def _write(member: _Member, folder: Path, allowance: Allowance) -> None:
    # It takes either slash, and knows of drives. macOS stores an accent apart from its letter.
    path = PureWindowsPath(unicodedata.normalize("NFC", member.name))
    named = repr(shorten(member.name))
    if path.anchor or ".." in path.parts or any(":" in part[1:2] for part in path.parts):
        raise InputError(f"its entry {named} would lie outside its folder")
    allowance.take(member.size, 1)
    if member.is_folder or any(part.startswith(LEFTOVERS) for part in path.parts):
        return
    if not member.is_file:
        raise InputError(f"its entry {named} is a link or a device, and not a plain file")
    if len(path.parts) > _DEEPEST:
        raise InputError(f"its entry {named} lies more than {_DEEPEST} folders deep")
    (target := folder.joinpath(*path.parts)).parent.mkdir(parents=True, exist_ok=True)
    with member.open() as content, target.open("wb") as file:
        shutil.copyfileobj(content, file)


def _in_zip(file: Any) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for each in archive.infolist():
            # Python unpacks the other kinds in one piece, whatever size they claim.
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("it is compressed in an unusual way. Make an ordinary zip file")
            if each.flag_bits & _ENCRYPTED:
                raise InputError("it needs a password")
            name, is_link = each.filename, stat.S_ISLNK(each.external_attr >> 16)
            with contextlib.suppress(UnicodeError):  # macOS writes UTF-8, and does not say so
                name = name if each.flag_bits & _UTF8 else name.encode("cp437").decode()
            opener = partial(archive.open, each)
            yield _Member(name, each.file_size, name.endswith(("/", "\\")), not is_link, opener)


def _in_tar(file: Any, start: bytes, allowance: Allowance) -> Iterator[_Member]:
    stream = _DECOMPRESSORS[start](file) if start in _DECOMPRESSORS else file
    metered: Any = _Metered(stream, Allowance(allowance.megabytes))
    with tarfile.open(fileobj=metered, mode="r|") as archive:
        for each in archive:
            opener = partial(archive.extractfile, each)
            yield _Member(each.name, each.size, each.isdir(), each.isfile(), opener)


class _Metered(NamedTuple):
    """A tar file's headers can be of any size too."""

    stream: Any
    allowance: Allowance

    def read(self, size: int) -> bytes:
        self.allowance.take(size, 0)
        return bytes(self.stream.read(size))
