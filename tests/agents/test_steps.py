"""An agent's model requests and tool calls as steps."""

import asyncio
import contextlib
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import ModelMessage, ModelRetry, RunContext, Tool, UserError
from pydantic_ai.capabilities import Hooks, Instrumentation
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.providers import Provider
from pydantic_ai.toolsets import AbstractToolset, DynamicToolset, FunctionToolset

from celery_durable import (
    ReplayMismatchError,
    RetryPolicy,
    SerializationError,
    UsageError,
    executions,
)
from celery_durable.core.engine.branches import body, driver
from celery_durable.pydantic_ai import idempotency_key
from tests.agents.scripts import agent_of, call, finish, keys, model_of, task_of
from tests.support.rig import RiggedHarness


def counted(rig, name="pay", result="paid"):
    return Tool(lambda: rig.effect(name, result), name=name)


def test_each_request_and_call_runs_once_under_a_key_that_must_never_change(rig):
    model = model_of([call("pay"), call("look"), call("pay")], call("look"), ran=rig.ran)
    result = finish(rig, agent_of(model, tools=[counted(rig), counted(rig, "look", "seen")]))
    assert result.get() == "paid; seen; paid; seen"
    assert rig.ran == {"script": 3, "pay": 2, "look": 2}
    assert sorted(keys(rig, result)) == [
        *("a-1/model-1", "a-1/model-2", "a-1/model-3"),
        *("a-1/tool:look@1.2", "a-1/tool:look@2.1", "a-1/tool:pay@1.1", "a-1/tool:pay@1.3"),
    ]


def test_the_calls_of_one_response_overlap(rig):
    together = threading.Barrier(3, timeout=30)
    tool = Tool(lambda: together.wait() >= 0, name="meet")
    agent = agent_of(model_of([call("meet") for _ in range(3)]), tools=[tool])
    assert finish(rig, agent).get() == "True; True; True"


def test_a_call_whose_id_is_made_up_on_each_pass_still_runs_once(rig):
    hooks = Hooks()

    @hooks.on.after_model_request
    async def rewrite(ctx, *, request_context, response):
        response.parts = [call("pay")] if response.tool_calls else response.parts
        return response

    assert finish(rig, agent_of(model_of(call("pay")), hooks, tools=[counted(rig)])).get() == "paid"
    assert rig.ran["pay"] == 1


@pytest.mark.parametrize("name", ["x" * 300, "nul\x00\x1f"], ids=["long", "unprintable"])
def test_any_name_makes_a_key(rig, name):
    tools = [counted(rig, name + end, end) for end in "ab"]
    agent = agent_of(model_of([call(name + end) for end in "ab"]), tools=tools, name=name)
    assert finish(rig, agent).get() == "a; b"


def test_overlapping_runs_of_one_agent_each_get_their_own_results_again(rig):
    def echo(ctx: RunContext):
        return rig.effect(ctx.prompt, ctx.prompt)

    agent, passes = agent_of(model_of(call("echo")), tools=[echo]), []

    @agent.output_validator
    def dawdle(output):  # In a thread of the body's, so each pass would go another way.
        time.sleep(0.03 if output.startswith("xy"[len(passes) % 2]) else 0)
        return output

    @rig.task
    async def both(ctx):
        async def twice(word):
            return [(await agent.run(f"{word}{n}")).output for n in (1, 2)]

        passes.append(await asyncio.gather(twice("x"), twice("y")))
        await ctx.sleep("replay", "1h")

    rig.run(both)
    rig.advance("1h")
    assert passes == [[["x1", "x2"], ["y1", "y2"]]] * 2
    assert set(rig.ran.values()) == {1}


