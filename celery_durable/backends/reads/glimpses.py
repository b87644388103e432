"""The starts of the values that a list shows, for many executions at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import clip
from celery_durable.backends.db.sql import Row, chunks, many
from celery_durable.backends.schema import executions, steps

E, S = executions.c, steps.c

_START = 1000


def _start(column: sa.Column[str]) -> sa.Label[str]:
    return clip(column, _START)


_OWN = sa.select(E.seq, _start(E.arguments), _start(E.error)).where(E.seq.in_(many("seqs")))


@autocommit
def value_starts(tx: Tx, seqs: Sequence[int]) -> dict[int, Row]:
    """The arguments and the error, by `seq`."""
    return {row.seq: row for some in chunks(seqs) for row in tx.run(_OWN, seqs=some)}


_STEPS = sa.select(
    *(S.execution_id, S.key, S.kind, S.attempts, S.event, _start(S.filter), _start(S.error))
).where(S.execution_id.in_(many("ids")), S.key.in_(many("keys")))
#: The query gives any of the keys of any of the executions, so it takes few at a time.
_AT_ONCE = 200


@autocommit
def step_starts(tx: Tx, keys: Mapping[str, str]) -> dict[str, Row]:
    """For each execution's id, its step with that key."""
    ids, found = list(keys), {}
    for some in (ids[at : at + _AT_ONCE] for at in range(0, len(ids), _AT_ONCE)):
        rows = tx.run(_STEPS, ids=some, keys=list({keys[each] for each in some}))
        found.update({row.execution_id: row for row in rows if keys[row.execution_id] == row.key})
    return found
