"""A store's encryption: sealing what goes in, opening what comes out, and its secret.

A column that may hold a user's value has the type `SEALED`. `Tx` seals the arguments that go into
one, and the type opens what comes out, so all other code sees plain text. What cannot be opened
raises a refusal. `sealed` has other ways to read: for people, and for a statement in which one row
must not hold up the rest.

The secret keys every stored hash of a user's value. It is made with the tables and never changes,
so a lock has one name for processes with any keys or none. A migration by a process that encrypts
seals it, or else the first encrypted write. From then on the store *is encrypted*, and a process
that cannot open it is refused.
"""

from __future__ import annotations

import hmac
import json
import math
import secrets
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import sqlalchemy as sa

from celery_durable import errors
from celery_durable.backends import schema
from celery_durable.backends.db import sealed
from celery_durable.backends.db.sql import Rows, arg, word
from celery_durable.backends.types import JSON, Sealed
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keyring import SETTING, Keyring, is_sealed, key_id_of
from celery_durable.core.logs import Throttle, logger
from celery_durable.errors import (
    BrokenSealError,
    EncryptionKeyError,
    MissingKeyError,
    Refused,
    StoreUnavailableError,
)

#: A process that is running learns within this time that the store has a key which it lacks.
LOOK_EVERY_SECONDS = 60.0
_LOG_EVERY_SECONDS = 60
#: The first release takes an encrypted value for an invalid one, and undoes its execution.
_FIRST_WITH_ENCRYPTION = word("0002")

T = schema.store.c
READ_SECRET = sa.select(sealed.raw(T.secret))
_SEAL_SECRET = (
    schema.store.update()
    .where(T.secret == arg("plain", JSON))
    .values(
        secret=arg("sealed", JSON),
        oldest_revision=sa.case(
            (T.oldest_revision < _FIRST_WITH_ENCRYPTION, _FIRST_WITH_ENCRYPTION),
            else_=T.oldest_revision,
        ),
    )
)


class _Unit(Protocol):
    def run(self, statement: Any, /, **values: Any) -> Rows: ...


class _Store(Protocol):
    shown_url: str

    @property
    def keyring(self) -> Keyring: ...

    def open(self) -> str: ...

    def work(self, unit: Callable[[Any], Any], *, atomic: bool = ...) -> Any: ...


