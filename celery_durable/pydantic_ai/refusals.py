"""Uses of an agent that would go wrong later, at a replay or under load."""

from __future__ import annotations

import asyncio
import weakref
from typing import NoReturn

from pydantic_ai import UserError
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.tools import AgentDepsT
from pydantic_ai.toolsets import AbstractToolset, DynamicToolset, ExternalToolset, FunctionToolset

from celery_durable.core.dry_runs import is_dry_run
from celery_durable.core.engine.replay import is_in_a_body
from celery_durable.core.names import is_instance
from celery_durable.pydantic_ai.runs import task_context

#: By the id of each object that keeps connections: the loop that they are on.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def check_caller(agent: str) -> None:
    """For a run that is not durable."""
    if is_in_a_body():
        raise UserError(
            f"Each replay of this task would run the agent {agent!r} again. Make the task an "
            "`async def` that awaits agent.run(...), or run the agent in a step."
        )


def timer(what: str) -> NoReturn:
    raise UserError(
        f"{what} cannot be used in a durable task, because a replay would not stop where it did. "
        'Give CeleryDurability model_options={"timeout": ...} and tool_options={"timeout": ...}.'
    )


def check_request(request: ModelRequestContext) -> None:
    settings = {**(request.model.settings or {}), **(request.model_settings or {})}
    if settings.get("request_timeout") is not None:
        timer("The model setting request_timeout")
    _check_model(request.model)


def check_toolset(toolset: AbstractToolset[AgentDepsT]) -> AbstractToolset[AgentDepsT]:
    """Pydantic AI makes steps for its own kinds of toolset, and for no other."""
    is_own = type(toolset).__module__.startswith(("pydantic_ai.", "pydantic_ai_harness."))
    if is_instance(toolset, "pydantic_ai.mcp", "MCPToolset"):
        _keep_to_one_loop(toolset, "make it in the function of a DynamicToolset")
    elif not (is_own or isinstance(toolset, (FunctionToolset, DynamicToolset, ExternalToolset))):
        raise UserError(
            f"The tools of {type(toolset).__name__} would not be steps, so each replay would run "
            'them again. Give it to the agent as DynamicToolset(lambda ctx: toolset, id="name").'
        )
    return toolset


def _check_model(model: Model) -> None:
    if isinstance(model, (WrapperModel, FallbackModel)):
        for inner in [model.wrapped] if isinstance(model, WrapperModel) else model.models:
            _check_model(inner)
    # Bedrock's client is not async.
    elif model.provider and not is_instance(model.provider.client, "botocore.client", "BaseClient"):
        _keep_to_one_loop(model.provider, "give the model as a string, or use ResolveModelId")


def _keep_to_one_loop(holder: object, fix: str) -> None:
    if is_dry_run():  # It runs no step, and so uses no connection.
        return
    loop = asyncio.get_running_loop()
    if id(holder) not in _loops:
        weakref.finalize(holder, _loops.pop, id(holder), None)
    first = _loops.setdefault(id(holder), loop)
    if first.is_closed():
        _loops[id(holder)] = loop
    elif first is not loop:
        task_context()._pass.mismatch(
            f"This worker's threads share the agent's {type(holder).__name__}, whose connections "
            f"work on only one thread's event loop. Use the prefork pool, or {fix}."
        )
