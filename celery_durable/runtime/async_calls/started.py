"""What an id stands for in `aio.result`.

The store knows nothing of a plain task, a group, or a member of a chain before its turn. So the
process remembers those that `aio.start` has given out.
"""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from celery.backends.base import DisabledBackend
from celery.result import AsyncResult, EagerResult, GroupResult

from celery_durable.core.names import check_id
from celery_durable.runtime.client.results import ExecutionResult, ReceiptResult

MOST_REMEMBERED = 10_000

_remembered: OrderedDict[str, Started] = OrderedDict()


@dataclass(frozen=True, eq=False)
class Started:
    id: str
    #: What comes before it in a chain.
    parent: Started | None = None
    members: tuple[Started, ...] | None = None
    #: Gives an `AsyncResult` that can tell its state. Celery's own may hold a subscription.
    find: Callable[[], Any] | None = None
    #: Whether it was an execution from its start, so that it is an error if there is none.
    is_stored_at_once: bool = False
    #: Whether it is a plain task whose result is kept nowhere.
    is_unreadable: bool = False


def look_up(given: object) -> Started:
    id = check_id(given)
    if remembered := _remembered.get(id):
        return remembered
    is_result = isinstance(given, (AsyncResult, GroupResult))
    return _describe(given) if is_result else Started(id, is_stored_at_once=True)


def remember(result: Any, *, is_imported: bool) -> None:
    """A task that this process has not imported may be durable."""
    if not isinstance(result, (AsyncResult, GroupResult)):
        return
    started = _describe(result, is_imported=is_imported)
    _remembered.pop(started.id, None)
    if not started.is_stored_at_once:
        _remembered[started.id] = started
    if len(_remembered) > MOST_REMEMBERED:
        _remembered.popitem(last=False)


def remember_all(results: list[Any]) -> list[Any]:
    for result in results:
        remember(result, is_imported=True)
    return results


def _describe(result: Any, before: Started | None = None, *, is_imported: bool = False) -> Started:
    chain = [result]
    while (parent := getattr(chain[-1], "parent", None)) is not None:
        if isinstance(parent, GroupResult):  # A failure in it becomes that of the chord's body.
            before = Started(parent.id)
            break
        chain.append(parent)
    for earlier in reversed(chain[1:]):
        before = _describe_one(earlier, before, is_imported=False)
    return _describe_one(result, before, is_imported=is_imported)


def _describe_one(result: Any, before: Started | None, *, is_imported: bool) -> Started:
    if isinstance(result, GroupResult):
        members = tuple(_describe(each, before, is_imported=is_imported) for each in result.results)
        return Started(result.id, before, members)
    if isinstance(result, (EagerResult, ReceiptResult)):
        return Started(result.id, before, find=lambda: result)
    is_durable = isinstance(result, ExecutionResult)
    if is_durable and before is None:
        return Started(result.id, is_stored_at_once=True)
    if result.ignored or isinstance(result.backend, DisabledBackend):
        return Started(result.id, before, is_unreadable=is_imported and not is_durable)
    find = functools.partial(AsyncResult, result.id, result.backend, app=result.app)
    return Started(result.id, before, find=find)
