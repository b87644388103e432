"""An id may be used again once its execution is pruned. The new one inherits nothing.

`seq` tells an execution from an earlier one with its id: a child's is higher than its parent's.
Pruning takes an execution's events out of its inbox.
"""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import arg, chunks, many, word
from celery_durable.backends.schema import events, matches
from celery_durable.core.records import Claim, Interest
from celery_durable.core.states import KEPT, EventStatus

V, M = events.c, matches.c

_GONE = "gone-"
#: For an event that was addressed to an execution which has been pruned since.
IS_FOR_A_NAMESAKE = V.identity.startswith(word(_GONE))

_ADDRESSED = sa.select(V.seq, V.addressee).where(
    V.addressee.in_(many("ids")), V.status != word(EventStatus.PENDING), ~IS_FOR_A_NAMESAKE
)
_LOCK = sa.select(V.seq).where(V.seq.in_(many("seqs"))).with_for_update(skip_locked=True)
_ENDS = sa.select(V.seq).where(V.addressee == arg("id"), V.name == arg("event"), ~IS_FOR_A_NAMESAKE)
# Out of the inbox, and no longer the event that a later one with its `event_id` would repeat.
_DISOWN = (
    events.update()
    .where(V.seq == arg("seq"))
    .values(
        identity=sa.case(
            # One that was sent to a signature is known by that, whichever execution got it.
            (V.start.is_not(None), V.identity),
            else_=word(_GONE).concat(sa.cast(V.seq, sa.String(20))),
        ),
        status=sa.case(
            (V.status.in_([word(each) for each in KEPT]), word(EventStatus.DISPATCHED)),
            else_=V.status,
        ),
    )
)


def lock_addressed(tx: Tx, execution_ids: Sequence[str]) -> dict[str, list[int]]:
    """Lock the events of executions that are to be pruned. Leaves out any with one that is held."""
    found: dict[str, list[int]] = {each: [] for each in execution_ids}
    for seq, addressee in tx.run(_ADDRESSED, ids=list(found)) if found else ():
        found[addressee].append(seq)
    parts = chunks([seq for seqs in found.values() for seq in seqs])
    locked = {seq for seqs in parts for seq in tx.run(_LOCK, seqs=seqs).scalars()}
    return {each: seqs for each, seqs in found.items() if locked.issuperset(seqs)}


def disown_ends(tx: Tx, parent_id: str, event: str) -> None:
    """For a child that is being started, and so cannot have ended yet."""
    # Read first, because MySQL would lock the gaps in the index that an update searched.
    disown(tx, tx.run(_ENDS, id=parent_id, event=event).scalars().all())


def disown(tx: Tx, seqs: Sequence[int]) -> None:
    """The events stay listed, for their own retention."""
    tx.run_each(_DISOWN, ({"seq": seq} for seq in seqs))


_OWN_WAIT = sa.and_(M.execution_id == arg("id"), M.key == arg("key"))
_TAKEN_BY_NAMESAKE = sa.select(V.seq).where(
    V.name == arg("event"),
    V.sent_at >= arg("earliest", sa.BigInteger),
    V.sent_at <= arg("created_at", sa.BigInteger),
    V.addressee.is_(None),
    sa.exists().where(M.event_seq == V.seq, _OWN_WAIT),
)
_FORGET_MATCH = matches.delete().where(M.event_seq == arg("seq"), _OWN_WAIT)


@autocommit
def inherited_matches(tx: Tx, claim: Claim, key: str, interest: Interest) -> list[int]:
    """The broadcasts in a wait's lookback that a namesake may have taken. Locks nothing."""
    window = {"earliest": claim.now - (interest.lookback or 0), "created_at": claim.created_at}
    found = tx.run(_TAKEN_BY_NAMESAKE, id=claim.id, key=key, event=interest.event, **window)
    return list(found.scalars())


def forget_matches(tx: Tx, id: str, key: str, inherited: Sequence[int]) -> None:
    """For a key's first wait, so that it can take those broadcasts too."""
    tx.run_each(_FORGET_MATCH, ({"id": id, "key": key, "seq": seq} for seq in inherited))
