"""Writing an execution's labels.

A start carries its labels, and they are written wherever arguments are. For `ctx.label`, see
`core.engine.labels`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.sql import PerDialect, Row, arg, args
from celery_durable.backends.db.steps import StepTransaction
from celery_durable.backends.executions.claims import HELD, retry_on_outage, write_for_show
from celery_durable.backends.schema import executions, labels
from celery_durable.core.labels import ANY_NAME, digest
from celery_durable.core.records import Claim, Labels

E, L = executions.c, labels.c

#: Joins an execution to its labels, and to none that an earlier one has left under its `seq`.
ITS_OWN = sa.and_(L.execution_seq == E.seq, L.created_at == E.created_at)
DELETE_LABELS = labels.delete().where(L.execution_seq == arg("seq"))

_THIS = E.id == arg("id")
_FIELDS = args(labels, "digest", "value_digest", "name", "value")


def _insert_where(*conditions: Any) -> PerDialect:
    row = sa.select(E.seq, E.created_at, *_FIELDS.values()).where(*conditions)
    names = ["execution_seq", "created_at", *_FIELDS]
    return PerDialect(
        lambda dialect: dialect.or_ignore(dialect.insert(labels).from_select(names, row))
    )


# In a caller's transaction on MySQL, a search by id would also lock the gap beside that id.
_ADD = _insert_where(E.seq == arg("seq"))
_ADD_IF_SAME_START = _insert_where(
    _THIS, E.task == arg("task"), E.fingerprint == arg("fingerprint"), E.passes == 0
)
_ADD_TO_ROW = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(labels).values(**_FIELDS, **args(labels, "execution_seq", "created_at"))
    )
)
_ADD_IF_HELD = _insert_where(HELD)
_REMOVE = DELETE_LABELS.where(L.name == arg("name"))
_REMOVE_IF_HELD = labels.delete().where(
    L.execution_seq == sa.select(E.seq).where(HELD).scalar_subquery(), L.name == arg("name")
)


def _rows(tx: Tx, new: Labels | None, **owner: Any) -> Iterator[dict[str, Any]]:
    values = tx.db.values
    for name, texts in (new or {}).items():
        for identity, text in texts.items():
            named, alone = (digest(each, identity, values) for each in (name, ANY_NAME))
            yield {**owner, "name": name, "value": text, "digest": named, "value_digest": alone}


def add_labels(tx: Tx, seq: int, new: Labels | None) -> None:
    """Beside the values that it has. The caller has locked the execution, or has inserted it."""
    tx.run_each(_ADD, _rows(tx, new, seq=seq))


def add_to_row(tx: Tx, row: Row, new: Labels) -> None:
    """The same, with no read: callers' SERIALIZABLE transactions would conflict over one."""
    add_to_rows(tx, [(row, new)])


def add_to_rows(tx: Tx, labelled: Iterable[tuple[Row, Labels | None]]) -> None:
    each = (
        _rows(tx, new, execution_seq=row.seq, created_at=row.created_at)
        for row, new in labelled
        if new
    )
    tx.run_each(_ADD_TO_ROW, itertools.chain.from_iterable(each))


def add_unless_repeat(tx: Tx, execution_id: str, task: str, fingerprint: str, new: Labels) -> None:
    """Right behind an insert whose outcome is not known yet, and so in the same round trip."""
    owner = {"id": execution_id, "task": task, "fingerprint": fingerprint}
    tx.run_each(_ADD_IF_SAME_START, _rows(tx, new, **owner))


def replace_labels(tx: Tx, seq: int, new: Labels | None) -> None:
    """Those of other names stay. The caller has locked the execution."""
    tx.run_each(_REMOVE, ({"seq": seq, "name": name} for name in new or ()))
    add_labels(tx, seq, new)


def replace_if_held(tx: Tx, claim: Claim, new: Labels | None) -> None:
    """The same, for a pass, which may have yet to hear that it has lost its claim."""
    held = {"id": claim.id, "token": claim.token}
    tx.run_each(_REMOVE_IF_HELD, ({**held, "name": name} for name in new or ()))
    tx.run_each(_ADD_IF_HELD, _rows(tx, new, **held))


_STORED = sa.select(L.name, L.digest).where(_THIS, ITS_OWN)


@retry_on_outage
@autocommit
def stored_labels(tx: Tx, claim: Claim) -> dict[str, set[str]]:
    """The digests under each name."""
    found: dict[str, set[str]] = {}
    for name, value in tx.run(_STORED, id=claim.id):
        found.setdefault(name, set()).add(value)
    return found


_LOCK = sa.select(E.seq).where(HELD).with_for_update()


@retry_on_outage
def set_labels(db: Database, claim: Claim, new: Labels) -> None:
    """Locks the execution. A transactional step keeps them for `save_with_checkpoint`."""

    def write(tx: Tx) -> None:
        locked = tx.run(_LOCK, id=claim.id, token=claim.token)
        if tx.is_pipelined or locked.first():
            replace_if_held(tx, claim, new)

    if isinstance(step := db.outer_transaction(), StepTransaction):
        step.labels.update(new)
    else:
        write_for_show(db, lambda: db.work(write))


_KEYS = sa.select(E.seq, E.created_at, L.name, L.digest).outerjoin(labels, ITS_OWN).where(_THIS)
_REMOVE_ONE = DELETE_LABELS.where(L.digest == arg("digest"), L.created_at == arg("created_at"))


def save_with_checkpoint(db: Database, claim: Claim, step: StepTransaction) -> None:
    """In a step's transaction, once its record is written."""
    if step.unchecked is None:
        db.work(lambda tx: replace_if_held(tx, claim, step.labels))
        return
    # Its claim is checked on another connection, which even a read of the execution could block.
    with joining(db, None):
        rows = db.work(lambda tx: tx.run(_KEYS, id=claim.id).all(), atomic=False)

    def write(tx: Tx) -> None:
        tx.run_each(_REMOVE_ONE, (row._asdict() for row in rows if row.name in step.labels))
        add_to_row(tx, rows[0], step.labels)

    if rows:
        db.work(write)
