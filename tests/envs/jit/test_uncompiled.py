"""Under `NUMBA_DISABLE_JIT=1` the kernels are plain Python, and must play as they do compiled."""

import json
import subprocess
import sys

import numpy as np
import pytest

from envs.poker import situation
from envs.registry import GAMES

BOT = """
class Bot:
    def act(self, view):
        return {} if view.random() < 0.3 else 0
"""
TABLES = {
    "poker": ("view.raise_pot(view.equity())", ["tight-aggressive", "shark", "always-call"]),
    "dreidel": ("1", ["heuristic"]),
    "kuhn": ("1 * view.can_raise", []),
    "leduc": ("1 * view.can_raise", []),
}


@pytest.mark.parametrize("game", GAMES)
def test_a_tournament_has_the_same_standings_uncompiled(game, gelt, command, tmp_path):
    move, built_ins = TABLES.get(game, ("0", []))
    (tmp_path / "bot.py").write_text(BOT.format(move))
    agents = [{"type": "python", "class": "bot.py:Bot"}, "random", *built_ins]
    config = {"game": game, "seed": 1, "episodes": 30, "agents": agents}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    words = "run", "config.yaml", "--workers", 1, "--json"
    for done in (
        command(*words, "compiled.json"),
        gelt(*words, "plain.json", env={"NUMBA_DISABLE_JIT": "1", "GELT_CACHE_DIR": "unused"}),
    ):
        assert done.returncode == 0, done.stderr
    assert not (tmp_path / "unused" / "kernels").exists()
    assert _standings(tmp_path / "plain.json") == _standings(tmp_path / "compiled.json")


CHANCES = """
import agents
from envs.poker import situation

view = situation(seats=2, actions="call, check, check, check").as_batch()
print(agents.make("champion").compiled_policy(view.game).probabilities(view).chances.tolist())
"""


def test_vectors_give_the_champion_the_same_chances_uncompiled(environment):
    def chances(**variables):
        command = [sys.executable, "-c", CHANCES]
        return np.array(json.loads(subprocess.check_output(command, env=environment | variables)))

    assert chances(NUMBA_DISABLE_JIT="1") == pytest.approx(chances(), abs=1e-4)


def test_split_pots_give_the_same_equity_uncompiled(environment):
    spot = {"seats": 3, "hole": "3h2d", "board": "AsAcAd", "actions": "call, call, check"}
    asking = f"from envs.poker import situation; print(situation(**{spot}).equity())"
    command, plain = [sys.executable, "-c", asking], environment | {"NUMBA_DISABLE_JIT": "1"}
    assert float(subprocess.check_output(command, env=plain)) == situation(**spot).equity()


def _standings(path):
    return json.loads(path.read_text("utf-8"))["standings"]
