"""A revision that exists only in the tests."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade():
    op.add_column("durable_executions", sa.Column("note", sa.Text))
