import hashlib
import json
import pickle

import gymnasium
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
import tournaments
from agents.hosts.learned.policy_file import Network, export
from envs.core.encoding import make_encoding
from envs.inputs.errors import InputError
from envs.poker import situation
from envs.registry import make_game

HEADS_UP = make_game("poker", {"seats": 2})
ENCODING = make_encoding(HEADS_UP, {})


def constant(logits, *, greedy=True):
    layer = np.zeros((5, ENCODING.size), np.float32), np.array(logits, np.float32)
    return export([layer], ENCODING, greedy=greedy)


def model(tmp_path, content, **options):
    (tmp_path / "net.onnx").write_bytes(content)
    return agents.make({"type": "model", "path": tmp_path / "net.onnx", **options})


def score(agent, game="poker", other="random"):
    config = {"game": game, "agents": [agent, other], "episodes": 2000, "seed": 1}
    result = tournaments.run(config, workers=1, luck="duplicate")
    return next(row.score for row in result.standings if row.name != other)


def test_a_network_plays_as_the_built_in_that_it_copies(tmp_path):
    folder = model(tmp_path, constant([1, 2, 0, 0, 0]))
    assert score(pickle.loads(pickle.dumps(folder))) == score("always-fold")


def test_a_function_plays_as_the_built_in_that_it_copies():
    bold = agents.from_policy(lambda observations, masks: np.full(len(masks), 2), features=True)
    assert score(bold, "dreidel") == score("always-bold", "dreidel")


def test_a_function_sees_what_the_environment_showed():
    seen = []
    agent = agents.from_policy(lambda *arrays: seen.append(arrays) or [3], raise_sizes=[0.75, 2])
    env = gymnasium.make("envs:gelt/Poker-v0", seats=2, seat=1, raise_sizes=[0.75, 2]).unwrapped
    observation, _ = env.reset(seed=0)
    assert agent.act(env.view) == 500
    np.testing.assert_equal(seen, [([observation], [env.action_masks()])])


def test_a_function_that_leaves_the_action_space_is_at_fault():
    with pytest.raises(RuntimeError, match="outside the action space"):
        score(agents.from_policy(lambda observations, masks: np.full(len(masks), 9)))


def test_sampling_follows_the_softmax(tmp_path):
    agent = model(tmp_path, constant(np.log([1, 2, 3, 1e-30, 4])), greedy=False)
    moves = agent.act_batch(HEADS_UP.deal(0, range(8000)).views(range(8000)))
    shares = [(moves == move).mean() for move in (0, -1, 200, 300, 10_000)]
    assert shares == pytest.approx([0.1, 0.2, 0.3, 0, 0.4], abs=0.02)


def test_a_model_is_an_opponent_in_an_environment(tmp_path):
    opponent = model(tmp_path, constant([1, 2, 0, 0, 0]))
    env = gymnasium.make_vec("envs:gelt/Poker-v0", 3, seats=2, seat=1, opponents=opponent)
    env.reset(seed=0)
    assert env.step([4, 4, 4])[1].tolist() == [1, 1, 1]


@pytest.mark.parametrize("stack", ["100bb", [10_000, "100 BB"]])
def test_the_same_rules_may_be_spelled_another_way(stack):
    game = make_game("poker", {"seats": 2, "stack": stack})
    assert Network(constant([0] * 5), "net.onnx", game).encoding.size == ENCODING.size


def chances(tmp_path, trained, rules, **options):
    """Of a network of random weights, facing a raise to three big blinds."""
    encoding = make_encoding(make_game("poker", {"seats": 2} | trained), {})
    weights = np.random.default_rng(1).normal(size=(5, encoding.size)).astype(np.float32)
    content = export([(weights, np.zeros(5, np.float32))], encoding, greedy=False)
    view = situation(seats=2, hole="AhKh", actions="raise 3bb", **rules)
    return model(tmp_path, content, **options).probabilities(view.as_batch()).chances


def test_a_policy_plays_the_same_game_at_other_stakes(tmp_path):
    usual = chances(tmp_path, {"ante": 10}, {"ante": 10})
    smaller = {"blinds": [10, 20], "stack": 2000, "ante": 2}
    assert chances(tmp_path, {"ante": 10}, smaller) == pytest.approx(usual, abs=1e-5)
    with pytest.raises(InputError, match=r"ante: 10 at blinds of 50/100 \(here 10 at"):
        chances(tmp_path, {"ante": 10}, smaller | {"ante": 10})


def test_a_policy_plays_at_another_depth_if_asked_or_if_it_has_trained_there(tmp_path):
    with pytest.raises(InputError, match="any_stack: true"):
        chances(tmp_path, {}, {"stack": "50bb"})
    as_in_training = chances(tmp_path, {"stack": "20bb..100bb"}, {"stack": "50bb"})
    assert chances(tmp_path, {}, {"stack": "50bb"}, any_stack=True) == pytest.approx(as_in_training)
    assert chances(tmp_path, {"stack": "50bb"}, {"stack": "50bb"}) != pytest.approx(as_in_training)


def test_policies_on_the_command_line_are_named_for_their_runs(command, tmp_path):
    for run in ("old", "new"):
        (tmp_path / run).mkdir()
        (tmp_path / run / "policy.onnx").write_bytes(constant([0] * 5))
    done = command("compare", "old/policy.onnx", "new/policy.onnx", "--hands", 20, "--workers", 1)
    assert done.stdout.startswith("old and new")
    assert "give old/policy.onnx" in command("exploit", "old").stderr.replace("\\", "/")
    assert command("exploit", "old/policy.onnx", "--game", "kuhn").stderr.count("onnx") == 1


def relabelled(**changes):
    network = onnx.load_from_string(constant([0] * 5))
    label = json.loads(network.metadata_props[0].value) | changes
    network.metadata_props[0].value = json.dumps(label)
    network.metadata_props[1].value = hashlib.sha256(network.SerializeToString()[:-81]).hexdigest()
    return network.SerializeToString()


@pytest.mark.parametrize(
    ("content", "game", "message"),
    [
        (relabelled(), make_game("dreidel"), "trained for poker, and not dreidel"),
        (relabelled(), make_game("poker"), r"other rules: seats: 2 \(here 6\)"),
        (relabelled(), make_game("poker", {"seats": 2, "stack": "99bb"}), "stack: 10000"),
        (relabelled(observation_version=0), HEADS_UP, "version 0 of the observation layout"),
        (relabelled(encoding={"features": True}), HEADS_UP, "another observation layout"),
        (relabelled(format_version=4), HEADS_UP, "newer version"),
        (relabelled(rules=3), HEADS_UP, "does not say which game"),
        (pickle.dumps({"weights": 1}), HEADS_UP, "damaged, or is not a policy"),
        (b"", HEADS_UP, "damaged"),
    ],
    ids=range(9),
)
def test_the_wrong_file_is_explained(tmp_path, content, game, message):
    with pytest.raises(InputError, match=f"net.onnx .*{message}"):
        model(tmp_path, content).check(game)


@settings(max_examples=60)
@given(st.floats(0, 0.999), st.integers(1, 255), st.booleans())
def test_any_damage_is_noticed(where, flip, is_cut):
    content = bytearray(constant([0] * 5))
    place = int(where * (len(content) - 81))
    content[place] ^= flip
    with pytest.raises(InputError, match="damaged"):
        Network(bytes(content[:place] if is_cut else content), "net.onnx", HEADS_UP)
