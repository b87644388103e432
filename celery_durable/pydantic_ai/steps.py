"""Each operation of an agent, such as a model request or a tool call, as a step."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic_ai import ModelResponse, RunContext
from pydantic_ai import durable_exec as ops
from pydantic_ai.capabilities import AbstractCapability, ModelFallback, RetryOnModelErrors

from celery_durable.pydantic_ai.options import MODEL_RETRY, Options, StepOptions, options_for
from celery_durable.pydantic_ai.runs import innermost, runs_of, task_context

C = TypeVar("C")

#: In the step of a model request: the id of the run that makes it.
requesting: ContextVar[str | None] = ContextVar("celery_durable_requesting", default=None)


async def run_step(key: str, work: Callable[[], Awaitable[Any]], options: StepOptions) -> Any:
    has_run = False

    async def attempt() -> Any:
        nonlocal has_run
        has_run = True
        with ops.durable_unit_scope():
            return await work()

    try:
        return await task_context().options(**options).step(key, attempt)
    finally:  # So that the agent's spans and token counts are not reported again by each replay.
        ops.record_durable_unit(executed=has_run)


def capabilities_of(root: AbstractCapability[Any] | None, kind: type[C]) -> list[C]:
    found: list[object] = []
    if root is not None:
        root.apply(found.append)
    return [each for each in found if isinstance(each, kind)]


@dataclass
class Backend(ops.DurableOperationBackend[StepOptions]):
    agent: str
    model_options: Options
    tool_options: Options
    #: Without a handler of the user's, the events that are not the model's need no step.
    handles_events: bool

    def bind(self, operation: ops.DurableOperation[Any, Any, Any]) -> _Bound:
        return _Bound(self, operation)

    def config_for_tool(self, operation: object, *, tool: object, tool_name: str) -> StepOptions:
        return {}  # They may depend on the run, so `options` finds them at the call.

    def registrations(self) -> Sequence[Callable[..., object]]:
        return ()

    def options(self, what: ops.DurableOperationId, params: Any) -> StepOptions:
        run = _context_in(params)
        if run is None:
            return {}
        match what:
            case ops.ModelRequestId() | ops.ModelCompactMessagesId() | ops.ModelCountTokensId():
                given = options_for(self.model_options, "model_options", run, what.model_name)
                return {"retry": None if _handles_model_errors(run) else MODEL_RETRY, **given}
            case ops.ToolsetCallToolId():
                return self.for_tool(run, params.name)
            case ops.ToolsetGetToolsId() | ops.ToolsetGetInstructionsId():
                return self.for_tool(run, what.toolset_id)
        return {}

    def for_tool(self, run: RunContext[Any], name: str) -> StepOptions:
        return options_for(self.tool_options, "tool_options", run, name)


@dataclass
class _Bound:
    backend: Backend
    operation: ops.DurableOperation[Any, Any, Any]

    async def __call__(self, params: Any, *, config: object | None = None) -> Any:
        backend, operation, what = self.backend, self.operation, self.operation.operation_id
        if isinstance(what, ops.EventStreamHandlerId) and not backend.handles_events:
            return None

        async def work() -> object:
            if isinstance(what, ops.ModelRequestId):
                requesting.set(params.run_context.run_id)
            return operation.result_codec.dump(await operation.handler(params))

        context, runs = _context_in(params), runs_of(task_context())
        run = innermost.get() if context is None else runs.find(backend.agent, context.run_id)
        # The calls of a response overlap, so what is done for each is counted apart.
        place = _place(context) if context and context.tool_call_id else None
        key = run.next_key(_name(what, params), place)
        return operation.result_codec.load(await run_step(key, work, backend.options(what, params)))


def _context_in(params: object) -> RunContext[Any] | None:
    return getattr(params, "run_context", None) or getattr(params, "ctx", None)


def _handles_model_errors(run: RunContext[Any]) -> bool:
    """The agent's own rules must see each failure as it happens."""
    kinds = (ModelFallback, RetryOnModelErrors)
    return any(capabilities_of(run.root_capability, kind) for kind in kinds)


def _place(run: RunContext[Any]) -> str:
    """Which call of which response it is. Its id would not do: that may be made up on each pass."""
    responses = (each for each in reversed(run.messages) if isinstance(each, ModelResponse))
    ids = [call.tool_call_id for call in next(responses, ModelResponse([])).tool_calls]
    return f"{run.run_step}.{ids.index(run.tool_call_id) + 1 if run.tool_call_id in ids else 0}"


def _name(what: ops.DurableOperationId, params: Any) -> str:
    """It leaves out the model, and a tool's toolset, so that a deploy may change those."""
    match what:
        case ops.ModelRequestId():
            return "model"
        case ops.ModelCompactMessagesId():
            return "compact"
        case ops.ModelCountTokensId():
            return "count-tokens"
        case ops.ModelCancelSuspendedResponseId():
            return "cancel-response"
        case ops.EventStreamHandlerId():
            return "event"
        case ops.ToolsetCallToolId():
            return f"tool:{params.name}"
        case ops.ToolsetValidateToolArgumentsId():
            return f"validate:{params.name}"
        case ops.ToolsetGetToolsId():
            return f"tools:{what.toolset_id}"
        case ops.ToolsetGetInstructionsId():
            return f"instructions:{what.toolset_id}"
        case ops.CapabilityOperationId():
            return f"capability:{what.capability_id}.{what.operation}"
    return ops.JournalOperationNamer("").operation_name(what)  # One that a later release has added.
