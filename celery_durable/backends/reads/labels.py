"""The labels of many executions at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import chunks, many
from celery_durable.backends.executions.labels import ITS_OWN
from celery_durable.backends.schema import labels

L = labels.c

_LABELS = sa.select(L.execution_seq, L.name, shown(L.value)).where(
    L.execution_seq.in_(many("seqs")), ITS_OWN
)


@autocommit
def read_labels(tx: Tx, seqs: Sequence[int]) -> dict[int, dict[str, list[Any]]]:
    """By `seq`, for those that have any: each name's values, in the order of their text."""
    found: dict[int, dict[str, list[Any]]] = {}
    for some in chunks(seqs):
        for seq, name, text in sorted(set(map(tuple, tx.run(_LABELS, seqs=some)))):
            found.setdefault(seq, {}).setdefault(name, []).append(tx.db.values.load_to_show(text))
    return found
