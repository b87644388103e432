"""`start_many` and `send_many`. Each item takes the way of a single call, up to its write."""

from __future__ import annotations

from collections.abc import AsyncIterable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from celery import Celery
from celery.canvas import Signature

from celery_durable.core.api.types import AllArguments, Startable
from celery_durable.core.dry_runs import is_dry_run
from celery_durable.core.names import brief, did_you_mean
from celery_durable.core.records import Receipt
from celery_durable.errors import DurableError, IdempotencyConflictError, UsageError
from celery_durable.runtime.app_choice import named
from celery_durable.runtime.client import calls
from celery_durable.runtime.client.beginning import Prepared
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.sender import DISPATCHER
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.compat.muting import unsent
from celery_durable.runtime.runtime import runtime_of

T = TypeVar("T")

_FIELDS = ("event", "payload", "to", "event_id")
_EXAMPLES = {
    "signatures": "start_many([task.s(1), task.s(2)])",
    "events": 'send_many([{"event": "paid", "payload": ..., "to": ..., "event_id": ...}])',
}


@overload
def start_many(signatures: Iterable[Startable[T, AllArguments]]) -> list[Result[T]]: ...
@overload
def start_many(signatures: Iterable[Signature]) -> list[Result[Any]]: ...
def start_many(signatures: Iterable[Any]) -> list[Result[Any]]:
    """Start these durable tasks in order, in one transaction. If one is refused, none starts."""
    items = as_list(signatures, "signatures")
    for position, signature in enumerate(items):
        with _blaming("signatures", position):
            _check_signature(signature)
    results, prepared, positions = [], list[Prepared](), list[int]()
    for position, signature in enumerate(items):
        with _blaming("signatures", position), calls.gathering(signature.task, prepared):
            results.append(signature.apply_async())
            positions += [position] * (len(prepared) - len(positions))
            if prepared and prepared[-1].task.app is not prepared[0].task.app:
                raise UsageError(
                    f"{signature.task} belongs to another Celery app than {prepared[0].task.name}, "
                    "and one transaction serves only one. Call start_many once for each app."
                )
    if prepared:
        _begin(prepared, positions)
    return results


def _begin(prepared: list[Prepared], positions: list[int]) -> None:
    firsts: dict[str, int] = {}
    for at, (_, start, _, _) in enumerate(prepared):
        first = firsts.setdefault(start.id, at)
        other = prepared[first].start
        if (other.task, other.fingerprint) != (start.task, start.fingerprint):
            raise IdempotencyConflictError(
                f"signatures[{positions[at]}]: The task_id {start.id!r} is also that of "
                f"signatures[{positions[first]}], which is another call. Give each its own.",
                execution_id=start.id,
            )
    try:
        prepared[0].task.store_prepared(prepared)
    except IdempotencyConflictError as error:
        # In eager mode it may be a task's own error.
        if error.execution_id in firsts:
            _blame(error, "signatures", positions[firsts[error.execution_id]])
        raise


def _check_signature(signature: Any) -> None:
    """Before any override or receiver hears of the list."""
    if not isinstance(signature, Signature):
        suggestion = f"{signature.name}.s(...)" if hasattr(signature, "delay") else "task.s(...)"
        raise UsageError(f"It must be a signature, {suggestion}, not {brief(signature)}.")
    if signature.subtask_type:
        raise UsageError(
            f"It must be a single task, not a {signature.subtask_type}. Start a canvas with its "
            "own .delay(), or use .set(link=...) for what is to follow a task."
        )
    if signature.task == DISPATCHER:
        raise UsageError("It sends an event. Use send_many for those.")
    try:
        task = signature.type
    except KeyError:
        task = None
    if not is_durable(task):
        raise UsageError(
            f"{signature.task} is not a durable task that this process has imported, so it cannot "
            "be part of a transaction. Import it, make it durable, or start it with .delay()."
        )


def send_many(
    events: Iterable[Mapping[str, Any]], *, app: Celery | None = None
) -> list[Result[Receipt]]:
    """Store these events in order, in one transaction, and leave the matching to a worker.

    Each is a dict of `send_event`'s arguments. If one is refused, none is sent.
    """
    items = as_list(events, "events")
    if not items:
        return []
    dispatcher, envelopes, posts = runtime_of(app).app.tasks[DISPATCHER], [], []
    if is_dry_run():
        return [unsent(dispatcher) for _ in items]
    with named(dispatcher.app):
        for position, fields in enumerate(items):
            with _blaming("events", position):
                _check_fields(fields)
                envelopes.append(dispatcher.envelope(**fields))
        for position, envelope in enumerate(envelopes):
            with _blaming("events", position):
                posts.append(dispatcher.prepare(envelope))
        dispatcher.post_all(posts)
    return [each.result for each in posts]


def _check_fields(fields: object) -> None:
    if not isinstance(fields, Mapping):
        raise UsageError(f"It must be a dict, not {brief(fields)}: {_EXAMPLES['events']}.")
    for name in fields:
        if name not in _FIELDS:
            raise UsageError(
                f"It has the key {brief(name)}, but only {', '.join(_FIELDS)} are known."
                f"{did_you_mean(str(name), _FIELDS)} Put the event's data in its payload."
            )
    if "event" not in fields:
        raise UsageError('It has no "event". Add that key, with the name or the type of the event.')


def as_list(items: Any, name: str) -> list[Any]:
    if isinstance(items, AsyncIterable) and not isinstance(items, Iterable):
        raise UsageError(f"{name} is async. Collect it first: [each async for each in {name}].")
    if isinstance(items, (Mapping, str, bytes)) or not isinstance(items, Iterable):
        raise UsageError(f"{name} must be a list, not {brief(items)}: {_EXAMPLES[name]}.")
    return list(items)


@contextmanager
def _blaming(name: str, position: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _blame(error, name, position)
        raise


def _blame(error: Exception, name: str, position: int) -> None:
    """It keeps the class and fields that a single call's error has."""
    if isinstance(error, DurableError) or (type(error) in (TypeError, ValueError) and error.args):
        error.args = (f"{name}[{position}]: {error.args[0]}", *error.args[1:])
    elif hasattr(error, "add_note"):  # The user's own may give its `args` a meaning.
        error.add_note(f"It was raised for {name}[{position}].")
