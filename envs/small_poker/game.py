"""Kuhn and Leduc poker behind the game protocol."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from envs.core.game import Game, Rules
from envs.core.parts import lazy
from envs.core.policy import Policy
from envs.inputs.errors import InputError
from envs.inputs.settings import Whole
from envs.jit import Array
from envs.small_poker import hand
from envs.small_poker.hand import FOLD, RAISE, deal_unseen_cards, play_by_weights, weigh_moves
from envs.small_poker.views import Action, SmallPokerView, SmallPokerViews


def _require_two(seats: int) -> int:
    if seats != 2:
        raise InputError(f"this game is for two seats, got {seats}")
    return seats


class SmallPokerRules(Rules):
    seats: Annotated[Whole, AfterValidator(_require_two)] = Field(2, description="always 2")
    fixed_seats: ClassVar[bool] = True


class SmallPoker(Game):
    rules_type = SmallPokerRules
    views_type = SmallPokerViews
    engine = hand.ENGINE
    unit = "chips/hand"
    unit_meaning = "chips won in an average hand"
    episode_word = "hand"
    forfeit_action = FOLD
    move_names = hand.MOVE_NAMES
    random_play = Policy(play_by_weights, np.ones(3), ignores_cards=True, weigh=weigh_moves)
    deal_unseen = staticmethod(deal_unseen_cards)

    encoding = lazy("envs.small_poker.encoding:SmallPokerEncoding")
    drawing = lazy("envs.small_poker.description:scene_of")
    description = lazy("envs.small_poker.description:DESCRIPTION")
    narration = lazy("envs.small_poker.narration:NARRATION")

    deck: ClassVar[int]
    bet_sizes: ClassVar[tuple[int, ...]]
    """One for each round."""
    most_raises: ClassVar[int]

    @property
    def swing(self) -> float:
        return hand.ANTE + self.most_raises * sum(self.bet_sizes)

    def set_up(self, records: Array) -> None:
        records["deck"], records["most_raises"] = self.deck, self.most_raises
        records["rounds"], records["cards"] = len(self.bet_sizes), hand.NO_CARD
        records["bet_sizes"][:, : len(self.bet_sizes)] = self.bet_sizes

    def event(self, seat: int, action: int, detail: int) -> Action:
        return Action(detail, seat, action)

    def why_illegal(self, view: SmallPokerView, action: int) -> str:
        if action == RAISE:
            return "raising is not allowed here, as view.can_raise says"
        return "an action is FOLD (-1), CALL (0) or RAISE (1)"


class Kuhn(SmallPoker):
    name = "kuhn"
    deck, bet_sizes, most_raises = 3, (1,), 1


class Leduc(SmallPoker):
    name = "leduc"
    deck, bet_sizes, most_raises = 6, (2, 4), 2
