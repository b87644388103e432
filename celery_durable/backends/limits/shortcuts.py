"""Taking and freeing a permit that nobody waits for, each in one round trip.

No statement here waits for the reply to another, so each carries its own condition. Where one finds
that others are in the way, it leaves the work to a `Desk`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import NOW, arg, args, many, word
from celery_durable.backends.executions.checkpoints import record_unchecked
from celery_durable.backends.executions.claims import HELD, LATEST, update_claim
from celery_durable.backends.executions.labels import replace_if_held
from celery_durable.backends.limits.desk import DELETE_ROW, serve
from celery_durable.backends.limits.gates import (
    DELETE_IF_IDLE,
    THIS_GATE,
    new_ticket_id,
    open_gates,
)
from celery_durable.backends.limits.lines import THIS_ROW, is_awaited
from celery_durable.backends.schema import admissions, executions, gates, tickets
from celery_durable.core.records import Claim, Demand, Record, Ticket
from celery_durable.core.states import Holder, TicketStatus

A, E, G, T = admissions.c, executions.c, gates.c, tickets.c

_IS_CLAIMED = sa.select(E.id).where(HELD).exists()
_THESE = G.id.in_(many("ids"))
_ARE_AWAITED = is_awaited(T.gate.in_(many("ids")))
_USED = G.reserved + G.admitted
_OLD = sa.select(sa.func.count()).where(A.gate == G.id, A.at <= NOW - G.period).correlate(gates)
_IS_FULL = sa.or_(
    G.holders >= G.concurrency,
    sa.and_(G.rate <= _USED, _USED - _OLD.scalar_subquery() >= G.rate),
)
_EACH = gates.alias("each_gate")
_NEW = {
    "id": arg("ticket", T.id.type),
    "gate": _EACH.c.id,
    "execution_id": arg("id", T.execution_id.type),
    **args(tickets, "key", "holder", "gates"),
    "status": word(TicketStatus.HELD),
    "place": NOW,
}
_ISSUE = tickets.insert().from_select(
    list(_NEW),
    sa.select(*_NEW.values()).where(
        _EACH.c.id.in_(many("ids")),
        _IS_CLAIMED,
        ~sa.exists().where(_THESE, _IS_FULL),
        ~_ARE_AWAITED,
        # As from this very call, if its reply was lost.
        ~sa.exists().where(T.execution_id == _NEW["execution_id"], T.key == _NEW["key"]),
    ),
)
_EXISTS = sa.exists().where(THIS_ROW)
_COUNT = gates.update().where(THIS_GATE, _EXISTS).values(holders=G.holders + 1)
_COUNT_WITH_RATE = _COUNT.values(
    admitted=G.admitted + 1, due_at=sa.func.coalesce(G.due_at, NOW + G.period)
)
_ADMIT = admissions.insert().from_select(
    ["gate", "at", "ticket"], sa.select(T.gate, NOW, T.id).where(THIS_ROW)
)
FLAG = executions.update().where(HELD).values(limited=True)
_IF_ISSUED = LATEST.add_columns(sa.exists().where(T.id == arg("ticket")).label("issued"))


@transaction
def take_if_free(
    tx: Tx, claim: Claim, key: str, holder: Holder, demands: Sequence[Demand]
) -> Ticket | None:
    """Locks the execution, then the gates."""
    held, new = {"id": claim.id, "token": claim.token}, new_ticket_id(claim.id)
    ids = [demand.gate for demand in demands]
    tx.run(FLAG, **held)
    replace_if_held(tx, claim, claim.unsaved_labels)
    open_gates(tx, demands)
    tx.run(_ISSUE, **held, ticket=new, key=key, holder=holder, ids=ids, gates=" ".join(ids))
    for demand in demands:
        row = {"ticket": new, "gate": demand.gate}
        tx.run(_COUNT if demand.terms.rate is None else _COUNT_WITH_RATE, **row)
        if demand.terms.rate is not None:
            tx.run(_ADMIT, **row)
        tx.run(DELETE_IF_IDLE, gate=demand.gate)
    tx.commit()
    latest = tx.run(_IF_ISSUED, **held, ticket=new).first()
    update_claim(tx, claim, latest)
    if latest is None or not latest.issued:
        return None
    terms = {demand.gate: demand.terms for demand in demands}
    return Ticket(new, holder, TicketStatus.HELD, terms, claim.now, was_free=True)


# If this process dies before it has served those who came meanwhile, the sweeper does.
_DISCOUNT = (
    gates.update()
    .where(THIS_GATE, _EXISTS, _IS_CLAIMED)
    .values(holders=G.holders - 1)
    .values(due_at=sa.case((is_awaited(T.gate == arg("gate")), NOW), else_=G.due_at))
)
_DELETE = DELETE_ROW.where(_IS_CLAIMED)
UNFLAG = (
    executions.update()
    .where(HELD, ~sa.exists().where(T.execution_id == arg("id")))
    .values(limited=None)
)
_IF_AWAITED = LATEST.add_columns(_ARE_AWAITED.label("awaited"))


@transaction
def record_and_free(tx: Tx, claim: Claim, record: Record, ticket: Ticket) -> None:
    """For a ticket that is held. Locks the execution, then the gates."""
    held, ids = {"id": claim.id, "token": claim.token}, list(ticket.terms)
    record_unchecked(tx, claim, record)
    open_gates(tx, (), ids)
    for gate in ids:
        tx.run(_DISCOUNT, **held, ticket=ticket.id, gate=gate)
        tx.run(_DELETE, **held, ticket=ticket.id, gate=gate)
        tx.run(DELETE_IF_IDLE, gate=gate)
    tx.run(UNFLAG, **held)
    tx.commit()
    latest = tx.run(_IF_AWAITED, **held, ids=ids).first()
    update_claim(tx, claim, latest)
    if latest is not None and latest.awaited:
        tx.post_commit.remainders.append(functools.partial(serve, tx.db, ids))
