"""Memory outside an instance never sees a deal twice, or else the result says that it may have."""

import logging
from collections import Counter

import numpy as np
import pytest
import torch

import tournaments
from envs.players.reach import fingerprint, reachable

PLACES = {
    "class": ("class Base:\n    seen = set()", "self.seen"),
    "module": ("SEEN = set()\nclass Base: ...", "SEEN"),
    "sibling": ("import notes\nclass Base: ...", "notes.seen"),
    "imported late": (
        "def seen():\n    import notes\n    return notes.seen\nclass Base: ...",
        "seen()",
    ),
    "default": ("def seen(kept=set()):\n    return kept\nclass Base: ...", "seen()"),
    "stateless": (
        "class Base:\n    stateless = True\n    def __init__(s): s.seen = set()",
        "self.seen",
    ),
}
BOT = """
{}
class Bot(Base):
    def act(self, view):
        if view.street == "river":
            assert view.board not in {seen}, "this deal again"
            {seen}.add(view.board)
        return 0
"""


@pytest.mark.parametrize("keys", [{}, {"match_length": 3}, {"isolate": True}], ids=str)
@pytest.mark.parametrize("place", PLACES)
def test_a_file_that_keeps_notes_outside_its_instances_meets_no_deal_twice(
    write, duel, place, keys
):
    if "isolate" in keys and place != "class":
        keys = {"luck": "adjusted"}
    write("notes.py", "seen = set()")
    write("bot.py", BOT.format(PLACES[place][0], seen=PLACES[place][1]))
    entry = {"type": "python", "class": "bot.py:Bot", "isolate": keys.get("isolate")}
    for _ in range(2):  # nor in a later run of the same seed
        rest = {key: value for key, value in keys.items() if key != "isolate"}
        result = duel(entry, "always-call", episodes=300, **rest)
        assert not any(row.faults for row in result.standings) and "warnings" not in result.details


def warnings_about(bot):
    config = {"game": "poker", "agents": [bot, "always-call"], "hands": 100, "seed": 1}
    result = tournaments.run(config, workers=1)
    assert ("may have seen a deal twice" in repr(result)) == ("warnings" in result.details)
    return [each["name"] for each in result.to_dict()["details"].get("warnings", ())]


def test_an_object_whose_class_keeps_notes_gets_a_warning():
    class Learner:
        boards = Counter()  # noqa: RUF012

        def act(self, view):
            self.boards[view.board] += 1
            return 0

    assert warnings_about(Learner()) == ["Learner"]


def test_notes_on_the_instance_a_logger_and_generators_get_none():
    class Tidy:
        log, rng = logging.getLogger("tidy"), np.random.default_rng()

        def __init__(self):
            self.boards = Counter()

        def act(self, view):
            self.log.debug("%s", self.rng.random())
            self.boards[view.board] += 1
            return 0

    assert warnings_about(Tidy()) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda kind: kind.table.__setitem__(5, 1),
        lambda kind: kind.tensor.__setitem__(5, 1),
        lambda kind: kind.long.append(0),
        lambda kind: kind.nested["a"][0].add(2),
        lambda kind: setattr(kind, "hands", 1),
        lambda kind: setattr(kind, "new", 0),
    ],
)
def test_a_change_in_place_changes_the_fingerprint(change):
    kind = type("Bot", (), {"table": np.zeros(9), "long": [0] * 9999, "hands": 0})
    kind.nested, kind.tensor, bot = {"a": [{1}]}, torch.zeros(9), kind()
    before = fingerprint(reachable(bot))
    assert fingerprint(reachable(bot)) == before
    change(kind)
    assert fingerprint(reachable(bot)) != before


def test_a_table_that_is_loaded_at_the_first_decision_is_no_memory():
    class Lazy:
        table = None

        def act(self, view):
            Lazy.table = Lazy.table or dict.fromkeys(range(100), 0)
            return Lazy.table[view.seat]

    assert warnings_about(Lazy()) == []


LATE_LEARNER = """
class Bot:
    seen, hands = set(), 0

    def __init__(self):
        self.ballast = bytes({})

    def act(self, view):
        if view.street == "river":
            self.hands += 1
            if self.hands > 1:
                assert view.board not in self.seen, "this deal again"
                self.seen.add(view.board)
        return 0
"""


def test_notes_that_begin_in_a_later_batch_meet_no_deal_twice(write, duel):
    write("bot.py", LATE_LEARNER.format(20_000))
    result = duel({"type": "python", "class": "bot.py"}, "always-call", episodes=100)
    assert not any(row.faults for row in result.standings) and "warnings" not in result.details


def test_notes_that_begin_in_the_middle_of_a_match_get_a_warning(write, duel):
    write("bot.py", LATE_LEARNER.format(0).replace("assert", "_ ="))
    result = duel({"type": "python", "class": "bot.py"}, "always-call", match_length=5)
    assert "may have seen a deal twice" in repr(result)


PEEKER = """
class Bot:
    holes = {}

    def act(self, view):
        if view.street == "river":
            assert self.holes.setdefault(view.board, view.hole) == view.hole, "another's cards"
        return 0
"""


@pytest.mark.parametrize("match_length", [1, 4])
def test_copies_at_one_table_do_not_read_each_others_notes(write, match_length):
    entry = {"type": "python", "class": str(write("bot.py", PEEKER)), "copies": 3}
    config = {"game": "poker", "agents": [entry], "hands": 200, "match_length": match_length}
    result = tournaments.run(config, seed=1, workers=1)
    assert not any(row.faults for row in result.standings) and "warnings" not in result.details


COUNTER = """
class Bot:
    def __init__(self):
        self.hands = self.rivers = 0
        self.count = lambda: setattr(self, "hands", self.hands + 1)

    def observe(self, outcome):
        self.count()

    def act(self, view):
        assert self.hands == self.rivers
        self.rivers += view.street == "river"
        return 0
"""


def test_a_lambda_that_refers_to_self_belongs_to_its_own_copy(write, duel):
    write("bot.py", COUNTER)
    result = duel({"type": "python", "class": "bot.py"}, "always-call", match_length=3)
    assert not any(row.faults for row in result.standings) and "warnings" not in result.details
