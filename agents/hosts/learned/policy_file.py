"""A trained network as an ONNX file that says what it was trained for. Nothing is pickled."""

import hashlib
import json
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from envs.core.encoding import Encoding, make_encoding
from envs.core.game import Game, Rules
from envs.inputs.errors import InputError, import_extra, shorten
from envs.inputs.files import file_errors
from envs.inputs.settings import MAX_CHIPS, Settings
from envs.jit import Array
from envs.poker.settings import PokerRules

_FORMAT_OF = {"history": 2, "summary": 2, "levels": 3, "payouts": 3, "min": 3}
"""A file has the earliest format that knows all its options and raise sizes."""
FORMAT_VERSION = max(_FORMAT_OF.values())
MAX_BYTES = 2**30
_LABEL, _CHECKSUM = "gelt", "gelt_sha256"
_CHECKSUM_ENTRY_BYTES = 81
_OPENING = b"\x08\x08\x12\x04gelt"
"""How a policy file begins: its version of ONNX, and its producer."""


class _Label(Settings):
    format_version: int
    game: str
    rules: dict[str, Any]
    encoding: dict[str, Any]
    observation_version: int
    greedy: bool


def export(layers: Sequence[tuple[Array, Array]], encoding: Encoding, *, greedy: bool) -> bytes:
    """A network of (weights, biases), with ReLU between its layers, from observations to logits."""
    onnx = import_extra("onnx", "rl")
    numbers: list[Any] = []
    nodes, value = [], "observations"
    for index, (weights, biases) in enumerate(layers):
        names = [f"weights_{index}", f"biases_{index}"]
        numbers += map(onnx.numpy_helper.from_array, (weights, biases), names)
        total = "logits" if index == len(layers) - 1 else f"sum_{index}"
        nodes.append(onnx.helper.make_node("Gemm", [value, *names], [total], transB=1))
        if total != "logits":
            value = f"hidden_{index}"
            nodes.append(onnx.helper.make_node("Relu", [total], [value]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["tables", width])]
        for name, width in (("observations", encoding.size), ("logits", len(encoding.choices)))
    ]
    graph = onnx.helper.make_graph(nodes, "policy", *ends, numbers)
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets, producer_name="gelt")
    options = encoding.options.as_stored()
    label = _Label(
        format_version=max(
            _FORMAT_OF.get(each, 1) for each in (*options, *options.get("raise_sizes", ()))
        ),
        game=encoding.game.name,
        rules=encoding.game.rules.model_dump(mode="json"),
        encoding=options,
        observation_version=encoding.version,
        greedy=greedy,
    )
    model.metadata_props.add(key=_LABEL, value=label.model_dump_json())
    body: bytes = model.SerializeToString()
    # Joined protobuf messages read as one, so the checksum can follow the bytes that it covers.
    ending = onnx.ModelProto()
    ending.metadata_props.add(key=_CHECKSUM, value=hashlib.sha256(body).hexdigest())
    return body + bytes(ending.SerializeToString())


def read_policy(path: Path) -> bytes:
    with file_errors("read", path):
        if not path.is_file():
            raise InputError(f"there is no file {path}")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        return path.read_bytes()


def is_policy_file(content: bytes) -> bool:
    """Whether Gelt wrote it. Both of its ends say so, so that damage to one does not hide it."""
    return content.startswith(_OPENING) or _CHECKSUM.encode() in content[-_CHECKSUM_ENTRY_BYTES:]


class Network:
    """A policy file, checked against the game that it is to play."""

    def __init__(self, content: bytes, name: str, game: Game, *, any_stack: bool = False) -> None:
        checksum = hashlib.sha256(content[:-_CHECKSUM_ENTRY_BYTES]).hexdigest().encode()
        ending = content[-_CHECKSUM_ENTRY_BYTES:]
        if not ending.endswith(checksum) or _CHECKSUM.encode() not in ending:
            raise InputError(f"{name} is damaged, or has changed since `gelt train` wrote it")
        self._session = open_session(content, name)
        label = _read_label(self._session.get_modelmeta().custom_metadata_map, name)
        self.greedy = label.greedy
        self.encoding = _encoding_for(label, name, game, any_stack)
        shapes = [
            [end.shape[1:] for end in ends]
            for ends in (self._session.get_inputs(), self._session.get_outputs())
        ]
        if shapes != [[[self.encoding.size]], [[len(self.encoding.choices)]]]:
            raise InputError(f"{name} was made for another observation layout. Train it again")

    def logits(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._session.run(None, {"observations": observations})[0])


def open_session(content: bytes | Path, name: str) -> Any:
    runtime = import_extra("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the runner uses the cores
    options.log_severity_level = 4
    try:
        return runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base
        cause = f"{name} is damaged, or is not a policy in ONNX format: {shorten(error, 300)}"
        raise InputError(cause) from None


def _read_label(metadata: dict[str, str], name: str) -> _Label:
    try:
        keys = json.loads(metadata[_LABEL])
        is_newer = keys["format_version"] > FORMAT_VERSION
        if not is_newer:
            return _Label.read(keys)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{name} does not say which game it plays") from None
    raise InputError(f"{name} was written by a newer version of Gelt. Upgrade to read it")


def _encoding_for(label: _Label, name: str, game: Game, any_stack: bool) -> Encoding:
    if label.game != game.name:
        raise InputError(f"{name} was trained for {shorten(label.game)}, and not {game.name}")
    try:  # a rule that the file does not mention had its default
        trained = game.rules_type.read(label.rules)
    except InputError as error:
        raise InputError(f"{name} was trained for rules that are unknown here: {error}") from None
    then, now = _in_own_units(trained), _in_own_units(game.rules)
    differing = [key for key in now if then[key] != now[key]]
    if isinstance(trained, PokerRules) and (any_stack or _has_met(then["stack"], now["stack"])):
        differing = [key for key in differing if key != "stack"]
    if differing:
        told = [
            f"{key}: {_as_written(trained, key)} (here {_as_written(game.rules, key)})"
            for key in differing
        ]
        is_depth = differing == ["stack"] and isinstance(trained, PokerRules)
        advice = ". To try it at this depth, give its entry any_stack: true" * is_depth
        raise InputError(f"{name} was trained for other rules: {', '.join(told)}{advice}")
    if isinstance(trained, PokerRules):
        # Chips are observed as shares of the deepest stack, which must stay that of its training.
        deepest = max(most for _, most in then["stack"]) * game.rules.blinds[1]
        game = type(game)({**game.rules, "stack": min(max(round(deepest), 1), MAX_CHIPS)})
    encoding = make_encoding(game, label.encoding)
    if label.observation_version != encoding.version:
        raise InputError(
            f"{name} was made for version {label.observation_version} of the observation layout, "
            f"and this is version {encoding.version}. Train it again"
        )
    return encoding


def _in_own_units(rules: Rules) -> dict[str, Any]:
    """Poker at other stakes is the same game, so its chips are given in big blinds. A stack is
    each seat's least and most."""
    if not isinstance(rules, PokerRules):
        return dict(rules)
    (small, big), (stacks, spread) = rules.blinds, rules.stacks_and_spread()
    chips = {"blinds": small, "ante": rules.ante, "big_blind_ante": rules.big_blind_ante}
    depths = [(Fraction(stack, big), Fraction(stack + spread, big)) for stack in stacks]
    return (
        dict(rules) | {key: Fraction(each, big) for key, each in chips.items()} | {"stack": depths}
    )


def _has_met(trained: list[tuple[Fraction, ...]], here: list[tuple[Fraction, ...]]) -> bool:
    """Whether every seat's stacks lie within those of its training."""
    seats = zip(trained, here, strict=False)
    return all(then[0] <= now[0] and now[1] <= then[1] for then, now in seats)


def _as_written(rules: Rules, key: str) -> str:
    value = shorten(rules.model_dump(mode="json").get(key, rules[key]))
    is_chips = isinstance(rules, PokerRules) and key in ("stack", "ante", "big_blind_ante")
    return f"{value} at blinds of {rules['blinds'][0]}/{rules['blinds'][1]}" if is_chips else value
