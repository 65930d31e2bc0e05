"""Build a user's class, and import its files again for each rotation if it keeps memory there."""

import weakref
from pathlib import Path
from typing import Any

from agents.bots.pypokerengine import adapted
from agents.loading.classes import can_play, load_class
from agents.loading.siblings import invalidate, is_own_import, unload
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.players.generators import run_seed
from envs.players.local import LocalFactory
from envs.players.reach import has_room_for_notes

_first_users: weakref.WeakValueDictionary[str, LocalFactory] = weakref.WeakValueDictionary()
"""By module, the entry of a run that has loaded it."""


class ClassFactory(LocalFactory):
    def __init__(
        self, options: Any, folder: Path, game: Game, name: str | None, apart_from: str = ""
    ) -> None:
        """With `apart_from`, a module's name, it gets an import of that module all to itself."""
        super().__init__(game, self._build_bot)
        self._options, self._folder, self._apart_from = options, folder, apart_from
        self._name, self.most_at_once = name, options.concurrency
        self._class: Any = None

    def unshared(self) -> LocalFactory | None:
        if not is_own_import(module := self._class.__module__):
            return None
        return ClassFactory(self._options, self._folder, self._game, self._name, module)

    def close(self) -> None:
        """Have the next run import the files afresh if they hold memory: its deals may repeat."""
        self.look_at_shared_state()
        if self._class and _first_users.get(self._class.__module__) is self:
            del _first_users[self._class.__module__]
        if self.shares_memory:
            invalidate(self._class.__module__)

    def _would_share_notes(self) -> bool:
        """Whether another entry has this import, so that notes could show its cards to this one."""
        if not (run_seed() and is_own_import(module := self._class.__module__)):
            return False
        return _first_users.setdefault(module, self) is not self and has_room_for_notes(self._class)

    def _build_bot(self) -> Any:
        if not self._class:
            if self._apart_from:
                invalidate(self._apart_from)
            self._class = load_class(self._options.reference, self._folder)
            if self._apart_from:
                invalidate(self._apart_from)
                weakref.finalize(self, unload, self._class.__module__)
            elif self._would_share_notes():
                invalidate(self._class.__module__)
                self._class = load_class(self._options.reference, self._folder)
                _first_users[self._class.__module__] = self
        bot = self._class(**self._options.params)
        if not can_play(type(bot)):
            raise InputError(f"{self._options.reference} must define act or act_batch")
        return adapted(bot, self._name)
