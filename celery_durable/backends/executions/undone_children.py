"""Starting a child again for its parent's retry. `obstacles` says when that is not safe."""

from __future__ import annotations

from collections.abc import Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import KEEP_TOKENS
from celery_durable.backends.schema import executions
from celery_durable.core import tokens
from celery_durable.core.logs import logger
from celery_durable.core.records import Resume
from celery_durable.core.states import Kind

E = executions.c

_TOKENS = sa.select(E.tokens, E.generation).where(E.id == arg("id"))


def restart_child(tx: Tx, child: Row, resume: Resume) -> None:
    """From the first step that was undone, if any. The caller has locked it."""
    records = retries.outline(tx, child.id)
    undone = retries.first_undone_of(records)
    if undone is not None:
        logger.warning(
            "The child %r was undone, so it runs again from step %r, with all later steps.",
            child.id,
            undone.key,
        )
        _keep_tokens(tx, child.id, records)
    retries.restart_from(tx, child, records, None if undone is None else undone.key, resume)


def _keep_tokens(tx: Tx, execution_id: str, records: Mapping[str, Row]) -> None:
    ran = [key for key, each in records.items() if each.kind in (Kind.STEP, Kind.TRANSACTION)]
    note, generation = tx.run(_TOKENS, id=execution_id).one()
    note = tokens.next_note(note, generation, ran, retries.undone_keys(records))
    tx.run(KEEP_TOKENS, id=execution_id, tokens=note)
