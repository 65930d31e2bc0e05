"""What is entered for a submission whose entry is wrong, so that it faults like a broken bot."""

from pathlib import Path
from typing import NoReturn

from agents.base import HiredAgent
from envs.crews import Agency, LocalAgency
from envs.errors import InputError
from envs.game import Game


class UnloadableAgent(HiredAgent):
    def __init__(self, entry_file: Path, error: InputError) -> None:
        super().__init__(self.options_type(), entry_file.parent)
        self.name = entry_file.parent.name
        self._entry_file, self._cause = entry_file, str(error)

    def files(self) -> list[Path]:
        return [self._entry_file]

    def hire(self, game: Game) -> Agency:
        return LocalAgency(game, self._build)

    def _build(self) -> NoReturn:
        raise InputError(self._cause)
