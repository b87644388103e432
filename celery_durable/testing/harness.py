"""`Harness`: an app cut off from its servers, with a clock that a test can move."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from typing import Any

from celery import Celery
from typing_extensions import Self

from celery_durable.core.durations import Duration, parse_duration, to_micros
from celery_durable.core.keys import show_key, split
from celery_durable.core.names import brief, check_name
from celery_durable.errors import UsageError
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.runtime import ATTRIBUTE, runtime_of
from celery_durable.testing.faults import Faults
from celery_durable.testing.servers import Results, connector
from celery_durable.testing.worker import PRIVATE, Worker

_loaded: weakref.WeakSet[Celery] = weakref.WeakSet()


class Harness:
    """Inside `with Harness(app) as durable:`, tasks run in this thread when the test says so."""

    def __init__(self, app: Celery | None = None) -> None:
        if not (app is None or isinstance(app, Celery)):
            raise UsageError(f"Harness takes a Celery app, not {brief(app)}.")
        self._app = runtime_of(app).app
        self._faults = Faults()
        self._stubs: dict[str, Callable[..., Any]] = {}
        self._worker: Worker | None = None
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        if self._worker is not None:
            raise UsageError("This harness is already in use. Make a new one.")
        app = self._app
        worker = Worker(app, self._faults)
        worker.stand_in = self._stand_in
        private = worker.locate() is PRIVATE
        with ExitStack() as stack:
            stack.enter_context(internals.overlaid(vars(app), {ATTRIBUTE: worker}))
            if app not in _loaded:  # As a worker does, so that triggers are known.
                app.loader.import_default_modules()
                _loaded.add(app)
            connect, settings = connector(worker.receive), {"task_always_eager": False}
            stack.enter_context(internals.diverted(app, connect, Results(app), settings))
            stack.enter_context(worker.store.private() if private else worker.store.shared())
            self._worker, self._exit = worker, stack.pop_all()
        return self

    def __exit__(self, *raised: Any) -> None:
        self._worker = None
        self._exit.__exit__(*raised)

    def drain(self) -> None:
        """Run all that can run now."""
        self._entered().drain()

    def advance(self, duration: Duration) -> None:
        """Move the clock, stopping at each timer in turn to run all that can run."""
        self._entered().advance(to_micros(parse_duration(duration, "duration")))

    def stub(self, key: str, fn: Callable[..., Any]) -> None:
        """Call `fn`, with the same arguments, in the place of a step's function.

        `key` may be a pattern such as `"poll-*"`. A step's undo is `"KEY#undo"`.
        """
        if not callable(fn):
            raise UsageError(
                f"A stub must be a function, not {brief(fn)}. For a fixed result, pass "
                "lambda *args, **kwargs: result."
            )
        self._stubs[check_name(key, "key")] = fn

    def _stand_in(self, key: str, fn: Callable[..., Any]) -> Callable[..., Any]:
        shown, is_undo = show_key(key), bool(split(key)[1])
        for pattern, stub in reversed(self._stubs.items()):
            if pattern == shown or (
                fnmatchcase(shown, pattern) and pattern.endswith("#undo") == is_undo
            ):
                return _without_result(stub) if is_undo else stub
        return fn

    def _entered(self) -> Worker:
        if self._worker is None:
            raise UsageError("Use the harness inside its block: `with Harness(app) as durable:`.")
        return self._worker


def _without_result(undo: Callable[..., Any]) -> Callable[..., Any]:
    """A mock's result could not be stored, and nobody reads an undo's."""
    return lambda *args: value if hasattr(value := undo(*args), "__await__") else None
