"""Passing on, at an operator's word, the mail that an execution has kept unread at its end."""

from __future__ import annotations

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.executions.endings import lock_execution
from celery_durable.backends.merges import mail, slots
from celery_durable.backends.merges.tidying import enter
from celery_durable.core.merging import Merge
from celery_durable.core.states import ENDED
from celery_durable.errors import UsageError


@transaction
def pass_on(tx: Tx, execution_id: str, digest: str) -> int:
    """Locks the slot, the events, then the execution. Gives how many have gone."""
    slot = enter(tx, digest)
    mail.lock_untaken(tx, execution_id, mail.mail_of(tx, execution_id).unread)
    row = lock_execution(tx, execution_id)
    if row.status not in ENDED:
        raise UsageError(
            f"The execution {row.id!r} is {row.status}, so it may yet read its events. Only one "
            "that has ended can pass them on."
        )
    merge = Merge.load(row.merge)
    mail.give_up_mailbox(tx, row.id, merge, passes_on=False)
    if unread := mail.mail_of(tx, row.id).unread:
        mail.forward(tx, slot, row.id, unread)
    if any(event.takers for event in unread):
        mail.set_merge(tx, row.id, merge._replace(mailbox=None, has_stale_copies=True))
    slots.save(tx, slot)
    # An earlier attempt may have been committed, and its reply lost.
    return max(tx.first_seen("passed", len(unread)), len(unread))
