"""What `ctx.map` records: its own key, which holds a `Tally`, and a member's key for each child."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from celery_durable.core.keys import SEPARATOR, derive, split
from celery_durable.core.records import Start
from celery_durable.core.states import Kind


@dataclass
class Tally:
    """Where a map stands. It is the `result` of the map's key, once all its members are stored."""

    children: int
    concurrency: int | None = None
    return_exceptions: bool = False
    running: int = 0
    #: How many wait for their turn. None of them comes before the index `next`.
    in_line: int = 0
    next: int = 0
    #: The key of a member whose child a deploy has stopped. No other starts until a retry.
    stopped: str | None = None
    #: The parent's, when it last looked at the members' children.
    restarts: int = 0

    @classmethod
    def load(cls, text: str) -> Tally:
        return cls(**json.loads(text))

    def dump(self) -> str:
        return json.dumps(vars(self))

    def dump_final(self) -> str:
        return json.dumps({"children": self.children})

    def keys(self, key: str, indexes: Iterable[int] | None = None) -> list[str]:
        """Its members' keys, which are padded so that they sort in the order given."""
        width, every = len(str(self.children - 1)), range(self.children)
        return [derive(key, f"{n:0{width}}") for n in (every if indexes is None else indexes)]


class Member(NamedTuple):
    key: str
    start: Start
    #: Its first `seen`, which tells a replay which signature it stands for.
    seen: str


class _Keyed(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def kind(self) -> str: ...


def is_member(record: _Keyed) -> bool:
    return record.kind == Kind.CHILD and SEPARATOR in record.key


def index_of(member_key: str) -> int:
    return int(split(member_key)[1])
