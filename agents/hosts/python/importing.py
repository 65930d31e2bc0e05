"""Import a bot's file into a package of its own, and note the files that it opens.

The package's modules get an `__import__` that looks in the bot's folder first, so that its
`import helper` finds its own helper. A finder of `importlib` cannot do that: it is not told who
imports, and is not asked at all once another bot's `helper` is in `sys.modules`.

Seasons, run folders, clusters and the watch for edits need to know a bot's data. So every process
that runs a bot appends what it opens to a log, in a folder that an environment variable names.
Python's audit events do not tell of the files that native code opens.
"""

import builtins
import contextlib
import functools
import hashlib
import importlib
import importlib.util
import itertools
import json
import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from agents.hosts.sources import module_files, with_siblings
from envs.core.faults import MachineError
from envs.inputs.files import file_errors
from envs.jit.cache import SOURCE_ROOT, cache_folder
from envs.players.generators import importing

BOT_FILE = "__bot_file__"
"""The global that names the main file of the bot to which a module belongs."""
_LOG = "GELT_OPENED_FILES"
_EVENTS = {
    *("open", "os.rename", "sqlite3.connect", "os.listdir", "os.scandir"),
    *("glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"),
}
_WRITING = os.O_WRONLY | os.O_RDWR
_logged: set[tuple[str, str, str, str]] = set()


class Opened(NamedTuple):
    read: set[Path]
    """Or tried to read, or searched for by a pattern. Libraries' files are left out, and so are
    those that it wrote."""
    written: set[Path]


@contextlib.contextmanager
def recording() -> Iterator[None]:
    """In the block, note what bots open, here and in the processes that are started."""
    with file_errors("written", Path("TMPDIR"), MachineError):
        logs = tempfile.TemporaryDirectory(prefix="gelt-", ignore_cleanup_errors=True)
    with logs as folder:
        os.environ[_LOG] = folder
        try:
            yield
        finally:
            del os.environ[_LOG]


def watch() -> None:
    """Call this before a bot's code runs."""
    if _LOG in os.environ:
        _add_hook()


def recorded() -> object:
    """A value that changes whenever `opened_by` may."""
    return os.environ.get(_LOG), {log: log.stat().st_size for log in _logs()}


def _logs() -> list[Path]:
    return list(Path(os.environ[_LOG]).iterdir()) if _LOG in os.environ else []


def opened_by(bot: Path) -> Opened:
    """So far in this `recording`, by the bot with this main file."""
    found = Opened(set(), set())
    for file, path, use in _entries():
        if file == str(bot):
            found[use == "write"].add(Path(path))
    return Opened({path for path in found.read - found.written if not path.is_dir()}, found.written)


def is_only_read(file: Path) -> bool:
    """Whether a bot has read it in this `recording`, and none can have written to it."""
    return {use for _, path, use in _entries() if path == str(file)} == {"read"}


def _entries() -> Iterator[list[str]]:
    lines = (line for log in _logs() for line in log.read_text("ascii").split("\n")[:-1])
    return map(json.loads, lines)


@functools.cache
def _add_hook() -> None:
    ours = (SOURCE_ROOT / package for package in ("envs", "agents", "tournaments"))
    system = (
        sys.prefix,
        sys.base_prefix,
        site.getusersitepackages(),
        "/dev",
        "/proc",
        "/sys",
        "/usr",
    )
    ignored = tuple(f"{each}{os.sep}" for each in (*system, *ours, cache_folder()))
    name = str(os.getpid())  # on Windows, two processes that append to one file can spoil it

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (folder := os.environ.get(_LOG)):
            with contextlib.suppress(OSError, TypeError, ValueError):  # as for a file's number
                if path := _path_in(event, arguments, sys._getframe(1)):
                    _note(f"{folder}{os.sep}{name}", path, _use_in(event, arguments), ignored)

    sys.addaudithook(hook)


def _path_in(event: str, arguments: tuple[Any, ...], caller: FrameType) -> Path | None:
    """The file of an audit event, or the pattern of its search."""
    path = Path(os.fsdecode(arguments[1] if event == "os.rename" else arguments[0]))
    if event in ("os.listdir", "os.scandir"):  # which imports and searches by pattern call too
        is_own = BOT_FILE in caller.f_globals or caller.f_code.co_name in (
            "iterdir",
            "_walk",
            "walk",
        )
        return path / "*" if is_own else None
    if event.startswith("pathlib"):
        return path.joinpath("**" * event.endswith("rglob"), arguments[1])
    return path


def _use_in(event: str, arguments: tuple[Any, ...]) -> str:
    if event == "os.rename" or (event == "open" and arguments[2] & _WRITING):
        return "write"
    return "either" if event == "sqlite3.connect" else "read"


def _note(log: str, opened: Path, use: str, ignored: tuple[str, ...]) -> None:
    frame: FrameType | None = sys._getframe()
    while frame and BOT_FILE not in frame.f_globals:
        frame = frame.f_back
    if not frame or (path := os.path.abspath(opened)) == log:  # noqa: PTH100 - a link stays one
        return
    bot = frame.f_globals[BOT_FILE]
    if path.endswith(".pyc") and use == "read":
        path = importlib.util.source_from_cache(path)
    is_beside = path.startswith(os.path.dirname(bot)) and "site-packages" not in path  # noqa: PTH120
    is_data = not path.startswith(ignored) or (is_beside and bot.startswith(ignored))
    if is_data and (key := (log, bot, path, use)) not in _logged:
        _logged.add(key)
        with Path(log).open("a", encoding="ascii") as lines:
            lines.write(json.dumps(key[1:]) + "\n")


