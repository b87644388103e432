"""Publishing that fails fast. Nothing is lost when it does, since the sweeper repeats hints."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from celery import Celery
from celery.app.amqp import task_message
from kombu import Connection, Producer, Queue
from kombu.exceptions import OperationalError

from celery_durable.core.logs import Outage, Throttle, logger
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.transport.messages import Message, continues_canvas

T = TypeVar("T")

_TIMEOUT_SECONDS = 0.8
#: After a failure, callers are not made to wait for the next one for this long.
_REST_SECONDS = 1
_LOG_REFUSALS_EVERY_SECONDS = 60
_REFUSED = "The broker is up, but a message could not be published: %r"
_TIMEOUTS = {
    "redis": ("socket_timeout", "socket_connect_timeout"),
    "amqp": ("read_timeout", "write_timeout"),
}


def connect(app: Celery, timeout: float) -> Connection:
    try:
        connection = app.connection_for_write(connect_timeout=timeout)
    except ValueError:  # It would quote a piece of the password.
        raise ConfigurationError(
            "broker_url is not a URL. In a password, write / as %2F.", setting="broker_url"
        ) from None
    timeouts = _TIMEOUTS.get(connection.get_transport_cls().driver_type, ())
    connection.transport_options = {
        **connection.transport_options,
        **dict.fromkeys(timeouts, timeout),
    }
    # One try for each failover URL.
    others = max(len(connection.alt) - 1, 0)
    connection.ensure_connection(max_retries=others, interval_start=0, interval_step=0)
    if sock := getattr(connection.connection, "sock", None):
        sock.settimeout(timeout)  # py-amqp's timeouts are the kernel's: TLS and gevent ignore them.
    return connection


def _is_outage(error: Exception, connection: Connection) -> bool:
    return isinstance(error, (OSError, OperationalError, *connection.connection_errors))


class Broker:
    """One connection per process, apart from Celery's pool, whose connections retry for long."""

    def __init__(self, app: Celery) -> None:
        self._app = app
        self._outage = Outage("broker")
        self._throttle = Throttle()
        self._inherited: list[object] = []
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._producer: Producer | None = None
        self._monitor: Any = None
        self._resting_until = 0.0
        self._pid = os.getpid()  # Last, or another thread could take the parent's connection.

    def send(self, message: Message) -> bool:
        """A hint that is refused counts as sent and lost, so that it holds up no other."""
        options = dict(message.options)
        if isinstance(options.get("queue"), str):
            options["queue"] = self._queue(options["queue"])
        properties = {"correlation_id": message.id, "reply_to": options.pop("reply_to", "")}
        built = task_message(message.headers, properties, message.body, message.sent_event)
        options["retry"] = False

        def publish(producer: Producer) -> None:
            # Even looking this up loads the transport, and fails if its driver is missing.
            self._app.amqp.send_task_message(producer, message.task, built, **options)

        return self.use(publish, if_refused=not continues_canvas(message.headers)) is not False

    def send_monitor_event(self, type_: str, hostname: str, fields: dict[str, Any]) -> None:
        def publish(producer: Producer) -> None:
            if self._monitor is None:
                self._monitor = self._app.events.Dispatcher(
                    producer.connection, hostname=hostname, buffer_while_offline=False
                )
            self._monitor.send(type_, **fields)

        self.use(publish)

    def is_reachable(self) -> bool:
        return self.use(bool)

    def depth(self, queue: str) -> int:
        """How many messages wait in a queue; 0 if that cannot be known."""

        def count(producer: Producer) -> int:
            # On its own channel, because asking for a missing queue closes it.
            with suppress(producer.connection.channel_errors):
                if producer.connection.transport.driver_type != "amqp":
                    # Under a `global_keyprefix`, kombu's passive check finds no Redis queue.
                    # Declaring one there creates nothing.
                    passive = not getattr(producer.channel, "global_keyprefix", "")
                    return int(producer.channel.queue_declare(queue, passive=passive).message_count)
                with producer.connection.channel() as channel:
                    return int(channel.queue_declare(queue, passive=True).message_count)
            return 0

        return self.use(count) or 0

    def use(self, action: Callable[[Producer], T], *, if_refused: bool = False) -> T | bool:
        """False if the broker cannot be reached, and `if_refused` if only this action fails."""
        if self._pid != os.getpid():
            # Kept, because closing it would close the parent's socket.
            self._inherited.append(self._producer)
            self._reset()
        with self._lock:
            if time.monotonic() < self._resting_until:
                return False
            while True:
                reused = self._producer is not None
                try:
                    outcome = action(self._producer or self._connect())
                except Exception as error:  # Each transport has errors of its own.
                    producer = self._producer
                    self.close()
                    if reused:
                        continue
                    if producer is not None and not _is_outage(error, producer.connection):
                        if self._throttle.allows("refusal", _LOG_REFUSALS_EVERY_SECONDS):
                            logger.error(_REFUSED, error)
                        return if_refused
                    self._outage.began(repr(error))
                    self._resting_until = time.monotonic() + _REST_SECONDS
                    return False
                else:
                    self._outage.ended()
                    return outcome

    def close(self) -> None:
        producer, self._producer, self._monitor = self._producer, None, None
        if producer is not None:
            with suppress(Exception):
                producer.connection.collect()

    def _connect(self) -> Producer:
        connection = connect(self._app, _TIMEOUT_SECONDS)
        self._producer = self._app.amqp.Producer(connection, auto_declare=False)
        return self._producer

    def _queue(self, name: str) -> Queue:
        try:
            return self._app.amqp.queues[name]
        except KeyError:  # Only its own workers know how it is declared.
            return Queue(name, no_declare=True)
