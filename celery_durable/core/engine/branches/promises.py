"""Whether a bare future is one that another branch will settle, and not a thread or a socket.

Parking by mistake would leave a branch unfinished, so it takes evidence: a function that is
waiting for `ctx` or for other branches, that calls `set_result`, and has the future at hand.
"""

from __future__ import annotations

import asyncio
import gc
from collections import defaultdict
from collections.abc import Iterable
from types import FrameType, ModuleType

from celery_durable.core.engine.branches import peeking

#: As far as `self.replies[key]`.
_DEPTH = 3
_NOT_AT_HAND = (type, ModuleType, asyncio.Future, asyncio.AbstractEventLoop)


class Promises:
    def __init__(self, coroutines: Iterable[object]) -> None:
        variables: defaultdict[str, list[object]] = defaultdict(list)
        for coroutine in coroutines:
            for frame in peeking.frames(coroutine):
                if "set_result" in frame.f_code.co_names:
                    variables[_package(frame)] += frame.f_locals.values()
        #: By package: a client's own futures are also within reach of the code that uses it.
        self._at_hand = {package: _reach(values) for package, values in variables.items()}

    def has(self, future: asyncio.Future[object], awaiter: object) -> bool:
        packages = map(_package, reversed(peeking.frames(awaiter)))
        package = next((each for each in packages if each != "asyncio"), "")
        return peeking.is_bare(future) and id(future) in self._at_hand.get(package, ())


def _package(frame: FrameType) -> str:
    name: str = frame.f_globals.get("__name__", "")
    return name.partition(".")[0]


def _reach(values: list[object]) -> set[int]:
    """It runs none of the objects' code, which a lazy object would take for a use."""
    found = set(map(id, values))
    for _ in range(_DEPTH):
        holders = {id(each): each for each in values if _may_hold(each)}
        values = gc.get_referents(*holders.values())
        found.update(map(id, values))
    return found


def _may_hold(value: object) -> bool:
    return not (callable(value) or issubclass(type(value), _NOT_AT_HAND))
