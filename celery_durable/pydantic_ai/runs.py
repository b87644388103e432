"""The runs of agents in one pass, and the keys of what they do.

A key is `AGENT-N/NAME-M`: the Mth call of that name in the agent's Nth run. What is done for a tool
call has that call's place instead: `NAME@RESPONSE.CALL`. Each name is counted apart, so other work
may overlap it, or be added by a deploy. Executions in flight rest on this form: never change it.
"""

from __future__ import annotations

import hashlib
import json
import weakref
from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import DeferredToolRequests, RunContext, ToolCallPart

from celery_durable.core.api import async_context
from celery_durable.core.api.async_context import AsyncContext
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import stable_id
from celery_durable.core.names import brief
from celery_durable.errors import UsageError

#: Two of these, and their counters, fit in a key.
_LONGEST_NAME = 100


@dataclass(eq=False)
class Run:
    key: str
    #: The calls that the next wait of one of these names is to decide.
    undecided: dict[str, DeferredToolRequests] = field(default_factory=dict)
    _calls: Counter[str] = field(default_factory=Counter)

    def next_key(self, name: str, place: str | None = None) -> str:
        name = fitted(name) + (f"@{place}" if place else "")
        count = self._calls[name] = self._calls[name] + 1
        return f"{self.key}/{name}" + ("" if place and count == 1 else f"-{count}")


@dataclass
class Runs:
    by_id: dict[str | None, Run] = field(default_factory=dict)
    _begun: Counter[str] = field(default_factory=Counter)

    def begin(self, agent: str) -> Run:
        ctx = task_context()
        if (branch := ctx._calls.callers.branch) is not None and branch.is_overtaken:
            ctx._pass.mismatch(
                f"A run of the agent {brief(agent)} began after a slow await of something other "
                "than ctx, during which other branches went on, so replay could take it for "
                "another run. Move what was awaited, such as an output validator's work, to a step."
            )
        agent = fitted(agent)
        self._begun[agent] += 1
        return Run(f"{agent}-{self._begun[agent]}")

    def find(self, agent: str, run_id: str | None) -> Run:
        """One that was given its `run_id` by the caller begins when it is first seen."""
        if run_id not in self.by_id:
            self.by_id[run_id] = self.begin(agent)
        return self.by_id[run_id]


#: For the calls that Pydantic AI makes without saying which run they are for.
innermost: ContextVar[Run] = ContextVar("celery_durable_agent_run")
_runs: weakref.WeakKeyDictionary[Pass, Runs] = weakref.WeakKeyDictionary()


def runs_of(ctx: AsyncContext[...]) -> Runs:
    return _runs.setdefault(ctx._pass, Runs())


def task_context() -> AsyncContext[...]:
    ctx = async_context.current()
    assert ctx is not None, "Pydantic AI asks for durable work only where `in_durable_context`."
    return ctx


def fitted(name: str) -> str:
    """A tool's name may come from a server, and be anything."""
    if len(name) <= _LONGEST_NAME and name.isprintable():
        return name
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:16]
    return "".join(filter(str.isprintable, name))[: _LONGEST_NAME - 17] + "~" + digest


def idempotency_key(run: RunContext[Any], /) -> str:
    """For a tool to give to outside APIs: the same each time that this call of it is attempted."""
    if not isinstance(run, RunContext) or run.tool_call_id is None:
        raise UsageError("idempotency_key takes the RunContext that a tool was called with.")
    ctx = async_context.current()
    if ctx is not None and ctx._pass.step is not None and run.run_id in runs_of(ctx).by_id:
        # When a parent's retry has the model asked again, another call may come in this place.
        return stable_id(ctx.idempotency_key(ctx._pass.step), _arguments(run))
    # The call is no step. Some models number their calls afresh in each response.
    return stable_id(run.run_id, run.run_step, ascii(run.tool_call_id))


def _arguments(run: RunContext[Any]) -> str:
    parts = (part for message in reversed(run.messages) for part in message.parts)
    calls = (part for part in parts if isinstance(part, ToolCallPart))
    call = next((each for each in calls if each.tool_call_id == run.tool_call_id), None)
    return json.dumps(call and call.args_as_dict(), sort_keys=True, default=str)
