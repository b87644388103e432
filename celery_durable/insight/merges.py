"""What there is to say of an execution whose task has `merge=`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery_durable.backends.merges.batches import read_items
from celery_durable.backends.merges.mail import read_mail
from celery_durable.backends.merges.starts import STALE_COPIES, read_rival, read_slot
from celery_durable.backends.store import SqlStore
from celery_durable.core.merging import Merge
from celery_durable.core.states import Status
from celery_durable.insight.findings import Finding, moment, quoted, span
from celery_durable.insight.wording import execution_link, worded


def described(row: Any) -> str | None:
    """Its rule. The value is among its labels."""
    return None if row.merge is None else Merge.load(row.merge).kind.title()


def may_be_gathering(row: Any) -> bool:
    """Whether it is a batch whose stored arguments may lack some of its items."""
    return bool(row.merge and Merge.load(row.merge).kind == "batch" and not row.passes)


def with_items(store: SqlStore, row: Any) -> str:
    """Its arguments, with all that a batch has taken so far."""
    items = read_items(store, row.id) if may_be_gathering(row) else []
    values = store.values
    return values.as_batch([values.in_batch(row.arguments), *items]) if items else row.arguments


def why_pending(store: SqlStore, row: Any) -> str | None:
    """Completes "It is pending: ...", if merging is what keeps it so."""
    if row.merge is None or row.passes or row.restarts or row.ending:
        return None
    merge = Merge.load(row.merge)
    slot = read_slot(store, merge)
    if slot is None or slot.execution_id != row.id:
        return None
    if slot.predecessor_id is not None:
        return f"it begins once its predecessor {execution_link(slot.predecessor_id)} has ended"
    if merge.kind == "unique" or row.run_at is None or row.run_at <= row.now:
        return None
    at = moment(row.run_at, row.now)
    if merge.kind == "batch":
        gathered = f"{slot.item_count:,} of {merge.size:,} items"
        return f"its batch has {gathered}, and it begins when that is full, or at {at}"
    most = merge.max_wait and f", up to {moment(slot.opened_at + merge.max_wait, row.now)}"
    return (
        f"it is debounced, and begins at {at}. Each start until then puts that off to "
        f"{span(merge.period)} after itself{most or ''}"
    )


def why_no_retry(store: SqlStore, row: Any) -> str | None:
    """A sentence, if merging would have its retry refused."""
    merge = row.merge and Merge.load(row.merge)
    if not (merge and merge.kind == "unique" and row.ended_at):
        return None
    if merge.has_stale_copies:
        return f"It cannot be retried: {STALE_COPIES}."
    if (rival := read_rival(store, row.id, merge)) is None:
        return None
    until = "that one has ended" if rival.is_live else "within= has passed"
    return (
        f"Its successor {execution_link(rival.id)} has its value, so it cannot be retried until "
        f"{until}."
    )


def merge_findings(store: SqlStore, row: Any, *, may_retry: bool) -> Iterator[Finding]:
    merge = row.merge and Merge.load(row.merge)
    if not (merge and merge.kind == "unique" and row.ended_at):
        return
    mail = read_mail(store, row.id)
    if not mail.unread:
        return
    first = mail.unread[0]
    events = (
        f"{len(mail.unread):,} event(s) that were sent to its signature, of which the first is "
        f"{quoted(first.name)} (id {quoted(first.event_id)}),"
    )
    pass_on = worded("`celery durable pass-on`", on_a_page="“Pass events on”")
    if row.status != Status.COMPLETED:
        message = f"{events} stay unread, and go to no other execution, as it did not complete."
        advice = f"{pass_on} gives them to its successor, or starts one."
        if may_retry:
            advice += " Or else retry it, and it reads them itself."
    elif mail.would_loop(merge):
        message = f"{events} stay unread: it was started for them, and read none."
        advice = f"Have the task wait for them. Then {pass_on} gives them to a new execution."
    else:
        message = f"{events} have yet to go to a new execution."
        advice = "A sweeper passes them on, once no open transaction holds its value."
    yield Finding("not_passed_on", message, advice, event_id=first.event_id)
