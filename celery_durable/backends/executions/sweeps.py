"""Finding what is due: timers, lapsed leases, lost hints and unreported ends."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit, transaction
from celery_durable.backends.db.sealed import Unopened
from celery_durable.backends.db.sql import NOW, PerDialect, arg, chunks, later, many
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.events.log import ANY_QUEUED
from celery_durable.backends.executions import merge_chores
from celery_durable.backends.executions.claims import HINT_COLUMNS
from celery_durable.backends.executions.holds import ANY_HELD
from celery_durable.backends.schema import events, executions, gates, reviews
from celery_durable.core.records import Hint, Overdue

E, G, V = executions.c, gates.c, events.c

#: The longest pause between hints for one execution, in multiples of `redeliver_after`.
_MOST_BACKOFF = 8


class Agenda(NamedTuple):
    #: Microseconds until an execution is due, if any ever is.
    next_in: int | None
    #: An event whose dispatcher task has not come.
    neglected_event: int | None
    #: Whether the outbox holds events that are committed.
    queued: bool
    #: Whether anything is held for an execution that was locked.
    held: bool = False
    #: Microseconds until a limit is due, as when its rate has room again.
    gate_in: int | None = None
    #: Whether a start or an end has yet to reach its limits, and whether any limit is in use.
    unreviewed: bool = False
    limited: bool = False
    #: Whether a merged value has a chore that is due.
    untidy: bool | None = False

    @property
    def timers(self) -> list[int]:
        return [timer for timer in (self.next_in, self.gate_in) if timer is not None]


@PerDialect
def _AGENDA(dialect: Dialect) -> sa.Executable:  # noqa: N802
    soonest = sa.select(E.due_at).where(E.due_at.is_not(None)).order_by(E.due_at).limit(1)
    if dialect.name == "mysql":  # Its index holds the NULLs too, and it may walk through them.
        soonest = sa.select(sa.func.min(E.due_at))
    return sa.select(
        soonest.scalar_subquery() - NOW,
        sa.select(V.seq).where(V.due_at <= NOW).order_by(V.due_at).limit(1).scalar_subquery(),
        ANY_QUEUED,
        ANY_HELD,
        sa.select(sa.func.min(G.due_at)).where(G.due_at.is_not(None)).scalar_subquery() - NOW,
        sa.select(reviews.c.execution_id).exists(),
        sa.select(G.id).exists(),
        merge_chores.ANY_DUE,
    )


@autocommit
def read_agenda(tx: Tx) -> Agenda:
    """All that an idle sweep costs: one statement, with a few index lookups and no lock."""
    return Agenda(*tx.run(_AGENDA).one())


_THESE = E.id.in_(many("ids"))
_ALREADY_HINTED = sa.case((E.hinted_at >= E.run_at, E.hinted_at))
_DUE = (
    sa.select(*HINT_COLUMNS, _ALREADY_HINTED)
    .where(E.due_at <= NOW)
    .order_by(E.due_at)
    .limit(arg("limit", sa.Integer))
    .with_for_update(skip_locked=True)
)
_LOOK_AGAIN = (
    executions.update()
    .where(_THESE)
    .values(due_at=later("grace"), hinted_at=sa.func.coalesce(_ALREADY_HINTED, NOW))
)


@transaction
def take_due(tx: Tx, limit: int) -> list[Overdue]:
    """Locks the due executions that are free, and sets when to look at them again."""
    due = [Overdue(Hint(*row[:3]), row[3]) for row in tx.run(_DUE, limit=limit)]
    if due:
        tx.run(_LOOK_AGAIN, ids=[item.hint.id for item in due], grace=tx.db.redeliver_after)
    for hint, _ in due:
        if isinstance(hint.route, Unopened):
            what = "An execution is due, and is left for a worker that can read it"
            tx.db.vault.log(what, hint.route.error, hint.id)
    return [item for item in due if not isinstance(item.hint.route, Unopened)]


_RUNNABLE = executions.update().where(_THESE, E.run_at <= NOW)
_WAITED = NOW - E.run_at
_MOST = arg("most", sa.BigInteger)
_REPEATED = _RUNNABLE.values(
    hinted_at=NOW, due_at=NOW + sa.case((_WAITED < _MOST, _WAITED), else_=_MOST)
)
_UNHINTED = _RUNNABLE.values(hinted_at=None, due_at=NOW)
_EVENT_UNHINTED = (
    events.update().where(V.seq.in_(many("seqs")), V.due_at.is_not(None)).values(due_at=NOW)
)


@autocommit
def note_repeated(tx: Tx, ids: Collection[str]) -> None:
    """Their hints were sent again. The next pause is as long as they have waited, so it doubles."""
    tx.run(_REPEATED, ids=list(ids), most=_MOST_BACKOFF * tx.db.redeliver_after)


@autocommit
def note_unhinted(tx: Tx, ids: Collection[str]) -> None:
    """Their hints could not be sent, so the next sweep need not wait for them to be missed."""
    for some in chunks(list(ids)):
        tx.run(_UNHINTED, ids=some)


@autocommit
def note_event_unhinted(tx: Tx, *seqs: int) -> None:
    tx.run(_EVENT_UNHINTED, seqs=list(seqs))
