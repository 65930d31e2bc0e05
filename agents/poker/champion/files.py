"""The champion's weights in a file."""

from pathlib import Path
from typing import Any

from agents.poker.archives import ArchiveFormat
from agents.poker.champion.network import NETWORK
from envs.native.compiler import Array
from envs.native.vectors import aligned_zeros
from envs.poker.rules.table import STREETS

FORMAT = ArchiveFormat("champion", 1)
HALVES = ("situation", "hand")


def blank_networks() -> Array:
    return aligned_zeros(len(STREETS), NETWORK)


def weights_bytes(networks: Array, label: dict[str, Any]) -> bytes:
    return FORMAT.write(label, {half: networks[half] for half in HALVES}, packed=True)


def read_weights(path: Path) -> Array:
    networks = blank_networks()
    for half, layers in zip(HALVES, FORMAT.read(path, HALVES)[1], strict=True):
        if (layers.shape, layers.dtype) != (networks[half].shape, networks[half].dtype):
            raise FORMAT.damaged(path)
        networks[half] = layers
    return networks
