"""Checked by mypy and never run. Each `type: ignore` marks a call that must be refused."""

from typing import Any

from celery import chain
from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession
from sqlalchemy.orm import Session
from typing_extensions import assert_type

from celery_durable import (
    Context,
    Output,
    Receipt,
    aio,
    define_event,
    durable_task,
    executions,
    send_many,
    start_many,
)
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


async def a_list_keeps_its_tasks_result_type() -> None:
    assert_type(start_many(count.s(text) for text in "ab")[0].get(), int)
    assert_type((await aio.start_many([count.s("a").set(countdown=1)]))[0].get(), int)
    assert_type(send_many([{"event": ASKED, "to": "id"}])[0].get(), Receipt)


async def only_an_async_transaction_is_joined(
    session: AsyncSession, connection: AsyncConnection, blocking: Session
) -> None:
    async with aio.using(session), aio.using(connection):
        pass
    aio.using(blocking)  # type: ignore[arg-type]


async def waits_are_typed_where_they_can_be() -> None:
    assert_type(await aio.result(await aio.start(count.s("text")), "1m"), int)
    assert_type(await aio.result("some id"), Any)
    await aio.ask(count.s("text"), ASKED, Question(text="?"), timeout=None)
    await aio.ask("some id", ASKED, 42)  # type: ignore[misc]
    executions.ask("some id", ASKED, 42)  # type: ignore[misc]
    async for output in aio.follow("some id"):
        assert_type(output, Output)


def a_reply_takes_the_event_and_an_exception(ctx: Context) -> None:
    event = ctx.wait_for_event("question", ASKED)
    ctx.reply("answer", event, error=ValueError())
    ctx.reply("answer", event.payload, 1)  # type: ignore[arg-type]
    ctx.reply("answer", event, error="no")  # type: ignore[arg-type]
