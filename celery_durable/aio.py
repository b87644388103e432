"""For async callers, such as FastAPI and Django's async views. Nothing here blocks their loop."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, TypeVar, overload

from celery import Celery
from celery.canvas import Signature

from celery_durable import executions
from celery_durable.core.api.types import AllArguments, Startable
from celery_durable.core.events import EventType, RawPayload
from celery_durable.core.names import brief
from celery_durable.core.records import Receipt
from celery_durable.errors import UsageError
from celery_durable.insight.snapshots import Execution, read_whole
from celery_durable.runtime.async_calls import signatures, transactions
from celery_durable.runtime.async_calls.transactions import call
from celery_durable.runtime.client import sender
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.sender import Id, To

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, async_scoped_session

__all__ = ["cancel", "get", "send_event", "start", "using"]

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


async def get(id: str, *, app: Celery | None = None) -> Execution:
    """The execution with its steps, all read already. Raises `ExecutionNotFoundError`."""
    return await call(lambda: read_whole(executions.get(id, app=app)))


async def cancel(id: str, reason: str | None = None, *, app: Celery | None = None) -> bool:
    """No new step starts after this. False if the execution had already ended."""
    return await call(lambda: executions.cancel(id, reason, app=app))


def using(
    async_session: AsyncSession | async_scoped_session[Any] | AsyncConnection,
    *,
    app: Celery | None = None,
) -> AbstractAsyncContextManager[None]:
    """Starts and sends in this block take effect if, and when, that transaction commits."""
    return transactions.using(async_session, app)
