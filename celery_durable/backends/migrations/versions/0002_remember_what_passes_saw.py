"""Add what a pass leaves so that later ones need not work it out, and new features' tables."""

import secrets
from functools import partial
from typing import Any

import sqlalchemy as sa
from alembic import op

from celery_durable.backends.types import DIGEST, JSON, KEY, NAME, TIME, WORD

revision = "0002"
down_revision = "0001"

_NEW_COLUMNS: dict[str, dict[str, Any]] = {
    "durable_outbox": {"identity": DIGEST, "headers": JSON, "start": JSON},
    "durable_events": {"headers": JSON, "start": JSON},
    "durable_executions": {
        **dict.fromkeys(("seen", "tries", "unread", "tokens", "merge", "merged"), JSON),
        **dict.fromkeys(("plain_task", "started_as"), NAME),
        **dict.fromkeys(("limited", "is_bare"), sa.Boolean),
        **dict.fromkeys(("emitted", "emitted_size", "dropped"), sa.BigInteger),
        "epoch": sa.Integer,
    },
    "durable_steps": {"seen": JSON, "child_start": JSON, "handed": sa.Integer, "duration": TIME},
    "durable_triggers": dict.fromkeys(("limits", "merge", "labels"), JSON),
    "durable_store": {"pruned": JSON, "secret": JSON},
}


def upgrade() -> None:
    for table in _NEW_COLUMNS:
        op.get_context().opts["apart"](partial(_add_columns, table))
    _add_holds_and_shelves()
    _add_limits()
    _add_merges()
    _add_output()
    _add_labels()
    _add_secret()


def _add_columns(table: str) -> None:
    """No row is rewritten."""
    if is_postgresql := op.get_context().dialect.name == "postgresql":
        # This holds up no worker, and waits long enough for autovacuum to be sent away.
        op.execute(f"LOCK TABLE {table} IN SHARE UPDATE EXCLUSIVE MODE")
        # Every worker queues behind an ALTER that waits.
        op.execute("SET LOCAL lock_timeout = '500ms'")
    for name, type_ in _NEW_COLUMNS[table].items():
        op.add_column(table, sa.Column(name, type_), if_not_exists=is_postgresql or None)


