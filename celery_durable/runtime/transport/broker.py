"""Publishing that fails fast. Nothing is lost when it does, since the sweeper repeats hints.

A message that cannot be published although the broker is up, as with a serializer that is not
installed, holds up no other. Each process logs such an error at most once a minute.
"""

from __future__ import annotations

import itertools
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from celery import Celery
from celery.exceptions import SoftTimeLimitExceeded
from kombu import Connection, Producer, Queue
from kombu.exceptions import OperationalError

from celery_durable.core.logs import Outage, Throttle, logger
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.tracing.tools import quietly
from celery_durable.runtime.transport.couriers import Couriers, NoAnswerError
from celery_durable.runtime.transport.messages import Message, continues_canvas
from celery_durable.runtime.transport.pipelines import Pipelines
from celery_durable.runtime.transport.routing import publishing_of

T = TypeVar("T")

#: For the drivers that take one, so that a silent connection is soon replaced. It is `Couriers`
#: that limits a caller's wait.
_TIMEOUT_SECONDS = 0.8
#: After a failure, callers are not made to wait for the next one for this long.
_REST_SECONDS = 1
#: One call to the broker takes no more hints than this, and no more after this long.
_MOST_AT_ONCE, _SLICE_SECONDS = 100, 0.1
_MOST_ROUTES = 256
_LOG_REFUSALS_EVERY_SECONDS = 60
_REFUSED = "The broker is up, but a message could not be published: %r"
_TIMEOUTS = {
    "redis": ("socket_timeout", "socket_connect_timeout"),
    "amqp": ("read_timeout", "write_timeout"),
}


def connect(app: Celery, timeout: float, *, confirmed: bool = False) -> Connection:
    try:
        connection = app.connection_for_write(connect_timeout=timeout)
    except ValueError:  # It would quote a piece of the password.
        raise ConfigurationError(
            "broker_url is not a URL. In a password, write / as %2F.", setting="broker_url"
        ) from None
    driver = connection.get_transport_cls().driver_type
    timeouts = dict.fromkeys(_TIMEOUTS.get(driver, ()), timeout)
    options = connection.transport_options = {**connection.transport_options, **timeouts}
    if options.get("sentinel_kwargs") is not None:  # With these, sentinels inherit no timeout.
        options["sentinel_kwargs"] = {**options["sentinel_kwargs"], **timeouts}
    if confirmed and driver == "amqp":  # The others always answer a publish.
        options["confirm_publish"] = True
    # One try for each failover URL.
    others = max(len(connection.alt) - 1, 0)
    connection.ensure_connection(max_retries=others, interval_start=0, interval_step=0)
    if sock := getattr(connection.connection, "sock", None):
        sock.settimeout(timeout)  # py-amqp's timeouts are the kernel's: TLS and gevent ignore them.
    return connection


def _is_outage(error: Exception, connection: Connection) -> bool:
    return isinstance(error, (OSError, OperationalError, *connection.connection_errors))


def _arguments(message: Message, route: Mapping[str, Any]) -> dict[str, Any]:
    own = {"correlation_id": message.id, "headers": message.headers, "retry": False}
    return {"reply_to": "", **route, **own}