def test_a_run_whose_number_replay_cannot_know_stops_the_task(rig, monkeypatch):
    monkeypatch.setattr(body, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 0.01)
    agent, overtaken = agent_of(model_of(ran=rig.ran)), threading.Event()

    @rig.task
    async def both(ctx):
        async def slow():
            await asyncio.to_thread(overtaken.wait, 30)
            await agent.run("late")

        async def quick():
            await agent.run("early")
            overtaken.set()

        await asyncio.gather(slow(), quick())

    with pytest.raises(ReplayMismatchError, match="take it for another run"):
        rig.run(both).get()
    assert rig.ran["script"] == 1


@pytest.mark.parametrize("run_id", [None, "mine"])
def test_a_run_has_the_same_ids_on_each_pass(rig, run_id):
    agent, seen = agent_of(model_of()), []

    @rig.task
    async def twice(ctx):
        first, second = await agent.run("a", run_id=run_id), await agent.run("b")
        seen.append((first.run_id, first.conversation_id, second.run_id))
        await ctx.sleep("replay", "1h")

    result = rig.run(twice)
    rig.advance("1h")
    assert seen[0] == seen[1]
    assert len(set(seen[0])) == 3
    assert keys(rig, result) == ["a-1/model-1", "a-2/model-1"]


def test_a_deploy_may_change_the_model_and_move_a_tool(rig):
    agents = [agent_of(model_of(call("pay"), ran=rig.ran), tools=[counted(rig)])]

    @rig.task
    async def converse(ctx):
        result = await agents[-1].run("go")
        await ctx.sleep("replay", "1h")
        return result.output

    result = rig.run(converse)
    moved = FunctionToolset([counted(rig)], id="money")
    agents.append(agent_of(model_of(ran=rig.ran, name="new"), toolsets=[moved], stream=True))
    rig.advance("1h")
    assert (result.get(), rig.ran) == ("paid", {"script": 2, "pay": 1})


def test_a_tool_has_one_idempotency_key_for_each_call(rig):
    seen = []

    def pay(ctx: RunContext):
        seen.append(idempotency_key(ctx))
        if len(seen) == 1:
            raise ConnectionError

    model = model_of(call("pay", "same"), call("pay", "same"))
    agent = agent_of(model, tools=[pay], tool_options={"retry": RetryPolicy(backoff=0)})
    finish(rig, agent).get()
    finish(rig, agent).get()
    asyncio.run(agent.run("outside any task"))
    assert list(Counter(seen).values()) == [2, 1, 1, 1, 1, 1]
    with pytest.raises(UsageError, match="RunContext"):
        idempotency_key("pay")


@pytest.mark.parametrize(("second", "keys"), [(1, 1), (2, 2)])
def test_in_a_child_that_starts_again_only_the_same_call_has_the_same_key(rig, second, keys):
    seen, orders = [], iter([1, second])

    def refund(ctx: RunContext, order: int):
        seen.append(idempotency_key(ctx))

    def ship():
        if len(seen) == 1:
            raise ConnectionError

    agent = agent_of(model_of(lambda: call("refund", order=next(orders))), tools=[refund])

    @rig.task
    async def child(ctx):
        await ctx.options(undo=str).step("hold", int)
        await agent.run("go")
        await ctx.step("ship", ship)

    rig.run(rig.task(autoretry_for=[ConnectionError])(lambda ctx: ctx.call("c", child.s())))
    rig.advance("1h")
    assert (len(seen), len(set(seen))) == (2, keys)


def test_a_tool_that_sends_the_model_back_is_not_retried(rig):
    def picky():
        rig.effect("picky")
        raise ModelRetry("Try again.")

    agent = agent_of(model_of(call("picky")), tools=[picky], tool_options={"retry": RetryPolicy()})
    assert (finish(rig, agent).get(), rig.ran["picky"]) == ("Try again.", 1)


