"""The self-play trainer learns, logs, and goes on after a kill."""

import csv
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import envs
import tournaments
from envs.players.generators import derive_seed
from envs.registry import make_game
from tournaments.analyses.exploitability import measure
from tournaments.analyses.learned_reply import measure_learned
from tournaments.train.folder import TrainingFolder
from tournaments.train.mmd import chances_to_learn
from tournaments.train.plan import check_plan
from tournaments.train.trainer import Trainer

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
    config = {"game": "kuhn", "algorithm": "mmd", "steps": 600_000, "seed": 1}
    config |= {"mmd": {"n_envs": 512, "learning_rate": 0.03}, "evaluate": {"against": []}}
    assert command("train", write("c.yaml", config), "--out", "run").returncode == 0
    assert result_of("exploit", "run/policy.onnx", "--game", "kuhn")["exploitability"] < 0.06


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


def trainer_for(folder, *, resume=False, seed=1, **mmd):
    config = TINY | {"game": "kuhn", "seed": seed, "mmd": TINY["mmd"] | mmd}
    return Trainer(check_plan(config, folder), TrainingFolder(folder), resume=resume)


def test_a_resumed_run_keeps_its_drawn_seed_and_takes_new_settings(tmp_path):
    (first := trainer_for(tmp_path, seed=None)).train(lambda: None)
    again = trainer_for(tmp_path, resume=True, seed=None, momentum=0.5)
    optimiser = again._learner.parts()["optimiser"]
    assert again.plan.seed == first.plan.seed and optimiser.param_groups[0]["betas"][0] == 0.5
    assert {int(state["step"]) for state in optimiser.state.values()} == {16}
    assert trainer_for(tmp_path, resume=True, seed=7).plan.seed == 7


def test_ctrl_c_in_an_update_keeps_the_updates_before_it(tmp_path):
    trainer = trainer_for(tmp_path)

    def interrupt(*_):
        if trainer.progress.steps == 512 + 3 * 64:
            raise KeyboardInterrupt

    trainer._learner.parts()["optimiser"].register_step_pre_hook(interrupt)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(lambda: None)
    trainer_for(tmp_path, resume=True).train(lambda: None)
    assert [row["steps"] for row in log_of(tmp_path)] == ["512", "1216"]


def test_a_critic_without_hidden_layers_is_linear(tmp_path):
    assert len(trainer_for(tmp_path, critic=[])._learner.parts()["critic"]) == 1


def test_training_needs_no_tensorboard(command, write, monkeypatch):
    for module in ("tensorboard", "torch.utils.tensorboard"):
        monkeypatch.setitem(sys.modules, module, None)
    config = {"game": "kuhn", "opponents": "random", "steps": 128, "ppo": {"n_envs": 4}}
    done = command("train", write("c.yaml", config), "--out", "run")
    assert done.returncode == 0 and "tensorboard is not installed" in done.stderr
    assert [row["steps"] for row in log_of("run")] == ["128"]


def test_a_fault_in_an_evaluation_costs_only_that_score(command, write):
    bot = write("mute.py", "class Mute:\n    def act(self, view):\n        pass\n")
    against = [{"type": "python", "class": str(bot)}, "random"]
    config = TINY | {"game": "kuhn", "evaluate": {"episodes": 200, "against": against}}
    done = command("train", write("c.yaml", config), "--out", "run")
    assert done.returncode == 0 and "without a score against mute" in done.stderr
    last = log_of("run")[-1]
    assert last["steps"] == "1024" and "score/random" in last and "score/mute" not in last


def test_a_reply_is_learned_whatever_the_caller_has_set_in_torch():
    options = {"game": "kuhn", "method": "learned", "steps": 1, "hands": 200, "seed": 1}
    expected = tournaments.exploit("random", workers=1, **options).to_dict()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            assert tournaments.exploit("random", workers=1, **options).to_dict() == expected
    finally:
        torch.set_default_dtype(torch.float32)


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


def test_a_run_goes_on_learning_from_the_share_that_it_began_with(command):
    """The stored one is from before there was a choice, and learned from every decision."""
    for out, keys in ("plain", ()), ("told", ("--set", "mmd.learn_from=1")):
        shutil.copytree(STORED, out)
        command("train", f"{out}/config.yaml", "--out", out, "--resume", "--steps", 2048, *keys)
    assert log_of("plain") == log_of("told") and len(log_of("plain")) == 4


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
    def play(config, purpose):
        return tournaments.run(config, seed=2, workers=1)

    game, agent = make_game("leduc"), agents.make(name)
    found = measure_learned(game, agent, 20_000, play, seed=2, steps=300_000)
    exact = measure(game, agent, 0, None).exploitability
    assert found.exploitability > 0.8 * exact and found.low < exact


