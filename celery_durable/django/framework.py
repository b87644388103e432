"""What Django adds to a store: its place, the view's transaction, and `ctx.atomic`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import conf
from django.db import DEFAULT_DB_ALIAS, connections, transaction

from celery_durable.backends.db.database import Database
from celery_durable.backends.db.outer_transactions import OuterTransaction
from celery_durable.django.connection import DjangoTransaction, in_callers_atomic, lend
from celery_durable.django.location import in_memory, locate, names_database, role_of
from celery_durable.django.steps import atomic_step, open_step
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.framework import Framework, Location
from celery_durable.runtime.lent_connections import turn_at, under_test


def follows_tenants(wrapper: Any) -> bool:
    """django-tenants replaces the search path, so only our own connections can find the store."""
    return hasattr(wrapper, "set_tenant") and not under_test()


class Django(Framework):
    def __init__(self) -> None:
        self._shares: dict[tuple[Database, object], bool] = {}
        self._real_name = connections.settings[DEFAULT_DB_ALIAS]["NAME"]

    def version(self) -> object:
        # A test runner renames the database when it switches to its own.
        return connections[DEFAULT_DB_ALIAS].settings_dict["NAME"], under_test()

    def location(self, url: object) -> Location:
        wrapper = connections[DEFAULT_DB_ALIAS]
        # Naming Django's own database outright must not let tests into the real one.
        if url and not (under_test() and names_database(url, wrapper.vendor, self._real_name)):
            return Location(url)
        return locate(wrapper)

    def is_settings(self, source: object) -> bool:
        if isinstance(source, str):
            names = ("django.conf.settings", conf.settings.SETTINGS_MODULE)
            return source.replace(":", ".") in names
        return source is conf.settings

    def attach(self, store: Database, *, native: bool) -> None:
        def find_transaction() -> OuterTransaction | None:
            wrapper = connections[DEFAULT_DB_ALIAS]
            if step := open_step(store, wrapper):
                return step
            # In tests only Django's connection sees the data, and guards the real database.
            only_way = native and (under_test() or in_memory(wrapper))
            if only_way or (in_callers_atomic(wrapper) and self._shared_with(store)):
                with turn_at(wrapper):
                    return DjangoTransaction(
                        store, wrapper, is_of_test=under_test(), settings=role_of(wrapper)
                    )
            return None

        store.find_transaction = find_transaction
        if native:
            store.migrate_command = "python manage.py migrate"
            if not follows_tenants(connections[DEFAULT_DB_ALIAS]):
                self._shares[store, self.version()] = True

    def is_disposable(self) -> bool:
        return under_test() or in_memory(connections[DEFAULT_DB_ALIAS])

    def held_callbacks(self) -> list[object]:
        return [entry[1] for entry in connections[DEFAULT_DB_ALIAS].run_on_commit]

    @contextmanager
    def rolled_back(self) -> Iterator[None]:
        block = transaction.atomic()
        vars(block)["_from_testcase"] = True  # So the code under test is not in a transaction.
        with block:
            yield
            transaction.set_rollback(True)

    def leave_thread(self) -> None:
        connections.close_all()

    def _shared_with(self, store: Database) -> bool:
        """Whether the store is in Django's database, however its URL is spelt."""
        key, wrapper = (store, self.version()), connections[DEFAULT_DB_ALIAS]
        if key not in self._shares:
            self._shares[key] = wrapper.vendor == store.dialect.name and _same(store, wrapper)
        return self._shares[key]

    @contextmanager
    def atomic(self, store: Database) -> Iterator[None]:
        if not self._shared_with(store):
            raise ConfigurationError(
                f"ctx.atomic needs the store to be Django's default database, not {store.shown_url}"
                ": only one database can commit your writes with the checkpoint. Remove "
                "durable_database_url, or use ctx.step with an idempotent function.",
                setting="durable_database_url",
            )
        wrapper = connections[DEFAULT_DB_ALIAS]
        with turn_at(wrapper), atomic_step(store, wrapper, is_of_test=under_test()):
            yield


def _same(store: Database, wrapper: Any) -> bool:
    with lend(wrapper) as connection:
        return store.is_reached_by(connection, on_any_path=follows_tenants(wrapper))