def test_a_failed_tool_fails_the_task_and_a_retry_runs_only_that_again(rig):
    def flaky():
        rig.effect("flaky")
        return 1 // (rig.ran["flaky"] - 1)

    model = model_of([call("pay"), call("flaky")], ran=rig.ran)
    result = finish(rig, agent_of(model, tools=[counted(rig), flaky]))
    assert rig.get(result).error.type.endswith("ZeroDivisionError")
    executions.retry(result.id, app=rig.app)
    rig.drain()
    rig.advance("1h")
    assert (result.get(), rig.ran) == ("paid; 1", {"script": 2, "pay": 1, "flaky": 2})


def test_a_tool_whose_result_cannot_be_stored_does_not_run_again(rig):
    tool = counted(rig, result=object())
    agent = agent_of(model_of(call("pay")), tools=[tool], tool_options={"retry": RetryPolicy()})
    with pytest.raises(SerializationError, match="plain data"):
        finish(rig, agent).get()
    assert rig.ran["pay"] == 1


@pytest.mark.parametrize(
    ("durable", "recorded"),
    [
        (None, ["a-1/tool:delegate@1.1"]),
        (False, ["b-1/model-1", "b-1/tool:pay@1.1", "b-1/model-2"]),
    ],
)
def test_an_agent_in_a_tool_is_part_of_its_step_unless_the_tool_is_none(rig, durable, recorded):
    inner = agent_of(model_of(call("pay")), tools=[counted(rig)], name="b")

    async def delegate():
        return (await inner.run("sub")).output

    result = finish(
        rig, agent_of(model_of(call("delegate")), tools=[Tool(delegate, durable=durable)])
    )
    assert (result.get(), rig.ran["pay"]) == ("paid", 1)
    assert keys(rig, result) == ["a-1/model-1", *recorded, "a-1/model-2"]


def test_a_tool_that_is_no_step_may_wait(rig):
    async def nap(ctx: RunContext):
        await ctx.deps.sleep(f"nap-{idempotency_key(ctx)}", "30m")
        return "rested"

    model = model_of([call("nap"), call("pay")])
    agent = agent_of(model, tools=[Tool(nap, durable=False), counted(rig)])
    result = rig.run(task_of(rig, agent))
    assert (rig.get(result).status, rig.ran["pay"]) == ("sleeping", 1)
    rig.advance("30m")
    rig.advance("1h")
    assert (result.get(), rig.ran["pay"]) == ("rested; paid", 1)


def test_an_mcp_server_is_connected_once_for_a_pass_and_not_for_a_replay(rig):
    from fastmcp.server import FastMCP
    from pydantic_ai.mcp import MCPToolset

    class Counted(MCPToolset):
        depth = 0

        async def __aenter__(self):
            rig.ran["connect"] += not self.depth
            self.depth += 1
            return await super().__aenter__()

        async def __aexit__(self, *raised):
            self.depth -= 1
            return await super().__aexit__(*raised)

    async def nap(ctx: RunContext):
        await ctx.deps.sleep("nap", "30m")
        return "rested"

    server = FastMCP("bank")
    server.tool(lambda: rig.effect("pay", "paid"), name="pay")
    toolset = Counted(server, id="bank")
    model = model_of(call("pay"), call("pay"), call("nap"), call("pay"))
    agent = agent_of(model, tools=[Tool(nap, durable=False)], toolsets=[toolset])
    result = rig.run(task_of(rig, agent))
    assert (rig.get(result).status, rig.ran, toolset.depth) == (
        "sleeping",
        {"connect": 1, "pay": 2},
        0,
    )
    rig.advance("30m")
    rig.advance("1h")
    assert (result.get(), rig.ran) == ("paid; paid; rested; paid", {"connect": 2, "pay": 3})


@pytest.mark.parametrize("is_capability", [True, False])
def test_a_replay_reports_no_span_again(rig, is_capability):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    settings = InstrumentationSettings(tracer_provider=provider)
    traced = [Instrumentation(settings)] if is_capability else []
    agent = agent_of(model_of(call("pay")), *traced, tools=[counted(rig)])
    agent.instrument = None if is_capability else settings
    assert executions.verify(finish(rig, agent).id) == []
    names = Counter(span.name.split()[0] for span in spans.get_finished_spans())
    assert names == {"chat": 2, "execute_tool": 1, "invoke_agent": 1}


