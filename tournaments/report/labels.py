"""Names that are short enough for a seat at a drawn table, and still tell agents apart."""

from collections import Counter
from collections.abc import Sequence


def short_names(names: Sequence[str], length: int) -> list[str]:
    """Long names lose their middle, or where that makes two alike, all but where they differ.

    >>> short_names(["submission_2026_alice_v1", "submission_2026_alice_v2", "Pro"], 12)
    ['submi…ice_v1', 'submi…ice_v2', 'Pro']
    >>> short_names(["student_alice_final_version", "student_bob_final_version"], 12)
    ['…alice_fina…', '…bob_final_…']
    """
    head = (length - 1) // 2
    cut = [n if len(n) <= length else f"{n[:head]}…{n[head + 1 - length :]}" for n in names]
    for label, uses in Counter(cut).items():
        alike = [index for index, each in enumerate(cut) if each == label] if uses > 1 else []
        start = _shared_start([names[index] for index in alike])
        for index in alike:
            rest = names[index][start:]
            cut[index] = f"…{rest}" if len(rest) < length else f"…{rest[: length - 2]}…"
    counts = Counter(cut)
    return [label if counts[label] == 1 else name for label, name in zip(cut, names, strict=True)]


def _shared_start(names: list[str]) -> int:
    letters = list(zip(*names, strict=False))
    return next((at for at, each in enumerate(letters) if len(set(each)) > 1), len(letters))
