"""What can be done to many executions. Each action raises `UsageError` for one that it skips."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable

import sqlalchemy as sa

from celery_durable.backends.bulk.relatives import Relatives
from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.row_locks import without_gap_locks
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import cancel_tree, held_undos, lock_execution
from celery_durable.backends.executions.holds import locked_by_others
from celery_durable.backends.executions.obstacles import failed_undo
from celery_durable.backends.merges.starts import check_value_is_free
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.backends.restarts import retry_locked
from celery_durable.backends.schema import executions
from celery_durable.core.merging import Merge
from celery_durable.core.states import ENDED, Status
from celery_durable.errors import UsageError

E = executions.c

RESTARTED = "It has been retried since it was counted."
#: For an ancestor's `seq`: None if the plan lacks it, and else whether the plan acts on it.
Planned = Callable[[int], bool | None]


class Action(ABC):
    @abstractmethod
    def plan(self, tx: Tx, row: Row, relatives: Relatives, planned: Planned) -> Row | None:
        """Gives the ancestor through which the action reaches it, or None if it needs its own."""

    @abstractmethod
    def perform(self, tx: Tx, row: Row, reason: str | None) -> Status:
        """The caller has locked it. Gives its new status."""

    @abstractmethod
    def shows_in(self, row: Row, before: Row) -> bool:
        """Whether it was done, though the reply to the commit was lost."""

    def check_reached(self, db: Database, row: Row) -> None:  # noqa: B027
        """For one whose ancestor has been dealt with."""


class Retry(Action):
    """A child is left to a parent that resumes it. A retry of its own could make it run twice,
    should it fail again before the parent's replay comes to it, and would overfill a map's window.
    """

    def __init__(self, from_step: str | None) -> None:
        self._from_step = from_step
        #: Those that were skipped for having been undone, counted by their first undone key.
        self.undone: Counter[str] = Counter()
        #: The `Unique` values that earlier executions of the plan take back.
        self._taken: dict[str, str] = {}

    def plan(self, tx: Tx, row: Row, relatives: Relatives, planned: Planned) -> Row | None:
        if row.status not in (Status.FAILED, Status.CANCELLED):
            raise UsageError(f"It is {row.status}. Only a failed or cancelled one can be retried.")
        if self._from_step and any(planned(each.seq) for each in relatives.ancestors(row)):
            # That ancestor may well start a new child in this one's place.
            raise UsageError(f"An ancestor is retried from {self._from_step!r}.")
        if (ancestor := self._resumed_by(row, relatives, planned)) is not None:
            return ancestor
        if self._from_step:
            retries.check_from_step(tx, row.id, self._from_step)
        elif undone := retries.first_undone(tx, row.id):
            self.undone[undone.key] += 1
            raise retries.was_undone(undone)
        elif key := failed_undo(tx, row.id):
            raise UsageError(
                f"The undo of {key!r} failed. If that step's work has been reversed, retry with "
                f"from_step={key!r}. If it still holds, call executions.retry(id)."
            )
        if row.merge is not None and (merge := Merge.load(row.merge)).kind == "unique":
            check_value_is_free(tx, row, merge)
            if (first := self._taken.setdefault(merge.digest, row.id)) != row.id:
                raise UsageError(f"Its task is Unique, and {first!r} is retried for that value.")
        return None

    def _resumed_by(self, child: Row, relatives: Relatives, planned: Planned) -> Row | None:
        is_replaced = False
        for parent in relatives.ancestors(child):
            if (wait := relatives.wait_for(parent, child)) is None:
                return None
            if relatives.replaces(parent, wait):
                is_replaced = True
            elif not relatives.resumes(parent, wait, child.id):
                return None
            is_live = parent.status not in ENDED
            if is_replaced and (is_live or planned(parent.seq) is not None):
                raise UsageError("An ancestor was undone, so a retry of that starts a new child.")
            if is_live:
                raise UsageError("An ancestor has been retried, and will run it again.")
            if planned(parent.seq) is not None:
                return parent
            child = parent
        return None

    def perform(self, tx: Tx, row: Row, reason: str | None) -> Status:
        retry_locked(tx, row, self._from_step)
        return Status.PENDING

    def shows_in(self, row: Row, before: Row) -> bool:
        return bool(row.restarts != before.restarts)


class Cancel(Action):
    """A child is left to its ancestor. Cancelled first, it would wake its parent with an error."""

    def plan(self, tx: Tx, row: Row, relatives: Relatives, planned: Planned) -> Row | None:
        may_have_held_undos = row.status in (Status.FAILED, Status.CANCELLED)
        self._check(tx, (may_have_held_undos and relatives.read(row.id)) or row)
        return next((each for each in relatives.ancestors(row) if planned(each.seq)), None)

    def _check(self, tx: Tx, row: Row) -> None:
        if row.status in ENDED:
            if held_undos(tx, row) is None:
                raise UsageError(f"It has already ended as {row.status}.")
        elif row.ending:
            raise UsageError(f"It is already ending as {row.ending}.")

    def perform(self, tx: Tx, row: Row, reason: str | None) -> Status:
        tx = without_gap_locks(tx)
        self._check(tx, row)
        return cancel_tree(tx, row.id, reason)

    def shows_in(self, row: Row, before: Row) -> bool:
        is_changed = before.ending is None or row.restarts != before.restarts
        return bool(is_changed and row.ending == Status.CANCELLED)

    def check_reached(self, db: Database, row: Row) -> None:
        if get_execution(db, row.id, SUMMARY).ending != Status.CANCELLED:
            raise UsageError("It ended just before its ancestor was cancelled.")


_PLACE_COLUMNS = (E.status, E.ending, E.passes, E.awaiting)
_PLACE = sa.select(*_PLACE_COLUMNS).where(E.id == arg("id"))


@transaction
def act(tx: Tx, action: Action, seen: Row, reason: str | None, *, as_seen: bool) -> Status | None:
    """Locks the execution, and then what the action does. Gives its new status.

    Gives None if a lock is in the way or, with `as_seen`, if it has moved on since it was read.
    """
    outcomes: list[Status] = tx.first_seen("outcomes", [])
    # A caller's transaction is never run again, so it waits as a single call would.
    may_pass = tx.db.dialect.row_locks and tx.db.outer_transaction() is None
    if may_pass and not outcomes and locked_by_others(tx, [seen.id]):
        return None
    row = lock_execution(own := without_gap_locks(tx), seen.id)
    if outcomes and action.shows_in(row, seen):
        return outcomes[-1]
    if may_pass and tx.waited >= 0.9 * tx.db.connections.lock_seconds:  # For a descendant's lock.
        return None
    if (row.seq, row.restarts) != (seen.seq, seen.restarts):
        raise UsageError(RESTARTED)
    place = tuple(getattr(seen, column.name) for column in _PLACE_COLUMNS)
    if as_seen and tuple(own.run(_PLACE, id=row.id).one()) != place:
        return None
    outcomes.append(action.perform(tx, row, reason))
    return outcomes[-1]
