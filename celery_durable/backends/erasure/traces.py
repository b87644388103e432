"""What an ended execution has left where no index leads, and the ids that Celery knows it by.

These are searched without a lock, for many executions at once. Only a retry could add to them.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import Row, arg, many, word
from celery_durable.backends.limits.gates import OWNER_LENGTH, owner_mark
from celery_durable.backends.merges.starts import MERGED
from celery_durable.backends.retention.rounds import has_any
from celery_durable.backends.schema import admissions, events, executions, matches
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.states import EventStatus

A, E, V, M = admissions.c, executions.c, events.c, matches.c


@dataclass
class Traces:
    #: The number of each broadcast that reached it, with the key that it reached.
    matches: list[tuple[int, str]] = field(default_factory=list)
    #: The gates whose rates still count its permits.
    gates: set[str] = field(default_factory=set)
    #: The ids of the bare messages that were merged into it, by the number of each one's note.
    notes: dict[int, str] = field(default_factory=dict)
    #: The ids of the starts that were merged into it.
    merged: set[str] = field(default_factory=set)


_MATCHES = sa.select(M.execution_id, M.event_seq, M.key).where(
    M.execution_id.in_(many("ids")), has_any(V.seq == M.event_seq, V.addressee.is_(None))
)
_OWNER = sa.func.substr(A.ticket, 1, OWNER_LENGTH)
_ADMITTED = sa.select(_OWNER, A.gate).where(_OWNER.in_(many("marks")))
_MERGED = sa.select(E.id, E.merged).where(E.id.in_(many("ids")), E.merged.is_not(None))
_NOTES = (
    # One that cannot be opened holds only ids, and must not hold up the erasure.
    sa.select(V.seq, V.send_id, shown(V.payload))
    .where(V.name == word(MERGED), V.sent_at >= arg("since", sa.BigInteger))
    .where(V.seq > arg("after"))
    .order_by(V.seq)
    .limit(10_000)
)


@autocommit
def read_traces(tx: Tx, members: Sequence[Row]) -> dict[str, Traces]:
    found: dict[str, Traces] = defaultdict(Traces)
    for execution_id, seq, key in tx.run(_MATCHES, ids=[row.id for row in members]):
        found[execution_id].matches.append((seq, key))
    owners = {owner_mark(row.id): row.id for row in members}
    for mark, gate in tx.run(_ADMITTED, marks=list(owners)):
        found[owners[mark]].gates.add(gate)
    if merging := {row.id: row.created_at for row in members if row.merge is not None}:
        for execution_id, merged in tx.run(_MERGED, ids=list(merging)):
            found[execution_id].merged.update(merged.split("\n"))
        after = 0
        while notes := tx.run(_NOTES, since=min(merging.values()), after=after).all():
            for note in notes:
                if (taker := json.loads(note.payload)) in merging:
                    found[taker].notes[note.seq] = note.send_id
                    found[taker].merged.add(note.send_id)
            after = notes[-1].seq
    return found


#: The id of the `send_event` task that has an event's receipt. The library's own events have none.
RECEIPT_ID = sa.case((~V.name.between(RESERVED_PREFIX, f"{RESERVED_PREFIX}~"), V.send_id)).label(
    "receipt_id"
)
ADDRESSED = sa.select(V.seq, RECEIPT_ID).where(V.addressee.in_(many("ids")))
_SPENT = ADDRESSED.where(V.status == word(EventStatus.DISPATCHED)).limit(1000)


@autocommit
def read_addressed(tx: Tx, ids: Sequence[str], *, spent: bool = False) -> Sequence[Row]:
    """With `spent`, a page of those that a retry would not need."""
    return tx.run(_SPENT if spent else ADDRESSED, ids=list(ids)).all()
