"""Scripted models, and a task that runs an agent."""

import json

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from celery_durable import executions
from celery_durable.pydantic_ai import CeleryDurability


def call(tool, id_=None, **args):
    return ToolCallPart(tool, args, **({"tool_call_id": id_} if id_ else {}))


def model_of(*moves, ran=None, name="script"):
    """Each request gets the next move: text, tool calls, or a function that gives or raises one.

    Past the last, it answers with what the tools have returned.
    """

    def respond(messages, info):
        if ran is not None:
            ran[name] += 1
        turn = sum(isinstance(message, ModelResponse) for message in messages)
        parts = [part for message in messages for part in message.parts]
        returned = [str(part.content) for part in parts if isinstance(part, ToolReturnPart)]
        move = moves[turn] if turn < len(moves) else "; ".join(returned) or "done"
        move = move() if callable(move) else move
        parts = move if isinstance(move, list) else [move]
        return ModelResponse([TextPart(each) if isinstance(each, str) else each for each in parts])

    async def stream(messages, info):
        for index, part in enumerate(respond(messages, info).parts):
            if isinstance(part, TextPart):
                for word in part.content.split(" "):
                    yield word + " "
            else:
                args = json.dumps(part.args)
                yield {index: DeltaToolCall(part.tool_name, args, tool_call_id=part.tool_call_id)}

    return FunctionModel(respond, stream_function=stream, model_name=name)


def agent_of(model, *capabilities, tools=(), toolsets=(), name="a", **options):
    durability = CeleryDurability(**options)
    return Agent(
        model, name=name, tools=tools, toolsets=toolsets, capabilities=[*capabilities, durability]
    )


def task_of(rig, agent, **run_options):
    """It parks once the agent has answered, so that every test replays the whole run."""

    @rig.task
    async def converse(ctx):
        result = await agent.run("go", deps=ctx, **run_options)
        await ctx.sleep("replay", "1h")
        return result.output

    return converse


def finish(rig, agent, **run_options):
    result = rig.run(task_of(rig, agent, **run_options))
    rig.advance("2h")
    return result


def keys(rig, result):
    return [step.key for step in rig.get(result).steps if step.key != "replay"]


def said(rig, result):
    return list(executions.follow(result.id, timeout=10, app=rig.app))
