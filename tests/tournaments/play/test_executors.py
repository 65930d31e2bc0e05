import contextlib
import math
import os
import time

import loky
import pytest

import tournaments
from envs.inputs.errors import InputError
from tournaments.play import executors
from tournaments.play.executors import SharedWork, Workers


@pytest.fixture
def pools(monkeypatch):
    """The sizes of those that are started, on two cores, where any work is worth them."""
    sizes, start = [], loky.ProcessPoolExecutor
    monkeypatch.setattr(executors, "usable_cores", lambda: 2)
    monkeypatch.setattr(executors, "WORTH_WORKERS_SECONDS", -math.inf)
    monkeypatch.setattr(
        loky, "ProcessPoolExecutor", lambda size, **rest: sizes.append(size) or start(size, **rest)
    )
    return sizes


def share(workers, function):
    return SharedWork(workers, lambda: contextlib.nullcontext(function), function, lambda _: 1)


def test_a_card_starts_its_workers_once_and_they_change_no_figure(pools):
    alone, shared = (
        tournaments.bench("cfr", game="kuhn", hands=100_000, workers=count) for count in (1, 2)
    )
    assert (alone.tables, pools) == (shared.tables, [2])


def test_this_process_is_one_of_the_workers_and_errors_keep_their_order(pools):
    def work(number):
        time.sleep(0.01)
        if number < 0:
            raise InputError(f"piece {number}")
        return os.getpid()

    with contextlib.closing(Workers(None)) as workers:
        first = share(workers, work)
        while not first.others:
            first.submit(0)()
        second = share(workers, work)
        answers = [second.submit(number) for number in [*range(20), -1, -2, -3, -4]]
        processes = [each() for each in answers[:20]]
        for number, each in enumerate(answers[20:], 1):
            with pytest.raises(InputError, match=f"piece -{number}"):
                each()
    assert pools == [1] and len(set(processes)) == 2 and os.getpid() in processes[1:]


def test_with_many_cores_this_process_only_feeds_the_others(pools, monkeypatch):
    monkeypatch.setattr(executors, "_FEW_CORES", 1)
    with contextlib.closing(Workers(None)) as workers:
        work = share(workers, lambda _: time.sleep(0.01) or os.getpid())
        while not work.others:
            work.submit(0)()
        processes = [each() for each in [work.submit(0) for _ in range(10)]]
    assert pools == [2] and os.getpid() not in processes


def test_a_piece_whose_worker_died_is_sent_again_and_calmly_awaited(pools, tmp_path, monkeypatch):
    def die_once(mark):
        if mark and not mark.exists():
            mark.touch()
            os._exit(1)
        return mark

    awaited, wait = [], executors.wait
    monkeypatch.setattr(
        executors, "wait", lambda *args: awaited.append(len(args[0])) or wait(*args)
    )
    with contextlib.closing(Workers(2)) as workers:
        work = share(workers, die_once)
        assert [work.submit(each)() for each in (None, tmp_path / "m")] == [None, tmp_path / "m"]
    assert pools == [2, 2] and all(awaited)  # a wait for nothing returns at once
