"""What a start looks like in SQL, and what a hint looks like on the broker.

A start's Celery options are kept in two parts. The *route* is what any process needs to publish a
hint. The *canvas* is what only the worker needs, and so never travels again.
"""

from __future__ import annotations

import ast
import functools
import json as plain_json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from celery import Celery
from celery.app.task import Context as CeleryRequest
from celery.canvas import Signature
from celery.utils.nodenames import anon_nodename
from celery.utils.saferepr import saferepr
from kombu.utils import json

from celery_durable.backends.db.database import Database
from celery_durable.core import concealing
from celery_durable.core.keyring import SETTING
from celery_durable.core.logs import logger
from celery_durable.core.records import STARTS, Envelope, Hint
from celery_durable.errors import SerializationError

#: Marks a message as a hint. It holds the sender's store id and URL, and the time of sending.
HEADER = "celery_durable"
#: What a worker's main process adds to a request for its pool: the token to claim with, whether
#: to send task events, and whether the id is revoked. `PASS` holds the running pass.
TOKEN_FIELD, MONITORED, REVOKED, PASS = (
    f"{HEADER}_{name}" for name in ("token", "monitored", "revoked", "pass")
)

#: How many replacements have led to a task, and the first pass of the latest.
NESTING, FIRST_PASS = "replaced_task_nesting", f"{HEADER}_first_pass"
#: In a request whose last try ended in Celery's `Reject`.
REQUEUED = f"{HEADER}_requeued"
#: In a hint for the wrapper of plain tasks: which one it is to run.
PLAIN_TASK = f"{HEADER}_plain_task"

_PUBLISHING = (
    *("queue", "exchange", "exchange_type", "routing_key", "priority"),
    *("serializer", "compression", "delivery_mode", "properties"),
)
#: A message's properties, which Celery takes as options. All but the first are for SQS.
_LASTING = ("app_id", "MessageGroupId", "message_attributes")
_SQS_DELAYS = ("delay_seconds", "DelaySeconds")
#: On every hint, these would delay each wake-up, or have it dropped as a duplicate of the start.
_SQS_ONCE = (*_SQS_DELAYS, "MessageDeduplicationId")
_TRAVELLING = (
    *("root_id", "parent_id", "shadow", "timelimit", "argsrepr", "kwargsrepr"),
    *("stamped_headers", "stamps", PLAIN_TASK),
)
_STAYING = (
    *("callbacks", "errbacks", "chain", "chord", "group", "group_index"),
    *("reply_to", "ignore_result", "eta", "expires", "origin"),
)
#: In a route that has all of its start's headers. The first release left some to the message.
_WHOLE = "whole"
_HAS_KEYS = "has_keys"
_REPR_SIZE = 1024
NO_CANVAS = dict.fromkeys(("callbacks", "errbacks", "chain", "chord"))


class Message(NamedTuple):
    task: str
    id: str
    headers: dict[str, Any]
    body: tuple[Any, Any, Any]
    options: dict[str, Any]
    #: The fields of the `task-sent` event, if there is to be one.
    sent_event: dict[str, Any] | None = None


def publishing_options(publishing: Mapping[str, Any]) -> dict[str, Any]:
    given = {**_pick(publishing, _LASTING), **(publishing.get("properties") or {})}
    lasting = {name: value for name, value in given.items() if name not in _SQS_ONCE}
    options = _pick({**publishing, "properties": lasting or None}, _PUBLISHING)
    for name in ("queue", "exchange"):
        if name in options:
            options[name] = getattr(options[name], "name", options[name])
    return options


def countdown_of(options: Mapping[str, Any]) -> Any:
    """SQS's own delay counts as one, unless Celery's options give a time."""
    if options.get("countdown") is not None or options.get("eta") is not None:
        return options.get("countdown")
    delays = _pick({**options, **(options.get("properties") or {})}, _SQS_DELAYS)
    return next(iter(delays.values()), None)


def pack_route(
    request: Mapping[str, Any], publishing: Mapping[str, Any], headers: Mapping[str, Any] | None
) -> str:
    """`request` has the names of a message's headers, and `headers` are the user's own."""
    options = publishing_options(publishing)
    travelling = _pick(request, _TRAVELLING)
    if request.get(NESTING):
        travelling[NESTING] = request[NESTING]
    return _dump({"options": options, "headers": headers or {}, "request": travelling, _WHOLE: 1})


