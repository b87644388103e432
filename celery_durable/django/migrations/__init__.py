"""The permissions only. The history of the tables is Alembic's."""
