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
    if isinstance(job, tuple):
        return job
    worker, key = get_worker(), job_key.decode()
    return job.first_copy(key).play(chunk, lambda: _is_wanted(worker, key))


def _is_wanted(worker: Any, key: str) -> bool:
    """Whether any worker holds the job. Dask drops spare copies, and the last when the run ends."""
    from distributed.utils import sync

    try:
        return key in worker.data or bool(
            sync(worker.loop, worker.scheduler.who_has, keys=[key], callback_timeout=30).get(key)
        )
    except (OSError, RuntimeError):  # the scheduler has gone, or the worker is closing
        return False


def _mismatch() -> tuple[str, str | None]:
    from distributed import get_worker

    return get_worker().address, gelt_version()
