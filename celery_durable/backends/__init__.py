"""The SQL store: one implementation on SQLAlchemy Core, a file per job."""
