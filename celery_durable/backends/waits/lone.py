"""The usual event on PostgreSQL, dispatched in one read and one write.

It has no pending event before it, fires no trigger, and concerns either nobody or one execution
that is parked on just that wait. Whatever else the read finds is left to `dispatch`.

The read takes no lock. It begins after the event's commit, so a wait that it misses is certain to
find the event by its own scan. The write then requires the execution to be as it was read: whoever
changes one of its waits meanwhile has raised its `version`, or has claimed it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sealed import Unopened, if_readable
from celery_durable.backends.db.sql import NOW, Query, Row, arg, many, word
from celery_durable.backends.events.log import identity_of, insert_ahead
from celery_durable.backends.events.receipts import receipt_of
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.claims import HINT_COLUMNS
from celery_durable.backends.executions.holds import ANY_HELD, is_wary
from celery_durable.backends.old_hashes import buckets_to_search
from celery_durable.backends.schema import events, executions, matches, steps, subscriptions
from celery_durable.backends.waits.delivery import EVENTS, PENDING, UNFINISHED, read_events
from celery_durable.backends.waits.index import ALL_SHAPES
from celery_durable.core.events import is_defined
from celery_durable.core.filters.matcher import Filter, bucket_for, name_prefix
from celery_durable.core.records import Envelope, Receipt
from celery_durable.core.states import EventStatus, Kind, StepStatus
from celery_durable.errors import StoreUnavailableError, UnreadableValueError

E, S, V, M, B = executions.c, steps.c, events.c, matches.c, subscriptions.c

T = TypeVar("T")

#: For how many event names a store remembers the shapes.
_MOST_NAMES = 1000
_NO_FILTER = Filter.parse(None).shape
_AS_READ = ("id", "execution_seq", "version", "passes", "key")

_ONE: sa.ColumnElement[int] = sa.literal_column("1")
_TWO: sa.ColumnElement[int] = sa.literal_column("2")
_OTHER = events.alias("other")
_OTHERS = sa.select(_OTHER.c.seq).where(_OTHER.c.status == word(EventStatus.PENDING))
# Asked for equality after a large fan-out, a planner expects any row to do, and reads them all.
_NEXT_MATCHED = sa.select(M.event_seq).where(M.event_seq >= V.seq).order_by(M.event_seq).limit(_ONE)
_IS_UNTOUCHED = sa.and_(PENDING, UNFINISHED, V.fanned_bucket.is_(None))
_IS_LONE = sa.and_(
    V.identity == arg("identity"),
    sa.case((_IS_UNTOUCHED, sa.true())),  # As it is, it would tempt the planner to another index.
    V.seq == _OTHERS.order_by(_OTHER.c.seq).limit(_ONE).scalar_subquery(),
    V.start.is_(None),
    ~EVENTS.selected_columns.triggers.element,
    ~ANY_HELD,
    _NEXT_MATCHED.scalar_subquery().is_distinct_from(V.seq),
)
_IS_OPEN = sa.and_(S.kind == word(Kind.EVENT), S.status == word(StepStatus.WAITING), ~S.scanning)
_IS_PARKED = sa.and_(E.claim.is_(None), E.ending.is_(None), E.ended_at.is_(None))


def _with_waits(keys: Query, *columns: Any) -> Query:
    """No row unless the event is lone. Else one for each of two keys at most, or one of NULLs.

    Each part has a LIMIT, so that no planner joins them by reading a whole table.
    """
    found = keys.limit(_TWO).subquery("found")
    wait = (
        sa.select(S.key, if_readable(S.filter), S.since, _IS_OPEN.label("is_open"))
        .add_columns(S.event, S.addressed_only)
        .where(S.execution_id == found.c.execution_id, S.key == found.c.key)
        .limit(_ONE)
        .lateral("wait")
    )
    execution = (
        sa.select(*HINT_COLUMNS, E.seq.label("execution_seq"), E.version, E.passes, E.awaiting)
        .where(E.id == found.c.execution_id, _IS_PARKED)
        .limit(_ONE)
        .lateral("parked")
    )
    parts = events.outerjoin(found, sa.true())
    return (
        sa.select(V.seq, V.event_id, found.c.execution_id, wait, execution, *columns)
        .select_from(parts.outerjoin(wait, sa.true()).outerjoin(execution, sa.true()))
        .where(_IS_LONE)
    )


_FOR_ADDRESSED = _with_waits(
    sa.select(S.execution_id, S.key).where(
        *(S.execution_id == arg("to"), S.status == word(StepStatus.WAITING)),
        *(S.event == arg("name"), S.event.is_not(None)),
    )
)
_FOR_BROADCAST = _with_waits(
    sa.select(B.execution_id, B.key).where(B.bucket.in_(many("buckets"))).order_by(B.bucket),
    ALL_SHAPES.label("shapes"),
)
_IF_NEWEST = EVENTS.add_columns(V.identity).where(
    V.seq == arg("seq"),
    V.seq == _OTHERS.order_by(_OTHER.c.seq.desc()).limit(_ONE).scalar_subquery(),
)

# The event is locked before the execution, as by any dispatcher.
_FREE = (
    sa.select(V.seq, V.payload, V.event_id, V.sent_at)
    .where(V.seq == arg("seq"), sa.case((_IS_UNTOUCHED, sa.true())))
    .with_for_update(skip_locked=True)
    .cte("free")
)
_WOKEN = (
    scheduling.WAKE.where(sa.select(_FREE.c.seq).exists())
    .where(E.id == arg("id"), E.seq + 0 == arg("execution_seq", sa.BigInteger))
    .where(E.version == arg("version"), E.passes == arg("passes"), E.awaiting == arg("key"))
    .returning(E.id)
    .cte("woken")
)
_IS_WOKEN = sa.select(_WOKEN.c.id).exists()
_SETTLED = (
    steps.update()
    .where(S.execution_id == arg("id"), S.key == arg("key"), _IS_WOKEN)
    .values(status=word(StepStatus.COMPLETED), error=sa.null(), updated_at=NOW)
    .values(result=sa.select(_FREE.c.payload).scalar_subquery(), event_seq=arg("seq", V.seq.type))
    .values({name: sa.select(_FREE.c[name]).scalar_subquery() for name in ("event_id", "sent_at")})
)
_MATCHED = matches.insert().from_select(
    ["event_seq", "execution_id", "key"],
    sa.select(arg("seq", sa.BigInteger), _WOKEN.c.id, arg("key", S.key.type)),
)
_UNSUBSCRIBED = subscriptions.delete().where(
    B.execution_id == arg("id"), B.key == arg("key"), _IS_WOKEN
)
_DISPATCH = (
    events.update()
    .where(V.seq == arg("seq"))
    .values(status=word(EventStatus.DISPATCHED), due_at=sa.null())
    .values(checked=sa.or_(V.checked, arg("checked", sa.Boolean)))
)
_TO_NOBODY = _DISPATCH.where(sa.select(_FREE.c.seq).exists()).returning(V.seq)
_TO_ITS_WAIT = sa.select(_DISPATCH.where(_IS_WOKEN).returning(V.seq).cte("done")).add_cte(
    _SETTLED.cte("settled"), _MATCHED.cte("matched"), _UNSUBSCRIBED.cte("unsubscribed")
)


class _Event(NamedTuple):
    identity: str
    name: str
    addressee: str | None
    payload: Any


def send_lone(db: Database, envelope: Envelope) -> tuple[int | None, Receipt | None]:
    """Store an event, and dispatch it if it is lone. Gives its number and receipt, if it has them.

    With no number it may be stored or not, and storing it again does no harm.
    """
    if envelope.start is not None or (is_defined(envelope.name) and not envelope.checked):
        return None, None

    def unit(tx: Tx) -> tuple[int | None, Receipt | None]:
        payload = db.values.load(envelope.payload, plain=True)
        event = _Event(identity_of(envelope), envelope.name, envelope.addressee, payload)
        inserted = insert_ahead(tx, envelope, event.identity)
        found, seq = _look(tx, event), inserted.scalar()
        return seq, _dispatch(tx, event, found) if seq else None

    return _try(db, unit) or (None, None)


def dispatch_lone(db: Database, seq: int) -> Receipt | None:
    """For a stored event. If later ones are pending too, a batch is cheaper."""

    def unit(tx: Tx) -> Receipt | None:
        for stored in read_events(tx, _IF_NEWEST, seq=seq):
            if not stored.rejection:
                event = _Event(stored.row.identity, stored.name, stored.addressee, stored.payload())
                return _dispatch(tx, event, _look(tx, event))
        return None

    return _try(db, unit)


def _try(db: Database, unit: Callable[[Tx], T]) -> T | None:
    """Once only. `dispatch` knows what to do about locks, lost replies and refusals."""
    if not (db.dialect.writable_ctes and db.has_own_connections()):
        return None
    try:
        return db.work(lambda tx: None if is_wary(tx) or tx.repeated else unit(tx), atomic=False)
    except UnreadableValueError:
        return None
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        return None


def _look(tx: Tx, event: _Event) -> Sequence[Row]:
    """A broadcast's buckets follow from the shapes in use, which seldom change. So it guesses."""
    if event.addressee is not None:
        return tx.run(
            _FOR_ADDRESSED, identity=event.identity, name=event.name, to=event.addressee
        ).all()
    shapes = tx.db.known_shapes
    for _ in range(2):
        guess = shapes.get(event.name, [_NO_FILTER])
        plain = filter(None, (bucket_for(event.name, each, event.payload) for each in guess))
        buckets = list(buckets_to_search(tx.db, plain))
        found = tx.run(
            _FOR_BROADCAST, identity=event.identity, buckets=buckets, prefix=name_prefix(event.name)
        ).all()
        if not found or set(found[0].shapes or ()) <= set(guess):
            return found
        if len(shapes) >= _MOST_NAMES:
            shapes.clear()
        shapes[event.name] = found[0].shapes
    return []


