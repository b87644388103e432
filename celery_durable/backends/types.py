"""Column types that behave alike on every database. Migrations use them: never change one."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from celery_durable.core.keyring import PREFIX


class _BytesInHex(sa.types.UserDefinedType[bytes]):
    """aiomysql 0.3 cannot send bytes when it is installed beside PyMySQL 1.2."""

    cache_ok = True

    def bind_processor(self, dialect: Any) -> Any:
        return lambda value: None if value is None else value.hex()

    def bind_expression(self, bindvalue: Any) -> Any:
        return sa.func.unhex(bindvalue)


class _Utf8Bytes(sa.TypeDecorator[str]):
    """No MySQL collation is exact on every version: most fold case or ignore trailing spaces."""

    impl = sa.VARBINARY
    cache_ok = True

    def load_dialect_impl(self, dialect: Any) -> Any:
        return _BytesInHex() if dialect.driver == "aiomysql" else super().load_dialect_impl(dialect)

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else bytes(value).decode()


def _exact(length: int) -> sa.String:
    return sa.String(length).with_variant(sa.String(length, collation="C"), "postgresql")


NAME = _exact(255).with_variant(_Utf8Bytes(4 * 255), "mysql", "mariadb")
#: A name, with room for what the library adds to derive a key from it.
KEY = _exact(275).with_variant(_Utf8Bytes(4 * 255 + 20), "mysql", "mariadb")
DIGEST = _exact(64).with_variant(mysql.VARCHAR(64, charset="ascii"), "mysql", "mariadb")
WORD = sa.String(16)
JSON = sa.Text().with_variant(mysql.LONGTEXT(charset="utf8mb4"), "mysql", "mariadb")
#: Microseconds since 1970, on the database's clock.
TIME = sa.BigInteger()
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Sealed(sa.TypeDecorator[str]):
    """`JSON` that may hold users' values, and so is encrypted if there are keys. See `db.vault`.

    The options are for reading it in other ways. See `db.sealed`.
    """

    impl = JSON
    cache_ok = True

    def __init__(
        self, may_fail: bool = False, clip: int | None = None, shown_as: str | None = None
    ) -> None:
        super().__init__()
        self.may_fail, self.clip, self.shown_as = may_fail, clip, shown_as

    def result_processor(self, dialect: Any, coltype: Any) -> Any:
        return self.read

    def read(self, text: str | None) -> str | None:
        return opener.get()(self, text) if text and text.startswith(PREFIX) else text


SEALED = Sealed()
#: That of the store whose statement ran last.
opener: ContextVar[Callable[[Sealed, str], str | None]] = ContextVar("celery_durable_opener")