class _Link:
    """A connection. Only the thread that has taken it from the `Broker` uses it."""

    def __init__(self, app: Celery, *, confirmed: bool) -> None:
        connection = connect(app, _TIMEOUT_SECONDS, confirmed=confirmed)
        self.producer: Producer = app.amqp.Producer(connection, auto_declare=False)
        self._app = app
        self._monitors: dict[str | None, Any] = {}
        self._queues: dict[str, tuple[Queue, Queue]] = {}
        self._pipelines = Pipelines(self.producer)

    def publish(self, body: Any, options: dict[str, Any]) -> None:
        if queues := options.get("declare"):
            options = {**options, "declare": [self._bound(queue) for queue in queues]}
        self.producer.publish(body, **options)

    def _bound(self, queue: Queue) -> Queue:
        """Kombu would copy the queue for each message, to see that it is declared already."""
        given, bound = self._queues.get(queue.name, (None, None))
        if given is not queue:
            self._queues[queue.name] = queue, (bound := queue(self.producer.channel))
        return bound

    def send_some(self, hints: Sequence[Message]) -> int:
        """They have one route. Gives how many it got to, in a time that its caller will wait."""
        route, stop = publishing_of(self._app, hints[0].options), time.monotonic() + _SLICE_SECONDS
        count = 0
        with self._pipelines.together():
            for hint in hints:
                self.publish(hint.body, _arguments(hint, route))
                if hint.sent_event:
                    self.announce(hint, route)
                count += 1
                if time.monotonic() > stop:
                    break
        return count

    def announce(self, message: Message, route: Mapping[str, Any]) -> None:
        sent = {**(message.sent_event or {}), "queue": message.options.get("queue")}
        sent |= {name: route[name] for name in ("exchange", "routing_key")}
        self.monitor(None).publish("task-sent", sent, self.producer)

    def monitor(self, hostname: str | None) -> Any:
        if hostname not in self._monitors:
            self._monitors[hostname] = self._app.events.Dispatcher(
                self.producer.connection, hostname=hostname, buffer_while_offline=False
            )
        return self._monitors[hostname]

    def close(self) -> None:
        with suppress(Exception):
            self.producer.connection.collect()


