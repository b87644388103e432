"""Send or start. Each function takes any event, and stores an ordinary one as `events.log` does."""

from __future__ import annotations

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.events import log
from celery_durable.backends.events.log import Sent
from celery_durable.backends.events.mailboxes import execution_at
from celery_durable.backends.executions import checkpoints
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.executions.merge_chores import add_chore
from celery_durable.backends.merges import slots
from celery_durable.backends.merges.mail import start_for
from celery_durable.backends.merges.rules import merge_into
from celery_durable.backends.merges.tidying import enter
from celery_durable.core.merging import Merge
from celery_durable.core.records import Claim, Envelope, Record, Start


def store_event(db: Database, envelope: Envelope) -> Sent:
    if envelope.start is None:
        return log.store_event(db, envelope)
    return transaction(send_or_start)(db, envelope)


def _start_of(envelope: Envelope) -> tuple[Start, Merge]:
    start = start_for(envelope.start or "", envelope.send_id)._replace(by_caller=True)
    return start._replace(id=envelope.addressee or ""), Merge.load(start.merge)


def send_or_start(tx: Tx, envelope: Envelope) -> Sent:
    """Locks the slot. Whatever follows the holder's end needs that too, and so sees the event."""
    start, merge = _start_of(envelope)
    slot = enter(tx, merge.digest)
    log.empty_outbox(tx)
    sent = log.find_event(tx, envelope)  # A repeat starts nothing.
    if sent is None:
        sent = log.insert_event(tx, envelope._replace(addressee=merge_into(tx, slot, start)))
    slots.save(tx, slot)
    return sent


def queue_event(db: Database, envelope: Envelope) -> str | None:
    """In a caller's transaction. Gives the execution, if the event was sent to a signature."""
    addressee = None if envelope.start is None else transaction(find_addressee)(db, envelope)
    log.queue_event(db, envelope._replace(addressee=addressee or envelope.addressee))
    return addressee


def find_addressee(tx: Tx, envelope: Envelope) -> str:
    """Locks the slot only if there is an execution to start."""
    start, merge = _start_of(envelope)
    if not tx.db.dialect.row_locks:
        tx.db.take_write_lock()
    if first := slots.committed(tx, log.FIRST, identity=log.identity_of(envelope)):
        return execution_at(tx, first.execution_id) or start.id
    addressee = slots.join(tx, merge)
    if addressee is None:
        slot = enter(tx, merge.digest)
        addressee = merge_into(tx, slot, start)
        slots.save(tx, slot)
    if addressee != start.id:  # It may end before the caller commits.
        add_chore(tx, merge.digest, execution_id=addressee, send_id=envelope.send_id)
    return addressee


def record_and_send(db: Database, claim: Claim, record: Record, envelope: Envelope) -> None:
    send = checkpoints.record_and_send if envelope.start is None else _record_and_send
    send(db, claim, record, envelope)


@retry_on_outage
@transaction
def _record_and_send(tx: Tx, claim: Claim, record: Record, envelope: Envelope) -> None:
    """Locks the slot, then the sender's execution."""
    sent = send_or_start(tx, envelope)
    lock_claim(tx, claim)
    checkpoints.write_record(tx, claim.id, record)
    tx.post_commit.events.append(sent.seq)
