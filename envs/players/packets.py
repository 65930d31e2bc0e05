"""Send views to another process, which keeps a copy of their log."""

from typing import Any

import numpy as np

from envs.core.engine import EVENT
from envs.core.game import Game
from envs.core.lone_views import DraftView, LoneViews, parts_of
from envs.core.tables import integers
from envs.core.views import Views
from envs.jit import Array

_News = tuple[int, int, bytes]
"""A log's length, how many of its events were sent before, and the others."""
Packet = tuple[bytearray, bytearray, float | None, _News]
LonePacket = tuple[bytearray, tuple[Any, ...], float | None, _News]
_SIZE = EVENT.itemsize


class Packer:
    """A log only grows until it is replaced, so only its new events need to travel."""

    _log: Array | None = None
    _events = 0

    def pack(self, views: Views) -> Packet:
        records, tables = bytearray(views.records.view(np.uint8)), bytearray(integers(views.tables))
        return records, tables, views.time_left, self._news_of(views.log)

    def pack_alone(self, view: Any, time_left: float | None) -> LonePacket:
        content, options, log = parts_of(view)
        return content, options, time_left, self._news_of(log)

    def _news_of(self, log: Array) -> _News:
        if log is not self._log:
            self._log, self._events = log, 0
            self._bytes, self._links = log.view(np.uint8).data, log["previous"].data
        known, self._events = self._events, self._links[0] + 1
        return len(log), known, bytes(self._bytes[known * _SIZE : self._events * _SIZE])


class Unpacker:
    def __init__(self, game: Game) -> None:
        self._game, self._draft, self._views = game, DraftView(game), LoneViews(game)

    def unpack(self, packet: Packet) -> Views:
        records, tables, time_left, news = packet
        rows, log = np.frombuffer(records, self._game.engine.dtype), self._log_with(*news)
        views = self._game.views_type(self._game, rows, log, np.frombuffer(tables, np.int64))
        views.time_left = time_left
        return views

    def unpack_alone(self, packet: LonePacket) -> Any:
        self._draft.content[:], options, time_left, news = packet
        view = self._views.copy_of(self._draft, self._log_with(*news), options)
        view._batch.time_left = time_left
        return view

    def _log_with(self, size: int, known: int, events: bytes) -> Array:
        if not known:
            self._log = np.zeros(size, EVENT)
            self._bytes = self._log.view(np.uint8).data
        self._bytes[known * _SIZE : known * _SIZE + len(events)] = events
        return self._log
