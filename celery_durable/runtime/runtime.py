"""One app's store, and its ways of reaching workers."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from celery import Celery, states
from celery.backends.rpc import RPCBackend
from celery.local import Proxy
from celery.result import task_join_will_block

from celery_durable import signals
from celery_durable.backends.db.sql import chunks
from celery_durable.backends.db.urls import MEMORY
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.sweeps import note_unhinted, read_agenda, take_due
from celery_durable.backends.limits.upkeep import serve_due
from celery_durable.backends.store import SqlStore
from celery_durable.core import concealing, keyring
from celery_durable.core.engine.hooks import Hook
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.records import Hint
from celery_durable.errors import DurableError, StoreUnavailableError
from celery_durable.runtime import framework, settings, twins
from celery_durable.runtime.alarm import Alarm
from celery_durable.runtime.app_choice import app_behind, chosen_app
from celery_durable.runtime.compat.apps import after_close, changed_settings, config_source
from celery_durable.runtime.compat.listeners import mute
from celery_durable.runtime.compat.results import drop_heard_end
from celery_durable.runtime.eager import Inline
from celery_durable.runtime.heartbeat import Heartbeat
from celery_durable.runtime.signal_hook import SignalHook
from celery_durable.runtime.tracing.tools import quietly
from celery_durable.runtime.tracing_hook import TracingHook
from celery_durable.runtime.transport.broker import Broker
from celery_durable.runtime.transport.closing import close_transport
from celery_durable.runtime.transport.messages import hint_messages
from celery_durable.runtime.transport.result_backend import tell_backend

#: The attribute of an app that holds its runtime.
ATTRIBUTE = "_durable_runtime"
_creating = threading.RLock()


@dataclass(repr=False, slots=True)
class _Seen:
    """It holds passwords and keys, which an error tracker would report of a plain variable."""

    settings: list[Any]


class Runtime:
    """What this process keeps for one Celery app. `runtime_of(app)` gives it."""

    def __init__(self, app: Celery) -> None:
        self.app = app
        self.broker = Broker(app)
        self.inline = Inline(app)
        self.heartbeat = Heartbeat()
        #: Set in a worker, and inherited by its children.
        self.alarm: Alarm | None = None
        #: Entered in this order around each pass and each step.
        self.hooks: list[Hook] = [SignalHook(app), TracingHook(lambda: self.store)]
        self.new_store: Callable[..., SqlStore] = SqlStore
        self._store: SqlStore | None = None
        self._location: framework.Location | None = None
        self._settings: _Seen | None = None

    @property
    def store(self) -> SqlStore:
        """Follows `app.conf`, which tests change from one case to the next."""
        current = self._seen_settings()
        if self._store is None or current != self._settings:
            with _creating:
                self._store = self._configure()
                self._settings = current
        return self._store

    def _seen_settings(self) -> _Seen:
        changed = changed_settings(self.app)
        current = [changed.get(name, self) for name in settings.NAMES]
        if isinstance(keys := changed.get(keyring.SETTING), list):  # It may be changed in place.
            current += keys
        # A URL may also come late in another spelling, in another source, or as a default.
        current += [len(changed), id(config_source(self.app)), len(self.app.conf.defaults)]
        return _Seen([*current, os.environ.get(settings.URL_VARIABLE), framework.current.version()])

    @property
    def has_store(self) -> bool:
        """Whether there is one to use, without making the default one."""
        return self.locate() is not None or Path(settings.DEFAULT_FILE).exists()

    @property
    def native(self) -> bool:
        """Whether the store is the web framework's own database."""
        return bool(self.store and self._location and self._location.native)

    def locate(self) -> framework.Location | None:
        return settings.read_location(self.app)

    def before_get(self, result: Any, timeout: float | None) -> None:
        """Where the test harness does the workers' work."""

    def work_inline(self) -> bool:
        """For a caller who waits: do the workers' work, since there are none.

        Gives whether time alone may bring more.
        """
        return self.run_due()

    def run_due(self) -> bool:
        """What the sweeper would do, in this thread. Gives whether any timer is left."""
        self.inline.run(item.hint for item in take_due(self.store, 100))
        serve_due(self.store)
        self.inline.catch_up()
        return bool(read_agenda(self.store).timers)

    def _configure(self) -> SqlStore:
        policy, location = settings.read_policy(self.app), self.locate()
        concealing.note(self, has_keys=bool(policy.encryption_keys))
        if self._store is not None and location == self._location:
            self._store.policy = policy
            return self._store
        url, connect_args, native = location or settings.default_location()
        store = self.new_store(url, policy, self.publish, connect_args)
        store.on_dispatched = functools.partial(_announce_dispatched, store)
        store.look_soon = self.look_soon
        store.quietly = functools.partial(quietly, "store")
        store.connections.set_up_own_engines(mute)
        framework.current.attach(store, native=native)
        self._location = location
        self._close_store()
        return store

    def close(self) -> None:
        """Give back the connections. Any later use opens new ones."""
        self._close_store()
        close_transport(self.broker)
        self._settings = None  # So that a later use notes its keys again.
        concealing.note(self, has_keys=False)

    def _close_store(self) -> None:
        # One in memory lives in its connection.
        if self._store is not None and self._store.connections.url != MEMORY:
            self._store.close()

    @property
    def eager(self) -> bool:
        return self.inline.running or bool(self.app.conf.task_always_eager)

    @property
    def has_workers(self) -> bool:
        """False where tasks run in the caller's process: in eager mode, and in the test harness."""
        return not self.eager

    def publish(self, hints: Sequence[Hint]) -> bool:
        """Ask workers to look at these executions. If the broker is down, the sweeper will."""
        queued = [hint for hint in hints if hint.reason == "queued"]
        hints = [hint for hint in hints if hint.reason != "queued"]
        if self.eager:
            self.inline.run(hints)
            return True
        store = self.store
        if queued and self.app.conf.task_send_sent_event:
            for message in hint_messages(self.app, store, queued):
                self.broker.send(message, to_monitors_only=True)
        for hint in hints:
            if hint.reason == "retry":  # Before its hint, or this could overwrite the new end.
                backend = self.app.backend
                reset = functools.partial(backend.store_result, hint.id, None, states.PENDING)
                tell_backend(store, backend, hint.id, reset)
                drop_heard_end(backend, hint.id)
        sent = 0
        for some in chunks(hints):
            sent += (count := self.broker.send_hints(hint_messages(self.app, store, some)))
            if count < len(some):
                with suppress(StoreUnavailableError):
                    note_unhinted(store, [unsent.id for unsent in hints[sent:]])
                return False
        return True

    def look_soon(self) -> None:
        """Make this worker's sweeper look now, and not at its next interval."""
        if self.alarm is not None:
            self.alarm.ring()

    def expect_result(self, backend: Any) -> None:
        """`rpc://` needs its reply queue before a worker answers. Others can be asked later."""
        if isinstance(backend, RPCBackend) and not task_join_will_block():
            # Not its `on_task_call`, which retries for as long as the broker is down.
            queue = backend.binding  # Named after the thread that first asks for it.
            self.broker.use(lambda producer: queue(producer.channel).declare())


def _announce_dispatched(store: SqlStore, seq: int, name: str, to: str | None) -> None:
    if signals.event_dispatched.receivers and not name.startswith(RESERVED_PREFIX):
        # A rejected event has no receipt, nor has one whose dispatch was rolled back.
        with suppress(DurableError):
            if receipt := read_receipt(store, seq):
                signals.event_dispatched.send(name, event=name, to=to, receipt=receipt)


def runtime_of(app: Celery | None = None) -> Runtime:
    if app is None or isinstance(app, Proxy):
        app = chosen_app() if app is None else app_behind(app.loader.app)
    app = twins.acting_for(app)
    runtime: Runtime | None = vars(app).get(ATTRIBUTE)
    if runtime is None:
        runtime = vars(app).setdefault(ATTRIBUTE, new := Runtime(app))
        if runtime is new:
            after_close(app, new.close)
    return runtime
