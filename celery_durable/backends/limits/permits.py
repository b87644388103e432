"""What a pass does with limits: it takes permits, or places in line, and gives them back."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import many
from celery_durable.backends.executions import checkpoints, endings, scheduling
from celery_durable.backends.executions.claims import (
    LATEST,
    lock_claim,
    retry_on_outage,
    update_claim,
)
from celery_durable.backends.executions.endings import may_have_undos
from celery_durable.backends.limits import shortcuts
from celery_durable.backends.limits.desk import Desk
from celery_durable.backends.schema import gates, tickets
from celery_durable.core.records import Claim, Demand, Record, Terms, Ticket
from celery_durable.core.states import Holder, Status, TicketStatus

G, T = gates.c, tickets.c

_TICKETS = (
    sa.select(T.execution_id, T.key, T.id, T.holder, T.status, T.place, T.gate)
    .add_columns(*(G[name] for name in Terms._fields))
    .join_from(tickets, gates, G.id == T.gate)
    .where(T.execution_id.in_(many("ids")))
)


def read_tickets(tx: Tx, ids: Collection[str]) -> defaultdict[str, dict[str, Ticket]]:
    """By execution and key."""
    found: defaultdict[str, dict[str, Ticket]] = defaultdict(dict)
    for row in tx.run(_TICKETS, ids=list(ids)):
        blank = Ticket(row.id, row.holder, row.status, {}, row.place)
        found[row.execution_id].setdefault(row.key, blank).terms[row.gate] = Terms(*row[-3:])
    return found


@retry_on_outage
def tickets_of(db: Database, claim: Claim) -> dict[str, Ticket]:
    """Only the claim's holder adds or removes any, so they are read once."""
    if claim.tickets is None and claim.limited:
        claim.tickets = db.work(lambda tx: read_tickets(tx, [claim.id]), atomic=False)[claim.id]
    elif claim.tickets is None:
        claim.tickets = {}
    return claim.tickets


@retry_on_outage
def take(db: Database, claim: Claim, key: str, holder: Holder, demands: Sequence[Demand]) -> bool:
    """For a task's own limits, False also means that the claim is given up."""
    known = tickets_of(db, claim)
    ticket = known.get(key)
    is_held = ticket and ticket.status == TicketStatus.HELD and not _is_used_up(ticket, demands)
    if ticket and is_held and ticket.terms == {demand.gate: demand.terms for demand in demands}:
        return True
    claim.limited = True
    is_new = ticket is None
    # Judged here, since after a lost reply the store would show this very call's permit as used.
    used = ticket.id if ticket and _is_used_up(ticket, demands) else None
    free = shortcuts.take_if_free(db, claim, key, holder, demands) if is_new else None
    if is_new and claim.unsaved_labels:
        claim.unsaved_labels, claim.labels = {}, None
    if (ticket := free or _ask(db, claim, key, holder, demands, used)) is None:
        return True
    known[key] = ticket
    return ticket.status == TicketStatus.HELD


def _is_used_up(ticket: Ticket, demands: Sequence[Demand]) -> bool:
    """An attempt that was cut short counts towards a rate, and the next needs its own turn."""
    is_running = ticket.holder == Holder.STEP and ticket.status == TicketStatus.HELD
    return is_running and any(demand.terms.rate is not None for demand in demands)


@transaction
def _ask(
    tx: Tx, claim: Claim, key: str, holder: Holder, demands: Sequence[Demand], used: str | None
) -> Ticket | None:
    """Locks the execution, then the gates. None if a task is ending with nothing left to run."""
    tx.run(shortcuts.FLAG, id=claim.id, token=claim.token)
    lock_claim(tx, claim, checkpoint=False)
    is_ending = holder == Holder.TASK and claim.ending
    if is_ending and not may_have_undos(tx, claim.id, has_notes=claim.tries is not None):
        return None
    ticket = read_tickets(tx, [claim.id])[claim.id].get(key)
    terms = {demand.gate: demand.terms for demand in demands}
    desk, place = Desk(tx, ticket.terms if ticket else (), demands), None
    if ticket and (ticket.terms.keys() != terms.keys() or ticket.id == used):
        desk.leave(ticket)
        place = ticket.place if ticket.terms.keys() == terms.keys() else None
        ticket = None
    ticket = ticket or desk.join(claim.id, key, holder, demands, place)
    desk.serve(asking=ticket.id)
    ticket = desk.use(ticket)._replace(terms=terms)
    desk.close()
    if holder == Holder.TASK and ticket.status == TicketStatus.WAITING:
        scheduling.hold_back(tx, claim)
    return ticket


@retry_on_outage
def give_back(
    db: Database, claim: Claim, keys: Collection[str], demands: Sequence[Demand] = ()
) -> None:
    def unit(tx: Tx) -> None:
        lock_claim(tx, claim, checkpoint=False)
        drop_tickets(tx, claim, keys.__contains__, demands)

    if keys := tickets_of(db, claim).keys() & keys:
        db.work(unit)
        _forget(db, claim, keys)


def drop_tickets(
    tx: Tx, claim: Claim, is_over: Callable[[str], bool], demands: Sequence[Demand] = ()
) -> None:
    """By their keys. The caller has locked the execution, and locks nothing after this."""
    over = [each for key, each in read_tickets(tx, [claim.id])[claim.id].items() if is_over(key)]
    _drop(tx, claim, over, demands)


def _drop(tx: Tx, claim: Claim, over: Sequence[Ticket], demands: Sequence[Demand] = ()) -> None:
    desk = Desk(tx, (gate for ticket in over for gate in ticket.terms))
    for demand in demands:
        desk.renumber(demand.gate, demand.terms, is_declared=demand.is_declared)
    for ticket in over:
        desk.leave(ticket)
    desk.close()
    tx.run(shortcuts.UNFLAG, id=claim.id, token=claim.token)


def _forget(db: Database, claim: Claim, keys: Collection[str]) -> None:
    known = tickets_of(db, claim)
    for key in keys:
        del known[key]
    claim.limited = bool(known)


def record(db: Database, claim: Claim, record: Record) -> None:
    """A step's permit goes with the record of its attempt."""
    ticket = claim.tickets.get(record.key) if claim.tickets else None
    if ticket is None or ticket.holder != Holder.STEP or db.in_transaction():
        checkpoints.record(db, claim, record)
    else:
        _record_and_free(db, claim, record, ticket)
        _forget(db, claim, [record.key])


def finish(
    db: Database, claim: Claim, status: Status, result: str | None, subscribed: bool
) -> bool:
    """A pass's end frees its permits in the same transaction, which is no caller's."""
    free = functools.partial(drop_tickets, claim=claim, is_over=lambda key: True)
    return endings.finish(db, claim, status, result, subscribed, free if claim.limited else None)


@retry_on_outage
def _record_and_free(db: Database, claim: Claim, record: Record, ticket: Ticket) -> None:
    def with_a_line(tx: Tx) -> None:
        checkpoints.record_unchecked(tx, claim, record)
        latest = tx.run(LATEST, id=claim.id, token=claim.token)
        own = read_tickets(tx, [claim.id])[claim.id]
        update_claim(tx, claim, latest.first())
        _drop(tx, claim, [own[record.key]] if record.key in own else [])

    if ticket.was_free:
        shortcuts.record_and_free(db, claim, record, ticket)
    else:
        db.work(with_a_line)
