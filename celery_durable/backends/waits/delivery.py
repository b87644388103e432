"""Offering events, in the order sent, to the open waits of locked executions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import RunAgain, Tx
from celery_durable.backends.db.sealed import if_readable, opened
from celery_durable.backends.db.sql import Query, Row, Rows, arg, many, word
from celery_durable.backends.events.log import empty_outbox
from celery_durable.backends.executions.claims import HINT_COLUMNS, lock_claim
from celery_durable.backends.schema import events, executions, holds, matches, steps, triggers
from celery_durable.backends.waits.open_waits import open_waits, pass_over
from celery_durable.backends.waits.settlements import PAYLOAD, Match, settle
from celery_durable.core.events import schema_rejection
from celery_durable.core.filters.matcher import FilterSet
from celery_durable.core.records import Claim
from celery_durable.core.states import EventStatus, Kind, StepStatus
from celery_durable.errors import EncryptionKeyError

E, S, V, M, H = executions.c, steps.c, events.c, matches.c, holds.c

#: Larger payloads are read one at a time, so that a batch of events takes bounded memory.
_SMALL_PAYLOAD = 32 * 1024

PENDING = V.status == word(EventStatus.PENDING)
#: Of pending events, those that are not merely held. Written so that it suits no other index.
UNFINISHED = sa.func.coalesce(V.due_at, 0) > 0


def owed_to(is_addressee: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The events that may still be on their way to the executions whose holds meet a condition."""
    held = sa.exists().where(H.event_seq == V.seq, is_addressee)
    return sa.and_(PENDING, sa.or_(UNFINISHED, held))


EVENTS = sa.select(
    *(V[name] for name in ("seq", "event_id", "name", "addressee", "sent_at", "status", "checked")),
    V.fanned_bucket,
    V.fanned_execution,
    if_readable(V.headers),
    sa.and_(V.addressee.is_(None), sa.exists().where(triggers.c.event == V.name)).label("triggers"),
    if_readable(sa.case((V.size <= _SMALL_PAYLOAD, V.payload)).label("payload")),
).order_by(V.seq)
_PENDING_UP_TO = EVENTS.where(owed_to(H.execution_id.in_(many("ids"))), V.seq <= arg("seq"))


class StoredEvent:
    """An event's row, with its payload decoded on demand."""

    def __init__(self, tx: Tx, row: Row) -> None:
        self._tx = tx
        self.row = row
        self.seq: int = row.seq
        self.name: str = row.name
        self.addressee: str | None = row.addressee
        self._small: Any = None

    @property
    def is_in_mailbox(self) -> bool:
        """`Inbox` then gives the mailbox's owner as its addressee."""
        return bool(self.addressee != self.row.addressee)

    def text(self) -> str:
        text = opened(self.row.payload) or self._tx.run(PAYLOAD, seq=self.seq).scalar()
        if text is None:  # It has been erased since it was read.
            raise RunAgain
        return str(text)

    def payload(self) -> Any:
        if self.row.payload is None:
            return self._tx.db.values.load(self.text(), plain=True)
        if self._small is None:
            self._small = self._tx.db.values.load(self.text(), plain=True)
        return self._small

    @cached_property
    def rejection(self) -> str | None:
        """Why no wait may take it, if it is invalid. One bad event must not hold up the others."""
        try:
            text, _ = self.text(), opened(self.row.headers)
        except EncryptionKeyError as error:
            # Another process may have the key. And only a pending event can be marked as rejected.
            if not (error.is_damaged and self.row.status == EventStatus.PENDING):
                raise
            return f"The event {self.name!r} cannot be read: {error}"
        try:
            self._tx.db.values.load(text, plain=True)
        except Exception as error:
            return f"The payload of event {self.name!r} cannot be read here: {error!r}"
        unchecked = self.row.status == EventStatus.PENDING and not self.row.checked
        return schema_rejection(self._tx.db.values, self.name, text) if unchecked else None


def read_events(tx: Tx, query: Query, **values: Any) -> list[StoredEvent]:
    return [StoredEvent(tx, row) for row in tx.run(query, **values).all()]


def in_order(*groups: Iterable[StoredEvent]) -> list[StoredEvent]:
    merged = {event.seq: event for group in groups for event in group}
    return [merged[seq] for seq in sorted(merged)]


def with_earlier(tx: Tx, offered: Sequence[StoredEvent], ids: Collection[str]) -> list[StoredEvent]:
    """Add the events that other dispatchers have not finished, so that none is overtaken."""
    return in_order(read_events(tx, _PENDING_UP_TO, seq=offered[-1].seq, ids=list(ids)), offered)


_LOCK = (
    sa.select(*HINT_COLUMNS, E.awaiting, E.needed, E.ending, E.ended_at)
    .where(E.id.in_(many("ids")))
    .order_by(E.id)
    .with_for_update()
    # MySQL would scan a small table, and wait for every row that is locked.
    .with_hint(executions, "FORCE INDEX (durable_executions_id)", "mysql")
)


def lock_executions(tx: Tx, ids: Collection[str]) -> dict[str, Row]:
    """In id order, so that two dispatchers cannot deadlock."""
    return {row.id: row for row in tx.run(_LOCK, ids=sorted(ids))} if ids else {}


_ALL_MATCHED = sa.select(M.event_seq, M.execution_id, M.key).where(M.event_seq.in_(many("seqs")))
_MATCHED = _ALL_MATCHED.where(M.execution_id.in_(many("ids")))