def _dispatch(tx: Tx, event: _Event, found: Sequence[Row]) -> Receipt | None:
    """Locks the event and its execution, for one statement."""
    if len(found) != 1:
        return None
    [row] = found
    is_for_nobody = row.execution_id is None and event.addressee is None
    if not (is_for_nobody or _settles(event, row)):
        return None
    # Noted first, since the write may commit though its reply is lost.
    tx.post_commit.dispatched[row.seq] = event.name, event.addressee
    values = {"seq": row.seq, "checked": is_defined(event.name)}
    if not is_for_nobody:
        scheduling.hint_woken(tx, [row])
        values |= {name: getattr(row, name) for name in _AS_READ}
        values["grace"] = tx.db.redeliver_after
    if not tx.run(_TO_NOBODY if is_for_nobody else _TO_ITS_WAIT, **values).first():
        tx.post_commit.dispatched.clear()
        tx.post_commit.hints.clear()
        return None
    status, matched = ("unmatched", 0) if is_for_nobody else ("delivered", 1)
    return receipt_of(row.event_id, status, matched, None)


def _settles(event: _Event, wait: Row) -> bool:
    if not wait.is_open or wait.awaiting != wait.key or isinstance(wait.filter, Unopened):
        return False
    # A wait that a deploy has changed may still be in its old buckets.
    takes_it = event.addressee is not None or (wait.seq > wait.since and not wait.addressed_only)
    return takes_it and wait.event == event.name and Filter(wait.filter).matches(event.payload)
