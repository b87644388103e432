"""What differs between databases."""

from celery_durable.backends.dialects.base import Dialect
from celery_durable.backends.dialects.mysql import MySQL
from celery_durable.backends.dialects.postgresql import PostgreSQL
from celery_durable.backends.dialects.sqlite import SQLite

__all__ = ["DIALECTS", "Dialect"]

DIALECTS: dict[str, Dialect] = {
    "postgresql": PostgreSQL(),
    "sqlite": SQLite(),
    "mysql": MySQL(),
    "mariadb": MySQL(),
}
