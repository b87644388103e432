"""Add the columns in which a pass leaves what later ones must not work out again."""

import sqlalchemy as sa
from alembic import op

from celery_durable.backends.types import JSON

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # In the order in which a pass locks the tables. No row is rewritten.
    for name in ("seen", "tries", "unread"):
        op.add_column("durable_executions", sa.Column(name, JSON))
    op.add_column("durable_steps", sa.Column("seen", JSON))
