"""Nash averaging, and the tables that a population is studied with."""

import csv
from pathlib import Path

import numpy as np
import pytest

import tournaments
from benchmarks.nash import simulated_coverage
from benchmarks.ranks import tangle
from tournaments.stats.nash import any_equilibrium, max_entropy_equilibrium

CYCLE = np.array([[0, 1, -3], [-1, 0, 2], [3, -2, 0.0]])
"""Each weight is in proportion to the edge between the other two."""
LEAGUE = {"game": "kuhn", "ranking": "nash", "hands": 60_000, "seed": 1}
FIELD = ["cfr", "random", "always-call", "always-fold"]


@pytest.mark.parametrize(
    ("members", "weights"),
    [([0, 1, 2], [4, 6, 2]), ([0, 1, 1, 1, 2], [4, 2, 2, 2, 2]), ([0, 0, 1], [6, 6, 0])],
)
def test_copies_split_their_weight_evenly(members, weights):
    found = max_entropy_equilibrium(CYCLE[np.ix_(members, members)])
    assert 12 * found == pytest.approx(weights, abs=1e-6)


def test_of_many_equilibria_it_takes_the_evenest_that_nobody_beats():
    """The first two tie. The third wins 3 from one and loses 1 to the other."""
    edges = np.array([[0, 0, -3], [0, 0, 1], [3, -1, 0.0]])
    assert max_entropy_equilibrium(edges) == pytest.approx([0.25, 0.75, 0], abs=1e-6)
    assert max_entropy_equilibrium(np.zeros((4, 4))) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize("agents", [7, 40])
def test_both_solvers_find_the_mixture_that_nobody_beats(agents):
    weights = any_equilibrium(edges := tangle(agents, 50))
    assert (edges @ weights).max() < 1e-9
    assert max_entropy_equilibrium(edges) == pytest.approx(weights, abs=1e-7)


def test_the_intervals_hold():
    held, ranks_held = simulated_coverage(tangle(5, 0.3), 400, 20)
    assert held > 0.9 and ranks_held > 0.85


def test_copies_of_a_weak_agent_move_nobody():
    few, many = (
        {row.name: row for row in tournaments.run(LEAGUE, agents=field, workers=1).standings}
        for field in (FIELD, [*FIELD, {"type": "always-fold", "name": "twin", "copies": 4}])
    )
    assert few["cfr"].score > few["random"].score and many["cfr"].score < many["random"].score
    for name in FIELD:
        before, after = few[name].details, many[name].details
        assert before["nash_low"] <= after["nash_high"] and after["nash_low"] <= before["nash_high"]
        assert before["nash_weight"] == after["nash_weight"] == (name == "cfr")
    assert (few["cfr"].rank, few["cfr"].rank_high, few["cfr"].details["nash_score"]) == (1, 1, 0)


def test_a_newcomer_who_has_met_nobody_is_not_unbeaten(command, write):
    write("late.py", "class Late:\n    def act(self, view):\n        raise KeyboardInterrupt\n")
    words = "run", write("c.yaml", LEAGUE | {"agents": FIELD}), "--season", "s", "--workers", 1
    assert "by Nash averaging, averaging" in command(*words).stdout
    write("c.yaml", LEAGUE | {"agents": [*FIELD, {"type": "python", "class": "late.py"}]})
    done = command(*words, "--csv", "s.csv")
    rows = {row["name"]: row for row in csv.DictReader(Path("s.csv").read_text().splitlines())}
    assert (rows["late"]["episodes"], rows["late"]["nash_weight"]) == ("0", "")
    assert rows["late"]["rank"] != "1" and "have not met yet" in done.stdout


def test_the_tables_carry_groups_nash_figures_and_meetings(command, write):
    field = ["cfr", *({"type": name, "group": "=weak"} for name in FIELD[1:])]
    done = command("run", write("c.yaml", LEAGUE | {"agents": field}), "--csv", "s.csv")
    assert "cfr does best by Nash averaging" in done.stdout and "100.0%" in done.stdout
    result = tournaments.run("c.yaml", workers=1)
    rows = {row["name"]: row for row in csv.DictReader(Path("s.csv").read_text().splitlines())}
    assert (rows["cfr"]["group"], rows["random"]["group"]) == ("", "'=weak")
    table, matrix = result.to_pandas(), result.head_to_head()
    assert table["score"].drop("cfr").mean() == pytest.approx(float(rows["random"]["group_score"]))
    assert table.loc["random", "group"] == "=weak"
    assert matrix.mean(axis=1).to_dict() == pytest.approx(table["score"].to_dict())
    assert matrix.loc["random", "cfr"] == pytest.approx(float(rows["random"]["nash_score"]))
    assert result.head_to_head("low").loc["cfr", "random"] < matrix.loc["cfr", "random"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stop": "decided"}, "never decided"),
        ({"game": "dreidel", "rules": {"seats": 3}}, "two seats"),
    ],
)
def test_what_it_cannot_rank_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        tournaments.run(LEAGUE | {"agents": ["random"] * 4} | keys)
