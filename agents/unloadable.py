"""What is entered for a submission whose entry is wrong, so that it faults like a broken bot."""

from pathlib import Path
from typing import NoReturn

from agents.base import HiredAgent
from envs.crews import Agency, LocalAgency
from envs.errors import InputError
from envs.game import Game


class UnloadableAgent(HiredAgent):
    def __init__(self, name: str, error: InputError) -> None:
        super().__init__(self.options_type(), Path())
        self.name, self._cause = name, str(error)

    def hire(self, game: Game) -> Agency:
        return LocalAgency(game, self._build)

    def _build(self) -> NoReturn:
        raise InputError(self._cause)
