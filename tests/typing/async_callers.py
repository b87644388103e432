"""Checked by mypy and never run. Each `type: ignore` marks a call that must be refused."""

from celery import chain
from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession
from sqlalchemy.orm import Session
from typing_extensions import assert_type

from celery_durable import Context, Receipt, aio, define_event, durable_task
from celery_durable.executions import Execution


class Question(BaseModel):
    text: str


ASKED = define_event("asked", Question)


@durable_task
def count(ctx: Context, text: str) -> int:
    return len(text)


async def calls_have_the_types_of_their_blocking_twins() -> None:
    started = await aio.start(count.s("text").set(countdown=1))
    assert_type(started.get(), int)
    await aio.start(chain(count.s("a"), count.si("b")))
    assert_type(await aio.send_event(ASKED, Question(text="?"), to=started.id), Receipt)
    await aio.send_event(ASKED, 42)  # type: ignore[misc]
    assert_type(await aio.get(started.id), Execution)
    assert_type(await aio.cancel(started.id), bool)


async def only_an_async_transaction_is_joined(
    session: AsyncSession, connection: AsyncConnection, blocking: Session
) -> None:
    async with aio.using(session), aio.using(connection):
        pass
    aio.using(blocking)  # type: ignore[arg-type]
