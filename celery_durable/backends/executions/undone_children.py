"""Starting an undone child again for its parent's retry, and the descendants that it replaces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import KEEP_TOKENS
from celery_durable.backends.schema import executions
from celery_durable.core import tokens
from celery_durable.core.keys import split
from celery_durable.core.logs import logger
from celery_durable.core.maps import is_member
from celery_durable.core.records import Resume
from celery_durable.core.states import Kind

E = executions.c

_STATE = sa.select(E.status, E.parent_id, E.tokens, E.generation, E.epoch).where(E.id == arg("id"))
_TAKE_A_TOKEN = (Kind.STEP, Kind.TRANSACTION, Kind.CHILD, Kind.MAP)


class Descendant(NamedTuple):
    id: str
    #: None if it has been pruned or erased.
    row: Row | None
    records: Mapping[str, Row]


def families(tx: Tx, parent_id: str, records: Iterable[Row]) -> dict[str, list[Descendant]]:
    """By the key of each child or map among these records: all the executions under it."""
    found: dict[str, list[Descendant]] = defaultdict(list)
    unseen = [(split(each.key)[0], parent_id, each.child_id) for each in records if each.child_id]
    seen = {parent_id}
    for key, parent, child_id in unseen:
        if child_id in seen:  # Reused ids can form a cycle.
            continue
        seen.add(child_id)
        row = tx.run(_STATE, id=child_id).first()
        if row is None or row.parent_id != parent:
            found[key].append(Descendant(child_id, None, {}))
            continue
        own = retries.outline(tx, child_id)
        found[key].append(Descendant(child_id, row, own))
        unseen += [(key, child_id, each.child_id) for each in own.values() if each.child_id]
    return found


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
    ran = [
        key for key, each in records.items() if each.kind in _TAKE_A_TOKEN and not is_member(each)
    ]
    undone = retries.undone_keys(records).union(
        key
        for key, family in families(tx, execution_id, records.values()).items()
        if any(retries.undone_keys(each.records) for each in family)
    )
    row = tx.run(_STATE, id=execution_id).one()
    note = tokens.next_note(row.tokens, row.generation, ran, undone)
    tx.run(KEEP_TOKENS, id=execution_id, tokens=note)