def reroute(route: str, retry: Signature) -> str:
    """The route after a retry, whose signature repeats the request with the user's changes."""
    old, options = _load(route), retry.options
    publishing = {**old["options"], "priority": options.get("priority")}
    if options.get("queue") and options["queue"] != destination(route)[0]:
        publishing |= {**dict.fromkeys(_PUBLISHING[:4]), "queue": options["queue"]}
    request = {
        **old["request"],
        "timelimit": [options.get("time_limit"), options.get("soft_time_limit")],
        **shown_arguments(retry.args, retry.kwargs),
    }
    return pack_route(request, publishing, {**old["headers"], **(options.get("headers") or {})})


def with_arguments(route: str, args: Any, kwargs: Mapping[str, Any]) -> str:
    return with_fields(route, shown_arguments(args, kwargs))


def with_fields(route: str, request: Mapping[str, Any]) -> str:
    old = _load(route)
    return _dump({**old, "request": {**old["request"], **request}})


def hand_canvas_on(canvas: str, to: str, nesting: int, first_pass: int) -> str:
    """A replacement's canvas: its own links and options, in the place of the task it replaces."""
    old, new = _load(canvas), _load(to)
    for later in old.get("chain") or ():
        later["options"] = {**(later.get("options") or {}), NESTING: nesting}
    joined = {name: [*new.get(name, ()), *old.get(name, ())] for name in ("callbacks", "errbacks")}
    place = _pick(old, ("chain", "chord", "group", "group_index", "reply_to"))
    fields = {**new, **{name: sigs for name, sigs in joined.items() if sigs}, **place}
    return _dump({**fields, FIRST_PASS: first_pass})


def shown_arguments(args: Any, kwargs: Mapping[str, Any]) -> dict[str, str]:
    return {
        "argsrepr": saferepr(tuple(args), _REPR_SIZE),
        "kwargsrepr": saferepr(kwargs, _REPR_SIZE),
    }


def read_shown(text: str) -> Any:
    """The arguments behind an `argsrepr` or `kwargsrepr`, if it has all of them as JSON values."""
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        if "..." not in text:  # It may have been cut short.
            return plain_json.loads(plain_json.dumps(ast.literal_eval(text)))
    return text


def own_headers(request: Mapping[str, Any]) -> dict[str, Any] | None:
    """The headers that the user added to a message."""
    found = {name: request[name] for name in _own_names(tuple(request))}
    if isinstance(inner := request.get("headers"), Mapping):  # Where some libraries put theirs.
        found = {**inner, **found}
    return {name: value for name, value in found.items() if not name.startswith(HEADER)} or None


@functools.lru_cache(256)
def _own_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Which of a request's fields Celery takes for headers."""
    return tuple(CeleryRequest({**dict.fromkeys(names), "headers": None}).headers or ())


def without_strays(request: Mapping[str, Any], route: str) -> dict[str, Any]:
    """A hint's request, less the headers that come from its sender and not from the start.

    A process of the first release lets receivers add to each hint, whatever its active tenant.
    """
    strays = own_headers(request) or {}
    dropped = {"headers", *(strays if strays and _WHOLE in plain_json.loads(route) else ())}
    return {name: value for name, value in request.items() if name not in dropped}


def with_headers(envelope: Envelope, headers: Mapping[str, Any] | None) -> Envelope:
    """An event that passes these on to what it starts. Only a broadcast starts anything."""
    if not headers or envelope.addressee is not None:
        return envelope
    return envelope._replace(headers=_dump({**headers, **_load(envelope.headers or "{}")}))


def received_headers(request: Mapping[str, Any]) -> dict[str, Any]:
    """For a task that is running, on whose request a receiver may have left any object."""
    found = {}
    for name, value in (own_headers(request) or {}).items():
        with suppress(SerializationError):
            _dump({name: value})
            found[name] = value
    return found


def pack_canvas(request: Mapping[str, Any]) -> str:
    return _dump(_pick(request, _STAYING))


def unpack_request(route: str, canvas: str) -> dict[str, Any]:
    """The fields that `task.request` had at the start."""
    stored = _load(route)
    return {**blank_request(), **stored["headers"], **stored["request"], **_load(canvas)}


def blank_request() -> dict[str, Any]:
    return dict.fromkeys(_STAYING)


