"""For async callers, such as FastAPI and Django's async views. Nothing here blocks their loop.

A call runs in a thread, with its caller's context variables and Celery app. In a Django request or
test that is the async ORM's thread, which has the tenant and any open `atomic()`. Otherwise it is
one of 32 that are kept apart from the loop's own.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, TypeVar, overload

from celery import Celery
from celery.canvas import Signature

from celery_durable import executions
from celery_durable.backends.db.outer_transactions import outside_idle_blocks
from celery_durable.core.api.types import AllArguments, Startable
from celery_durable.core.durations import Duration
from celery_durable.core.events import EventType, RawPayload
from celery_durable.core.names import brief, check_id
from celery_durable.core.output import Output
from celery_durable.core.records import Receipt
from celery_durable.errors import UsageError
from celery_durable.insight.snapshots import Execution, read_whole
from celery_durable.runtime.async_calls import outcomes, signatures, transactions
from celery_durable.runtime.async_calls.started import look_up, remember_all
from celery_durable.runtime.async_calls.transactions import call
from celery_durable.runtime.client import many, sender
from celery_durable.runtime.client.asking import Ask
from celery_durable.runtime.client.following import follow_async
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.sender import Id, To
from celery_durable.runtime.runtime import runtime_of

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, async_scoped_session

__all__ = [
    "ask",
    "cancel",
    "follow",
    "get",
    "result",
    "send_event",
    "send_many",
    "start",
    "start_many",
    "using",
]

T = TypeVar("T")


@overload
async def start(signature: Startable[T, AllArguments]) -> Result[T]: ...
@overload
async def start(signature: Signature) -> Result[Any]: ...
async def start(signature: Any) -> Result[Any]:
    """The signature's `apply_async()`. Give it options with `.set(...)`."""
    if not isinstance(signature, Signature):
        raise UsageError(
            f"aio.start takes a signature, not {brief(signature)}. Write "
            "aio.start(task.s(...)), and add any options with .set(task_id=...)."
        )
    started: Result[Any] = await call(lambda: signatures.start(signature))
    return started


@overload
async def send_event(
    event: str | EventType[T],
    payload: T | RawPayload,
    *,
    to: To | None = None,
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Receipt: ...
@overload
async def send_event(
    event: str | EventType[T | None],
    *,
    to: To | None = None,
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Receipt: ...
async def send_event(
    event: str | EventType[Any],
    payload: object = None,
    *,
    to: To | None = None,
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Receipt:
    """Store the event, and match it in this process."""
    return await call(lambda: sender.send_event(event, payload, to=to, event_id=event_id, app=app))


@overload
async def start_many(signatures: Iterable[Startable[T, AllArguments]]) -> list[Result[T]]: ...
@overload
async def start_many(signatures: Iterable[Signature]) -> list[Result[Any]]: ...
async def start_many(signatures: Iterable[Any]) -> list[Result[Any]]:
    """Start these durable tasks in order, in one transaction. If one is refused, none starts."""
    return await call(lambda: remember_all(many.start_many(signatures)))


async def send_many(
    events: Iterable[Mapping[str, Any]], *, app: Celery | None = None
) -> list[Result[Receipt]]:
    """Store these events in order, in one transaction, and leave the matching to a worker."""
    return await call(lambda: remember_all(many.send_many(events, app=app)))


@overload
async def ask(
    to: To,
    event: str | EventType[T],
    payload: T | RawPayload,
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any: ...
@overload
async def ask(
    to: To,
    event: str | EventType[T | None],
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any: ...
async def ask(
    to: To,
    event: str | EventType[Any],
    payload: object = None,
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any:
    """Send an event to an id or a signature, and give its reply or raise its error."""
    with outside_idle_blocks():
        sent = await call(lambda: Ask(runtime_of(app), to, event, payload, timeout, event_id))
    return await sent.wait_async()


@overload
async def result(
    id: Result[T], timeout: Duration | None = None, *, app: Celery | None = None
) -> T: ...
@overload
async def result(id: Id, timeout: Duration | None = None, *, app: Celery | None = None) -> Any: ...
async def result(id: object, timeout: Duration | None = None, *, app: Celery | None = None) -> Any:
    """Wait for the end of what was started, and give what it returned or raise its error.

    For a canvas, a send or a plain task, pass the `AsyncResult`, or its id if that is among the
    last 10,000 that `start` gave in this process. A group gives a list, and a chain raises its
    first failure. A plain task needs a result backend, and must not ignore its result.

    The errors for a cancel and a timeout are also Celery's `TaskRevokedError` and `TimeoutError`.
    A timeout always means that it has not ended. If the task has failed on a timeout of its own,
    that is the cause of a `StepError`.
    """
    with outside_idle_blocks():
        return await outcomes.result(runtime_of(app), look_up(id), timeout)


def follow(
    id: str,
    *,
    after: str | None = None,
    timeout: Duration | None = None,
    app: Celery | None = None,
) -> AsyncIterator[Output]:
    """For `async for`: what it emits, in order and as it comes, until it has ended."""
    return follow_async(runtime_of(app), check_id(id), after, timeout)


async def get(id: str, *, app: Celery | None = None) -> Execution:
    """The execution with its steps, all read already. Raises `ExecutionNotFoundError`."""
    with outside_idle_blocks():
        return await call(lambda: read_whole(executions.get(id, app=app)))


async def cancel(id: str, reason: str | None = None, *, app: Celery | None = None) -> bool:
    """No new step starts after this. False if the execution had already ended."""
    return await call(lambda: executions.cancel(id, reason, app=app))


def using(
    async_session: AsyncSession | async_scoped_session[Any] | AsyncConnection,
    *,
    app: Celery | None = None,
) -> AbstractAsyncContextManager[None]:
    """Starts and sends in this block take effect if, and when, that transaction commits.

    A blocking `.delay()` or `send_event` is written at the next call of `aio`, savepoint or commit,
    or at the end of the block. A blocking call that needs the store's answer, such as a start that
    merges or any of `executions`, raises `UsageError`: await its twin. Under `run_sync` and in ORM
    events, every blocking call works at once. A call from an asyncio task that has outlived the
    block is refused.
    """
    return transactions.using(async_session, app)
