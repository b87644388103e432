"""Add what a pass leaves so that later ones need not work it out, events' headers, and holds."""

import sqlalchemy as sa
from alembic import op

from celery_durable.backends.types import DIGEST, JSON, NAME

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # In the order in which a dispatcher locks the tables. No row is rewritten.
    for table in ("durable_outbox", "durable_events"):
        op.add_column(table, sa.Column("headers", JSON))
    for name in ("seen", "tries", "unread"):
        op.add_column("durable_executions", sa.Column(name, JSON))
    for name in ("plain_task", "started_as"):
        op.add_column("durable_executions", sa.Column(name, NAME))
    op.add_column("durable_steps", sa.Column("seen", JSON))
    op.create_table(
        "durable_holds",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_holds_event", "durable_holds", ["event_seq"])
    op.add_column("durable_store", sa.Column("pruned", JSON))
    op.create_table(
        "durable_shelves",
        sa.Column("shelf", DIGEST, primary_key=True),
        sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_shelves_event", "durable_shelves", ["event_seq"])
