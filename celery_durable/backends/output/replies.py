"""Storing a reply.

It is kept under its event's `identity`, which a repeat of the ask has too. It belongs to the
event's addressee, whoever gave it, so that the primary key lets only the first one in.
The event is found by the name, id and time of the `Event` that the task answers.
"""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import NOW, PerDialect, Row, arg, args, many, word
from celery_durable.backends.events.log import identity_for, identity_for_value
from celery_durable.backends.executions.checkpoints import write_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.schema import events, executions, matches, output
from celery_durable.core.durations import to_micros
from celery_durable.core.merging import Merge
from celery_durable.core.output import Reply
from celery_durable.core.records import Claim, Record

E, V, M, T = executions.c, events.c, matches.c, output.c

#: Spelt as the partial indexes are.
IS_REPLY = T.answers != word("")

_SENT = (
    sa.select(
        *(V.seq, V.identity, V.addressee),
        sa.select(E.created_at).where(E.id == V.addressee).scalar_subquery().label("created_at"),
        sa.exists().where(IS_REPLY, T.answers == V.identity).label("has_reply"),
    )
    .with_hint(events, "FORCE INDEX (durable_events_by_name)", "mysql")
    .where(V.name == arg("event"), V.sent_at == arg("sent_at"), V.event_id == arg("event_id"))
)
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(output).values(
            **args(output, "execution_id", "answers", "value", "error", "step"),
            **dict.fromkeys(("number", "size_before"), sa.literal_column("0")),
            replied_at=NOW,
        )
    )
)
_STORED = sa.select(T.value, T.error).where(IS_REPLY, T.answers == arg("answers"))
_DROP_OLD = output.delete().where(
    T.execution_id == arg("id"), T.replied_at.is_not(None), T.replied_at < arg("cutoff")
)


@retry_on_outage
@transaction
def record_and_reply(tx: Tx, claim: Claim, record: Record, reply: Reply) -> bool:
    """Locks the execution. False if the event has a different reply already."""
    found = tx.run(_SENT, event=reply.event, event_id=reply.event_id, sent_at=reply.sent_at)
    lock_claim(tx, claim)
    write_record(tx, claim.id, record)
    owner, created_at, sent = claim.id, claim.created_at, _meant(tx, claim, found.all())
    if sent is None:
        identities = _likely_identities(claim, reply)
    elif sent.addressee is None:  # Nobody can ask for the reply to a broadcast.
        return True
    elif sent.has_reply:
        first = tx.run(_STORED, answers=sent.identity).first()
        return first is None or tuple(first) == (reply.value, reply.error)
    else:
        identities = [sent.identity]
        if sent.created_at is not None:  # Else the addressee has been pruned.
            owner, created_at = sent.addressee, sent.created_at
    row = {"execution_id": owner, "value": reply.value, "error": reply.error, "step": record.key}
    tx.run_each(_INSERT, ({**row, "answers": identity} for identity in identities))
    _drop_old(tx, owner, created_at, claim.now)
    return True


_TAKEN = sa.select(M.event_seq).where(M.event_seq.in_(many("seqs")), M.execution_id == arg("id"))
_PARENT = sa.select(E.parent_id).where(E.id == arg("id"))


def _meant(tx: Tx, claim: Claim, sent: Sequence[Row]) -> Row | None:
    """An `Event` does not say whom it went to. Several may be alike, down to their time.

    It is then the one that this execution took, or else its nearest ancestor.
    """
    if len(sent) < 2:
        return sent[0] if sent else None
    by_seq, seen = {each.seq: each for each in sent}, set()
    execution_id: str | None = claim.id
    while execution_id is not None and execution_id not in seen:
        seen.add(execution_id)
        taken = [
            by_seq[seq] for seq in tx.run(_TAKEN, seqs=list(by_seq), id=execution_id).scalars()
        ]
        if taken:
            return min(taken, key=lambda each: (each.addressee is None, each.has_reply, each.seq))
        execution_id = tx.run(_PARENT, id=execution_id).scalar()
    return None


def _likely_identities(claim: Claim, reply: Reply) -> list[str]:
    """For an event that was pruned while its reply took its time: as if it was sent here."""
    identities = [identity_for(reply.event, claim.id, reply.event_id)]
    if claim.merge is not None:
        digest = Merge.load(claim.merge).digest
        identities.append(identity_for_value(reply.event, digest, reply.event_id))
    return identities


def _drop_old(tx: Tx, owner: str, created_at: int, now: int) -> None:
    """An execution that continues as new is never pruned, and its replies would only grow."""
    policy = tx.db.policy
    if policy.retention is not None and policy.event_retention is not None:
        cutoff = now - to_micros(max(policy.retention, policy.event_retention))
        if created_at < cutoff:
            tx.run(_DROP_OLD, id=owner, cutoff=cutoff)
