"""A stand-in for a model, so that the example needs no API key."""

import asyncio
import json
import re
from collections.abc import AsyncIterator

from pydantic_ai import ModelMessage, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

SECONDS_PER_WORD = 0.08


def next_move(messages: list[ModelMessage]) -> tuple[str, str | None, int | None]:
    """What to say, then which tool to call on which order."""
    parts = [part for message in messages for part in message.parts]
    prompts = [str(part.content) for part in parts if isinstance(part, UserPromptPart)]
    wants_refund = "refund" in prompts[-1].lower()
    about = " ".join(prompts) if wants_refund else prompts[-1]
    if not (numbers := re.findall(r"\b\d{1,9}\b", about)):
        return "I can look up order 1017 or 1042 for you, or refund one of them.", None, None
    order, last = int(numbers[-1]), parts[-1]
    if not isinstance(last, ToolReturnPart):
        return "Let me look that up.", "look_up_order", order
    if last.tool_name == "look_up_order":
        if wants_refund and str(last.content).startswith("Order"):
            return f"{last.content} A refund needs a person's approval.", "refund", order
        return str(last.content), None, None
    if last.outcome != "success":
        return "The refund was not approved, so I have left the order as it is.", None, None
    done = (
        "That is done. The money goes back to the card that paid for the order, and should show "
        "there within five working days. Is there anything else that I can help with?"
    )
    return done, None, None


async def stream(
    messages: list[ModelMessage], info: AgentInfo
) -> AsyncIterator[str | DeltaToolCalls]:
    text, tool, order = next_move(messages)
    for word in re.findall(r"\S+\s*", text):
        await asyncio.sleep(SECONDS_PER_WORD)
        yield word
    if tool:
        yield {0: DeltaToolCall(tool, json.dumps({"order_id": order}))}


scripted_model = FunctionModel(stream_function=stream, model_name="scripted")
