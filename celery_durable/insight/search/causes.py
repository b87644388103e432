"""What executions have failed with, and the keys that they failed or are parked at.

It goes by what the first release stored too, so it holds for that one's executions.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from celery_durable import errors
from celery_durable.backends.reads import details
from celery_durable.backends.store import SqlStore
from celery_durable.core.keys import show_key, split
from celery_durable.core.states import PARKED, Status, StepStatus
from celery_durable.insight.branches import is_awaited


class Cause(NamedTuple):
    #: The error's module and name, once it is failing or cancelled.
    error_class: str | None
    #: Those that it failed at come first.
    keys: tuple[str, ...]

    @property
    def error(self) -> str | None:
        """As `Execution.error.type` has it."""
        return self.error_class and self.error_class.rpartition(".")[2]

    @property
    def step(self) -> str | None:
        return split(self.keys[0])[0] if self.keys else None

    def has_error(self, name: str) -> bool:
        """The name may have its module before it."""
        return f".{self.error_class or ''}".casefold().endswith(f".{name}".casefold())

    def is_at(self, key: str) -> bool:
        return any(key in (split(each)[0], show_key(each)) for each in self.keys)


def causes_of(store: SqlStore, rows: Sequence[Any]) -> dict[int, Cause]:
    """By `seq`, for each of these summaries."""
    failures = _failures(store, [row.seq for row in rows if row.ending])
    parks: dict[str, list[str]] = defaultdict(list)
    for execution_id, key in _parks(store, {row.id: row for row in rows if row.status in PARKED}):
        parks[execution_id].append(key)
    found = {}
    for row in rows:
        error_class, keys = failures.get(row.seq, (None, ()))
        own = (key for key in (*keys, *parks[row.id]) if split(key)[0])
        found[row.seq] = Cause(error_class, tuple(dict.fromkeys(own)))
    return found


def _failures(store: SqlStore, seqs: Sequence[int]) -> dict[int, Cause]:
    values = store.values
    found = {
        row.seq: Cause(values.failure_class(row.start), tuple(json.loads(row.blamed or "[]")))
        for row in details.error_starts(store, seqs)
    }
    unclear = [seq for seq, each in found.items() if not each.error_class or _names_its_key(each)]
    for seq, text in details.whole_values(store, "error", unclear) if unclear else ():
        cause = found[seq]._replace(error_class=values.failure_class(text))
        key = values.failure_key(text) if _names_its_key(cause) else None
        found[seq] = cause._replace(keys=(key, *cause.keys)) if key else cause
    return found


def _names_its_key(cause: Cause) -> bool:
    """A timeout or a mismatch blames no key, since a retry is not to clear it."""
    is_ours = cause.error_class == f"{errors.__name__}.{cause.error}"
    return is_ours and not cause.keys and hasattr(getattr(errors, cause.error or "", None), "key")


def _parks(store: SqlStore, parked: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield from ((row.id, row.awaiting) for row in parked.values() if row.awaiting)
    steps: dict[str, dict[str, Any]] = defaultdict(dict)
    for step in details.open_steps(store, list(parked)):
        steps[step.execution_id][step.key] = step
    for execution_id, by_key in steps.items():
        row = parked[execution_id]
        for step in by_key.values():
            is_timed = step.deadline is not None or row.status == Status.RETRYING
            backs_off = step.status == StepStatus.RETRYING and is_timed
            if backs_off or is_awaited(step, row.awaiting, by_key):
                yield execution_id, step.key
    limited = [row.id for row in parked.values() if row.limited]
    yield from ((row.execution_id, row.key) for row in details.keys_in_line(store, limited))
