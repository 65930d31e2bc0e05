import pytest

import tournaments

STYLES = ["tight-aggressive", "loose-aggressive", "tight-passive"]
FRIEND = """
class Friend:
    stateless = True

    def act(self, view):
        '''After a raise to 237 it puts in nearly all its chips, and then folds.'''
        if any(move.action == 237 for move in view.history):
            return view.max_raise_to - 1 if view.stack > 1 and view.can_raise else -1
        return -1 if view.to_call else 0
"""
FED = """
class Fed:
    stateless = True

    def act(self, view):
        if view.stack <= 10_000 and max(view.bets) == 9999:
            return view.max_raise_to
        return 237 if not view.history else -1 if view.to_call else 0
"""
CALLER = "class Caller:\n    def act(self, view):\n        return 0\n"


@pytest.mark.parametrize(("ranking", "rank"), [("mean", 1), ("runoff", 4)])
def test_a_friend_who_dumps_chips_is_named_and_wins_no_runoff(write, ranking, rank):
    write("bots/friend.py", FRIEND)
    write("bots/fed.py", FED)
    config = {"game": "poker", "rules": {"seats": 2}, "agents": [{"folder": "bots"}, *STYLES]}
    result = tournaments.run(write("a.yaml", config), seed=1, hands=6000, ranking=ranking)
    assert {row.name: row.rank for row in result.standings}["fed"] == rank
    met = result.details["head_to_head"]
    others = [each["score"] for each in met if each["a"] == "fed" and each["b"] != "friend"]
    (lead,) = result.details["leads"]
    assert (lead["name"], lead["opponent"], lead["rank_without"]) == ("fed", "friend", 4)
    assert lead["score_without"] == pytest.approx(sum(others) / 3)
    assert "Most of fed's lead over the field comes from one opponent, friend." in repr(result)


def test_an_opponent_that_loses_to_all_alike_gives_nobody_a_lead():
    agents = ["cfr", *({"type": "always-raise", "name": n} for n in "ab"), "always-fold"]
    result = tournaments.run({"game": "leduc", "agents": agents}, seed=1, hands=60_000)
    assert "leads" not in result.details and result.details["beats_all"] == "cfr"
    assert "cfr beats every other agent head to head." in repr(result)


@pytest.mark.parametrize("seats", [2, 5])
def test_copies_are_told_from_agents_that_only_break_even(command, result_of, write, seats):
    """Heads-up, calling and raising for ever also break even on every deal."""
    source = CALLER.replace("    def act", "    stateless = True\n    def act")
    write("ada.py", source)
    write("bo.py", source).write_bytes(source.replace("\n", "\r\n").encode())
    bots = [{"type": "python", "class": f"{name}.py"} for name in ("ada", "bo")]
    agents = [*bots, "always-call", "always-raise", "tight-passive"]
    write("a.yaml", {"game": "poker", "rules": {"seats": seats}, "agents": agents, "hands": 2000})
    details = result_of("run", "a.yaml", "--seed", 1, "--out", "kept")["details"]
    assert details["same_files"] == [["ada", "bo"]]
    assert details["same_play"] == [["ada", "bo", "always-call"]]
    text = command("standings", "kept").stdout
    assert "ada and bo have the same files." in text
    where = "against each other" if seats == 2 else "in their opening moves"
    assert f"ada, bo and always-call play identically {where}" in text


def test_a_duel_says_once_that_it_is_too_close_to_call():
    twins = ["random", {"type": "random", "name": "twin"}]
    text = repr(tournaments.run({"game": "kuhn", "agents": twins}, episodes=600, seed=1, workers=1))
    assert text.count("cannot be told") == 1 and "~" not in text
