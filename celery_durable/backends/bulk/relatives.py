"""Whether what is done to an ancestor reaches an execution. It only reads, and takes no lock."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg, word
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.checkpoints import read_record
from celery_durable.backends.executions.endings import STANDING
from celery_durable.backends.executions.maps.reruns import mark_for
from celery_durable.backends.executions.obstacles import obstacle
from celery_durable.backends.resumption import is_to_run_again
from celery_durable.backends.schema import steps
from celery_durable.core.events import child_event
from celery_durable.core.keys import child_key, split
from celery_durable.core.maps import is_member
from celery_durable.core.records import Resume
from celery_durable.core.states import ENDED, Status, StepStatus

S = steps.c

_UNFINISHED = sa.select(S.key, S.kind, S.status, S.position, S.spent, S.child_id).where(
    *(S.execution_id == arg("id"), S.event == arg("event"), S.event.is_not(None)),
    S.status.in_([word(StepStatus.WAITING), word(StepStatus.FAILED)]),
)


class Relatives:
    """For one batch. Siblings share their parent, so it is read once."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self.read = functools.cache(lambda id_: tx.run(STANDING, id=id_).first())
        self._first_undone = functools.cache(functools.partial(retries.first_undone, tx))
        self._record = functools.cache(functools.partial(read_record, tx))

    def ancestors(self, row: Row) -> Iterator[Row]:
        """Nearest first. A younger one has only the parent's id."""
        while row.parent_id and (parent := self.read(row.parent_id)) and parent.seq < row.seq:
            yield (row := parent)

    def wait_for(self, parent: Row, child: Row) -> Row | None:
        """The parent's record of the child, if a retry could change it."""
        if parent.status == Status.COMPLETED or (parent.ending and parent.status not in ENDED):
            return None
        return self._tx.run(_UNFINISHED, id=parent.id, event=child_event(child.id)).first()

    def replaces(self, parent: Row, wait: Row) -> bool:
        """Whether the parent would run again from an undone step, and start a new child."""
        undone = self._first_undone(parent.id) if parent.status in ENDED else None
        return undone is not None and undone.position <= wait.position

    def resumes(self, parent: Row, wait: Row, child_id: str) -> bool:
        """Whether the parent is to run the child again: once it is retried, if it has ended."""
        tx, has_ended = self._tx, parent.status in ENDED
        if (child := self.read(child_id)) is None or obstacle(tx, child_id):
            return False
        blamed = set(json.loads(parent.blamed or "[]") if has_ended else ())
        key = split(wait.key)[0]
        is_blamed = child_key(key) in blamed
        if not is_member(wait):
            if has_ended and not is_blamed:
                is_blamed = retries.ended_with(tx, parent, wait, blamed, lambda: child)
            mark = Resume.FAILED_OR_CANCELLED if is_blamed else wait.spent
            return is_to_run_again(tx, parent.id, key, mark, child)
        if (head := self._record(parent.id, key)) is None:
            return False
        resume = Resume.FAILED_OR_CANCELLED if is_blamed else Resume(head.spent)
        is_open = head.status == StepStatus.WAITING or resume != Resume.NONE
        return is_open and bool(mark_for(tx, parent.id, wait, child, resume))
