"""Counter-based chance: every random number is a function of a key and a counter.

No generator holds state, so results do not depend on batch size or order, and any deal can be
dealt again. The mixing function is SplitMix64's (Steele, Lea and Flood, 2014).
"""

import functools
import hashlib
from typing import Any, TypeAlias

import numpy as np

from envs.native.compiler import kernel

Key: TypeAlias = Any
"""An unsigned 64-bit integer."""

MAX_SEED = 2**63 - 1


@functools.lru_cache(maxsize=256)
def stream(seed: int, purpose: str) -> np.uint64:
    """The key for one use of a seed. Knowing one purpose's key does not give another's."""
    digest = hashlib.blake2b(f"{purpose}:{seed}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@kernel
def branch(key: Key, counter: Any) -> Key:
    """The `counter`th number of a key's sequence, which can serve as a key in its turn."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def sealed_branch(key: Key, counter: Any) -> Key:
    """A branch that cannot simply be run backwards to its key, so it may be shown to a player."""
    return branch(key, counter) + np.uint64(key)


@kernel
def uniform(key: Key, counter: Any) -> float:
    """A float in [0, 1)."""
    return float(np.int64(branch(key, counter) >> np.uint64(11))) * 2.0**-53


@kernel
def below(key: Key, counter: Any, limit: Any) -> Any:
    """An integer in [0, limit)."""
    return np.int64(uniform(key, counter) * limit)


@kernel
def draw_into(items: Any, place: Any, count: Any, key: Key) -> Any:
    """One step of a shuffle: swap a random one of `items[place:count]` into `place`."""
    here, other = np.uint64(place), np.uint64(place + below(key, place, count - place))
    drawn = items[other]
    items[here], items[other] = drawn, items[here]
    return drawn
