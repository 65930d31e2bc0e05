"""Users' own bots: in Python, slow to build, isolated, and in other languages."""

import functools
import random
import shutil
import time
from pathlib import Path

import numpy as np

import tournaments
from benchmarks.measure import Row, rates
from benchmarks.peers import SEATS, open_spiel_hands
from envs.poker import CALL, FOLD, situation
from tournaments.config.loading import load
from tournaments.play.hooks import Hook
from tournaments.recording.highlights import HighlightsHook
from tournaments.runner import Run

_EXAMPLES = Path(__file__).parents[1] / "examples" / "bots"


def choose(roll, to_call, least, most):
    """The one strategy of both libraries' bots."""
    if roll < 0.2 and least > 0:
        return least if roll < 0.18 else most
    return FOLD if roll > 0.6 and to_call else CALL


class Plain:
    def act(self, view):
        return choose(random.random(), view.to_call, view.min_raise_to, view.max_raise_to)


class Stateless(Plain):
    stateless = True


class Slow(Plain):
    def __init__(self):
        time.sleep(1)


class Large(Plain):
    def __init__(self):
        self.table = np.ones(200 * 2**20, np.uint8)


def _config(*agents):
    return {"game": "poker", "seed": 1, "agents": list(agents)}


def _python(name, **keys):
    return {"type": "python", "class": f"{__file__}:{name}", **keys}


def _seconds(config, hands):
    """By the clock, since the work is spread over processes, or is sleep."""
    began = time.perf_counter()
    tournaments.run(config, hands=hands, workers=1)
    return time.perf_counter() - began


def _hands(name, hands=60_000):
    return tournaments.run(_config(_python(name, copies=SEATS)), hands=hands, workers=1).episodes


def _pypokerengine_hands(hands=200):
    from pypokerengine.api.game import setup_config, start_poker
    from pypokerengine.players import BasePokerPlayer

    class Theirs(BasePokerPlayer):
        def declare_action(self, valid_actions, hole_card, round_state):
            _, price, bounds = (each["amount"] for each in valid_actions)
            action = choose(random.random(), price, bounds["min"], bounds["max"])
            return {FOLD: ("fold", 0), CALL: ("call", price)}.get(action, ("raise", action))

        def receive_notification(self, message):
            pass

    config = setup_config(max_round=1, initial_stack=10_000, small_blind_amount=50)
    for seat in range(SEATS):
        config.register_player(str(seat), Theirs())
    for _ in range(hands):
        start_poker(config, verbose=0)
    return hands


def _decisions_a_second(entry, hands=40_000):
    """Of a whole run against a caller, the start of the bot's processes included."""
    config, decisions = _config(entry, "always-call"), []

    class Counter(Hook):
        name = "decisions"

        def on_batch(self, tournament, batch):
            for tables, seating in zip(batch.rotations, batch.seatings, strict=True):
                decisions.append(tables.records["turns"][:, :2][seating == 0].sum())

    run = Run(load(config, {"hands": hands}))
    run.hooks.append(Counter())
    run.play(workers=1)
    return sum(decisions) / min(_seconds(config, hands) for _ in range(2))


def _rollouts(count=5000):
    view = situation(actions="raise 3bb, call")
    for _ in range(count):
        view.sample_state().play_out()
    return count


def _share_of_report():
    """The time inside the report's hook, as a percentage of the run's."""
    tournament, spent = load("poker6", {"hands": 1_200_000}), []

    def timed(work):
        def call(*arguments):
            began = time.process_time()
            answer = work(*arguments)
            spent.append(time.process_time() - began)
            return answer

        return call

    for _ in range(2):  # the first loads the kernels
        spent.clear()
        hook, began = HighlightsHook(tournament), time.process_time()
        for name in ("on_batch", "on_scores", "take_notes", "on_chunk"):
            setattr(hook, name, timed(getattr(hook, name)))
        run = Run(tournament)
        run.hooks.append(hook)
        run.play(workers=1)
    return 100 * sum(spent) / (time.process_time() - began)


def measure():
    works = (functools.partial(_hands, name) for name in ("Plain", "Stateless"))
    plain, stateless, theirs, spiel = rates(
        *works, _pypokerengine_hands, open_spiel_hands, rounds=3
    )
    yield Row("six Python bots, in matches", plain, "hands/s", "PyPokerEngine", theirs)
    yield Row("six Python bots, in matches", plain, "hands/s", "OpenSpiel from Python", spiel)
    yield Row("six stateless Python bots", stateless, "hands/s", "OpenSpiel from Python", spiel)
    quick, slow, large = (
        _seconds(_config(_python(name), {"type": "random", "copies": 5}), 60_000)
        for name in ("Plain", "Slow", "Large")
    )
    yield Row("a bot that takes 1 s to build, in 600 matches", slow - quick, "s added")
    yield Row("a bot that holds 200 MB, in 600 matches", large - quick, "s added")
    for program, file in (("python", "bot.py"), ("node", "bot.js")):
        if program == "python" or shutil.which(program):
            entry = {"type": "process", "command": [program, str(_EXAMPLES / file)]}
            answered = _decisions_a_second(entry)
            yield Row(f"a process bot ({file})", answered, "decisions/s")
    for name, hands, how in (("Plain", 20_000, "in matches"), ("Stateless", 200_000, "stateless")):
        isolated = _decisions_a_second(_python(name, isolate=True), hands)
        yield Row(f"an isolated Python bot, {how}", isolated, "decisions/s")
    yield Row("`sample_state().play_out()`", *rates(_rollouts), "rollouts/s")
    yield Row("taking a report's notes", _share_of_report(), "% of a run")
