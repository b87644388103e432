"""The note in which a pass says how far it has read the events of its subscriptions and streams."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from celery_durable.core.keys import split


class Unread(NamedTuple):
    #: Each subscription that was not read, with 0, and each stream, with the turns that were.
    turns: Mapping[str, int]
    #: Whether the pass ended the execution, so that no other can have read more.
    is_final: bool = False
    #: Which pass wrote it. An older worker's passes leave it as it is.
    passes: int = 0
    #: The last position that was given out by then. A later one shows that another pass went on.
    reached: int | None = None

    @classmethod
    def load(cls, text: str | None) -> Unread:
        return cls({}) if text is None else cls(*json.loads(text))

    def dump(self) -> str | None:
        return json.dumps(self) if self.turns else None

    def has(self, key: str) -> bool:
        """`key` is a subscription's, or a turn's."""
        handle, turn = split(key)
        return handle in self.turns and int(turn or 1) > self.turns[handle]