def _matched(tx: Tx, offered: Sequence[StoredEvent], ids: list[str]) -> list[Rows]:
    """At least those of these executions. To ask for each pair would cost a batch its square."""
    young, others = list[int](), list[int]()
    for event in offered:  # One that is pending, and is not fanning out, has few matches or none.
        is_young = event.row.status == EventStatus.PENDING and event.row.fanned_bucket is None
        (young if is_young and len(ids) > 1 else others).append(event.seq)
    found = [tx.run(_ALL_MATCHED, seqs=young)] if young else []
    return [*found, tx.run(_MATCHED, seqs=others, ids=ids)] if others else found


def deliver(
    tx: Tx,
    locked: Mapping[str, Row],
    offered: Sequence[StoredEvent],
    *,
    scanning: str | None = None,
) -> set[int]:
    """Settle every wait that matches, and give the events that these executions have taken.

    It is safe to repeat. A subscription that has yet to look through the stored events is skipped,
    unless `scanning` is its key. Otherwise a new event could settle it ahead of an old one.
    """
    ids = [row.id for row in locked.values() if row.ended_at is None]
    if not ids or not offered:
        return set()
    earlier = _matched(tx, offered, ids)
    found = open_waits(tx, ids, offered)
    if scanning is None:  # What one scan offers is committed, so the others will find it too.
        pass_over(tx, [wait for wait in found if wait.scanning], offered)
    waits = [wait for wait in found if not wait.scanning or wait.key == scanning]
    audiences = _audiences(offered, waits)
    # Counted, so that no payload is read once nothing is left that it could settle.
    still_open = Counter(address for wait in waits for address in _addresses(wait))
    live = set(ids)
    matched = {tuple(row) for rows in earlier for row in rows if row.execution_id in live}
    taken = {seq for seq, _, _ in matched}
    settled: list[Match] = []
    closed: set[tuple[str, str]] = set()
    for event in offered:
        address = (event.name, event.addressee)
        spent = event.addressee is not None and event.seq in taken
        if spent or not still_open[address] or event.rejection:
            continue
        for wait in audiences[address].matching(event.payload()):
            this = (wait.execution_id, wait.key)
            if this in closed or (event.seq, *this) in matched or not _in_time(event, wait):
                continue
            settled.append(Match(event.row, wait))
            taken.add(event.seq)
            if wait.kind != Kind.STREAM:
                closed.add(this)
                still_open.subtract(_addresses(wait))
            if event.addressee is not None:
                break
    settle(tx, locked, settled)
    return taken


def _audiences(
    offered: Iterable[StoredEvent], waits: Iterable[Row]
) -> dict[tuple[str, str | None], FilterSet[Row]]:
    """The waits that an event with each name and addressee may reach, oldest first."""
    wanted = {(event.name, event.addressee) for event in offered}
    grouped: dict[tuple[str, str | None], list[tuple[str, Row]]] = defaultdict(list)
    for wait in sorted(waits, key=lambda wait: wait.position):
        for address in wanted & _addresses(wait):
            grouped[address].append((wait.filter, wait))
    return {address: FilterSet(filtered) for address, filtered in grouped.items()}


def _addresses(wait: Row) -> set[tuple[str, str | None]]:
    return {(wait.event, None), (wait.event, wait.execution_id)}


def _in_time(event: StoredEvent, wait: Row) -> bool:
    # What was there before the wait began is never late, even if its deadline was already past.
    late = wait.deadline is not None and event.row.sent_at > max(wait.deadline, wait.created_at)
    if wait.scanning and late:  # A dispatcher's late event does win, until a timeout is recorded.
        return False
    if event.addressee is not None:
        return True
    looked_back = wait.earliest is not None and event.row.sent_at >= wait.earliest
    return not wait.addressed_only and (event.seq > wait.since or looked_back)


_PAGE = 100
_NAMES_AWAITED = sa.select(S.event).where(
    S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None)
)
# Left to itself, MySQL may read every event of those names.
_BY_STATUS = EVENTS.with_hint(events, "FORCE INDEX (durable_events_pending)", "mysql")
OWED = owed_to(H.execution_id == arg("id"))
UNDISPATCHED = _BY_STATUS.where(
    OWED,
    V.seq > arg("after"),
    sa.or_(V.addressee.is_(None), V.addressee == arg("id")),
    V.name.in_(_NAMES_AWAITED),
).limit(_PAGE)
UNDISPATCHED_UP_TO = UNDISPATCHED.where(V.seq <= arg("last_seq"))


def catch_up(tx: Tx, claim: Claim, last_seq: int = 2**63 - 1) -> None:
    """Deliver a locked execution's undispatched events, before one of its waits is closed.

    Otherwise the speed of the dispatcher would decide whether it gets them.
    """
    empty_outbox(tx)
    for _ in deliver_undispatched(tx, claim.id, last_seq):
        lock_claim(tx, claim)  # One of those events may have cancelled it.


def deliver_undispatched(tx: Tx, execution_id: str, last_seq: int = 2**63 - 1) -> Iterator[None]:
    """Yields after each page of events."""
    after: int | None = 0
    bounds = {"id": execution_id, "last_seq": last_seq}
    while after is not None and (
        page := read_events(tx, UNDISPATCHED_UP_TO, **bounds, after=after)
    ):
        deliver(tx, lock_executions(tx, [execution_id]), page)
        yield
        after = page[-1].seq if len(page) == _PAGE else None
