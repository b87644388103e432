"""Notes that a merged value needs looking at. `merges.tidying` acts on them.

A caller's open transaction may hold a value's row for as long as it likes. So an end, a dispatcher
or a sender leaves a chore, which never waits for a lock, and does not take that row itself.
"""

from __future__ import annotations

import uuid

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import NOW, args, later
from celery_durable.backends.schema import merge_chores

_SUBJECTS = ("execution_id", "send_id", "event", "event_seq", "start")
_ADD = (
    merge_chores.insert()
    .inline()
    .values(**args(merge_chores, "id", "digest", *_SUBJECTS), created_at=NOW, due_at=later("after"))
)
ANY_DUE = sa.select(sa.func.min(merge_chores.c.due_at)).scalar_subquery() <= NOW


def add_chore(tx: Tx, digest: str, *, after: int = 0, **subject: object) -> None:
    """Locks nothing. One that is due at once is done after the commit, or else by the sweeper."""
    fields = {**dict.fromkeys(_SUBJECTS), **subject}
    tx.run(_ADD, id=uuid.uuid4().hex, digest=digest, after=after, **fields)
    if not after:
        tx.post_commit.merges[digest] = None