class Broker:
    """One connection per process, apart from Celery's pool, whose connections retry for long.

    With `confirmed`, a publish counts only once the broker has said that it has the message.
    """

    def __init__(self, app: Celery, *, confirmed: bool = False) -> None:
        self.app, self._confirmed = app, confirmed
        self._couriers = Couriers("broker", most=1)
        self._outage = Outage("broker")
        self._throttle = Throttle()
        self._inherited: list[object] = []
        self._has_driver = False
        self._routes: dict[str, Mapping[str, Any]] = {}
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._link: _Link | None = None
        self._times_closed = self._answers = 0
        self._resting_until = 0.0
        self._pid = os.getpid()  # Last, or another thread could take the parent's connection.

    def _leave_parents_link(self) -> None:
        if self._pid != os.getpid():
            # Kept, because closing it would close the parent's socket.
            self._inherited.append(self._link)
            self._reset()

    def send(self, message: Message, *, to_monitors_only: bool = False) -> bool:
        """A hint that is refused counts as sent and lost, so that it holds up no other.

        Celery's publishing signals are not sent: the call has had them, and this process may be
        at work for another tenant or request.
        """
        if self._is_resting():
            return False
        is_hint, began = not continues_canvas(message.headers), time.monotonic()
        self._load_driver()
        try:
            route = self._route(message.options)
        except SoftTimeLimitExceeded:
            raise
        except Exception as error:  # Its options make no sense to Celery.
            self._refused(error)
            return is_hint
        how, spent = _arguments(message, route), time.monotonic() - began
        if not (to_monitors_only or self.publish(message.body, how, is_hint=is_hint, spent=spent)):
            return False
        if message.sent_event:
            self._use(lambda link: link.announce(message, route))
        return True

    def send_hints(self, hints: Sequence[Message]) -> int:
        """Like `send` for each, in fewer round trips. Gives how many, from the first, were sent."""
        sent = 0
        for _, same_route in itertools.groupby(hints, lambda hint: hint.options):
            run = list(same_route)
            sent += (count := self._send_on_one_route(run))
            if count < len(run):
                break
        return sent

    def _send_on_one_route(self, hints: Sequence[Message]) -> int:
        sent, began = 0, time.monotonic()
        while len(hints) - sent > 1 and not self._is_resting():
            self._load_driver()
            some, spent = hints[sent : sent + _MOST_AT_ONCE], time.monotonic() - began
            count = self._use(partial(_Link.send_some, hints=some), if_refused=True, spent=spent)
            if count is False:
                return sent
            if count is True:  # One was refused, and must not hold up the others.
                break
            sent, began = sent + count, time.monotonic()
        while sent < len(hints) and self.send(hints[sent]):
            sent += 1
        return sent

    def _route(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Kept, as Celery keeps the settings that go into it."""
        if (route := self._routes.get(key := repr(options))) is None:
            if len(self._routes) >= _MOST_ROUTES:
                self._routes = {}
            route = self._routes[key] = publishing_of(self.app, options)
        return route

    def _load_driver(self) -> None:
        """In the caller's thread, or a slow import would be taken for a silent broker."""
        if not self._has_driver:
            try:
                self.app.connection_for_write().get_transport_cls()
            except SoftTimeLimitExceeded:
                raise
            except Exception:  # Connecting fails too, and logs the cause without the URL.
                return
            self._has_driver = True

    def publish(
        self, body: Any, options: dict[str, Any], *, is_hint: bool = False, spent: float = 0
    ) -> bool:
        """Takes the arguments of kombu's `Producer.publish`. A second hint would do no harm, but
        any other message is not begun once its caller has been told that it was not sent.
        """
        is_wanted = True

        def publish(link: _Link) -> bool:
            if is_wanted:
                link.publish(body, options)
            return True

        try:
            return self._use(publish, if_refused=is_hint, spent=spent)
        finally:
            is_wanted = is_hint

    def send_monitor_event(self, type_: str, hostname: str, fields: dict[str, Any]) -> None:
        self._use(lambda link: link.monitor(hostname).send(type_, **fields))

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

    def use(self, action: Callable[[Producer], T]) -> T | bool:
        """False if the broker cannot be reached, or the action fails. It runs on another thread."""
        return self._use(lambda link: action(link.producer))

    def close(self) -> None:
        """Drop the connection and end its thread, from any thread. A later use reconnects."""
        self._leave_parents_link()
        with self._lock:
            self._times_closed += 1  # A call in flight closes its own connection.
            link, self._link = self._link, None
        self._routes = {}
        self._couriers.close()
        if link is not None:
            closing = Couriers("broker")  # A driver may say goodbye to a server that is frozen.
            with suppress(NoAnswerError):
                closing.call(link.close)
                closing.close()

    def _is_resting(self) -> bool:
        self._leave_parents_link()
        return time.monotonic() < self._resting_until

    def _use(
        self, action: Callable[[_Link], T], *, if_refused: bool = False, spent: float = 0
    ) -> T | bool:
        if self._is_resting():
            return False
        times_closed, answers = self._times_closed, self._answers
        try:
            with quietly("broker"):
                return self._couriers.call(
                    lambda: self._attempt(action, if_refused, times_closed), spent=spent
                )
        except NoAnswerError as error:
            if answers == self._answers:  # Or else it is only busy with other threads' messages.
                self._outage.began(str(error))
            return False

    def _attempt(
        self, action: Callable[[_Link], T], if_refused: bool, times_closed: int
    ) -> T | bool:
        """Runs on the courier's thread. Beside it, there may be an earlier one that is stuck."""
        if self._is_resting():  # It has waited behind a call that failed.
            return False
        with self._lock:
            link, self._link = self._link, None
        while True:
            reused = link is not None
            try:
                link = link or _Link(self.app, confirmed=self._confirmed)
                outcome = action(link)
            except Exception as error:  # Each transport has errors of its own.
                failed, link = link, None
                if failed is not None:
                    failed.close()
                if reused and times_closed == self._times_closed:
                    continue
                if failed is not None and not _is_outage(error, failed.producer.connection):
                    self._refused(error)
                    return if_refused
                if self._link is None:  # Or else a later thread has got through meanwhile.
                    self._outage.began(repr(error))
                    self._resting_until = time.monotonic() + _REST_SECONDS
                return False
            self._answers += 1
            self._outage.ended()
            self._keep(link, times_closed)
            return outcome

    def _keep(self, link: _Link, times_closed: int) -> None:
        with self._lock:
            if self._link is None and times_closed == self._times_closed:
                self._link = link
                return
        link.close()

    def _refused(self, error: Exception) -> None:
        if self._throttle.allows("refusal", _LOG_REFUSALS_EVERY_SECONDS):
            logger.error(_REFUSED, error)
