"""Add the columns in which a pass leaves what later ones must not work out again, and holds."""

import sqlalchemy as sa
from alembic import op

from celery_durable.backends.types import JSON, NAME

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # In the order in which a pass locks the tables. No row is rewritten.
    for name in ("seen", "tries", "unread"):
        op.add_column("durable_executions", sa.Column(name, JSON))
    op.add_column("durable_steps", sa.Column("seen", JSON))
    op.create_table(
        "durable_holds",
        sa.Column("execution_id", NAME, primary_key=True),
        sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    op.create_index("durable_holds_event", "durable_holds", ["event_seq"])
