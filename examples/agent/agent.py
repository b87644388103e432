"""The agent: its model, its tools, and how it asks a person."""

import os
from datetime import timedelta

from pydantic_ai import Agent, DeferredToolRequests, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls

from celery_durable import AsyncContext, RetryPolicy
from celery_durable.pydantic_ai import CeleryDurability, idempotency_key
from examples.agent import shop
from examples.agent.script import scripted_model

Run = RunContext[AsyncContext]


def ask(run: Run, requests: DeferredToolRequests, token: str) -> None:
    """A step. Once it has returned, the chat parks until an `agent.answer` brings the token."""
    calls = [
        {"tool": call.tool_name, "args": requests.validated_args[call.tool_call_id]}
        for call in requests.approvals
    ]
    run.deps.emit({"kind": "question", "token": token, "calls": calls})


agent = Agent(
    os.environ.get("AGENT_MODEL") or scripted_model,
    name="support",
    deps_type=AsyncContext,
    instructions="You answer a shop's customers, briefly. Look an order up before you refund it.",
    capabilities=[
        HandleDeferredToolCalls(ask, name="approval", timeout=timedelta(days=1)),
        CeleryDurability(
            stream=True,
            model_options={"timeout": "2m"},
            tool_options={"retry": RetryPolicy(attempts=3), "timeout": "30s"},
        ),
    ],
)


@agent.tool
def look_up_order(run: Run, order_id: int) -> str:
    """Say what was bought, and what has become of it."""
    run.deps.emit({"kind": "note", "text": f"Looked up order {order_id}"})
    return shop.describe(order_id)


@agent.tool(requires_approval=True)
def refund(run: Run, order_id: int) -> str:
    """Pay an order back in full."""
    outcome = shop.refund(order_id, idempotency_key(run))
    run.deps.emit({"kind": "note", "text": outcome})
    return outcome
