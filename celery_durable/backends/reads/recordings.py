"""What `verify` reads. It takes no lock, and can read a store that is not migrated yet."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends import migrations
from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, Query, Row, arg, word
from celery_durable.backends.executions.budgets import budget, within_budget
from celery_durable.backends.executions.endings import not_found
from celery_durable.backends.executions.histories import as_record
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.executions.maps.members import ALL_MEMBERS, members_of, unpack
from celery_durable.backends.schema import events, executions, steps
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.large_values import Texts
from celery_durable.core.records import VALUES, Claim, Record, Start
from celery_durable.core.states import ENDED, Status, StepStatus

E, S, V = executions.c, steps.c, events.c

#: The columns that a store lacks, as `table.column`. They read as NULL.
Lacking = frozenset[str]

_LIVE = sorted(set(Status) - ENDED)
_CLAIM_FIELDS = [field.name for field in dataclasses.fields(Claim) if field.name in E]
#: When one of these changes, records may have been cleared with it.
_COURSE = ("created_at", "task", "generation", "restarts", "retries", "tries", "ending", "seen")
_SAME_RUN = sa.exists().where(
    E.id == arg("id"),
    *(E[name] == arg(name, E[name].type) for name in ("created_at", "generation", "restarts")),
)
_OPEN_WAITS = sa.select(S.key, S.event, S.filter).where(
    S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None)
)
_IN_LINE = (
    sa.select(S.key, S.child_start)
    .where(ALL_MEMBERS, S.status == word(StepStatus.WAITING), S.child_start.is_not(None))
    .order_by(S.key)
    .limit(50)
)
_WAS_CHECKED = sa.select(V.checked).where(V.seq == arg("seq"))


class Recording(NamedTuple):
    """An execution as it was at one moment. Its `claim` has no token."""

    claim: Claim
    records: list[Record]
    #: By key: the `event` and `filter` of each wait that is open.
    waits: dict[str, Row]


@autocommit
def find_lacking(tx: Tx) -> Lacking | None:
    """None if the store has no tables."""
    if tx.db.is_open:  # Finding the caller's transaction may have opened it.
        return frozenset()
    with tx.db.bounded(tx.connection):
        revision = migrations.revision_of(tx.connection)
        if revision is None or revision >= migrations.head():
            return None if revision is None else frozenset()
        inspector = sa.inspect(tx.connection)
        return frozenset(
            f"{table.name}.{name}"
            for table in (executions, steps)
            for name in {*table.c.keys()} - {c["name"] for c in inspector.get_columns(table.name)}
        )


def _present(table: sa.Table, names: Sequence[str], lacking: Lacking) -> list[str]:
    return [name for name in names if f"{table.name}.{name}" not in lacking]


def _column(column: sa.Column[Any], lacking: Lacking) -> Any:
    is_there = _present(column.table, [column.name], lacking)
    return column if is_there else sa.null()


@functools.cache
def _queries(lacking: Lacking) -> tuple[Query, Query, Query]:
    fields = (_column(E[name], lacking).label(name) for name in _CLAIM_FIELDS)
    row = sa.select(*fields, NOW.label("now"))
    history = within_budget(_present(steps, Record._fields, lacking), S.execution_id == arg("id"))
    texts = sa.select(S.key, *(_column(S[name], lacking).label(name) for name in VALUES))
    return row.where(E.id == arg("id")), history, texts.where(THESE_STEPS, _SAME_RUN)


@autocommit
def read_recording(tx: Tx, execution_id: str, lacking: Lacking) -> Recording:
    """Raises `ClaimLost` if it has retried, failed or started over between the statements."""
    execution, history, _ = _queries(lacking)
    # The row comes first, so that the key which it has parked on is among the records.
    if (row := tx.run(execution, id=execution_id).first()) is None:
        raise not_found(tx, execution_id)
    rows = tx.run(history, id=execution_id, **budget()).all()
    waits = {wait.key: wait for wait in tx.run(_OPEN_WAITS, id=execution_id).all()}
    later = tx.run(execution, id=execution_id).first()
    if later is None or any(getattr(row, name) != getattr(later, name) for name in _COURSE):
        raise ClaimLost("it has moved on")
    records = [as_record(Record(**each._asdict())) for each in rows]
    claim = Claim(token=0, **row._asdict())
    if later.passes != row.passes:
        claim.status = Status.RUNNING
    return Recording(claim, records, waits)


@autocommit
def read_texts(tx: Tx, claim: Claim, keys: Sequence[str], lacking: Lacking) -> dict[str, Texts]:
    """The values that a recording has left out. None at all if it has started over since."""
    run = {name: getattr(claim, name) for name in ("id", "created_at", "generation", "restarts")}
    return {
        key: {name: text for name, text in zip(VALUES, values, strict=True) if text is not None}
        for key, *values in tx.run(_queries(lacking)[2], keys=list(keys), **run).all()
    }


@autocommit
def starts_in_line(tx: Tx, claim: Claim, key: str, after: str | None) -> dict[str, Start]:
    """By member: the next few children of a map whose turn has not come."""
    bounds = members_of(claim.id, key) | ({} if after is None else {"after": after})
    rows = tx.run(_IN_LINE, **bounds).all()
    return {member: unpack(text, claim.id, claim.now) for member, text in rows}


@autocommit
def was_checked(tx: Tx, event_seq: int) -> bool:
    """Whether the event passed its schema when it was sent."""
    return bool(tx.run(_WAS_CHECKED, seq=event_seq).scalar())


def _task(lacking: Lacking) -> Any:
    """As users know it: not the wrapper of a plain task."""
    return sa.func.coalesce(_column(E.plain_task, lacking), E.task)


@autocommit
def task_of(tx: Tx, execution_id: str, lacking: Lacking) -> str:
    name = tx.run(sa.select(_task(lacking)).where(E.id == execution_id)).scalar()
    if name is None:
        raise not_found(tx, execution_id)
    return str(name)


class Live(NamedTuple):
    """The live executions of one task."""

    task: str
    total: int
    last_seq: int


@autocommit
def count_live(tx: Tx, lacking: Lacking = frozenset()) -> list[Live]:
    task = _task(lacking)
    query = sa.select(task, sa.func.count(), sa.func.max(E.seq)).group_by(task)
    return sorted(Live(*row) for row in tx.run(query.where(E.status.in_(map(word, _LIVE)))).all())


@autocommit
def page_of_live(
    tx: Tx, task: str | None, after: int, limit: int, lacking: Lacking
) -> Sequence[Row]:
    """Their `seq`, `id` and `task`, oldest first. In one statement, as statuses keep changing."""
    rows = sa.select(E.seq, E.id, _task(lacking).label("task")).where(E.seq > after)
    if task is not None:
        rows = rows.where(_task(lacking) == task)
    # Not an equality, so that only the index by status can give the order.
    parts = (rows.where(E.status.in_([str(status)] * 2)) for status in _LIVE)
    firsts = (part.order_by(E.status, E.seq).limit(limit).subquery() for part in parts)
    every = sa.union_all(*map(sa.select, firsts)).subquery()
    return tx.run(sa.select(every).order_by(every.c.seq).limit(limit)).all()
