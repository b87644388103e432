"""An agent that takes messages while it works, and asks a person before it uses a risky tool."""

from contextlib import suppress
from itertools import count

from celery import Celery

from celery_durable import Context, RetryPolicy, Stream, WaitTimeoutError, durable_task, send_event

RISKY = {"delete"}
MOST_KEYS = 200


@durable_task
def agent(ctx: Context, chat: list[dict]) -> None:
    inbox = ctx.listen("inbox", "agent.message", addressed_only=True)
    model = ctx.options(retry=RetryPolicy(attempts=4), timeout="2m")
    for turn in count():
        if ctx.history_size > MOST_KEYS:
            # Keeps replay short. The inbox carries over, with what is unread in it.
            ctx.continue_as_new(model.step("shorten", shorten, chat))

        idle = not chat or chat[-1]["role"] == "agent"
        messages = read(inbox, patience="7d" if idle else 0)
        if idle and not messages:
            return
        chat += [{"role": "user", "text": text} for text in messages]

        reply = model.step(f"think-{turn}", think, chat)
        if "tool" not in reply:
            ctx.step(f"say-{turn}", say, reply["text"])
            chat.append({"role": "agent", "text": reply["text"]})
            continue
        call_id = ctx.idempotency_key(f"tool-{turn}")
        if reply["tool"] in RISKY and not is_allowed(ctx, inbox, reply, call_id):
            outcome = "not allowed"
        else:
            outcome = ctx.step(f"tool-{turn}", use_tool, reply, call_id)
        chat.append({"role": "tool", "text": outcome})


def read(inbox: Stream, patience: str | int) -> list[str]:
    """Wait that long for one message, then take any others that are already there."""
    messages = []
    with suppress(WaitTimeoutError):
        while True:
            messages.append(inbox.next(timeout=0 if messages else patience).payload)
    return messages


def is_allowed(ctx: Context, inbox: Stream, call: dict, call_id: str) -> bool:
    """Only a yes to this very call allows it. A message that comes first is read instead."""
    answer = ctx.subscribe(f"answer-{call_id}", "agent.answer", filter={"call_id": call_id})
    ctx.step(f"ask-{call_id}", ask, call, call_id)
    allowed = False
    with suppress(WaitTimeoutError):
        if ctx.wait_any(f"reaction-{call_id}", [answer, inbox], timeout="1d") is answer:
            allowed = answer.wait().payload.get("allow") is True
    answer.close()
    return allowed


# For your views, which must check who is asking.


def tell(chat_id: str, text: str) -> None:
    send_event.delay("agent.message", text, to=chat_id)


def decide(call_id: str, allow: bool) -> None:
    send_event.delay("agent.answer", {"call_id": call_id, "allow": allow})


# Stand-ins for your model, tools and chat window.

questions: list[str] = []


def think(chat: list[dict]) -> dict:
    verb, _, target = chat[-1]["text"].partition(" ")
    if chat[-1]["role"] == "user" and verb in ("search", "delete"):
        return {"tool": verb, "target": target}
    return {"text": f"Noted: {chat[-1]['text']}"}


def shorten(chat: list[dict]) -> list[dict]:
    return chat[-20:]


def use_tool(call: dict, idempotency_key: str) -> str:
    return f"ran {call['tool']} on {call['target']}"


def ask(call: dict, call_id: str) -> None:
    questions.append(call_id)
    print(f"May I {call['tool']} {call['target']}?")


def say(text: str) -> None:
    print(text)


if __name__ == "__main__":
    app = Celery(broker="memory://", backend="cache+memory://")
    app.conf.update(task_always_eager=True, durable_database_url="memory://")

    agent.apply_async(([],), task_id="chat-1")
    tell("chat-1", "search logs")
    tell("chat-1", "delete logs")
    decide(questions[-1], allow=True)
