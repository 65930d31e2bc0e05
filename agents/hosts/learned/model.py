"""A trained policy as an agent: Gelt's own file, or any network that a user exported as ONNX."""

import itertools
import os
import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agents.hosts.learned.functions import are_probabilities, choice_probabilities, sample_choices
from agents.hosts.learned.policy_file import Network, is_policy_file, open_session, read_policy
from agents.hosts.sources import weights_beside
from agents.player import ConfiguredAgent, FilePath
from envs.core.encoding import Encoding, make_encoding
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.views import Views
from envs.display.words import listed
from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, one_of
from envs.jit import Array

OUTPUTS = ("logits", "probabilities")
_FLOATS = {"tensor(float)": "f4", "tensor(double)": "f8", "tensor(float16)": "f2"}
_TYPES = _FLOATS | {"tensor(bool)": "?", "tensor(int8)": "i1", "tensor(uint8)": "u1"}
_TYPES |= {"tensor(int32)": "i4", "tensor(int64)": "i8"}
_TRIAL_DEALS = 32
_POLICY_NAME = re.compile(r"logit|prob|policy|^pi$", re.I)


class ExportedNetwork:
    """A user's network. It names no game, so it is checked by its shapes and on some deals."""

    greedy = False

    def __init__(self, path: Path, name: str, encoding: Encoding, output: str | None) -> None:
        if encoding.has_free_sizes:
            raise InputError(f"{name} needs a list of raise_sizes, such as [0.5, 1]")
        self.encoding, self._name = encoding, name
        self._session = open_session(path, name)  # by its path, since its weights may lie beside it
        self._inputs = sorted(self._session.get_inputs(), key=lambda end: "mask" in end.name)
        self._check_inputs()
        trial = self._trial_inputs()
        self._output = self._find_policy(*trial, output)
        output = output or (self._output if self._output in OUTPUTS else None)
        self._gives_logits = (
            output == "logits" if output else not are_probabilities(self._run(*trial))
        )
        self.logits(*trial)

    def logits(self, observations: Array, masks: Array) -> Array:
        """The logits by row and action. If no legal action has any chance, all are equal."""
        values = self._run(observations, masks)
        if not self._gives_logits:
            if not are_probabilities(values):
                raise InputError(
                    f"{self._name} gives rows that are no probabilities, which sum to 1. "
                    'If they are logits, say "output: logits"'
                )
            with np.errstate(divide="ignore"):
                values = np.log(values)
        return np.where(((values == -np.inf) | (masks == 0)).all(axis=1, keepdims=True), 0, values)

    def _find_policy(self, observations: Array, masks: Array, kind: str | None) -> str:
        """The name of the output that has a number for each action. Names decide among several."""
        rows = np.arange(self._batch_size(len(masks))) % len(masks)
        names: list[str] = [end.name for end in self._session.get_outputs()]
        found = dict(zip(names, self._ask(names, observations[rows], masks[rows]), strict=True))
        floats = {name: each.shape for name, each in found.items() if each.dtype.kind == "f"}
        fitting = [name for name, shape in floats.items() if shape == masks[rows].shape]
        named = [name for name in (kind or "", *OUTPUTS) if name in fitting]
        named += [name for name in fitting if _POLICY_NAME.search(name)]
        if named or len(fitting) == 1 or fitting[:1] == names[:1]:
            return next(iter([*named, *fitting]))
        told = listed(
            f'"{shorten(name)}" ({each.dtype}, {["rows", *each.shape[1:]]})'.replace("'", "")
            for name, each in found.items()
        )
        if fitting:
            advice = 'Several would do, so name the policy\'s "logits" or "probabilities"'
        elif any(len(shape) == 2 and shape[1] > 1 for shape in floats.values()):
            advice = self._actions()
        else:
            advice = (
                "Export the scores of all actions, and not the chosen one: in Stable-Baselines3, "
                "policy.get_distribution(observations).distribution.logits"
            )
        raise InputError(
            f"{self._name} gives {told}, but logits or probabilities of shape "
            f"[rows, {masks.shape[1]}] are needed, one for each action. {advice}"
        )

    def _batch_size(self, rows: int) -> int:
        fixed = self._inputs[0].shape[0]
        return fixed if isinstance(fixed, int) and fixed > 0 else max(rows, 1)

    def _trial_inputs(self) -> tuple[Array, Array]:
        tables = self.encoding.game.deal(0, range(_TRIAL_DEALS))
        seats = np.where(tables.actors == NOBODY, 0, tables.actors)
        return self.encoding.encode(tables.views(range(_TRIAL_DEALS), seats))

    def _check_inputs(self) -> None:
        if not 1 <= len(self._inputs) <= 2:
            raise InputError(
                f"{self._name} takes {len(self._inputs)} inputs, but a policy takes observations, "
                "and then masks if it wants them"
            )
        widths = {"observations": self.encoding.size, "masks": len(self.encoding.choices)}
        for end, (meaning, width) in zip(self._inputs, widths.items(), strict=False):
            takes = f'{self._name} takes "{shorten(end.name)}"'
            if end.type not in (_TYPES if meaning == "masks" else _FLOATS):
                raise InputError(f"{takes} as {end.type}. Export it for {meaning} of float32")
            if len(end.shape) != 2 or (isinstance(end.shape[1], int) and end.shape[1] != width):
                advice = self._actions() if meaning == "masks" else self._options_for(end.shape)
                raise InputError(
                    f"{takes} of shape {shorten(end.shape)}, but the {meaning} here have the shape "
                    f"[rows, {width}]. {advice}"
                )

    def _options_for(self, shape: list[Any]) -> str:
        """The options that would give observations of this width, if any would."""
        game, options = self.encoding.game, dict(self.encoding.options)
        switches = [key for key in ("features", "history", "summary") if key in options]
        for count in range(len(switches) + 1):
            for chosen in itertools.combinations(switches, count):
                tried = options | {key: key in chosen for key in switches}
                if shape[1:] == [make_encoding(game, tried).size]:
                    keys = (
                        f"{key}: {key in chosen}" for key in tried if tried[key] != options[key]
                    )
                    return f"It would fit a model entry with {', '.join(keys).lower()}"
        return f"Its entry needs the {', '.join(switches)} and seats that it was trained with"

    def _actions(self) -> str:
        sized = "raise_sizes" in dict(self.encoding.options)
        advice = ". Its entry needs the raise_sizes that it was trained with" * sized
        return f"The actions are {', '.join(self.encoding.choices)}{advice}"

    def _run(self, observations: Array, masks: Array) -> Array:
        """The network's output. One that takes a fixed number of rows gets that many at a time."""
        count, size = len(observations), self._batch_size(len(observations))
        rows = np.arange(-(-count // size) * size).reshape(-1, size) % max(count, 1)
        parts = [self._run_once(observations[part], masks[part]) for part in rows]
        return np.concatenate([np.empty((0, masks.shape[1])), *parts])[:count]

    def _run_once(self, observations: Array, masks: Array) -> Array:
        (values,) = self._ask([self._output], observations, masks)
        if values.shape != masks.shape:
            raise InputError(
                f'{self._name} gives "{shorten(self._output)}" of shape {list(values.shape)} for '
                f"{len(masks)} rows. Export it with a dynamic number of rows"
            )
        return values

    def _ask(self, outputs: list[str], observations: Array, masks: Array) -> list[Array]:
        given = zip(self._inputs, (observations, masks), strict=False)
        feed = {end.name: array.astype(_TYPES[end.type], copy=False) for end, array in given}
        try:
            return list(map(np.asarray, self._session.run(outputs, feed)))
        except Exception as error:  # its errors share no other base
            raise InputError(f"{self._name} cannot be run: {shorten(error, 300)}") from None


_ENCODING_KEYS = {"features", "raise_sizes", "history", "summary", "payouts"}
_AS_TRAINED = "for a file of your own: as in the environment that it learned in"


class ModelOptions(Settings):
    path: FilePath = Field(description="the policy.onnx that `gelt train` wrote, or your own")
    greedy: bool | None = Field(
        None, description="always play the likeliest action; by default as the file says"
    )
    any_stack: bool = Field(False, description="also play at depths that it was not trained for")
    features: bool | None = Field(None, description=_AS_TRAINED)
    raise_sizes: Any = Field(None, description=_AS_TRAINED)
    history: bool | None = Field(None, description=_AS_TRAINED)
    summary: bool | None = Field(None, description=_AS_TRAINED)
    payouts: Any = Field(None, description=_AS_TRAINED)
    output: Annotated[str, one_of("output", OUTPUTS)] | None = Field(
        None, description="logits or probabilities; by default told from the output itself"
    )


class ModelAgent(ConfiguredAgent):
    """A policy trained with `gelt train`, or a network of your own as an ONNX file.

    It needs the extra `onnx`, and nothing is unpickled. A file from `gelt train` carries its rules
    and options with a checksum, and is refused if it has changed or was made for other rules.
    Poker's are compared in big blinds, so it plays at other stakes, and at any depth within the
    range of its training. It plays its likeliest action if it trained against fixed opponents
    alone, and otherwise samples. Without a `name`, a `policy.onnx` is called after its folder.

    Of any other file only the shapes are checked, so its entry has to say how it was trained. Its
    first input is a row of observations for each table, as 16, 32 or 64-bit floats. An optional
    second, or one with `mask` in its name, has 1 for each legal action. Its output has a logit or a
    probability for each action. If several outputs fit, one whose name holds `logit`, `prob` or
    `policy` is used, or else the first. A dynamic number of rows is much faster than a fixed one.
    Weights in files beside it are read too.

    Stable-Baselines3's usual export gives only the chosen action, and is refused. Export
    the `distribution.logits` of `policy.get_distribution(observations)` in its place.
    """

    options_type = ModelOptions
    stateless = True

    @property
    def _file(self) -> Path:
        return Path(self.folder / self.options.path)

    def default_name(self) -> str:
        file = self._file
        return file.parent.name if file.stem == "policy" and file.parent.name else file.stem

    def files(self) -> list[Path]:
        return [self._file, *weights_beside(Path(os.path.normpath(self._file)))]

    def check(self, game: Game) -> None:
        self._network(game)

    def act_batch(self, views: Views) -> Array:
        return sample_choices(self._network(views.game).encoding, views, self._weights(views))

    def probabilities(self, views: Views) -> Probabilities:
        return choice_probabilities(self._network(views.game).encoding, views, self._weights(views))

    def _weights(self, views: Views) -> Array:
        """By view and choice, in proportion to how often it is played."""
        network = self._network(views.game)
        observations, masks = network.encoding.encode(views)
        logits = np.where(masks, network.logits(observations, masks), -np.inf)
        if not np.isfinite(logits.max(axis=1)).all():
            raise ValueError("the network's output is not finite: its training diverged")
        if network.greedy if self.options.greedy is None else self.options.greedy:
            return np.array(np.eye(logits.shape[1])[logits.argmax(axis=1)])
        return np.array(np.exp(logits - logits.max(axis=1, keepdims=True)))

    def _network(self, game: Game) -> Network | ExportedNetwork:
        return self.load_once(game, self._open)

    def _open(self, game: Game) -> Network | ExportedNetwork:
        file, name = self._file, self.options.path
        given = self.options.model_dump(include=_ENCODING_KEYS, exclude_none=True)
        encoding = make_encoding(game, given)
        with under("path"):
            if not is_policy_file(content := read_policy(file)):
                return ExportedNetwork(file, name, encoding, self.options.output)
            network = Network(content, name, game, any_stack=self.options.any_stack)
        for key in given:
            if (trained := network.encoding.options[key]) != encoding.options[key]:
                raise InputError(f"{name} says that it was trained with {trained}", (key,))
        if self.options.output == "probabilities":
            raise InputError(f"{name} gives logits", ("output",))
        return network
