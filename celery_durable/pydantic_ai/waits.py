"""An agent's wait for the outside world, such as an approval, as a wait for an event.

The wait is open before the handler runs, so no answer is too early. A handler that takes a token
runs as a step, and one that takes none on every pass. Any `wait_for_external_event` works alike,
and returns `answer` as it is. Under `durable_strict_events`, a sender must import
`celery_durable.pydantic_ai`, which defines the event.
"""

from __future__ import annotations

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, JsonValue, TypeAdapter, with_config
from pydantic_ai import DeferredToolRequests, DeferredToolResults
from pydantic_ai.external_events import ExternalEventError, ExternalEventWaiter
from typing_extensions import NotRequired, TypedDict

from celery_durable.core.events import EventType, define_event
from celery_durable.errors import WaitTimeoutError
from celery_durable.pydantic_ai.options import StepOptions
from celery_durable.pydantic_ai.runs import innermost, task_context
from celery_durable.pydantic_ai.steps import run_step


@with_config(ConfigDict(extra="forbid"))
class Answer(TypedDict):
    token: str
    answer: NotRequired[JsonValue]
    error: NotRequired[str]


def _says_one_thing(payload: Answer) -> Answer:
    if ("answer" in payload) == ("error" in payload):
        raise ValueError('it needs one of "answer" and "error"')
    return payload


_Checked = Annotated[Answer, AfterValidator(_says_one_thing)]
ANSWER: EventType[Answer] = define_event("agent.answer", _Checked)
_RESULTS = TypeAdapter(DeferredToolResults)


@dataclass
class Waiter(ExternalEventWaiter):
    #: Those of the step that asks, by the wait's name.
    options: Callable[[str], StepOptions]

    async def wait(
        self, name: str, *, ask: Callable[[str], Awaitable[JsonValue]], timeout: timedelta | None
    ) -> JsonValue:
        ctx, run = task_context(), innermost.get()
        key, calls = run.next_key(f"wait:{name}"), run.undecided.pop(name, None)
        # Whoever has the token can answer, so it must not follow from the execution's id.
        token = await run_step(f"{key}/token", _new_token, {})
        event = ANSWER if calls is None else _deciding(calls)
        answers = await ctx.subscribe(key, event, filter={"token": token})
        try:
            at_once: JsonValue = await run_step(
                f"{key}/ask", lambda: ask(token), self.options(name)
            )
        except Exception:
            await answers.close()
            raise
        if at_once is not None:
            await answers.close()
            return at_once
        try:
            payload = (await answers.wait(timeout)).payload
        except WaitTimeoutError:
            raise ExternalEventError(f"Nobody answered within {timeout}.") from None
        if "error" in payload:
            raise ExternalEventError(payload["error"])
        return payload["answer"] if calls is None else _decision(calls, payload["answer"])


async def _new_token() -> str:
    return secrets.token_urlsafe(24)


def _deciding(calls: DeferredToolRequests) -> EventType[Answer]:
    """A wait skips what its schema refuses. Pydantic AI would fail the run for it instead."""

    def decides_each_call(payload: Answer) -> Answer:
        if "answer" in payload:
            results = _RESULTS.validate_python(_decision(calls, payload["answer"]))
            calls.build_results(approvals=results.approvals, calls=results.calls)
            pending = {call.tool_call_id for call in (*calls.approvals, *calls.calls)}
            if left := pending - {*results.approvals, *results.calls}:
                raise ValueError(f"it leaves these calls undecided: {sorted(left)}")
            if others := {*results.metadata, *results.answered_by} - pending:
                raise ValueError(f"it names calls that are not pending: {sorted(others)}")
        return payload

    return EventType(ANSWER.name, Annotated[_Checked, AfterValidator(decides_each_call)])


def _decision(calls: DeferredToolRequests, answer: JsonValue) -> JsonValue:
    """A plain yes or no is for all the calls that need approval."""
    if isinstance(answer, bool):
        return {"approvals": {call.tool_call_id: answer for call in calls.approvals}}
    return answer
