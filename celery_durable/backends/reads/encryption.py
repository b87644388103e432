"""Whether this process can open all that a pass of an execution would read."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import COLUMNS, is_sealed
from celery_durable.backends.db.sql import arg
from celery_durable.backends.schema import executions, steps
from celery_durable.core.keyring import HEADER_SIZE

E, S = executions.c, steps.c

_OWN = sa.select(*(each for each in COLUMNS if each.table is executions)).where(E.id == arg("id"))
_ITS = S.execution_id == arg("id")


def _one_for_each_key(column: sa.Column[str]) -> sa.Executable:
    header = sa.func.substr(column, sa.literal_column("1"), sa.literal_column(str(HEADER_SIZE)))
    firsts = sa.select(sa.func.min(S.key)).where(_ITS, is_sealed(column)).group_by(header)
    return sa.select(column).where(_ITS, S.key.in_(firsts.correlate(None)))


_OF_STEPS = [_one_for_each_key(each) for each in COLUMNS if each.table is steps]


@autocommit
def check_readable(tx: Tx, execution_id: str) -> None:
    """Raises `EncryptionKeyError`. Of its steps, which may be many, it tries each key once."""
    for query in (_OWN, *_OF_STEPS):
        tx.run(query, id=execution_id).all()
