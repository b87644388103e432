"""The events of a name that may have been meant for a wait. The work is bounded."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Row, many
from celery_durable.backends.events.namesakes import IS_FOR_A_NAMESAKE
from celery_durable.backends.reads.events import LISTED_PAYLOAD, WINDOW, WITH_TAKEN
from celery_durable.backends.schema import events

V = events.c

#: How many events are searched for a wait's own values, at each place where those are likely.
DEPTH = 2500
_MOST_BYTES = 16 * 1024 * 1024
_AT_ONCE = 500
_THESE = WITH_TAKEN.where(V.seq.in_(many("seqs")), ~IS_FOR_A_NAMESAKE)


@autocommit
def events_near(
    tx: Tx, name: str, moments: Collection[int], texts: Collection[str], astray: tuple[str, str]
) -> list[Row]:
    """The latest few, and the few on either side of each moment.

    Further from those places, also each with one of `texts` in its payload. `astray` is an id and
    a text from it, to find events whose addressee is not quite that id. Texts are in lower case.
    """
    payload = sa.func.lower(sa.type_coerce(V.payload, sa.Text))
    # SQL cannot look into encrypted payloads, and must not be told the values sought.
    is_blind = bool(tx.db.keyring)
    signs: list[Any] = [sa.true() if is_blind else payload.contains(text) for text in sorted(texts)]
    execution_id, part = astray
    if part:
        signs.append(
            sa.and_(V.addressee != execution_id, sa.func.lower(V.addressee).contains(part))
        )
    has_a_sign = sa.case((V.size > LISTED_PAYLOAD, 0), (sa.or_(sa.false(), *signs), 1), else_=0)
    near, far = _around(name, moments, WINDOW), _around(name, moments, DEPTH)
    sized = sa.select(V.seq, V.size, V.sent_at)
    both = sa.union(
        sized.join(near, near.c.seq == V.seq),
        sized.join(far, far.c.seq == V.seq).where(has_a_sign == 1),
    )
    found = tx.run(sa.select(both.subquery())).all()
    places = [*moments, max((row.sent_at for row in found), default=0)]
    nearest = sorted(found, key=lambda row: min(abs(row.sent_at - at) for at in places))
    return [row for seqs in _within_budget(nearest) for row in tx.run(_THESE, seqs=seqs)]


def _around(name: str, moments: Collection[int], count: int) -> sa.Subquery:
    named = sa.select(V.seq).where(V.name == name).limit(count)
    latest = named.order_by(V.sent_at.desc())
    sides = [latest]
    for at in sorted(moments):
        sides += [latest.where(V.sent_at <= at), named.where(V.sent_at >= at).order_by(V.sent_at)]
    return sa.union(*(sa.select(side.subquery()) for side in sides)).subquery()


def _within_budget(rows: Sequence[Row]) -> Iterator[list[int]]:
    seqs, size = [], 0
    for row in rows:
        size += row.size if row.size <= LISTED_PAYLOAD else 0
        if size > _MOST_BYTES:
            break
        seqs.append(row.seq)
    return (seqs[at : at + _AT_ONCE] for at in range(0, len(seqs), _AT_ONCE))
