"""At a worker's start: having those in line ask again, where only their code can tell what is new.

One whose limit is as it was keeps its place, so a needless wake costs only a replay.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, Query, Row, arg, many, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.limits.desk import WAITER, is_live, is_parked
from celery_durable.backends.schema import executions, gates, tickets
from celery_durable.core.durations import to_micros
from celery_durable.core.states import TicketStatus

E, G, T = executions.c, gates.c, tickets.c

_PAGE = 200
#: Each start of a worker costs this many replays at most, unless a limit has gone.
_MOST_SAMPLES = 1000
_AWAITED = (
    sa.select(G.id, G.name, G.declared)
    .where(G.id > arg("after"), G.waiters + 0 > 0)
    .order_by(G.id)
    .limit(_PAGE)
)
_IN_LINE = (
    sa.select(T.execution_id, T.place)
    .where(T.gate == arg("gate"), T.status == word(TicketStatus.WAITING))
    .where(T.place > arg("after"), T.place <= NOW - arg("age", sa.BigInteger))
    .order_by(T.place)
    .limit(arg("count", sa.Integer))
)
_LOCK_IF_FREE = WAITER.where(E.id.in_(many("ids"))).with_for_update(skip_locked=True)


def recheck(
    db: Database, names: Collection[str], tasks: Collection[str], since: float
) -> Iterator[bool]:
    """Yields after each batch. `since` is the worker's start, on `db.monotonic`.

    A declared limit that is not among its `names` was removed or renamed, so all its waiters among
    `tasks` are woken. One that is made inside a task may have new numbers, which its first brings.
    """

    def wake_from(gate: Row, place: int, count: int) -> int:
        """Gives the last place that it has come to, or 0 if nobody was left."""
        age = to_micros(db.monotonic() - since)  # Later ones have asked under this code.
        if waiters := _read(db, _IN_LINE, gate=gate.id, after=place, count=count, age=age):
            _wake(db, [waiter.execution_id for waiter in waiters], tasks)
        return waiters[-1].place if waiters else 0

    after, samples = "", 0
    while page := _read(db, _AWAITED, after=after):
        after = page[-1].id
        for gate in page:
            if gate.declared is None and samples < _MOST_SAMPLES:
                samples += 1
                wake_from(gate, 0, 1)
                yield True
            elif gate.declared is not None and gate.name not in names:
                place = 0
                while place := wake_from(gate, place, _PAGE):
                    yield True
        yield True


@autocommit
def _read(tx: Tx, query: Query, /, **values: object) -> Sequence[Row]:
    return tx.run(query, **values).all()


@transaction
def _wake(tx: Tx, ids: list[str], tasks: Collection[str]) -> None:
    """Locks those that are free. The next worker to start has another look."""
    rows = tx.run(_LOCK_IF_FREE, ids=ids).all()
    woken = {row.id: row for row in rows if is_live(row) and is_parked(row) and row.task in tasks}
    scheduling.wake(tx, [woken[each] for each in ids if each in woken])
