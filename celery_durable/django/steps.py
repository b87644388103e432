"""The transaction of `ctx.atomic`."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from django import db
from django.db import transaction

from celery_durable.backends.db.database import Database
from celery_durable.backends.db.outer_transactions import for_the_store
from celery_durable.backends.db.steps import StepTransaction, end_abandoned
from celery_durable.backends.dialects.sessions import SESSIONS, Settings
from celery_durable.backends.executions.step_transactions import commit_under_claim
from celery_durable.core.interrupts import Conflict
from celery_durable.django.connection import DjangoTransaction, lend
from celery_durable.django.location import role_of
from celery_durable.errors import ConfigurationError, StoreUnavailableError

#: Kept on Django's connection, because a thread that the step starts has another one.
_OPEN = "celery_durable_steps"


def open_step(store: Database, wrapper: Any) -> StepTransaction | None:
    step: StepTransaction | None = vars(wrapper).get(_OPEN, {}).get(store)
    return step


@contextmanager
def atomic_step(store: Database, wrapper: Any, *, is_of_test: bool) -> Iterator[None]:
    began_on = None
    usual: Settings = {}
    try:
        if not wrapper.in_atomic_block and not wrapper.get_autocommit():
            raise ConfigurationError(
                "ctx.atomic needs Django's autocommit, without which atomic() commits nothing. "
                "Leave AUTOCOMMIT on for the default database in workers."
            )
        wrapper.ensure_connection()
        began_on = wrapper.connection
        usual = _settings(store, wrapper)
        with _transaction(store, wrapper, usual, is_of_test):
            yield
    except db.Error as error:
        cause = error.__cause__ or error
        if store.diagnose(cause).fault == "contention":
            raise Conflict(error) from error
        # When a rollback fails, Django has reconnected by the time that `atomic` exits.
        if began_on is None or wrapper.connection is not began_on or not _works(store, wrapper):
            _abandon(store, wrapper, began_on, usual)
            raise store.diagnose(cause, disconnected=True) from None
        raise
    except StoreUnavailableError:
        if not wrapper.in_atomic_block:
            _abandon(store, wrapper, began_on, usual)
        raise


def _abandon(store: Database, wrapper: Any, driver: Any, usual: Settings) -> None:
    wrapper.close()
    if getattr(driver, "closed", True):  # If not, it is back in Django's pool.
        end_abandoned(store, usual)


def _settings(store: Database, wrapper: Any) -> Settings:
    with store.bounded(wrapper.connection), wrapper.wrap_database_errors:
        try:
            with lend(wrapper) as connection, for_the_store(connection):
                return {**SESSIONS[store.dialect.name].read(connection), **role_of(wrapper)}
        except sa.exc.DBAPIError as error:
            raise error.orig or error from None


@contextmanager
def _transaction(
    store: Database, wrapper: Any, usual: Settings, is_of_test: bool
) -> Iterator[None]:
    """Only our own statements are bounded: not the function's, nor its `on_commit` hooks'."""
    sessions, step, driver = SESSIONS[store.dialect.name], None, wrapper.connection
    with store.bounded(driver) as watch:

        def ended() -> None:
            if step and step.replaced and wrapper.connection is driver:
                watch.ask()
                with suppress(sa.exc.DBAPIError), lend(wrapper) as connection:
                    sessions.write(connection, step.replaced)
                step.replaced = {}
            watch.answered()

        try:
            with transaction.atomic():
                if not is_of_test:
                    wrapper.on_commit(ended)
                if wrapper.vendor == "sqlite":
                    store.take_write_lock()
                outer = DjangoTransaction(store, wrapper, is_of_test=is_of_test, settings={})
                step = StepTransaction(store, outer, usual, is_of_test=is_of_test)
                # Its savepoint cannot be released if the step hid an error that ended the
                # transaction, as a deadlock does on MySQL. The checkpoint is then undone too.
                with transaction.atomic():
                    watch.answered()
                    vars(wrapper).setdefault(_OPEN, {})[store] = step
                    try:
                        yield
                    finally:
                        del vars(wrapper)[_OPEN][store]
                        watch.ask()
                if step.unchecked and not wrapper.needs_rollback:
                    watch.answered()
                    commit = functools.partial(_commit, store, wrapper)
                    try:
                        commit_under_claim(store, *step.unchecked, commit)
                    finally:
                        watch.ask()
        finally:
            ended()


def _commit(store: Database, wrapper: Any) -> None:
    """Ahead of `atomic`, whose hooks must not run while the execution is locked."""
    with store.bounded(wrapper.connection), wrapper.wrap_database_errors:
        wrapper.connection.commit()


def _works(store: Database, wrapper: Any) -> bool:
    with store.bounded(wrapper.connection):
        return bool(wrapper.is_usable())
