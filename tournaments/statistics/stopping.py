"""The `stop` key of a config: when a run may end before its last episode."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from envs.inputs.errors import InputError
from envs.inputs.settings import Real, Settings


class Stop(Settings):
    precision: Annotated[Real, Field(ge=1e-9, le=1e15)] | None = None
    decided: bool = False
    margin: Annotated[Real, Field(ge=0, le=1e15)] = 0.0

    @model_validator(mode="after")
    def _margin_needs_decided(self) -> Self:
        if self.margin and not self.decided:
            raise InputError("a margin only applies with decided: true", ("margin",))
        return self

    @property
    def is_early(self) -> bool:
        return self.decided or self.precision is not None


class StopWhenNotWorse(Stop):
    """Decided once it is sure whether the first agent is more than `margin` behind the second."""
