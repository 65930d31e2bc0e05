"""A user's own class as an agent."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from agents.base import Agent, ConfiguredAgent
from agents.loading import load_class, source_file, split_reference
from envs.crews import Agency, LocalAgency
from envs.errors import InputError
from envs.game import Game
from envs.settings import Settings, with_types


class PythonOptions(Settings):
    reference: Annotated[str, AfterValidator(lambda text: ":".join(split_reference(text)))] = Field(
        alias="class", description='"my_bot.py:MyBot" or "package.module:Bot"'
    )
    params: Annotated[dict[str, Any], BeforeValidator(with_types)] = Field(
        {}, description="keyword arguments for the class"
    )


class PythonAgent(ConfiguredAgent):
    """Your own class, with `act` or `act_batch`."""

    options_type = PythonOptions

    def default_name(self) -> str:
        return split_reference(self.options.reference)[1]

    def check(self, game: Game) -> None:
        for file in self.files():
            if not file.is_file():
                raise InputError(f"there is no file {file}", ("class",))

    def files(self) -> list[Path]:
        file = source_file(split_reference(self.options.reference)[0], self.folder)
        return [file] if file else []

    def build(self) -> Any:
        """A new instance of the user's class."""
        bot = load_class(self.options.reference, self.folder)(**self.options.params)
        if not hasattr(bot, "act_batch") and getattr(type(bot), "act", Agent.act) is Agent.act:
            raise InputError(f"{self.options.reference} must define act or act_batch")
        return bot

    def hire(self, game: Game) -> Agency:
        return LocalAgency(game, self.build)

    def act(self, view: Any) -> int:
        """For direct use. Tournaments and environments `hire` instances of their own."""
        views = view.as_batch()
        key = views.game.name, views.game.rules
        if key not in self.loaded:
            self.loaded[key] = LocalAgency(views.game, self.build).original
        bot = self.loaded[key]
        return int(bot.act(view) if hasattr(bot, "act") else bot.act_batch(views)[0])