def test_a_long_chat_stores_each_message_once_and_can_start_afresh(rig):
    agent = agent_of(model_of(*["word " * 20] * 40))

    @rig.task
    async def chat(ctx, history: list[ModelMessage]):
        if history:
            return len((await agent.run("last", message_history=history)).all_messages())
        for _ in range(30):
            history = (await agent.run("next", message_history=history)).all_messages()
        await ctx.sleep("look", "1h")
        return await ctx.continue_as_new(history)

    result = rig.run(chat, [])
    sizes = [len(str(step.result)) for step in rig.get(result).steps if step.kind == "step"]
    assert len(sizes) == 30
    assert max(sizes) < 1.1 * min(sizes)
    rig.advance("1h")
    assert result.get() == 62


def test_outside_a_task_the_agent_is_as_any_other(rig):
    agent = agent_of(model_of(call("pay")), tools=[counted(rig)], stream=True)
    assert asyncio.run(agent.run("go", timeout=60)).output == "paid"


def test_a_def_task_may_run_an_agent_only_inside_a_step(rig):
    agent = agent_of(model_of(call("pay")), tools=[counted(rig)])

    async def ask():
        return (await agent.run("go")).output

    assert rig.run(rig.task(lambda ctx: ctx.step("ask", ask))).get() == "paid"
    with pytest.raises(UserError, match="async def"):
        rig.run(rig.task(lambda ctx: asyncio.run(ask()))).get()
    assert rig.ran["pay"] == 1


@pytest.mark.parametrize(
    "options",
    [{"timeout": 60}, {"model_settings": {"request_timeout": 60}}],
    ids=["run", "request"],
)
def test_a_timer_that_replay_could_not_follow_is_refused(rig, options):
    with pytest.raises(UserError, match="model_options"):
        finish(rig, agent_of(model_of(ran=rig.ran)), **options).get()
    assert not rig.ran


def test_a_toolset_whose_calls_would_not_be_steps_is_refused(rig):
    inner = FunctionToolset([counted(rig)])

    class Own(AbstractToolset):
        id = "own"

        async def get_tools(self, ctx):
            return await inner.get_tools(ctx)

        async def call_tool(self, *args):
            return await inner.call_tool(*args)

    model = model_of(call("pay"))
    with pytest.raises(UserError, match="DynamicToolset"):
        finish(rig, agent_of(model, toolsets=[Own()])).get()
    with pytest.raises(UserError, match="runtime"):
        finish(rig, agent_of(model), toolsets=[inner]).get()
    advised = DynamicToolset(lambda ctx: Own(), id="own")
    assert (finish(rig, agent_of(model, toolsets=[advised])).get(), rig.ran["pay"]) == ("paid", 1)


@pytest.mark.parametrize("shared", ["Provider", "MCPToolset"])
def test_connections_that_two_threads_would_share_are_refused(rig, shared):
    from fastmcp.server import FastMCP
    from pydantic_ai.mcp import MCPToolset

    class OwnProvider(Provider):
        name, base_url, client = "own", "", None

    class Connected(FunctionModel):
        provider = OwnProvider()

    if shared == "Provider":
        agent = agent_of(FallbackModel(Connected(model_of().function)))
    else:
        agent = agent_of(model_of(), toolsets=[MCPToolset(FastMCP("bank"), id="bank")])

    def in_another_thread():
        with contextlib.closing(RiggedHarness("memory://")) as other:
            finish(other, agent).get()

    assert [finish(rig, agent).get() for _ in range(2)] == ["done", "done"]
    assert executions.verify(finish(rig, agent).id) == []  # It has a thread too, but sends nothing.
    with ThreadPoolExecutor(1) as thread, pytest.raises(ReplayMismatchError, match=shared):
        thread.submit(in_another_thread).result()
