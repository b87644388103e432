"""What a search must read of its candidates, to judge them in Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import Query, Row, chunks, many, word
from celery_durable.backends.schema import executions, steps, tickets
from celery_durable.core.keys import SEPARATOR
from celery_durable.core.states import UNSETTLED, Kind, TicketStatus

E, S, T = executions.c, steps.c, tickets.c

_THESE = E.seq.in_(many("keys"))
_SMALL = 2000
_MOST_AT_ONCE = 4_000_000


@autocommit
def _read(tx: Tx, query: Query, keys: Sequence[object]) -> list[Row]:
    return [row for some in chunks(keys) for row in tx.run(query, keys=some)]


def whole_values(db: Database, name: str, seqs: Sequence[int]) -> Iterator[tuple[int, str]]:
    """One column of those executions, in their order. Large values come a few at a time."""
    length = sa.func.length(E[name])
    if_small = sa.case((length <= _SMALL, E[name])).label(name)
    small = sa.select(E.seq, length, shown(if_small)).where(_THESE)
    found = {seq: (size, text) for seq, size, text in _read(db, small, seqs) if size}
    groups, room = [list[int]()], _MOST_AT_ONCE
    for seq in filter(found.__contains__, seqs):
        if room <= 0:
            groups, room = [*groups, []], _MOST_AT_ONCE
        groups[-1].append(seq)
        room -= found[seq][0]
    whole = sa.select(E.seq, shown(E[name])).where(_THESE)
    for group in groups:
        large = [seq for seq in group if found[seq][1] is None]
        texts = {row[0]: row[1] for row in _read(db, whole, large)} if large else {}
        yield from ((seq, text) for seq in group if (text := found[seq][1] or texts.get(seq)))


_START = sa.func.substr(E.error, 1, 400).label("start")
_ERROR_STARTS = sa.select(E.seq, _START, E.blamed).where(_THESE, E.error.is_not(None))


def error_starts(db: Database, seqs: Sequence[int]) -> list[Row]:
    """An error's text begins with its class, unless it is encrypted."""
    return _read(db, _ERROR_STARTS, seqs) if seqs else []


_OPEN_STEPS = (
    sa.select(S.execution_id, S.key, S.status, S.deadline, S.awaited_by)
    .where(S.execution_id.in_(many("keys")), S.status.in_([*map(word, sorted(UNSETTLED))]))
    .where(sa.or_(S.kind != word(Kind.CHILD), S.key.not_like(f"%{SEPARATOR}%")))
    .order_by(S.position)
)
_IN_LINE = sa.select(T.execution_id, T.key).where(
    T.execution_id.in_(many("keys")), T.status == word(TicketStatus.WAITING)
)


def open_steps(db: Database, ids: Sequence[str]) -> list[Row]:
    """Without the members of maps, which may be thousands."""
    return _read(db, _OPEN_STEPS, ids) if ids else []


def keys_in_line(db: Database, ids: Sequence[str]) -> list[Row]:
    return _read(db, _IN_LINE, ids) if ids else []
