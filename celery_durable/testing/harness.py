"""`Harness`: an app cut off from its servers, with a clock that a test can move."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from celery import Celery
from sqlalchemy import URL
from typing_extensions import Self

from celery_durable.core import concealing
from celery_durable.core.durations import Duration, parse_duration, to_micros
from celery_durable.core.names import brief, check_name
from celery_durable.errors import UsageError
from celery_durable.runtime.app_choice import IN_HARNESS, likely_app
from celery_durable.runtime.compat.apps import diverted, overlaid
from celery_durable.runtime.runtime import ATTRIBUTE, runtime_of
from celery_durable.testing.faults import Faults
from celery_durable.testing.named_database import check_url
from celery_durable.testing.servers import Results, connector
from celery_durable.testing.stubs import Stubs, StubUse
from celery_durable.testing.worker import Worker

_loaded: weakref.WeakSet[Celery] = weakref.WeakSet()


class Harness:
    """Inside `with Harness(app) as durable:`, tasks run in this thread when the test says so.

    It covers one app, even an eager one, from one thread. The pytest fixture `durable` wraps your
    `celery_app` fixture if the test uses one. The clock also runs by itself, so do not test a timer
    to the second. A plain task does not expire, and cannot be revoked.

    With `database_url`, the store is in that database, so `using` and `ctx.transaction` work with
    your tables. The store's own tables are created if need be, must be empty, and are emptied at
    the end. One harness can use a database at a time. Tasks see only what the test has committed.

    Otherwise, under Django's test runner the store is the test database, unless
    `durable_database_url` names another. A `TestCase`, or any test on SQLite in memory, lends its
    connection to steps that run in other threads, which take turns on it. Under django-tenants, use
    a `TransactionTestCase` for such steps.
    """

    def __init__(self, app: Celery | None = None, *, database_url: str | URL | None = None) -> None:
        if not (app is None or isinstance(app, Celery)):
            raise UsageError(f"Harness takes a Celery app, not {brief(app)}.")
        self._app = runtime_of(likely_app() if app is None else app).app
        self._faults = Faults()
        self._database_url = None if database_url is None else check_url(database_url)
        self._stub_use = StubUse()
        self._stubs = Stubs(self._stub_use)
        self._worker: Worker | None = None
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        if self._worker is not None:
            raise UsageError("This harness is already in use. Make a new one.")
        app = self._app
        worker = self._new_worker()
        worker.hooks.append(self._stubs)
        with ExitStack() as stack:
            stack.enter_context(overlaid(vars(app), {ATTRIBUTE: worker, IN_HARNESS: True}))
            stack.callback(concealing.note, worker, has_keys=False)
            if app not in _loaded:  # As a worker does, so that triggers are known.
                app.loader.import_default_modules()
                _loaded.add(app)
            connect, settings = connector(worker.receive), {"task_always_eager": False}
            stack.enter_context(diverted(app, connect, Results(app), settings))
            stack.enter_context(worker.clean_store())
            self._worker, self._exit = worker, stack.pop_all()
        return self

    def __exit__(self, *raised: Any) -> None:
        self._worker = None
        self._exit.__exit__(*raised)
        self._stub_use.warn()

    def drain(self) -> None:
        """Run all that can run now."""
        self._entered().drain()

    def advance(self, duration: Duration) -> None:
        """Move the clock, stopping at each timer in turn to run all that can run."""
        self._entered().advance(to_micros(parse_duration(duration, "duration")))

    def stub(self, key: str, fn: Callable[..., Any]) -> None:
        """Call `fn`, with the same arguments, in the place of a step's function.

        `key` may be a pattern such as `"poll-*"`. A step's undo is `"KEY#undo"`. If the stub is
        never used while another step runs for real, the harness warns as it closes.
        """
        if not callable(fn):
            raise UsageError(
                f"A stub must be a function, not {brief(fn)}. For a fixed result, pass "
                "lambda *args, **kwargs: result."
            )
        self._stubs.add(check_name(key, "key"), fn)

    def _new_worker(self) -> Worker:
        return Worker(self._app, self._faults, self._database_url)

    def _entered(self) -> Worker:
        if self._worker is None:
            raise UsageError("Use the harness inside its block: `with Harness(app) as durable:`.")
        return self._worker
