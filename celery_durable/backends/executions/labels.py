"""Writing an execution's labels."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.sql import arg
from celery_durable.backends.schema import executions, labels

E, L = executions.c, labels.c

#: Joins an execution to its labels, and to none that an earlier one has left under its `seq`.
ITS_OWN = sa.and_(L.execution_seq == E.seq, L.created_at == E.created_at)
DELETE_LABELS = labels.delete().where(L.execution_seq == arg("seq"))
