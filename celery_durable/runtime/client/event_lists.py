"""Storing the events of `send_many`, and dispatching them with one message for many.

That message is the last event's. Its mark also has the numbers of the `earlier` ones, and the
`results` that a worker is to put in the backend. A worker of the first release sees only the last.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend

from celery_durable.backends.db.sql import chunks
from celery_durable.backends.events.lists import find_events, number_queued, still_to_dispatch
from celery_durable.backends.events.log import Sent
from celery_durable.backends.executions.sweeps import note_event_unhinted
from celery_durable.backends.merges.lists import queue_events, store_events
from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.dispatch import dispatch_event, dispatch_through
from celery_durable.core.records import Envelope
from celery_durable.errors import EventValidationError, StoreUnavailableError
from celery_durable.runtime.client.results import ReceiptResult
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.result_backend import best_effort

_ROUTE = ("queue", "exchange", "routing_key", "priority")
#: How many events one message stands for. On AMQP, its headers must fit in one frame.
_MOST_EVENTS, _MOST_WITH_RESULTS = 1000, 100

MakeMessage = Callable[[Envelope, dict[str, Any]], messages.Message]


class Post(NamedTuple):
    """An event that has passed every check."""

    envelope: Envelope
    options: dict[str, Any]
    result: ReceiptResult


def post_now(runtime: Runtime, posts: Sequence[Post], make_message: MakeMessage) -> None:
    stored = store_events(runtime.store, [each.envelope for each in posts])
    _hint(runtime, posts, stored, make_message)


def post_at_commit(runtime: Runtime, posts: Sequence[Post], make_message: MakeMessage) -> None:
    store, envelopes = runtime.store, [each.envelope for each in posts]

    def committed() -> None:
        number_queued(store)
        _hint(runtime, posts, find_events(store, envelopes), make_message)

    for each, chosen in zip(posts, queue_events(store, envelopes), strict=True):
        each.result.execution_id = chosen
    store.after_commit(committed)


def _hint(
    runtime: Runtime,
    posts: Sequence[Post],
    stored: Sequence[Sent | None],
    make_message: MakeMessage,
) -> None:
    save_local_triggers(runtime)
    routes: dict[object, list[Post]] = defaultdict(list)
    for each, sent in zip(posts, stored, strict=True):
        if sent is not None:
            each.result.note(each.envelope, sent)
            route = tuple(getattr(it, "name", it) for it in map(each.options.get, _ROUTE))
            routes[route].append(each)
    if runtime.eager:
        seqs = [sent.seq for sent in stored if sent and not sent.duplicate]
        for some in chunks(seqs):
            _dispatch(runtime.store, some)
        return
    for same_route in routes.values():
        most = _MOST_WITH_RESULTS if any(map(_is_kept, same_route)) else _MOST_EVENTS
        for at in range(0, len(same_route), most):
            _send_message(runtime, same_route[at : at + most], make_message)


def _is_kept(post: Post) -> bool:
    """Whether anyone else could look its result up by its id."""
    return not (
        post.result.ignored or isinstance(post.result.backend, (DisabledBackend, RPCBackend))
    )


def _send_message(runtime: Runtime, posts: Sequence[Post], make_message: MakeMessage) -> None:
    new = [each for each in posts if each.result.repeated is None]
    kept = [each.result for each in posts if _is_kept(each)]
    if not (new or kept):
        return
    envelope, options, last = (new or posts)[-1]
    earlier = [each.result.seq for each in new[:-1]]
    results = {each.id: [each.seq, each.repeated, each.execution_id] for each in kept}
    message = make_message(envelope, {**options, "ignore_result": True})
    fields = {"seq": last.seq, "repeated": last.repeated, "earlier": earlier, "results": results}
    message.headers.update(messages.mark(runtime.store, **fields))
    if not runtime.broker.send(message) and new:
        with suppress(StoreUnavailableError):
            note_event_unhinted(runtime.store, *filter(None, (*earlier, last.seq)))


def dispatch_list(runtime: Runtime, backend: Any, mark: Mapping[str, Any]) -> None:
    """On a worker. It does nothing for the message of a single send."""
    if "earlier" in mark and mark.get("repeated") is None:
        _dispatch(runtime.store, [*mark["earlier"], mark["seq"]])
    for send_id, fields in (mark.get("results") or {}).items():
        result = ReceiptResult(send_id, backend, app=runtime.app)
        result.seq, result.repeated, result.execution_id = fields
        if meta := result.stored_meta():
            write = functools.partial(backend.store_result, send_id, meta["result"], meta["status"])
            best_effort(backend, write)


def _dispatch(store: SqlStore, seqs: Sequence[int]) -> None:
    """What is left after the batches is fanning out, or another dispatcher has locked it."""
    dispatch_through(store, seqs[-1])
    for seq in still_to_dispatch(store, seqs):
        with suppress(EventValidationError):  # Its result tells its sender.
            dispatch_event(store, seq)
