"""The self-play trainer learns, logs, and goes on after a kill."""

import csv
import shutil
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import tournaments
from envs.players.generators import derive_seed
from envs.registry import make_game
from tournaments.scorecard.exploitability import measure
from tournaments.scorecard.learned_reply import measure_learned

STORED = Path(__file__).with_name("format-2")
TINY = {
    "algorithm": "mmd",
    "seed": 1,
    "steps": 1024,
    "evaluate": {"episodes": 200, "against": "random"},
}
TINY |= {"mmd": {"n_envs": 64, "n_steps": 8, "network": [8], "critic": [8]}}


def log_of(folder):
    with (Path(folder) / "log.csv").open() as file:
        return list(csv.DictReader(file))


def test_kuhn_comes_near_its_equilibrium(command, result_of, write):
    """Uniform play can be exploited for 0.458."""
    config = {"game": "kuhn", "algorithm": "mmd", "steps": 400_000, "seed": 1}
    config |= {"mmd": {"n_envs": 512, "learning_rate": 0.03}, "evaluate": {"against": []}}
    assert command("train", write("c.yaml", config), "--out", "run").returncode == 0
    assert result_of("exploit", "run/policy.onnx", "--game", "kuhn")["exploitability"] < 0.04


@pytest.mark.parametrize(
    "keys",
    [
        {"game": "poker", "rules": {"seats": 5, "stack": "1bb..200bb", "ante": 10}},
        {"game": "poker", "rules": {"seats": 2}, "opponents": ["maniac"], "history": True},
        {"game": "dreidel", "rules": {"seats": 3, "bank": 3}, "device": "auto"},
        {"game": "leduc", "summary": False},
    ],
    ids=str,
)
def test_it_logs_and_writes_a_policy_that_plays_as_it_was_evaluated(command, write, keys):
    done = command("train", write("c.yaml", TINY | keys), "--out", "run")
    rows = log_of("run")
    assert done.returncode == 0 and "Against random" in done.stdout
    assert [row["steps"] for row in rows] == ["512", "1024"]
    assert {"policy_loss", "value_loss", "entropy", "kl", "magnet_kl"} < rows[0].keys()
    assert (
        float(rows[1]["low/random"])
        <= float(rows[1]["score/random"])
        <= float(rows[1]["high/random"])
    )
    events = EventAccumulator("run/tensorboard").Reload().Scalars("entropy")
    assert [each.value for each in events] == pytest.approx([float(row["entropy"]) for row in rows])
    game = make_game(keys["game"], keys.get("rules"))
    config = {"game": game.name, "rules": dict(game.rules), "format": "gauntlet", "episodes": 200}
    config |= {"challengers": [{"type": "model", "path": "run/policy.onnx"}]}
    field = ["random"] * (game.seats - 1)
    result = tournaments.run(config, agents=field, seed=derive_seed(1, "evaluation"), workers=1)
    assert result.standings[0].score == pytest.approx(float(rows[1]["score/random"]))


def test_a_killed_run_goes_on_from_its_checkpoint(command, launch, wait_for, write, tmp_path):
    config = TINY | {"game": "kuhn", "steps": 10**9, "checkpoint_every": 2048}
    training = launch("tournaments", "train", write("c.yaml", config), "--out", "run")
    wait_for((tmp_path / "run/log.csv").exists)
    training.kill(), training.wait()
    before = log_of("run")
    steps = int(before[-1]["steps"]) + 4096
    assert command("train", "c.yaml", "--out", "run", "--resume", "--steps", steps).returncode == 0
    after = log_of("run")
    assert [int(row["steps"]) for row in after] == list(range(512, steps + 1, 512))
    assert [row["entropy"] for row in after[: len(before)]] == [row["entropy"] for row in before]


def test_stored_files_of_format_2_open(command, result_of):
    """They stand for users' own: never write them again."""
    shutil.copytree(STORED, "run")
    played = result_of("compare", "run/policy.onnx", "random", "--hands", 200, "--seed", 1)
    assert played["difference"] == pytest.approx(-177.009208888)
    assert (
        command("train", "run/config.yaml", "--out", "run", "--resume", "--steps", 1536).returncode
        == 0
    )
    assert [row["steps"] for row in log_of("run")] == ["512", "1024", "1536"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"device": "cuda:99"}, "torch finds no cuda:99"),
        ({"device": "gpu"}, "c.yaml:1: device: expected cpu, cuda"),
        ({"ppo": {"n_epochs": 1}}, 'these settings need "algorithm: ppo"'),
        ({"evaluate": {"against": ["blueprint"]}}, 'evaluate.against[0]: "blueprint" plays poker'),
        ({"opponents": ["random"], "self_play": True}, "either itself or its opponents"),
    ],
)
def test_bad_configs_are_refused(command, write, keys, message):
    done = command("train", write("c.yaml", TINY | {"game": "kuhn"} | keys), "--out", "run")
    assert done.returncode == 2 and message in done.stderr and not Path("run").exists()


@pytest.mark.parametrize("name", ["always-call", "always-raise", "random"])
def test_a_learned_reply_finds_most_of_the_exact_figure_in_leduc(name):
    def play(config):
        return tournaments.run(config, seed=2, workers=1)

    game, agent = make_game("leduc"), agents.make(name)
    found = measure_learned(game, agent, 20_000, play, seed=2, steps=300_000).figures
    exact = measure(game, agent, 0, play).figures["exploitability"]
    assert found["exploitability"] > 0.8 * exact and found["low"] < exact
