"""Running Celery's `send_task`, with its overrides and signals, but with no broker behind it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any, NamedTuple

from celery import Celery, signals
from celery.local import PromiseProxy
from kombu.exceptions import SerializerNotInstalled

from celery_durable.errors import UsageError
from celery_durable.runtime.compat import require

require("celery.app.amqp:AMQP", "_event_dispatcher")
require("kombu:Connection", "_reraise_as_library_errors")


class Call(NamedTuple):
    """A call of a task, with `options` as `apply_async` takes them."""

    id: str
    args: Any
    kwargs: Any
    options: dict[str, Any]


#: A message's fields, and the option that sets each.
_OPTIONS = {
    "group": "group_id",
    "callbacks": "link",
    "errbacks": "link_error",
    **{name: name for name in ("group_index", "chain", "chord", "root_id", "parent_id", "shadow")},
    **{name: name for name in ("eta", "expires", "retries", "replaced_task_nesting")},
    **{name: name for name in ("argsrepr", "kwargsrepr", "ignore_result", "stamped_headers")},
}
_CELERYS_HEADERS = {*_OPTIONS, "lang", "task", "id", "timelimit", "origin", "stamps"}
#: What Celery passes to every `Producer.publish`.
_PUBLISHING = {
    *("exchange", "routing_key", "serializer", "compression", "delivery_mode", "declare"),
    *("retry", "retry_policy", "timeout", "confirm_timeout", "correlation_id", "reply_to"),
}
_SIGNALS = (signals.before_task_publish, signals.after_task_publish, signals.task_sent)
#: Makes a real producer fail before it has sent anything.
_NO_SERIALIZER = "celery_durable.intercepted"
_OWN_PRODUCER = (
    "An override of send_task or apply_async has replaced the option `{}`, through which a "
    "durable task reaches its store. Pass it on as it is."
)


def intercept(
    app: Celery, send: Callable[..., Any], call: Call, take: Callable[[Call], object]
) -> Any:
    """Give what `send(args, kwargs, **options)` gives, which leads to `app.send_task`.

    In the place of publishing, `take` gets the call as the overrides and receivers have left it.
    """
    # Making it loads the broker's driver, which may be slow, or missing.
    if "_event_dispatcher" not in vars(app.amqp):
        vars(app.amqp)["_event_dispatcher"] = PromiseProxy(
            lambda: app.events.Dispatcher(enabled=False)
        )
    if "producer_or_acquire" not in vars(app):
        vars(app)["producer_or_acquire"] = functools.partial(_producer_or_acquire, app)
    stand_in = _StandIn(app, call.options, take)
    options = {
        **call.options,
        "task_id": call.id,
        "producer": stand_in,
        "router": stand_in,
        # Or Celery would use its pool of producers, and subscribe to the result.
        **dict.fromkeys(("countdown", "eta", "connection")),
        "ignore_result": True,
        "add_to_parent": False,
    }
    try:
        return send(call.args, call.kwargs, **options)
    except SerializerNotInstalled as error:
        if _NO_SERIALIZER not in str(error):
            raise
        raise UsageError(_OWN_PRODUCER.format("producer")) from None


def is_unobserved(app: Celery, task: Any, send: Callable[..., Any]) -> bool:
    """Whether `send`, a task's `apply_async`, would run only Celery's code, and just route a call.

    It is False until `intercept` has been through here once.
    """
    amqp = vars(app.amqp)
    way = (send, app.send_task, amqp.get("create_task_message"), amqp.get("send_task_message"))
    return not (
        any(signal.receivers for signal in _SIGNALS)
        or not all(map(_is_celerys_own, way))
        # For these, Celery checks or changes the call.
        or (task.soft_time_limit and task.time_limit)
        or getattr(task, "_dump_pydantic_arguments", None)
        or app.current_worker_task
    )


def _is_celerys_own(function: Any) -> bool:
    """A wrapper can borrow a function's name and module, but not its globals. A proxy says so."""
    module = getattr(function, "__globals__", {}).get("__name__", "")
    return module.startswith("celery.app.") and not hasattr(function, "__wrapped__")


def _producer_or_acquire(app: Celery, producer: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Celery 5.4 makes its pool even if it has a producer, and so fails on a bad `broker_url`."""
    if isinstance(producer, _StandIn):
        return nullcontext(producer)
    return type(app).producer_or_acquire(app, producer, *args, **kwargs)


class _StandIn:
    """Is the router, the producer and the producer's connection of one `send_task`."""

    def __init__(self, app: Celery, given: dict[str, Any], take: Callable[[Call], object]) -> None:
        self._router = given.get("router") or app.amqp.router
        self._given, self._take = given, take
        self._routed: dict[str, Any] | None = None
        self._passed_on: dict[str, Any] = {}
        self._error: BaseException | None = None

    @property
    def connection(self) -> _StandIn:
        return self

    def route(self, options: dict[str, Any], *about: Any, **more: Any) -> dict[str, Any]:
        self._routed = routed = self._router.route(options, *about, **more)
        withheld = {"ignore_result": bool(self._given.get("ignore_result"))}
        self._passed_on = {
            **routed,
            "headers": {**(routed.get("headers") or {}), **withheld},
            "serializer": _NO_SERIALIZER,
            "retry": False,
            # The hint announces the task to monitors.
            "event_dispatcher": SimpleNamespace(publish=lambda *_, **__: None),
        }
        return self._passed_on

    @contextmanager
    def _reraise_as_library_errors(self) -> Iterator[None]:
        """An error waits for `after_task_publish`, whose receivers close what others opened."""
        yield
        error, self._error = self._error, None
        if error is not None:
            try:
                raise error
            finally:
                del error  # Its traceback holds this frame, and with it the arguments.

    def publish(self, body: Any, headers: dict[str, Any], **properties: Any) -> None:
        try:
            self._take(self._call(body, headers, properties))
        except BaseException as error:
            self._error = error

    def _call(self, body: Any, headers: dict[str, Any], properties: dict[str, Any]) -> Call:
        if self._routed is None:
            raise UsageError(_OWN_PRODUCER.format("router"))
        if isinstance(body, Mapping):  # Protocol 1.
            fields = {**body, **headers}
        else:
            fields = {**headers, **body[2], "args": body[0], "kwargs": body[1]}
        limits = dict(zip(("time_limit", "soft_time_limit"), fields["timelimit"], strict=True))
        sent = {
            **(fields.get("stamps") or {}),
            **{option: fields.get(name) for name, option in _OPTIONS.items()},
            **{name: properties.get(name) for name in ("priority", "reply_to")},
            **limits,
        }
        known = {*_PUBLISHING, *self._passed_on, "priority"}
        options = {
            **self._given,
            **self._routed,
            **{name: value for name, value in sent.items() if value is not None},
            "headers": {name: it for name, it in headers.items() if name not in _CELERYS_HEADERS},
            # Those that receivers have added, such as SQS's `MessageGroupId`.
            "properties": {name: it for name, it in properties.items() if name not in known}
            or None,
        }
        return Call(fields["id"], fields["args"], fields["kwargs"], options)
