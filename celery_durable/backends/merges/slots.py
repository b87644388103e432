"""A value's slot: the one row that points at its open execution, the holder.

Whoever changes what a value points at locks its slot first, and executions only after that.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.sql import NOW, PerDialect, Query, Row, arg, args, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.executions.claims import HINT_COLUMNS
from celery_durable.backends.schema import executions, merges
from celery_durable.core.merging import Merge
from celery_durable.core.states import Status

E, G = executions.c, merges.c


@dataclass
class Slot:
    digest: str
    now: int
    execution_id: str | None = None
    #: The execution for whose end the holder is held back.
    predecessor_id: str | None = None
    #: When the holder was started, and from when on it may begin.
    opened_at: int | None = None
    not_before: int | None = None
    #: How many items its batch has, and the size of its arguments with all of those.
    item_count: int = 0
    size: int = 0

    def point_at(self, execution_id: str | None, **fields: Any) -> None:
        vars(self).update(vars(Slot(self.digest, self.now, execution_id, **fields)))


_FIELDS = [field.name for field in dataclasses.fields(Slot)][2:]
_THIS = G.digest == arg("digest")
_COLUMNS = (G.digest, NOW.label("now"), *(G[name] for name in _FIELDS))
READ = sa.select(*_COLUMNS).where(_THIS)
_READ_LOCKED = READ.with_for_update()
_IF_FREE = READ.with_for_update(skip_locked=True)
_DELETE = merges.delete().where(_THIS)


# Only upserts write it. On MySQL a search for a missing row would lock a gap, and a failed insert
# takes a shared lock, which two rivals could not both raise. Above READ COMMITTED on PostgreSQL, an
# update would also find a row that has been deleted since the snapshot, and fail on that.
@PerDialect
def _LOCK(dialect: Dialect) -> sa.Executable:  # noqa: N802
    upsert = dialect.or_update(dialect.insert(merges).values(args(merges, "digest")), "digest")
    return upsert.returning(*_COLUMNS) if dialect.returning else upsert


_SAVE = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(merges).values(args(merges, "digest", *_FIELDS)), *_FIELDS
    )
)


def lock(tx: Tx, digest: str) -> Slot:
    """Makes an empty slot if there is none, so the caller must go on to `save` it."""
    locked = tx.run(_LOCK, digest=digest)
    return Slot(*(locked if tx.db.dialect.returning else tx.run(_READ_LOCKED, digest=digest)).one())


def is_locked_by_another(tx: Tx, digest: str) -> bool:
    return not tx.run(_IF_FREE, digest=digest).first() and bool(tx.run(READ, digest=digest).first())


def save(tx: Tx, slot: Slot) -> None:
    """An empty slot leaves no row."""
    if slot.execution_id is None:
        tx.run(_DELETE, digest=slot.digest)
    else:
        tx.run(_SAVE, digest=slot.digest, **{name: getattr(slot, name) for name in _FIELDS})


#: Whether no pass has had it, so that its arguments may still change.
HAS_NOT_BEGUN = sa.and_(E.passes == 0, E.restarts == 0, E.ending.is_(None))
STATE = sa.select(
    *HINT_COLUMNS,
    *(E.seq, E.status, E.ending, E.ended_at, E.run_at, E.version, E.limited),
    HAS_NOT_BEGUN.label("has_not_begun"),
).where(E.id == arg("id"))


def of_execution(id_: sa.Column[str], *names: str) -> list[sa.Label[Any]]:
    """Scalar subqueries. For a join, PostgreSQL may keep a plan that scans a table since grown."""
    return [sa.select(E[name]).where(E.id == id_).scalar_subquery().label(name) for name in names]


_HOLDER = READ.add_columns(*of_execution(G.execution_id, "id", "status", "ending", "version"))
_LEVEL = sa.select(sa.func.current_setting(word("transaction_isolation")))


def _may_see_the_past(tx: Tx) -> bool:
    """Whether it is a caller's transaction that may be reading from an old snapshot."""
    if not (tx.db.dialect.row_locks and tx.db.in_transaction()):
        return False
    return tx.db.dialect.gap_locks or tx.run(_LEVEL).scalar() != "read committed"


def _on_our_own(tx: Tx, query: Query, **values: Any) -> Row | None:
    with joining(tx.db, None):
        return tx.db.work(lambda own: own.run(query, **values).first(), atomic=False)


def committed(tx: Tx, query: Query, **values: Any) -> Row | None:
    """The first row as it is now. It may lack what the caller's transaction has written."""
    if _may_see_the_past(tx):
        return _on_our_own(tx, query, **values)
    return tx.run(query, **values).first()


def state_of(tx: Tx, execution_id: str | None) -> Row | None:
    """An execution as it is now, with this transaction's changes. Locks nothing."""
    if execution_id is None:
        return None
    seen = tx.run(STATE, id=execution_id).first()
    latest = _on_our_own(tx, STATE, id=execution_id) if _may_see_the_past(tx) else None
    # A cancel or a retry raises the version, so a higher one is this transaction's own.
    return seen if latest is None or (seen and seen.version > latest.version) else latest


def is_joined(merge: Merge, slot: Slot | Row, holder: Row | None) -> bool:
    """Whether a `Unique` start goes to the holder, which is None if it has been pruned."""
    if holder is not None and holder.status != Status.COMPLETED:
        return holder.ending is None
    began = slot.opened_at
    return merge.within is not None and began is not None and slot.now < began + merge.within


def join(tx: Tx, merge: Merge) -> str | None:
    """The execution that a `Unique` start joins. It takes no lock, and so holds nobody up."""
    in_transaction = tx.db.in_transaction()
    # On SQLite, a transaction that reads first fails at once if another writes meanwhile.
    if in_transaction and not tx.db.dialect.row_locks:
        return None
    found = committed(tx, _HOLDER, digest=merge.digest)
    if found is None or not is_joined(merge, found, found if found.id else None):
        return None
    seen = tx.run(STATE, id=found.id).first() if in_transaction and found.id else None
    return None if seen and seen.version > found.version and seen.ending else found.execution_id
