"""The page's API. Whoever has a chat's id may use it: your own views must check who is asking."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated
from uuid import UUID

from fastapi import Body, FastAPI, Header, HTTPException
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import StrictBool
from pydantic_core import to_json

from celery_durable import ExecutionNotFoundError, LimitExceededError, UsageError, aio
from examples.agent.tasks import chat

Text = Annotated[str, Body(embed=True, min_length=1, max_length=4000)]

api = FastAPI(openapi_url=None)
api.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])


@api.post("/chats")
async def begin(text: Text) -> dict[str, str]:
    started = await aio.start(chat.s([]))
    await aio.send_event("chat.message", text, to=started.id)  # Kept until the chat reads it.
    return {"id": started.id}


@api.post("/chats/{chat_id}/messages")
async def say(chat_id: UUID, text: Text) -> None:
    receipt = await aio.send_event("chat.message", text, to=chat_id)
    if receipt["status"] in ("finished", "unknown_execution"):
        raise HTTPException(410, "This chat has ended.")


@api.post("/chats/{chat_id}/answers")
async def answer(
    chat_id: UUID, token: Annotated[str, Body()], approve: Annotated[StrictBool, Body()]
) -> None:
    receipt = await aio.send_event("agent.answer", {"token": token, "answer": approve}, to=chat_id)
    if receipt["status"] not in ("delivered", "queued"):
        raise HTTPException(409, "That question is no longer open.")


@api.get("/chats/{chat_id}/output")
async def output(
    chat_id: UUID, last_event_id: Annotated[str | None, Header()] = None
) -> StreamingResponse:
    """A browser that reconnects sends the last id that it saw. After a reload it gets it all."""

    async def events() -> AsyncIterator[str]:
        try:
            async for item in aio.follow(str(chat_id), after=last_event_id):
                data = to_json(item).decode()
                yield f"id: {item.cursor}\ndata: {data}\n\n"
        except (ExecutionNotFoundError, UsageError, LimitExceededError):  # or its cursor is no good
            pass
        yield "event: end\ndata: {}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


api.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