def options_of(route: str) -> dict[str, Any]:
    """What a hint is published with."""
    options: dict[str, Any] = _load(route).get("options", {})
    return options


def headers_of(route: str) -> dict[str, Any]:
    headers: dict[str, Any] = _load(route).get("headers", {})
    return headers


def destination(route: str) -> tuple[str | None, int | None]:
    """The queue and priority that a hint goes to."""
    options = options_of(route)
    return options.get("queue") or options.get("routing_key"), options.get("priority")


def mark(store: Database, **fields: Any) -> dict[str, Any]:
    if store.keyring:
        fields[_HAS_KEYS] = True
    return {HEADER: {"store": store.id, "url": store.shown_url, "at": time.time(), **fields}}


def continues_canvas(headers: Mapping[str, Any]) -> bool:
    """Whether an event's message holds a link, chain or chord, of which SQL has no copy."""
    return bool((headers.get(HEADER) or {}).get("canvas"))


def is_for_a_later_pass(headers: Mapping[str, Any]) -> bool:
    """Whether a hint's execution is likely to have a history."""
    return bool((headers.get(HEADER) or {}).get("resumes"))


def is_only_copy(headers: Mapping[str, Any]) -> bool:
    """Whether the message holds anything that the sweeper could not make up for."""
    return HEADER not in headers or continues_canvas(headers)


def hint_messages(app: Celery, store: Database, hints: Iterable[Hint]) -> list[Message]:
    usual = {
        "lang": "py",
        "origin": anon_nodename(),
        # Celery expects these.
        **dict.fromkeys(("eta", "expires", "group", "root_id", "parent_id")),
        "retries": 0,
    }
    for_a_start, for_a_later_pass = mark(store), mark(store, resumes=True)
    built = []
    for hint in hints:
        route = _load(hint.route)
        request = route.get("request", {})
        if store.policy.encryption_keys:
            request |= concealing.ARGUMENTS
        own = {"task": hint.task, "id": hint.id, **route.get("headers", {}), **request}
        sent_event = None
        if hint.reason in STARTS and app.conf.task_send_sent_event:
            sent_event = {"uuid": hint.id, **describe(hint.task, request)}
        marked = for_a_start if hint.reason in STARTS else for_a_later_pass
        headers, options = {**usual, **own, **marked}, route.get("options", {})
        built.append(Message(hint.task, hint.id, headers, ((), {}, NO_CANVAS), options, sent_event))
    return built


def describe(task: str, request: Mapping[str, Any]) -> dict[str, Any]:
    """The fields by which monitors know a task."""
    return {
        "name": request.get("shadow") or task,
        "args": request.get("argsrepr"),
        "kwargs": request.get("kwargsrepr"),
        "retries": request.get("retries", 0),
        **{name: request.get(name) for name in ("root_id", "parent_id", "eta", "expires")},
    }


def _pick(fields: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _load(text: str) -> Any:
    """Kombu's decoder is slow, and differs only where its encoder has marked a type."""
    return (json if "__type__" in text else plain_json).loads(text)


def _dump(fields: Mapping[str, Any]) -> str:
    try:
        return str(json.dumps(fields, separators=(",", ":")))
    except (TypeError, ValueError) as error:
        raise SerializationError(
            f"The task's options (its headers, links or the rest of its chain) cannot be stored as "
            f"JSON: {error}. Use JSON values there.",
            path="options",
        ) from None


def is_for_this_store(store: Database, request: Mapping[str, Any]) -> bool:
    sender = request[HEADER]
    if sender.get("store", store.id) == store.id:
        if store.keyring.seals and "store" in sender and _HAS_KEYS not in sender:
            _report_keyless(store, request)
        return True
    logger.error(
        "%s[%r] was stored in %r, but this worker uses another store, %r, and cannot run it. Give "
        "senders and workers the same durable_database_url.",
        request.get("task"),
        request.get("id"),
        sender.get("url"),
        store.shown_url,
    )
    return False


def _report_keyless(store: Database, request: Mapping[str, Any]) -> None:
    """One that was running takes a while to notice that the store is encrypted, or never does."""
    if store.vault.throttle.allows("keyless sender", 60):
        logger.warning(
            "%s[%r] was sent by %r, which has no %s, and so stores plain values. Give it the keys, "
            "and then run `celery durable rekey`.",
            *(request.get("task"), request.get("id"), request.get("origin"), SETTING),
        )
