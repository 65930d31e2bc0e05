"""An ONNX file that nobody vouches for.

ONNX has loops, and tensors of any size, so in general such a file is code. The few layers that
`train` writes are only numbers, and need no sandbox.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from agents.hosts.learned.model import ModelAgent, ModelOptions
from agents.hosts.learned.policy_file import is_policy_file
from envs.core.views import Views
from envs.jit import Array

_MOST_BYTES, _MOST_NODES, _WIDEST = 2**26, 32, 4096
_MOST_FIELDS = 256
_VARINT, _WITH_LENGTH = 0, 2


class SandboxedNetwork:
    """A `model` entry as a Python bot."""

    def __init__(self, path: str, **options: Any) -> None:
        file = Path(path).resolve()  # its weights must lie beside it, and not behind a link
        self._agent = ModelAgent(ModelOptions.read({"path": file.name, **options}), file.parent)

    def act_batch(self, views: Views) -> Array:
        return self._agent.act_batch(views)


def is_only_layers(file: Path) -> bool:
    """Whether it is a policy file with a few dense layers of bounded size, and nothing else.

    The numbers are those of the fields in onnx.proto. The extra that plays a file has no reader.
    """
    try:
        if file.stat().st_size > _MOST_BYTES or not is_policy_file(content := file.read_bytes()):
            return False
        model = _fields(memoryview(content), {1, 2, 7, 8, 14})
        (graph,) = (_fields(each, {1, 2, 5, 11, 12}) for each in model[7])
        operators = [_fields(node, {1, 2, 4, 5})[4] for node in graph[1]]
        sizes = [size for tensor in graph[5] for size in _fields(tensor, {1, 2, 8, 9})[1]]
        is_small = len(operators) <= _MOST_NODES and max(sizes) <= _WIDEST
        return is_small and all(each in ([b"Gemm"], [b"Relu"]) for each in operators)
    except (OSError, ValueError, IndexError, TypeError):
        return False


def _fields(message: memoryview, allowed: set[int]) -> dict[int, list[Any]]:
    """A protobuf message's numbers and bytes, by field. Anything else is a `ValueError`."""
    found: dict[int, list[Any]] = defaultdict(list)
    for _ in range(_MOST_FIELDS):
        if not message:
            return found
        key, message = _varint(message)
        value, message = _varint(message)
        field, kind = divmod(key, 8)
        if field not in allowed or kind not in (_VARINT, _WITH_LENGTH):
            break
        found[field].append(message[:value] if kind == _WITH_LENGTH else value)
        message = message[value:] if kind == _WITH_LENGTH else message
    raise ValueError


def _varint(message: memoryview) -> tuple[int, memoryview]:
    size = 1 + [byte < 128 for byte in message[:5]].index(True)
    return sum((byte & 127) << 7 * at for at, byte in enumerate(message[:size])), message[size:]