_PREFIX, _DIGITS = "gelt_bot_", 16
_added_folders: set[str] = set()
"""Bots' folders that were put on `sys.path`, for imports such as pickle's."""
_added_by_bots: set[str] = set()
"""Folders that bots put there themselves. What they import from one is their own too."""
_numbers = itertools.count(1)


def _package_name(file: Path, folder: Path) -> str:
    """Made of paths and contents, so that an edit is seen."""
    digest = hashlib.sha256(bytes(folder))
    for each in with_siblings(file, folder):
        digest.update(bytes(each) + each.read_bytes())
    return _PREFIX + digest.hexdigest()[:_DIGITS]


def import_file(file: Path, folder: Path, *, afresh: bool = False) -> ModuleType:
    """Import a bot's file. If `afresh`, it and its siblings run again in a new package."""
    name = f"{_PREFIX}{next(_numbers)}" if afresh else _package_name(file, folder)
    watch()
    if name not in sys.modules:
        sys.modules[name] = _Package(name, folder, file)
        importlib.invalidate_caches()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added_folders.add(str(folder))
    return importlib.import_module(sys.modules[name].main)


def modules_beside(module: ModuleType) -> list[ModuleType]:
    """Those of its package."""
    package = module.__name__.partition(".")[0]
    # Only those after it are looked at, since a fork pays for each page of memory that it touches.
    later = list(itertools.takewhile(package.__ne__, reversed(sys.modules)))
    own = (name for name in (package, *later[::-1]) if name.partition(".")[0] == package)
    return list(filter(None, map(sys.modules.get, own)))


def unload(module: ModuleType) -> None:
    """Free a package that `import_file` made afresh, and that nothing uses any more."""
    for each in modules_beside(module):
        sys.modules.pop(each.__name__, None)


def is_imported(name: str, file: Path) -> bool:
    """Whether the calling program has this very module already. A bot then shares it."""
    found = getattr(sys.modules.get(name), "__file__", None)
    return bool(found) and Path(str(found)).resolve() == file


def is_project(folder: Path) -> bool:
    """Whether it holds a user's own modules, and not installed libraries."""
    is_installed = {"site-packages", "dist-packages"} & {*folder.parts}
    return not (is_installed or folder.is_relative_to(sysconfig.get_path("stdlib")))


class _Package(ModuleType):
    def __init__(self, name: str, folder: Path, file: Path) -> None:
        super().__init__(name)
        self.__path__, self.__spec__ = [str(folder)], ModuleSpec(name, None, is_package=True)
        self._folder, self._file = folder, file
        parts = file.relative_to(folder).with_suffix("").parts
        parts = parts[:-1] if parts[1:] and parts[-1] == "__init__" else parts
        self.main = ".".join([name, *(part.replace(".", "_") for part in parts)])
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._is_own: dict[str, bool] = {}
        self._path_before = {*sys.path, str(folder)}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            __getattr__=functools.partial(getattr, importlib), import_module=self._import_module
        )

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        if name.startswith("."):
            return importlib.import_module(name, package)
        return self._import(name, fromlist=("__name__",))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or fromlist == []:  # C code asks with a list, and then looks the name up itself
            return builtins.__import__(name, globals, locals, fromlist, level)
        if top == "importlib" and (name == top or not fromlist):
            builtins.__import__(name, globals, locals, fromlist)
            return self._importlib
        if top not in self._is_own:
            self._is_own[top] = self._holds(top)
        if not self._is_own[top]:
            with contextlib.nullcontext() if name in sys.modules else importing():
                return builtins.__import__(name, globals, locals, fromlist)
        module = builtins.__import__(f"{self.__name__}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.__name__}.{top}"]

    def _holds(self, top: str) -> bool:
        if top not in sys.modules:
            _added_by_bots.update({*sys.path} - self._path_before - _added_folders)
        added = (Path(each).resolve() for each in sys.path if each in _added_by_bots)
        nearest_first = sorted(added, key=lambda each: not each.is_relative_to(self._folder))
        for folder in (self._folder, *filter(is_project, nearest_first)):
            if files := module_files(top, folder):
                self.__path__ = list(dict.fromkeys([*self.__path__, str(folder)]))
                return not is_imported(top, files[0])
        if top in sys.modules and not getattr(sys.modules[top], "__spec__", None):
            return False
        spec = importlib.util.find_spec(top)
        places = spec and (spec.submodule_search_locations or [str(spec.origin)])
        bots_folders = _added_folders if top in sys.modules else {*_added_folders, *self.__path__}
        if spec and not all(str(Path(place).parent) in bots_folders for place in places or ()):
            return False
        if PathFinder.find_spec(top, self.__path__):  # a folder without __init__.py, or a binary
            return True
        raise ModuleNotFoundError(f"No module named {top!r}", name=top)  # not another bot's


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Compile the source: cached bytecode misses a quick edit, and litters the folder."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package: Any = sys.modules[self.name.partition(".")[0]]
        vars(module).update({"__builtins__": package._builtins, BOT_FILE: str(package._file)})
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = sys.modules.get(name.partition(".")[0])
        if not isinstance(package, _Package):
            return None
        spec = PathFinder.find_spec(name, path)
        if name == package.main:
            spec = importlib.util.spec_from_file_location(name, package._file)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec
