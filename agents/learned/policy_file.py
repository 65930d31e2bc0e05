"""A trained network as an ONNX file that says what it was trained for. Nothing is pickled."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from envs.core.encoding import Encoding, make_encoding
from envs.core.game import Game
from envs.inputs.errors import InputError, import_extra, shorten
from envs.inputs.files import file_errors
from envs.inputs.settings import Settings
from envs.native.compiler import Array

FORMAT_VERSION = 2
"""Format 2 adds the options `history` and `summary`. A file that needs neither has format 1."""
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
        format_version=1 if options.keys() <= {"features", "raise_sizes"} else FORMAT_VERSION,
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

    def __init__(self, content: bytes, name: str, game: Game) -> None:
        checksum = hashlib.sha256(content[:-_CHECKSUM_ENTRY_BYTES]).hexdigest().encode()
        ending = content[-_CHECKSUM_ENTRY_BYTES:]
        if not ending.endswith(checksum) or _CHECKSUM.encode() not in ending:
            raise InputError(f"{name} is damaged, or has changed since `gelt train` wrote it")
        self._session = open_session(content, name)
        label = _read_label(self._session.get_modelmeta().custom_metadata_map, name)
        self.greedy = label.greedy
        self.encoding = _encoding_for(label, name, game)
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


def _is_respelling(game: Game, key: str, value: Any) -> bool:
    """Whether the value sets up the game's own table, as 100bb does for a stack of 10,000."""
    try:
        other = type(game)({**game.rules, key: value})
    except InputError:
        return False
    return value is not None and other.setup(1).tobytes() == game.setup(1).tobytes()


def _encoding_for(label: _Label, name: str, game: Game) -> Encoding:
    if label.game != game.name:
        raise InputError(f"{name} was trained for {shorten(label.game)}, and not {game.name}")
    # A rule that the file does not mention had its default.
    trained = {key: field.default for key, field in game.rules_type.model_fields.items()}
    trained |= label.rules
    differences = [
        f"{key}: {shorten(trained[key])} (here {value})"
        for key, value in (dict(game.rules) | game.rules.model_dump(mode="json")).items()
        if trained[key] != value and not _is_respelling(game, key, trained[key])
    ]
    if differences:
        raise InputError(f"{name} was trained for other rules: {', '.join(differences)}")
    encoding = make_encoding(game, label.encoding)
    if label.observation_version != encoding.version:
        raise InputError(
            f"{name} was made for version {label.observation_version} of the observation layout, "
            f"and this is version {encoding.version}. Train it again"
        )
    return encoding