class Vault:
    def __init__(self, db: _Store) -> None:
        self._db = db
        #: The secret as it was last seen in the store, when, and with which keys.
        self._stored = ""
        self._looked_at = -math.inf
        self._keyring: Keyring | None = None
        self._fits = False
        self._secret: bytes | None = None
        self._passes: list[None] = []
        self.throttle = Throttle()

    @property
    def is_encrypted(self) -> bool:
        return is_sealed(self._stored)

    def learn(self, stored: str) -> None:
        keyring, fits = self._db.keyring, False
        with suppress(MissingKeyError, BrokenSealError):
            self._secret, fits = keyring.open(stored).encode(), True
        self._stored, self._fits, self._keyring = stored, fits, keyring
        self._looked_at = time.monotonic()

    def look(self, tx: _Unit) -> None:
        self.learn(tx.run(READ_SECRET).scalar_one())

    @property
    def must_look(self) -> bool:
        is_recent = time.monotonic() - self._looked_at < LOOK_EVERY_SECONDS
        return not (is_recent and self._fits and self._keyring is self._db.keyring)

    def check(self) -> None:
        """Refuse a process that lacks the store's key. Mostly it needs no statement."""
        self._db.open()
        if self.must_look:
            self._db.work(self.look, atomic=False)
        if not self._fits:
            raise self._refusal()

    def keyed(self, text: str) -> str:
        """A hash from which the text cannot be guessed without the secret."""
        if self._secret is None:
            self.check()
        assert self._secret is not None
        return hmac.digest(self._secret, text.encode("utf-8", "surrogatepass"), "sha256").hex()

    def unmark(self, connection: sa.Connection) -> None:
        """For a test's store that has been emptied, since the next test may have other keys."""
        stored = connection.execute(READ_SECRET).scalar_one()
        if is_sealed(stored):
            self.learn(stored)
            plain = self._secret.decode() if self._secret else secrets.token_hex(32)
            connection.execute(schema.store.update().values(secret=plain))
            self.learn(plain)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Around a pass. If it were refused midway, its step would have run and not be recorded."""
        self._passes.append(None)
        try:
            yield
        finally:
            self._passes.pop()

    def seal(
        self, names: Collection[str], rows: Sequence[Mapping[str, Any]]
    ) -> Sequence[Mapping[str, Any]]:
        """These arguments of each row, as they are to be stored."""
        if not self._fits:
            if not self._passes:
                raise self._refusal()
            self.log("A pass that had begun stores values without the store's key", self._refusal())
        seal = self._db.keyring.seal

        def stored(text: str | None) -> str | None:
            return text if not text or isinstance(text, sealed.Unopened) else seal(text)

        return [{**row, **{name: stored(row[name]) for name in names}} for row in rows]

    def mark_encrypted(self) -> None:
        """Seal the secret, if this process encrypts. Each statement commits alone."""

        def unit(tx: _Unit) -> None:
            self.look(tx)
            if not self.is_encrypted and (keyring := self._db.keyring).seals:
                tx.run(_SEAL_SECRET, plain=self._stored, sealed=keyring.seal(self._stored))
                self.look(tx)

        self._db.work(unit, atomic=False)

    def follow_write(self) -> None:
        try:
            if not self.is_encrypted:
                self.mark_encrypted()
        except StoreUnavailableError as error:
            self.log("The store is not marked as encrypted yet, and the next write tries", error)

    def open(self, column: Sealed, text: str) -> str:
        """For text that begins as sealed text does."""
        if column.clip is not None and text == sealed.TOO_LARGE:
            return "(encrypted, and too large to preview)".ljust(column.clip)
        try:
            return self._db.keyring.open(text)[: column.clip]
        except (MissingKeyError, BrokenSealError) as cause:
            error = self._error(f"holds what this process cannot read. {cause}", cause, "row")
        if not self.is_encrypted:  # It has become so since this process last looked.
            self._looked_at = -math.inf
        if column.shown_as is not None:
            why = "is damaged" if error.is_damaged else f"{SETTING} lacks the key {error.key_id}"
            return sealed.Note(_note(column, f"(encrypted, and {why})"))
        if not column.may_fail:
            raise error
        unopened = sealed.Unopened(text)
        unopened.error = error
        return unopened

    def log(self, what: str, error: Exception, execution_id: str | None = None) -> None:
        if self.throttle.allows(what, _LOG_EVERY_SECONDS):
            which = "" if execution_id is None else f" ({execution_id!r})"
            logger.error("%s%s: %s", what, which, error)

    def _refusal(self) -> EncryptionKeyError:
        cause: Exception = BrokenSealError(
            "Its secret has been changed. Restore durable_store.secret from a backup.",
            key_id=key_id_of(self._stored),
        )
        try:
            self._db.keyring.require(key_id_of(self._stored) or "")
        except MissingKeyError as missing:
            cause = missing
        return self._error(f"is encrypted, and this process cannot use it. {cause}", cause, "all")

    def _error(self, problem: str, cause: Any, refused: Refused) -> EncryptionKeyError:
        url, is_damaged = self._db.shown_url, isinstance(cause, BrokenSealError)
        fields = {"url": url, "key_id": cause.key_id, "is_damaged": is_damaged}
        error = EncryptionKeyError(f"The store at {url} {problem}", setting=SETTING, **fields)
        error.refused = refused
        return error


def _note(column: Sealed, text: str) -> str:
    """In the shape that the column's readers expect."""
    if column.shown_as == "text":
        return text
    if column.shown_as == "filter":
        return Filter.parse({"filter": text}).text
    shapes: dict[str | None, object] = {
        "arguments": {"args": [text], "kwargs": {}},
        "error": {"module": errors.__name__, "qualname": "EncryptionKeyError", "message": text},
        **{name: {} for name in ("route", "canvas", "tries", "headers")},
    }
    return json.dumps(shapes.get(column.shown_as, text))
