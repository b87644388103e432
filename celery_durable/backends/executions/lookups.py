"""Finding a few of an execution's keys, without reading the rest."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from celery_durable.backends.db.sql import arg, many
from celery_durable.backends.schema import steps


class _TheseSteps(sa.ColumnElement[bool]):
    inherit_cache = True


#: The steps of the execution `id` that have one of the `keys`. A write misses a row that is changed
#: while it runs, so whoever changes a wait must have locked its execution.
THESE_STEPS = _TheseSteps()

_PLAINLY = sa.and_(steps.c.execution_id == arg("id"), steps.c.key.in_(many("keys")))
# Given that, PostgreSQL expects an execution to have few steps, and reads them all. So each key is
# looked up alone, for the address of its row.
_BY_ADDRESS = sa.text(
    "durable_steps.ctid = ANY(ARRAY(SELECT (SELECT one.ctid FROM durable_steps AS one "
    "WHERE one.execution_id = :p_id AND one.key = wanted) FROM unnest(:p_keys) AS wanted))"
).bindparams(arg("id", sa.String), arg("keys", sa.ARRAY(sa.String)))


@compiles(_TheseSteps)
def _compile(element: _TheseSteps, compiler: Any, **options: Any) -> str:
    clause = _BY_ADDRESS if compiler.dialect.name == "postgresql" else _PLAINLY
    return f"({compiler.process(clause, **options)})"
