"""What runs on Dask's workers.

These functions travel by value and take bytes, so the scheduler needs no Gelt, and a worker with
the wrong one is found out before it unpickles anything of ours.
"""

from typing import Any


def gelt_version() -> str | None:
    try:
        from tournaments.version import __version__
    except ImportError:
        return None
    return __version__


def unpack(bundle: bytes, version: str) -> Any:
    if gelt_version() != version:
        return _mismatch()
    from tournaments.cluster.job_bundle import Unpacked

    return Unpacked(bundle)


def play(job: Any, job_key: bytes, chunk: bytes, version: str) -> Any:
    """A pickled answer, or else the address and version of a worker that is refused."""
    from distributed import get_worker

    if gelt_version() != version:
        return _mismatch()
    kept = get_worker().data  # Dask drops the job when its runner disconnects
    return job if isinstance(job, tuple) else job.play(chunk, lambda: job_key.decode() in kept)


def _mismatch() -> tuple[str, str | None]:
    from distributed import get_worker

    return get_worker().address, gelt_version()
