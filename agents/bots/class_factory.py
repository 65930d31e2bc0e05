"""Build a user's class, and import its files again for each rotation if it keeps memory there."""

import weakref
from pathlib import Path
from typing import Any

from agents.bots.pypokerengine import adapted
from agents.loading.classes import can_play, load_class
from agents.loading.siblings import is_own_import, retire, unload
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.players.local import LocalFactory


class ClassFactory(LocalFactory):
    def __init__(
        self, options: Any, folder: Path, game: Game, name: str | None, apart_from: str = ""
    ) -> None:
        """With `apart_from`, a module's name, it gets an import of that module all to itself."""
        super().__init__(game, self._build_bot)
        self._options, self._folder, self._apart_from = options, folder, apart_from
        self._name = name
        self._class: Any = None

    def apart(self) -> LocalFactory | None:
        if not is_own_import(module := self._class.__module__):
            return None
        return ClassFactory(self._options, self._folder, self._game, self._name, module)

    def close(self) -> None:
        """A later run in this process may deal the same cards."""
        self.look_at_shared_state()
        if self.shares_memory:
            retire(self._class.__module__)

    def _build_bot(self) -> Any:
        if not self._class:
            if self._apart_from:
                retire(self._apart_from)
            self._class = load_class(self._options.reference, self._folder)
            if self._apart_from:
                retire(self._apart_from)
                weakref.finalize(self, unload, self._class.__module__)
        bot = self._class(**self._options.params)
        if not can_play(type(bot)):
            raise InputError(f"{self._options.reference} must define act or act_batch")
        return adapted(bot, self._name)
