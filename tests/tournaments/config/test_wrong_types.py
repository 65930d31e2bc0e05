"""Scalars, lists, maps and nothing at every key of every kind of config.

The keys come from the settings classes, so a new key or type of agent is covered by itself.
"""

import random
import re
import typing

import pytest
import yaml

from agents.catalog import TYPES, Identity, agent_type
from agents.game_support import support_for
from agents.hosts.process.connection import Limits
from agents.scripted import Rule
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from envs.poker.freezeout import Level
from envs.registry import GAMES, game_type
from tournaments.cli.learning import read_solver
from tournaments.config.loading import load
from tournaments.config.tournament import Config
from tournaments.schedule import FORMATS
from tournaments.train.plan import TrainingConfig, load_plan

SCALARS = ["", "~", "true", "0", "-1", "2", "0.5", "1e99", ".nan", "word", "''", "'{0}'", '"\\0"']
LISTS = ["[]", "[~]", "[1]", "[word]", "[1, 2]", "[[1]]", "[{}]", "[{word: 1}]"]
MAPS = ["{}", "{1: 2}", "{word: ~}", "{word: [1]}", "{type: [1]}", "{word: {a: b}}"]
VALUES_OF_EACH_TYPE = 3
NEEDED = {
    "scripted": {"actions": ["call"]},
    "python": {"class": "bot.py"},
    "process": {"command": ["python", "bot.py"]},
    "acpc": {"command": ["python", "bot.py"]},
    "llm": {"model": "never called", "base_url": "http://127.0.0.1:1/v1"},
    "model": {"path": "missing.onnx"},
}
DUEL = {"game": "poker", "agents": ["random", "random"]}
FORMAT_KEYS = {"gauntlet": {"challengers": ["random", "maniac"]}}


def places(settings, *before):
    """The place of each key of a settings class, and of the keys of those inside it."""
    for name, field in settings.model_fields.items():
        yield (place := (*before, field.alias or name))
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if (
                typing.get_origin(kind) is None
                and isinstance(kind, type)
                and issubclass(kind, Settings)
            ):
                yield from places(kind, *place)


def entry_places(kind, *before):
    yield from [before] * bool(before)
    yield from ((*before, key) for key in ("type", "copies", "sweep"))
    yield from places(Identity, *before)
    yield from places(agent_type(kind).options_type, *before)


def cases():
    """Each is a way to read a file, a valid config, and the places in it to spoil."""
    for name, kind in FORMATS.items():
        config = DUEL | {"format": name} | FORMAT_KEYS.get(name, {})
        yield name, load, config, [(), *places(Config), *places(kind.options_type)]
    for game in GAMES:
        keys = places(game_type(game).rules_type, "rules")
        yield f"{game} rules", load, DUEL | {"game": game}, list(keys)
    for kind in TYPES:
        entry = {"type": kind, **NEEDED.get(kind, {})}
        game = next(iter(agent_type(kind).games or ["poker"]))
        config = {"game": game, "rules": {"seats": 2}, "agents": [entry, "random"]}
        yield kind, load, config, list(entry_places(kind, "agents", 0))
        swept = places(agent_type(kind).options_type, "agents", 0, "sweep")
        yield f"{kind} sweep", load, config, [place[:4] for place in swept]
    for game, support in zip(GAMES, map(support_for, GAMES), strict=True):
        if support.script:
            entry = {
                "type": "scripted",
                "script": [{"do": "plain" if game == "dreidel" else "call"}],
            }
            rule = "agents", 0, "script", 0
            conditions = [(*rule, "if", key) for key in (*support.script.conditions, "chance")]
            config = {"game": game, "agents": [entry, "random"]}
            yield f"{game} script", load, config, [rule, *places(Rule, *rule), *conditions]
    config = DUEL | {"format": "freezeout", "levels": [{"blinds": [1, 2]}]}
    yield "levels", load, config, [("levels", 0), *places(Level, "levels", 0)]
    keys = (
        "folder",
        "trusted",
        "files",
        "build_limit",
        "isolate",
        "copies",
        "salt",
        *Limits.key_names(),
    )
    config = DUEL | {"agents": [{"folder": "class"}, "random"]}
    yield "folder", load, config, [("agents", 0, key) for key in keys]
    config = {"game": "poker", "opponents": ["random"]}
    yield "training", lambda file: load_plan(file, {}), config, [(), *places(TrainingConfig)]
    keys = [(), *places(Config), *places(game_type("poker").rules_type, "rules")]
    config = {"game": "poker", "rules": {"stack": "3bb"}}
    yield "solve", lambda file: read_solver(file, {}, 1), config, keys


def with_value(data, place):
    if not place:
        return "VALUE"
    if isinstance(data, list):
        return [with_value(data[0], place[1:]), *data[1:]]
    return data | {place[0]: with_value(data.get(place[0], {}), place[1:])}


def spoiled(config, spots):
    """The config's text with wrong values: at each place, nothing and a seeded few of each type."""
    for place in spots:
        text, chance = yaml.safe_dump(with_value(config, place)), random.Random(str(place))
        for kind in ([""], SCALARS, LISTS, MAPS):
            for value in chance.sample(kind, min(len(kind), VALUES_OF_EACH_TYPE)):
                yield text.replace("VALUE", value)


@pytest.fixture(autouse=True)
def bots(write):
    for name in ("bot.py", "class/ann/bot.py"):
        write(name, "class Bot:\n    def act(self, view):\n        return 0\n")


@pytest.mark.parametrize(
    ("read", "config", "spots"), [pytest.param(*case, id=name) for name, *case in cases()]
)
def test_any_value_is_read_or_refused_with_its_line(write, read, config, spots):
    for text in spoiled(config, spots):
        try:
            read(str(write("config.yaml", text)))
        except InputError as error:
            assert re.search(r"config\.yaml:\d+: ", str(error)), text
        except Exception as error:
            pytest.fail(f"{error!r} for:\n{text}")


@pytest.mark.parametrize("kind", TYPES)
def test_any_value_in_a_submissions_file_spoils_only_that_bot(write, kind):
    config = write("config.yaml", DUEL | {"agents": [{"folder": "class"}, "random"]})
    for text in spoiled({"type": kind, **NEEDED.get(kind, {})}, [(), *entry_places(kind)]):
        write("class/ann/bot.yaml", text)
        try:
            assert load(config).names[-1] == "random"
        except Exception as error:
            pytest.fail(f"{error!r} for:\n{text}")