def test_drawing_by_surprise_keeps_the_share_and_never_drops_a_great_one():
    advantages = torch.from_numpy(np.random.default_rng(0).standard_t(3, 20_000))
    chances = chances_to_learn(advantages / advantages.std(), 0.3)
    assert chances.mean() == pytest.approx(0.3, abs=0.01) and chances.min() > 0.05
    assert (chances[advantages.abs() > 8] == 1).all()


def test_a_group_of_seeds_has_one_curve_and_keeps_policies_on_the_way(command, write):
    write("c.yaml", TINY | {"game": "kuhn", "keep_every": 512})
    words = "train", "c.yaml", "--out", "group", "--seeds"
    assert command(*words, 2).returncode == 0 and "--resume" in command(*words, 2).stderr
    first = Path("group/run-1/policy.onnx").read_bytes()
    assert "--seeds" in command(*words[:-1], "--resume").stderr
    write("c.yaml", TINY | {"game": "kuhn", "keep_every": 512, "seed": None})
    done = command(*words, 3, "--resume")
    assert re.findall(r"with seed (\d+)", done.stdout) == ["1", "2", "3"]
    scores = [float(log_of(f"group/run-{n}")[-1]["score/random"]) for n in (1, 2, 3)]
    low, high = scipy.stats.ttest_1samp(scores, 0).confidence_interval()
    assert f"{np.mean(scores):.2f} chips/hand ({low:.2f} to {high:.2f})" in done.stdout
    kept = sorted(Path("group/run-1/kept").iterdir())
    assert [file.stem for file in kept] == ["000000000512", "000000001024"]
    assert kept[0].read_bytes() != first == kept[1].read_bytes()
    assert Path("group/learning-curve.png").read_bytes().startswith(b"\x89PNG")
    folders = [{"folder": "group", "group": "seeds"}, {"folder": "group/run-1/kept"}]
    result = tournaments.run({"game": "kuhn", "agents": folders}, hands=400, workers=1)
    assert result.names == ["run-1", "run-2", "run-3", *(file.stem for file in kept)]
    assert result.groups[0].members == result.names[:3]
    assert not result.details.keys() & {"not_entered", "faults"}


def test_a_learned_reply_is_kept_and_wins_what_was_reported(command, result_of):
    words = "exploit", "always-raise", "--game", "kuhn", "--out", "reply"
    assert "only the method learned" in command(*words).stderr
    words += "--method", "learned", "--steps", 100_000, "--hands", 20_000, "--seed", 1
    found = result_of(*words)
    played = tournaments.compare("reply/policy.onnx", "always-raise", game="kuhn", seed=2).standing
    assert played.low < found["high"] and played.high > found["low"] > 0.2
    assert float(log_of("reply")[-1]["low/always-raise"]) > 0.2
    assert "already holds a policy" in command(*words).stderr


@pytest.mark.parametrize("learner", [{}, {"opponents": ["maniac"]}], ids=["self-play", "opponents"])
def test_a_freezeout_is_trained_on_and_scored_in_prizes(command, write, learner):
    config = TINY | {"game": "poker", "rules": {"seats": 3, "stack": 300}, "payouts": "2/1"}
    done = command(
        "train", write("c.yaml", config | {"levels": ["10/20"]} | learner), "--out", "run"
    )
    last = log_of("run")[-1]
    assert f"Against random: {float(last['score/random']):.2f} prize%" in done.stdout
    keys = {key: config[key] for key in ("game", "rules", "payouts")} | {"levels": ["10/20"]}
    field = [{"type": "model", "path": "run/policy.onnx"}, "random", "random"]
    keys |= {"format": "freezeout", "episodes": 200, "seed": derive_seed(1, "evaluation")}
    result = tournaments.run(keys, agents=field, workers=1)
    scores = {row.name: row.score for row in result.standings}
    assert scores["run"] == pytest.approx(float(last["score/random"]))


def test_a_stored_policy_of_format_3_plays_as_it_did():
    """It stands for users' own: never write it again. It pins a freezeout's observations."""
    agent = agents.make({"type": "model", "path": STORED.with_name("format-3") / "policy.onnx"})
    env = envs.multiagent("poker", seats=3, stack=300, levels=["10/20"], payouts="2/1")
    env.reset(options={"hole": "AhKh", "stacks": [200, 400, 300], "actions": "raise 60"})
    (chances,) = agents.probabilities(agent, env.view, raise_sizes=["min", 1])
    assert chances == pytest.approx([0.15285, 0.05197, 0.18553, 0.0, 0.60964], abs=2e-5)
