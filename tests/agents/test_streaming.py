"""An agent's words as the execution's output."""

import pytest
from pydantic_ai import Tool
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.messages import FunctionToolCallEvent, PartStartEvent
from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel

from tests.agents.scripts import agent_of, call, finish, keys, model_of, said

LOOK = Tool(lambda: "seen it", name="look")


def words(rig, result):
    return [(item.step, item.attempt, item.value) for item in said(rig, result)]


def test_words_are_output_once_and_cost_no_step(rig):
    result = finish(
        rig, agent_of(model_of(["one moment", call("look")]), tools=[LOOK], stream=True)
    )
    assert words(rig, result) == [
        *[("a-1/model-1", 1, word) for word in ("", "one ", "moment ")],
        *[("a-1/model-2", 1, word) for word in ("", "seen ", "it ")],
    ]
    assert keys(rig, result) == ["a-1/model-1", "a-1/tool:look@1.1", "a-1/model-2"]


@pytest.mark.parametrize(("stream", "output"), [(None, ["", "hi ", "there "]), (False, [])])
def test_a_run_that_the_task_streams_is_output_unless_it_says_not(rig, stream, output):
    agent = agent_of(model_of("hi there"), stream=stream)

    @rig.task
    async def converse(ctx):
        await agent.run("not streamed")
        async with agent.run_stream("go") as run:
            text = await run.get_output()
        await ctx.sleep("replay", "1h")
        return text

    result = rig.run(converse)
    rig.advance("1h")
    assert (result.get(), [item.value for item in said(rig, result)]) == ("hi there ", output)


def test_a_new_attempt_shows_itself_even_if_it_has_no_words(rig):
    async def stream(messages, info):
        rig.effect("request")
        if rig.ran["request"] == 1:
            yield {0: DeltaThinkingPart(content="private")}
            yield "Let me"
            raise ModelConnectionError("m", "reset")
        yield {0: DeltaToolCall("look", "{}")} if len(messages) == 1 else "Seen."

    agent = agent_of(FunctionModel(stream_function=stream), tools=[LOOK], stream=True)
    result = finish(rig, agent)
    rig.advance("1h")
    assert words(rig, result) == [
        ("a-1/model-1", 1, ""),
        ("a-1/model-1", 1, "Let me"),
        ("a-1/model-1", 2, ""),
        ("a-1/model-2", 1, ""),
        ("a-1/model-2", 1, "Seen."),
    ]


def test_the_words_of_an_agent_inside_a_tool_are_not_output(rig):
    inner = agent_of(model_of("secret"), name="b", stream=True, event_stream_handler=_ignore)

    async def consult():
        await inner.run("sub")

    agent = agent_of(model_of(call("consult"), "ok"), tools=[consult], stream=True)
    assert "".join(item.value for item in said(rig, finish(rig, agent))) == "ok "


async def _ignore(ctx, events):
    pass


def test_a_handler_sees_each_event_once_and_takes_no_words_away(rig):
    async def handler(ctx, events):
        async for event in events:
            rig.effect(type(event))
            if isinstance(event, PartStartEvent):
                return

    agent = agent_of(model_of(call("look")), tools=[LOOK], event_stream_handler=handler)
    result = finish(rig, agent)
    assert (rig.ran[FunctionToolCallEvent], rig.ran[PartStartEvent]) == (1, 2)
    assert [item.value for item in said(rig, result)] == ["", "", "seen ", "it "]
