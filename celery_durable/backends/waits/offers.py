"""Offering locked events to the executions that they concern, and noting what became of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, args, chunks, many, word
from celery_durable.backends.executions.holds import is_wary, locked_by_others, with_holds
from celery_durable.backends.executions.scheduling import RAISE_VERSION
from celery_durable.backends.schema import events, executions, holds, steps
from celery_durable.backends.waits.delivery import (
    StoredEvent,
    deliver,
    lock_executions,
    with_earlier,
)
from celery_durable.core.events import is_defined
from celery_durable.core.states import EventStatus, Kind, StepStatus

E, S, V, H = executions.c, steps.c, events.c, holds.c


def out_of_reach(tx: Tx, batch: Sequence[StoredEvent], targets: Collection[str]) -> set[str]:
    """The targets for which these events must be held. Usually it needs no statement."""
    # Those with holds get their events in order, behind the ones that they are owed.
    behind = with_holds(tx, targets) if batch[-1].row.any_held else set()
    behind |= tx.db.refused_owed.current().intersection(targets)
    return behind | (stuck(tx, batch, set(targets) - behind) if is_wary(tx) else set())


_CANCELLED_BY = sa.select(S.execution_id).where(
    S.execution_id.in_(many("ids")),
    S.status == word(StepStatus.WAITING),
    S.event.in_(many("names")),
    S.event.is_not(None),
    S.kind == word(Kind.CANCEL_ON),
)
_PARENT = executions.alias("parent")
_CHILDREN = sa.select(E.id, E.parent_id).where(
    _PARENT.c.id.in_(many("ids")), E.parent_id == _PARENT.c.id, E.seq > _PARENT.c.seq
)


def stuck(tx: Tx, batch: Sequence[StoredEvent], targets: Collection[str]) -> set[str]:
    """The targets that delivery would have to wait for. Locks the others, and does not wait."""
    found = locked_by_others(tx, targets)
    free, names = list(set(targets) - found), list({event.name for event in batch})
    if not (free and names):
        return found
    # A cancel locks the descendants too. Each of them maps to the targets above it.
    roots = {each: {each} for each in tx.run(_CANCELLED_BY, ids=free, names=names).scalars()}
    while roots:
        children = (row for ids in chunks(list(roots)) for row in tx.run(_CHILDREN, ids=ids))
        roots = {child: roots[parent] for child, parent in children}
        found.update(*(roots[child] for child in locked_by_others(tx, roots)))
    return found


def offer(
    tx: Tx, batch: Sequence[StoredEvent], targets: Collection[str]
) -> tuple[dict[str, Row], set[int]]:
    """Lock the targets and deliver to them. Gives their rows, and the events that they took."""
    locked = lock_executions(tx, targets)
    alone = not (locked and batch) or _are_oldest(batch)
    return locked, deliver(tx, locked, batch if alone else with_earlier(tx, batch, locked))


def _are_oldest(batch: Sequence[StoredEvent]) -> bool:
    """Whether no undispatched event can lie before them or among them."""
    first, last = batch[0].seq, batch[-1].seq
    return getattr(batch[0].row, "oldest", None) == first and last - first + 1 == len(batch)


_THESE = V.seq.in_(many("seqs"))
_DONE = events.update().where(_THESE).values(args(events, "status", "error", "checked"))
_DONE = _DONE.values(due_at=None)
_SET_ASIDE = events.update().where(_THESE).values(due_at=None)
_HELD = sa.select(V.seq).where(_THESE, sa.exists().where(H.event_seq == V.seq))


def without_held(tx: Tx, batch: Sequence[StoredEvent]) -> list[StoredEvent]:
    """The others stay pending, but no dispatcher takes them up again."""
    held = set(tx.run(_HELD, seqs=[event.seq for event in batch]).scalars()) if batch else set()
    if held:
        tx.run(_SET_ASIDE, seqs=list(held))
    return [event for event in batch if event.seq not in held]


def mark_dispatched(
    tx: Tx, batch: Sequence[StoredEvent], locked: Mapping[str, Row], taken: Collection[int]
) -> None:
    outcomes: dict[tuple[EventStatus, str | None, bool], list[int]] = defaultdict(list)
    for event in batch:
        tx.post_commit.dispatched[event.seq] = (event.name, event.addressee)
        addressee = locked.get(event.addressee or "")
        if event.rejection:
            status = EventStatus.REJECTED
        elif event.addressee is None or event.seq in taken:
            status = EventStatus.DISPATCHED
        elif addressee is not None and addressee.ended_at is not None:
            status = EventStatus.FINISHED
        else:
            status = EventStatus.BUFFERED
        outcomes[status, event.rejection, event.row.checked or is_defined(event.name)].append(
            event.seq
        )
    # A subscription that is being opened now sees the new version, and reads its inbox again.
    if buffered := {event.addressee for event in batch if event.seq not in taken} & locked.keys():
        tx.run(RAISE_VERSION, ids=list(buffered))
    for (status, error, checked), seqs in outcomes.items():
        tx.run(_DONE, seqs=seqs, status=status, error=error, checked=checked)
