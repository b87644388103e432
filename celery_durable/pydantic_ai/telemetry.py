"""Keeping a replay from reporting an agent's spans and token counts again."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import (
    AbstractCapability,
    CapabilityOrdering,
    Instrumentation,
    WrapRunHandler,
)
from pydantic_ai.durable_exec import replay_scope


class QuietReplay(AbstractCapability[Any]):
    """It must be around the run's span, and `CeleryDurability` is innermost."""

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost", wraps=[Instrumentation])

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        with replay_scope() if ctx.durability.active else nullcontext():
            return await handler()
