"""Retrying or cancelling many executions, each in a short transaction of its own."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from celery_durable.backends.bulk.actions import RESTARTED, Cancel, Retry, act
from celery_durable.backends.bulk.plans import ANCESTOR_SKIPPED, Fate, Plan, is_its_own
from celery_durable.backends.db.sql import Row
from celery_durable.core.names import check_name
from celery_durable.core.states import Status
from celery_durable.errors import DurableError, StoreUnavailableError, UsageError
from celery_durable.runtime.client.control import report_cancelled
from celery_durable.runtime.client.sizes import check_reason
from celery_durable.runtime.runtime import Runtime

#: How long it goes on trying those that were locked, once the rest are done.
PATIENCE_SECONDS = 2.0
_PAUSE_SECONDS = 0.05
_LOCKED = "Another transaction keeps it, or a descendant, locked. Try again."

#: Told how many executions have been dealt with, and how many there are.
Progress = Callable[[int, int], object]
#: Gives the `seq` of those rows that still meet a filter.
StillMatching = Callable[[Sequence[Row]], Collection[int]]


@dataclass(frozen=True)
class BulkResult:
    """What `retry_many` or `cancel_many` did, or in a dry run would do."""

    done: int
    #: Why each of the other matches was left alone, by id.
    skipped: dict[str, str]


class Bulk:
    """Making one changes nothing. `counted` has the `seq` and `restarts` of each execution."""

    def __init__(
        self,
        runtime: Runtime,
        action: Literal["retry", "cancel"],
        counted: Iterable[Any],
        *,
        from_step: str | None = None,
        still: StillMatching | None = None,
        progress: Progress = lambda handled, total: None,
    ) -> None:
        self._runtime, self._store, self._still = runtime, runtime.store, still
        retry = Retry(None if from_step is None else check_name(from_step, "from_step"))
        self._action, self.undone = (retry if action == "retry" else Cancel()), retry.undone
        self._plan = plan = Plan(self._store, self._action, counted)
        for handled in plan.make():
            progress(handled, len(plan))
        self.total, self.skipped, self.statuses = len(plan), plan.skipped, plan.statuses
        self.planned, self.done = plan.statuses.total(), 0

    def leaders(self) -> list[int]:
        """For each that is planned, the `seq` of the ancestor that it goes with, or its own."""
        return self._plan.leading_seqs()

    def run(
        self,
        reason: str | None = None,
        progress: Progress = lambda handled, total: None,
        *,
        dry_run: bool = False,
    ) -> BulkResult:
        check_reason(reason, self._store.values)
        if dry_run:
            return BulkResult(self.planned, self.skipped)
        self._go_through(reason, progress, until=float("inf"))
        give_up = time.monotonic() + PATIENCE_SECONDS
        while Fate.PLANNED in self._plan.fates and time.monotonic() < give_up:
            time.sleep(_PAUSE_SECONDS)
            self._go_through(reason, progress, until=give_up)
        for batch in self._plan.left():
            for place, row in batch.items():
                is_own = self._plan.leaders[place] == place
                self._plan.skip(row, _LOCKED if is_own else ANCESTOR_SKIPPED)
        return BulkResult(self.done, self.skipped)

    def _go_through(self, reason: str | None, progress: Progress, until: float) -> None:
        plan = self._plan
        for batch in plan.left():
            matching = self._still(list(batch.values())) if self._still else None
            for place, row in batch.items():
                try:
                    if plan.leaders[place] != place:
                        is_done = self._follow(row, plan.fates[plan.leaders[place]])
                    else:
                        is_done = time.monotonic() < until and self._act(
                            place, row, matching, reason
                        )
                except DurableError as error:
                    # A refusal by the database may have ended a caller's transaction.
                    is_fatal = (
                        isinstance(error, StoreUnavailableError) and self._store.in_transaction()
                    )
                    if is_fatal or not is_its_own(error):
                        raise
                    plan.skip(row, str(error))
                else:
                    plan.fates[place] = Fate.DONE if is_done else Fate.PLANNED
                    self.done += is_done
                progress(self.done + len(self.skipped), self.total)

    def _act(
        self, place: int, row: Row, matching: Collection[int] | None, reason: str | None
    ) -> bool:
        if self._plan.is_restarted(place, row):
            raise UsageError(RESTARTED)
        if self._still and row.status == Status.RUNNING:  # Nothing in its row shows a new label.
            matching = self._still([row])
        if matching is not None and row.seq not in matching:
            raise UsageError("It has moved on since it was counted, and no longer matches.")
        status = act(self._store, self._action, row, reason, as_seen=matching is not None)
        if status == Status.CANCELLED:
            report_cancelled(self._runtime, row.id, reason)
        return status is not None

    def _follow(self, row: Row, ancestors_fate: int) -> bool:
        if ancestors_fate == Fate.SKIPPED:
            raise UsageError(ANCESTOR_SKIPPED)
        if ancestors_fate == Fate.DONE:
            self._action.check_reached(self._store, row)
        return ancestors_fate == Fate.DONE
