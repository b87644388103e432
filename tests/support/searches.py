"""Asking `executions.list`, and filling a store with labelled executions."""

import sqlalchemy as sa

from celery_durable import executions
from celery_durable.backends import schema
from tests.support.costs import copy_execution

E, L = schema.executions.c, schema.labels.c


def add_copies(store, execution_id, count):
    """With its labels. The planner is then given statistics, as it would be in time."""
    with store.connections.borrow() as connection:
        last = connection.execute(sa.select(sa.func.max(E.seq))).scalar()
    copy_execution(store, execution_id, count)
    with store.connections.borrow() as connection:
        seq = connection.execute(sa.select(E.seq).where(E.id == execution_id)).scalar()
        rest = [column for column in L if column is not L.execution_seq]
        rows = (
            sa.select(E.seq, *rest).join(schema.labels, L.execution_seq == seq).where(E.seq > last)
        )
        connection.execute(schema.labels.insert().from_select([L.execution_seq, *rest], rows))
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")


def ids(rig, *args, **filters):
    return [each.id for each in executions.list(*args, **filters, app=rig.app)]


def labels_of(rig, task):
    """Oldest first."""
    return [each.labels for each in executions.list(task=task, app=rig.app)][::-1]
