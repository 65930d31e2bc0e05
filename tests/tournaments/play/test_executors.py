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
