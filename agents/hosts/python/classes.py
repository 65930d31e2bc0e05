"""Find and build a user's class, in a file (`bot.py:MyBot`, `bot.py`) or in a module."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, finalize

from agents.hosts.python.importing import (
    import_file,
    is_imported,
    is_project,
    modules_beside,
    unload,
)
from agents.hosts.python.pypokerengine import adapted
from agents.hosts.sources import BOT_METHODS, module_files, with_siblings
from agents.player import Agent
from envs.core.faults import name_clash
from envs.core.game import Game
from envs.inputs.errors import InputError, shorten, unknown
from envs.players.generators import run_seed
from envs.players.local import LocalFactory
from envs.players.prototype import Source, Traits

_stateless: WeakKeyDictionary[Game, dict[tuple[Path, str], Source]] = WeakKeyDictionary()
"""By a run's game, and then by file and name, the classes that one import serves."""
_with_notes = WeakSet[ModuleType]()
"""Those that have been given to a bot outside a run."""


def split_reference(reference: str) -> tuple[str, str]:
    """The file or module, and the class's name, which is empty for a file's only bot."""
    if reference.strip().endswith(".py"):
        return reference.strip(), ""
    source, _, name = reference.strip().rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f'expected "file.py:Class" or "module:Class", got "{shorten(reference)}"')
    return source, name


def source_files(reference: str, folder: Path) -> list[Path]:
    """The user's files behind a reference: none for an installed module."""
    file, root = _locate(split_reference(reference)[0], folder)
    if not file:
        return []
    packages = [parent / "__init__.py" for parent in file.parents if root in parent.parents]
    starts = [file, *filter(Path.is_file, packages)]
    return list(dict.fromkeys(each for start in starts for each in with_siblings(start, root)))


def load_class(reference: str, folder: Path, game: Game, *, is_submission: bool = False) -> Source:
    """The class gets modules to itself, unless it is taken to be stateless."""
    source, name = split_reference(reference)
    (file, root), afresh = _locate(source, folder), bool(run_seed())
    if not file and (project := _project_with(source)):
        file, root = _locate(source, project)

    def is_stateless(kind: Any) -> bool:
        return Traits.of(kind).is_stateless and not is_submission

    if not file or is_imported(source, file):
        kind = _class_in(_import_installed(source), source, name)
        return _run_again(kind) if afresh and not is_stateless(kind) else Source(kind)
    if not afresh:
        # Under the name that every process gives it, so that an environment can be pickled.
        if (module := import_file(file, root)) in _with_notes:
            unload(module)
            module = import_file(file, root)
        if is_stateless(kind := _class_in(module, source, name)):
            return Source(kind)
        _with_notes.add(module)
        return Source(kind, modules_beside(module))
    shared = _stateless.setdefault(game, {})
    if (file, name) in shared and not is_submission:
        return shared[file, name]
    kind = _class_in(module := import_file(file, root, afresh=True), source, name)
    if not is_stateless(kind):
        return Source(kind, modules_beside(module), functools.partial(unload, module))
    finalize(game, unload, module)
    return shared.setdefault((file, name), Source(kind, modules_beside(module)))


def _run_again(kind: Any) -> Source:
    """An installed class from a second run of its module. The rest of its package is a library."""
    spec = getattr(sys.modules.get(kind.__module__), "__spec__", None)
    if not (spec and isinstance(spec.loader, SourceFileLoader)) or kind.__module__ == "__main__":
        return Source(kind)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return Source(getattr(module, kind.__qualname__, kind), [module])


def _class_in(module: ModuleType, source: str, name: str) -> Any:
    if not name:
        return _only_bot(module, source)
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"in {source}: {unknown('class', name, classes)}")
    return getattr(module, name)


def can_play(kind: type) -> bool:
    return any(getattr(kind, method, Agent.act) is not Agent.act for method in BOT_METHODS)


def _locate(source: str, folder: Path) -> tuple[Path | None, Path]:
    """The file, if it is the user's, and the folder that its imports start from."""
    if source.endswith(".py"):
        file = (folder / source.replace("\\", "/")).resolve()
        return file, file.parent
    path = folder.joinpath(*source.split("."))
    named = [
        file for file in module_files(source, folder) if path in (file.parent, file.with_suffix(""))
    ]
    return (named[-1] if named else None), folder


def _project_with(source: str) -> Path | None:
    """The folder from which Python would import a module, if that is a user's own."""
    top = source.partition(".")[0]
    spec = importlib.util.find_spec(top) if top and top not in sys.modules else None
    places = spec and (spec.submodule_search_locations or [str(spec.origin)] * spec.has_location)
    folders = (Path(place).resolve().parent for place in places or ())
    return next(filter(is_project, folders), None)


def _import_installed(source: str) -> ModuleType:
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if error.name and f"{source}.".startswith(f"{error.name}."):
            cause = f'there is no module "{source}", here or installed'
            raise InputError(name_clash(error, []) or cause) from None
        raise


def _only_bot(module: ModuleType, source: str) -> type:
    """The one class in a module that can play, not counting the bases of others."""
    classes = [each for each in vars(module).values() if isinstance(each, type)]
    own = {each for each in classes if each.__module__ == module.__name__ and can_play(each)}
    bots = sorted(own.difference(*(each.__mro__[1:] for each in own)), key=str)
    if not bots:
        raise InputError(f"{source} defines no class with act or act_batch")
    if len(bots) > 1:
        raise InputError(f"{source} defines several bots: {', '.join(b.__name__ for b in bots)}")
    return bots[0]


def class_factory(
    options: Any,
    folder: Callable[[], Path],
    game: Game,
    name: str | None,
    is_submission: bool,
    plays_once: bool = False,
) -> LocalFactory:
    def load() -> Source:
        source = load_class(options.reference, folder(), game, is_submission=is_submission)

        def build() -> Any:
            if not can_play(type(bot := source.build(**options.params))):
                raise InputError(f"{options.reference} must define act or act_batch")
            return adapted(bot, name)

        return source._replace(build=build, plays_once=plays_once)

    factory = LocalFactory(game, load, is_submission=is_submission)
    factory.most_at_once = options.concurrency
    return factory
