"""Create the tables."""

import uuid

import sqlalchemy as sa
from alembic import op

from celery_durable.backends.types import DIGEST, JSON, KEY, NAME, SERIAL, TIME, WORD

revision = "0001"
down_revision = None


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(
        name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where)
    )


def upgrade() -> None:
    op.create_table(
        "durable_events",
        sa.Column("seq", SERIAL, nullable=False),
        sa.Column("identity", DIGEST, nullable=False),
        sa.Column("send_id", NAME, nullable=False),
        sa.Column("event_id", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("addressee", NAME),
        sa.Column("payload", JSON, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("checked", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("error", JSON),
        sa.Column("fanned_bucket", DIGEST),
        sa.Column("fanned_execution", NAME),
        sa.Column("sent_at", TIME, nullable=False),
        sa.Column("due_at", TIME),
        sa.CheckConstraint(
            "status IN ('buffered', 'dispatched', 'finished', 'pending', 'rejected')",
            name="durable_events_status",
        ),
        sa.PrimaryKeyConstraint("seq"),
        sa.UniqueConstraint("identity", name="durable_events_identity"),
        sqlite_autoincrement=True,
    )
    op.create_index("durable_events_by_name", "durable_events", ["name", "sent_at"])
    _partial_index("durable_events_due", "durable_events", ["due_at"], "due_at IS NOT NULL")
    _partial_index(
        "durable_events_inbox",
        "durable_events",
        ["addressee", "name", "status", "seq"],
        "addressee IS NOT NULL",
    )
    _partial_index(
        "durable_events_pending", "durable_events", ["status", "seq"], "status = 'pending'"
    )
    op.create_table(
        "durable_executions",
        sa.Column("seq", SERIAL, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("task", NAME, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("arguments", JSON, nullable=False),
        sa.Column("fingerprint", DIGEST, nullable=False),
        sa.Column("route", JSON, nullable=False),
        sa.Column("canvas", JSON, nullable=False),
        sa.Column("result", JSON),
        sa.Column("error", JSON),
        sa.Column("blamed", JSON),
        sa.Column("progress", JSON),
        sa.Column("ending", WORD),
        sa.Column("claim", sa.BigInteger()),
        sa.Column("run_at", TIME),
        sa.Column("due_at", TIME),
        sa.Column("hinted_at", TIME),
        sa.Column("awaiting", KEY),
        sa.Column("needed", sa.Integer(), server_default="0", nullable=False),
        sa.Column("parked_on", KEY),
        sa.Column("parent_id", NAME),
        sa.Column("version", sa.Integer(), server_default="0", nullable=False),
        sa.Column("passes", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retries", sa.Integer(), server_default="0", nullable=False),
        sa.Column("recoveries", sa.Integer(), server_default="0", nullable=False),
        sa.Column("restarts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("generation", sa.Integer(), server_default="0", nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("ended_at", TIME),
        sa.CheckConstraint(
            "(status <> 'running' OR claim IS NOT NULL) AND (run_at IS NULL) = (due_at IS NULL)",
            name="durable_executions_timer",
        ),
        sa.CheckConstraint(
            "(status IN ('cancelled', 'completed', 'failed')) = (ended_at IS NOT NULL)",
            name="durable_executions_end",
        ),
        sa.CheckConstraint(
            "status IN ('cancelled', 'completed', 'failed', 'pending', 'retrying', 'running', "
            "'sleeping', 'waiting')",
            name="durable_executions_status",
        ),
        sa.PrimaryKeyConstraint("seq"),
        sa.UniqueConstraint("id", name="durable_executions_id"),
    )
    op.create_index("durable_executions_by_status", "durable_executions", ["status", "seq"])
    op.create_index("durable_executions_by_task", "durable_executions", ["task", "seq"])
    _partial_index(
        "durable_executions_children", "durable_executions", ["parent_id"], "parent_id IS NOT NULL"
    )
    _partial_index("durable_executions_due", "durable_executions", ["due_at"], "due_at IS NOT NULL")
    _partial_index(
        "durable_executions_ended", "durable_executions", ["ended_at"], "ended_at IS NOT NULL"
    )
    op.create_table(
        "durable_matches",
        sa.Column("event_seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("execution_id", NAME, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("rejection", JSON),
        sa.PrimaryKeyConstraint("event_seq", "execution_id", "key"),
    )
    op.create_table(
        "durable_outbox",
        sa.Column("seq", SERIAL, nullable=False),
        sa.Column("send_id", NAME, nullable=False),
        sa.Column("event_id", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("addressee", NAME),
        sa.Column("payload", JSON, nullable=False),
        sa.Column("checked", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("sent_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_table(
        "durable_steps",
        sa.Column("execution_id", NAME, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("kind", WORD, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("result", JSON),
        sa.Column("error", JSON),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("spent", sa.Integer(), server_default="0", nullable=False),
        sa.Column("undoable", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("child_id", NAME),
        sa.Column("deadline", TIME),
        sa.Column("event", NAME),
        sa.Column("filter", JSON),
        sa.Column("since", sa.BigInteger()),
        sa.Column("earliest", TIME),
        sa.Column("addressed_only", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("scanning", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("typed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("filled", sa.Integer(), server_default="0", nullable=False),
        sa.Column("awaited_by", KEY),
        sa.Column("event_seq", sa.BigInteger()),
        sa.Column("event_id", NAME),
        sa.Column("sent_at", TIME),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.CheckConstraint(
            "status IN ('closed', 'completed', 'failed', 'retrying', 'sleeping', 'timed_out', "
            "'undone', 'waiting')",
            name="durable_steps_status",
        ),
        sa.PrimaryKeyConstraint("execution_id", "key"),
    )
    _partial_index(
        "durable_steps_open",
        "durable_steps",
        ["execution_id", "status", "event"],
        "event IS NOT NULL",
    )
    store = op.create_table(
        "durable_store",
        sa.Column("id", DIGEST, nullable=False),
        sa.Column("oldest_revision", WORD, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "durable_subscriptions",
        sa.Column("execution_id", NAME, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("bucket", DIGEST, nullable=False),
        sa.Column("shape", JSON, nullable=False),
        sa.PrimaryKeyConstraint("execution_id", "key", "bucket"),
    )
    op.create_index(
        "durable_subscriptions_bucket", "durable_subscriptions", ["bucket", "execution_id"]
    )
    op.create_table(
        "durable_triggers",
        sa.Column("task", NAME, nullable=False),
        sa.Column("event", NAME, nullable=False),
        sa.Column("filter", JSON, nullable=False),
        sa.Column("route", JSON, nullable=False),
        sa.Column("canvas", JSON, nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("task"),
    )
    op.bulk_insert(store, [{"id": uuid.uuid4().hex, "oldest_revision": revision}])
