"""Keeping each new `seq` above those in use, though a restore may have set its sequence back.

A number that is too low is as bad as one that is taken: a subscription would take the event for
an old one, and a parent its child for a namesake's. MySQL and SQLite always number a row above the
rest. On PostgreSQL the insert itself checks that, and otherwise stores nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import REGCLASS

from celery_durable.backends.db import refusals
from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.schema import events, executions, outbox, steps
from celery_durable.core.logs import logger
from celery_durable.core.states import EventStatus, StepStatus

TABLES = (executions, events, outbox)
#: Room for the numbers that transactions have taken, but not yet committed.
_MARGIN = 1000
_MOST_TRIES = 5
_COUNTERS = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def name_of(table: sa.Table) -> str:
    return f"{table.name}_seq_seq"


def next_seq(table: sa.Table) -> sa.ColumnElement[int]:
    return sa.Sequence(name_of(table)).next_value()


def _full_name(tx: Tx, table: sa.Table) -> sa.ColumnElement[str]:
    """A caller's transaction may have another search path."""
    sequence = sa.Sequence(name_of(table), schema=tx.db.schema_name)
    return sa.literal(tx.connection.dialect.identifier_preparer.format_sequence(sequence))


def _highest(table: sa.Table) -> sa.ColumnElement[int]:
    rows = table.alias()
    highest = sa.select(sa.func.max(rows.c.seq)).scalar_subquery()
    return sa.func.coalesce(highest, sa.literal_column("0"))


def floor(table: sa.Table) -> sa.ColumnElement[int]:
    """What a new row's number must be above, on PostgreSQL."""
    # In a caller's SERIALIZABLE transaction, reading the newest row would conflict with each other
    # caller's insert. There, only a number that is taken is found out.
    is_strict = sa.func.current_setting(word("transaction_isolation")) == word("serializable")
    return sa.case((is_strict, sa.literal_column("0")), else_=_highest(table))


def numbered(dialect: Dialect, table: sa.Table, values: Mapping[str, Any], *only_if: Any) -> Any:
    """An insert of one row. Wherever it stores nothing without a reason, use `tries`."""
    if dialect.name != "postgresql":
        if only_if:
            row = sa.select(*values.values()).where(*only_if)
            return dialect.insert(table).from_select(list(values), row)
        return dialect.insert(table).inline().values(values)
    new = sa.select(next_seq(table).label("seq")).subquery("drawn")
    row = sa.select(new.c.seq, *values.values()).where(new.c.seq > floor(table), *only_if)
    return dialect.insert(table).from_select(["seq", *values], row)


def tries(tx: Tx, table: sa.Table) -> Iterator[None]:
    """For an insert that stored nothing, and was no repeat: try it again for each item."""
    yield  # The row that it repeated may have been pruned just then.
    for _ in range(_MOST_TRIES):
        if tx.db.dialect.name == "postgresql" and _number_behind(tx, table) is not None:
            # They fall behind together, and an insert cannot tell how far the events' has.
            stuck = [each for each in TABLES if catch_up(tx, each) is False]
            if table in stuck:
                raise refusals.refusal(tx.db.shown_url, is_behind(stuck), "all", fix(stuck))
        yield
    raise refusals.for_dropped_row(tx.db.shown_url, table.name)


# Events that are pruned have left their numbers here.
_HIGHEST_SINCE = sa.select(sa.func.max(steps.c.since)).where(
    steps.c.status == word(StepStatus.WAITING), steps.c.event.is_not(None)
)


def _number_behind(tx: Tx, table: sa.Table) -> int | None:
    """The highest number in use, if the next one would not be above it."""
    highest: int = tx.run(sa.select(_highest(table))).scalar_one()
    if table is events:
        highest = max(highest, tx.run(_HIGHEST_SINCE).scalar() or 0)
    return highest if highest and _next_number(tx, table) <= highest else None


def _next_number(tx: Tx, table: sa.Table) -> int:
    if tx.db.dialect.name == "postgresql":
        may_draw = sa.func.has_sequence_privilege(_full_name(tx, table), word("USAGE, UPDATE"))
        # Without the grant nothing is inserted at all, and the server's error says so.
        return int(
            tx.run(sa.select(sa.case((may_draw, next_seq(table)), else_=2**62))).scalar_one()
        )
    if tx.db.dialect.name == "mysql":  # Its information_schema may be a day old.
        created = tx.run(sa.text(f"SHOW CREATE TABLE {table.name}")).one()[1]
        found = re.search(r"\bAUTO_INCREMENT=(\d+)", created)
        return int(found[1]) if found else 1
    used = sa.select(_COUNTERS.c.seq).where(_COUNTERS.c.name == table.name)
    return int(max(tx.run(used).scalar() or 0, tx.run(sa.select(_highest(table))).scalar_one()) + 1)


def catch_up(tx: Tx, table: sa.Table) -> bool | None:
    """None if its sequence is not behind, and else whether it could be moved on.

    On PostgreSQL it takes no lock, cannot fail a caller's transaction, and outlasts its rollback.
    """
    highest = _number_behind(tx, table)
    if highest is None:
        return None
    if tx.db.dialect.name == "postgresql":
        name = _full_name(tx, table)
        if not tx.run(sa.select(sa.func.has_sequence_privilege(name, word("UPDATE")))).scalar():
            return False
        # Never back, in case another process has been here meanwhile.
        ahead = sa.func.greatest(next_seq(table), sa.literal_column(str(highest + _MARGIN)))
        tx.run(sa.select(sa.func.setval(sa.cast(name, REGCLASS), ahead))).all()
    else:  # Only the events' can be behind. A row with a number of its own moves the counter.
        blank = dict.fromkeys(("identity", "send_id", "event_id", "name", "payload"), "")
        row = {**blank, "size": 0, "sent_at": 0, "status": word(EventStatus.DISPATCHED)}
        tx.run(table.insert().values(**row, seq=highest + _MARGIN))
        tx.run(table.delete().where(table.c.seq == highest + _MARGIN))
    logger.warning("The sequence of %s was behind, as after a restore. It is moved on.", table.name)
    return True


def is_behind(tables: list[sa.Table]) -> str:
    names = " and ".join(map(name_of, tables))
    subject = f"the sequences {names} are" if len(tables) > 1 else f"the sequence {names} is"
    return f"{subject} behind the rows, as after a restore or a cutover"


def fix(tables: list[sa.Table]) -> str:
    def command(table: sa.Table) -> str:
        columns = [table.c.seq, *([steps.c.since] if table is events else [])]
        highest = (f"(SELECT max({each.name}) FROM {each.table.name})" for each in columns)  # noqa: S608
        floors = [f"nextval('{name_of(table)}')", *highest]
        return f"SELECT setval('{name_of(table)}', greatest({', '.join(floors)}));"

    commands = " ".join(map(command, tables))
    return f"Grant UPDATE on the sequences, or have their owner run: {commands}"
