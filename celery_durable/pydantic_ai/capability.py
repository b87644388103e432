"""`CeleryDurability`: what Pydantic AI asks of a durable engine."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
from pydantic_ai import durable_exec as ops
from pydantic_ai.agent import AbstractAgent, EventStreamHandler
from pydantic_ai.capabilities import (
    AbstractCapability,
    CapabilityOrdering,
    CombinedCapability,
    HandleDeferredToolCalls,
    WrapRunHandler,
)
from pydantic_ai.messages import (
    AgentStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.tools import AgentDepsT
from pydantic_ai.toolsets import AbstractToolset

from celery_durable.core.api import async_context
from celery_durable.core.interrupts import Interrupt
from celery_durable.errors import ReplayMismatchError, SerializationError
from celery_durable.pydantic_ai import refusals
from celery_durable.pydantic_ai.options import Options, checked
from celery_durable.pydantic_ai.runs import fitted, innermost, runs_of, task_context
from celery_durable.pydantic_ai.steps import Backend, capabilities_of, requesting
from celery_durable.pydantic_ai.telemetry import QuietReplay
from celery_durable.pydantic_ai.waits import Waiter

_run_context: ContextVar[RunContext[Any]] = ContextVar("celery_durable_run_context")
_GIVEN_MODEL = "celery-durable-given"


def _unstorable(error: Exception) -> SerializationError:
    return SerializationError(
        f"A result of the agent's cannot be stored as JSON: {error}. Return plain data, a "
        "dataclass or a pydantic model."
    )


class CeleryDurability(ops.BaseDurabilityCapability[AgentDepsT]):
    """In an async durable task, makes steps of an agent's model requests and tool calls.

    Its waits for an external event become durable waits. Anywhere else it changes nothing.

    It is refused in the body of a `def` task, where each replay would run the agent again.

    With `stream=True`, each attempt at a request emits "" and then the pieces of its text, but no
    thinking or tool calls. By default only runs that stream anyway do so, and with `stream=False`
    none does. The task sees a streamed response once its step is recorded; `event_stream_handler`
    sees the model's events live, and each other event in a step of its own.

    An async tool with `durable=False` may await `ctx`, and an agent that it runs has steps of its
    own. Runs may overlap, but one that begins after a slow await of anything but `ctx`, while other
    branches go on, stops the task. An MCP session lasts until the pass ends, so not across a wait.
    A run emits no `DeferredToolCallsWaitStartEvent`: tell the user from the handler.
    """

    # Each private name of Pydantic AI's in this class has a test in tests/agents/test_private.py.
    engine_spec = ops.DurabilityEngineSpec(
        engine_name="celery-durable",
        durable_unit_noun="step",
        durable_container_noun="task",
        codec=ops.JSON_CODEC,
        serialization_failure=_unstorable,
        # A replay connects to no MCP server.
        toolset_lifecycles={
            "function": "enter-always",
            "mcp": "enter-in-durable-unit",
            "dynamic": "enter-never",
        },
        unsupported_runtime_toolset_kinds=frozenset({"function", "mcp", "dynamic"}),
        control_flow_error_types=(Interrupt,),
        nondeterminism_error_types=(ReplayMismatchError,),
        _records_unit_failures=True,
        _suspends_by_ending_run=True,
    )
    _records_wrapper_toolset_leaves = True
    _delivers_failed_unit_side_effects = True

    def __init__(
        self,
        *,
        stream: bool | None = None,
        model_options: Options = None,
        tool_options: Options = None,
        models: Mapping[str, Model] | None = None,
        event_stream_handler: EventStreamHandler[AgentDepsT] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(models=models, event_stream_handler=self._on_events, name=name)
        for what, options in {"model_options": model_options, "tool_options": tool_options}.items():
            if not callable(options):
                checked(options, what)
        self._stream = stream
        self._model_options, self._tool_options = model_options, tool_options
        self._users_handler = event_stream_handler

    @property
    def in_durable_context(self) -> bool:
        """An agent that is run inside a step is a part of that step."""
        ctx = async_context.current()
        return ctx is not None and ctx._pass.step is None

    @property
    def in_durable_unit(self) -> bool:
        ctx = async_context.current()
        return super().in_durable_unit or (ctx is not None and ctx._pass.step is not None)

    def for_agent(self, agent: AbstractAgent[AgentDepsT, Any]) -> AbstractCapability[AgentDepsT]:
        return CombinedCapability([QuietReplay(), super().for_agent(agent)])

    def get_durable_operation_backend(self) -> Backend:
        handles_events = self._users_handler is not None
        return Backend(self.name, self._model_options, self._tool_options, handles_events)

    # Runs

    def get_default_run_id(self) -> str | None:
        if not self.in_durable_context:
            return None
        ctx = task_context()
        run = runs_of(ctx).begin(self.name)
        run_id = ctx.idempotency_key(run.key)
        runs_of(ctx).by_id[run_id] = run
        return run_id

    def get_default_conversation_id(self, run_id: str) -> str | None:
        return ops.conversation_id_from_run_id(run_id) if self.in_durable_context else None

    async def wrap_run(
        self, ctx: RunContext[AgentDepsT], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        if not self.in_durable_context:
            refusals.check_caller(self.name)
            return await super().wrap_run(ctx, handler=handler)
        token = innermost.set(runs_of(task_context()).find(self.name, ctx.run_id))
        other = _run_context.set(ctx)
        try:
            return await super().wrap_run(ctx, handler=handler)
        finally:
            innermost.reset(token)
            _run_context.reset(other)

    @property
    def _registered_models(self) -> dict[str, Model]:
        """With the object given to `run` or `override`, since a step is in its run's process."""
        known, run = super()._registered_models, _run_context.get(None)
        if run is None or run.model_id is not None or not isinstance(run.model, Model):
            return known
        return {**known, _GIVEN_MODEL: run.model}

    async def _patched(self, patch_id: str) -> bool:
        """Pydantic AI's own guard, by which a run in flight outlives an upgrade of it."""
        run = innermost.get(None)
        return await task_context().patched(f"{run.key if run else ''}/{fitted(patch_id)}")

    # Waits

    async def durable_sleep(self, seconds: float) -> None:
        await task_context().sleep(innermost.get().next_key("sleep"), max(seconds, 0))

    def external_event_waiter(self) -> Waiter:
        backend = self.get_durable_operation_backend()
        return Waiter(lambda name: backend.for_tool(_run_context.get(), name))

    def get_ordering(self) -> CapabilityOrdering:
        """Ahead of the handlers that wait, so that it has seen the calls that they wait for."""
        root = None if self.agent is None else self.agent.root_capability
        handlers = capabilities_of(root, HandleDeferredToolCalls)
        waiting = [handler for handler in handlers if handler.get_ordering() is not None]
        return replace(super().get_ordering(), wraps=waiting)

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[AgentDepsT], *, requests: DeferredToolRequests
    ) -> None:
        if self.in_durable_context:
            handlers = capabilities_of(ctx.root_capability, HandleDeferredToolCalls)
            innermost.get().undecided = {handler.name: requests for handler in handlers}

    # Streaming

    @property
    def has_wrap_run_event_stream(self) -> bool:
        """Whether `agent.run` streams its requests."""
        return self._users_handler is not None or (bool(self._stream) and self.in_durable_context)

    async def _on_events(
        self, ctx: RunContext[AgentDepsT], events: AsyncIterable[AgentStreamEvent]
    ) -> None:
        # Not for an agent that a tool runs: its words are that tool's business.
        if self._stream is not False and ctx.run_id is not None and requesting.get() == ctx.run_id:
            events = _emitting(events)
        if self._users_handler is not None:
            await self._users_handler(ctx, events)
        async for _ in events:
            pass

    # Refusals

    async def get_run_start_time(self, run_id: str) -> None:
        """Pydantic AI asks this only of a run that has a timeout."""
        if self.in_durable_context:
            refusals.timer("The timeout of an agent's run")

    async def prepare_model_request(
        self, ctx: RunContext[AgentDepsT], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if self.in_durable_context:
            refusals.check_request(request_context)
        return await super().prepare_model_request(ctx, request_context)

    def get_wrapper_toolset(
        self, toolset: AbstractToolset[AgentDepsT]
    ) -> AbstractToolset[AgentDepsT] | None:
        if self.in_durable_context:
            toolset.visit_and_replace(refusals.check_toolset)
        return super().get_wrapper_toolset(toolset)


async def _emitting(events: AsyncIterable[AgentStreamEvent]) -> AsyncIterator[AgentStreamEvent]:
    task_context().emit("")  # An attempt with no words must replace an earlier one's too.
    async for event in events:
        match event:
            case (
                PartStartEvent(part=TextPart(content=text))
                | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
            ) if text:
                task_context().emit(text)
        yield event
