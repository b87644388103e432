"""The SQL store: one implementation for all databases, on SQLAlchemy Core. See `store`."""
