"""The settings of dreidel, with the house rules."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from envs.core.game import Rules
from envs.inputs.errors import InputError
from envs.inputs.settings import ChipCount, Real, Whole, key_word, one_of, plain_word

MAX_SPINS = 10**9
_OMITTED_BY_DEFAULT = ("half", "refill_at", "ante_each_round", "end_after", "seconds_per_spin")

_Spins = Annotated[Whole, Field(ge=1, le=MAX_SPINS)]
_none_in_words = BeforeValidator(lambda value: None if plain_word(value) == "none" else value)


class DreidelRules(Rules):
    other_names = dict.fromkeys(("pey", "pei", "peh", "pe"), "shin")

    bank: ChipCount = Field(
        default=10, description="each player's coins at the start, which must exceed `ante`"
    )
    ante: Annotated[ChipCount, Field(ge=1)] = Field(
        default=1, description="what everyone pays into an empty pot"
    )
    shin: ChipCount = Field(default=3, description="what that face costs. It may be spelled `pey`")
    choices: bool = Field(
        default=True,
        description="whether a player chooses how to spin. `false` is the classic game",
    )
    max_spins: _Spins = Field(
        default=1_000_000, description="a game that gets this far is cut short, and nobody wins"
    )
    half: Annotated[str, one_of("rounding", ("up", "down"))] = Field(
        default="up", description="`up` or `down`: how half of an odd pot is rounded"
    )
    refill_at: ChipCount = Field(
        default=0, description="everyone antes when the pot has this many coins or fewer"
    )
    ante_each_round: bool = Field(
        default=False, description="everyone also antes each time that the turn has gone round"
    )
    end_after: Annotated[_Spins | None, _none_in_words] = Field(
        default=None,
        description="after this many spins the richest wins, and equal banks share the win",
    )
    seconds_per_spin: Annotated[Real, Field(gt=0, le=3600)] = Field(
        default=5.0, description="turns spins into minutes in the output, and changes no game"
    )

    @model_validator(mode="before")
    @classmethod
    def _read_pey_as_shin(cls, values: Any) -> Any:
        """A dreidel from Israel has Pey where others have Shin."""
        if not isinstance(values, Mapping):
            return values
        given = [key for key in values if key_word(key) in ("shin", *cls.other_names)]
        if len(given) > 1:
            raise InputError(f'this is another name for "{given[0]}". Keep one', (given[1],))
        return {"shin" if key in given else key: value for key, value in values.items()}

    @model_validator(mode="after")
    def _bank_exceeds_ante(self) -> Self:
        if self.bank <= self.ante:
            raise InputError(
                f"the bank ({self.bank}) must be larger than the ante ({self.ante}), "
                "or the first ante puts everyone out",
                ("bank",),
            )
        return self

    @model_serializer(mode="wrap")
    def _without_unused_house_rules(self, dump: Any) -> Any:
        """Leave out house rules at their defaults, since stored rules are compared as written."""
        fields = type(self).model_fields
        unused = [key for key in _OMITTED_BY_DEFAULT if self[key] == fields[key].default]
        return {key: value for key, value in dump(self).items() if key not in unused}

    @property
    def most_spins(self) -> int:
        return min(self.max_spins, self.end_after or MAX_SPINS)