def _add_holds_and_shelves() -> None:
    op.create_table(
        "durable_holds",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_holds_event", "durable_holds", ["event_seq"])
    op.create_table(
        "durable_shelves",
        sa.Column("shelf", DIGEST, primary_key=True),
        sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_shelves_event", "durable_shelves", ["event_seq"])


#: A script is often kept, or run on several stores, so it must not hold the secret itself.
_RANDOM = {
    "postgresql": "replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '')",
    "sqlite": "lower(hex(randomblob(32)))",
}
# The comments run on the servers that have RANDOM_BYTES.
_RANDOM_ON_MYSQL = (
    "SHA2(CONCAT(UUID(), RAND() /*!80000 , RANDOM_BYTES(32) */ "
    "/*M!101000 , RANDOM_BYTES(32) */), 256)"
)


def _add_secret() -> None:
    context = op.get_context()
    in_sql = sa.literal_column(_RANDOM.get(context.dialect.name, _RANDOM_ON_MYSQL), sa.Text)
    store = sa.table("durable_store", sa.column("secret", sa.Text), sa.column("oldest_revision"))
    values: dict[str, object] = {"secret": in_sql if context.as_sql else secrets.token_hex(32)}
    if context.config and (seal := context.config.attributes.get("seal")):
        values = {"secret": seal(values["secret"]), "oldest_revision": revision}
    op.execute(store.update().where(store.c.secret.is_(None)).values(values))


def _add_limits() -> None:
    counters = ("waiters", "holders", "reserved", "admitted")
    op.create_table(
        "durable_gates",
        sa.Column("id", DIGEST, primary_key=True),
        sa.Column("name", NAME, nullable=False),
        sa.Column("value", JSON),
        sa.Column("concurrency", sa.Integer),
        sa.Column("rate", sa.Integer),
        sa.Column("period", TIME),
        sa.Column("declared", DIGEST),
        *(sa.Column(name, sa.Integer, nullable=False, server_default="0") for name in counters),
        sa.Column("last_place", TIME, nullable=False, server_default="0"),
        sa.Column("due_at", TIME),
    )
    op.create_index("durable_gates_by_name", "durable_gates", ["name", "declared"])
    _partial_index("durable_gates_by_line", "durable_gates", ["waiters"], "waiters > 0")
    _partial_index("durable_gates_due", "durable_gates", ["due_at"], "due_at IS NOT NULL")
    op.create_table(
        "durable_tickets",
        sa.Column("id", DIGEST, primary_key=True),
        sa.Column("gate", DIGEST, primary_key=True),
        sa.Column("execution_id", NAME, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("holder", WORD, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("gates", JSON, nullable=False),
        sa.Column("line", DIGEST),
        sa.Column("place", TIME, nullable=False),
        sa.Column("family", DIGEST),
    )
    op.create_index("durable_tickets_by_execution", "durable_tickets", ["execution_id"])
    op.create_index("durable_tickets_by_gate", "durable_tickets", ["gate", "status", "place"])
    op.create_index("durable_tickets_by_line", "durable_tickets", ["line", "place"])
    firsts = ["gate", "family", "place"]
    _partial_index("durable_tickets_firsts", "durable_tickets", firsts, "family IS NOT NULL")
    op.create_table(
        "durable_admissions",
        sa.Column("gate", DIGEST, primary_key=True),
        sa.Column("at", TIME, primary_key=True, autoincrement=False),
        sa.Column("ticket", DIGEST, primary_key=True),
    )
    op.create_table(
        "durable_reviews",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("demands", JSON),
        sa.Column("noted_at", TIME, nullable=False),
    )
    op.create_index("durable_reviews_by_time", "durable_reviews", ["noted_at", "execution_id"])


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    only = sa.text(where)
    op.create_index(name, table, columns, postgresql_where=only, sqlite_where=only)


def _add_merges() -> None:
    op.create_table(
        "durable_merges",
        sa.Column("digest", DIGEST, primary_key=True),
        sa.Column("execution_id", NAME),
        sa.Column("predecessor_id", NAME),
        sa.Column("opened_at", TIME),
        sa.Column("not_before", TIME),
        sa.Column("item_count", sa.Integer, nullable=False, server_default="0"),
        sa.Column("size", sa.BigInteger, nullable=False, server_default="0"),
    )
    op.create_table(
        "durable_merge_chores",
        sa.Column("id", DIGEST, primary_key=True),
        sa.Column("digest", DIGEST, nullable=False),
        sa.Column("execution_id", NAME),
        sa.Column("send_id", NAME),
        sa.Column("event", NAME),
        sa.Column("event_seq", sa.BigInteger),
        sa.Column("start", JSON),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
    )
    op.create_index("durable_merge_chores_due", "durable_merge_chores", ["due_at"])
    op.create_index("durable_merge_chores_value", "durable_merge_chores", ["digest", "due_at"])
    op.create_index("durable_merge_chores_execution", "durable_merge_chores", ["execution_id"])
    op.create_table(
        "durable_batch_items",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("start_id", NAME, nullable=False),
        sa.Column("item", JSON, nullable=False),
    )


def _add_output() -> None:
    op.create_table(
        "durable_output",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("answers", DIGEST, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("size_before", sa.BigInteger, nullable=False),
        sa.Column("value", JSON),
        sa.Column("error", JSON),
        sa.Column("step", KEY),
        sa.Column("attempt", sa.Integer),
        sa.Column("epoch", sa.Integer),
        sa.Column("replied_at", TIME),
    )
    _partial_index("durable_output_replies", "durable_output", ["answers"], "answers <> ''")
    by_age = ["execution_id", "replied_at"]
    _partial_index("durable_output_by_age", "durable_output", by_age, "replied_at IS NOT NULL")
    op.create_table(
        "durable_output_marks",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("key", KEY, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("attempt", sa.Integer),
        sa.Column("note", DIGEST),
    )


def _add_labels() -> None:
    op.create_table(
        "durable_labels",
        sa.Column("execution_seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("digest", DIGEST, primary_key=True),
        sa.Column("value_digest", DIGEST, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("value", JSON, nullable=False),
        sa.Column("created_at", TIME, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_labels_by_digest", "durable_labels", ["digest", "execution_seq"])
    op.create_index("durable_labels_by_value", "durable_labels", ["value_digest", "execution_seq"])
