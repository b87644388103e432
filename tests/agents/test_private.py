"""What is relied on of Pydantic AI's private names. Each test fails if its name stops working."""

import asyncio
import subprocess
import sys

import pytest
from pydantic_ai import RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, Hooks
from pydantic_ai.durable_exec._patches import replay_patched
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.toolsets import CombinedToolset, FunctionToolset

from tests.agents.scripts import agent_of, call, finish, model_of, task_of


def test_suspends_by_ending_run(rig):
    hooks, seen = Hooks(), []

    @hooks.on.before_run
    async def look(ctx):
        seen.append(ctx.durability.keeps_tasks_across_waits)

    finish(rig, agent_of(model_of(), hooks))
    assert seen == [False, False]


def test_records_unit_failures(rig):
    """A capability that fails to load is then the model's to deal with, and not the task's end."""
    from pydantic_ai.capabilities import Toolset
    from pydantic_ai.toolsets import DynamicToolset

    def broken(ctx):
        rig.effect("load")
        raise ConnectionError("down")

    later = Toolset(
        DynamicToolset(broken, id="far"), id="far", description="Far.", defer_loading=True
    )
    result = finish(rig, agent_of(model_of(call("load_capability", id="far"), "gave up"), later))
    assert (result.get(), rig.ran["load"]) == ("gave up", 1)


def test_records_wrapper_toolset_leaves(rig):
    extra = FunctionToolset([Tool(lambda: rig.effect("pay", "paid"), name="pay")], id="extra")

    class Adds(AbstractCapability):
        def get_wrapper_toolset(self, toolset):
            return CombinedToolset([toolset, extra])

    assert (finish(rig, agent_of(model_of(call("pay")), Adds())).get(), rig.ran["pay"]) == (
        "paid",
        1,
    )


def test_delivers_failed_unit_side_effects(rig):
    hooks, seen = Hooks(), []

    def fail(ctx: RunContext):
        ctx.enqueue("last words")
        raise ConnectionError

    @hooks.on.tool_execute_error
    async def recover(ctx, **_):
        return "recovered"

    @hooks.on.after_run
    async def look(ctx, *, result):
        seen.append("last words" in str(result.all_messages()))
        return result

    finish(rig, agent_of(model_of(call("fail")), hooks, tools=[fail]))
    assert seen == [True, True]


@pytest.mark.parametrize("stream", [False, True])
def test_registered_models(rig, stream):
    """Overlapping runs may each be given a `Model` object, which the capabilities wrap once."""

    class Counted(WrapperModel):
        async def request(self, *args):
            return rig.effect("wrapped", await super().request(*args))

    class Counting(AbstractCapability):
        def get_wrapper_model(self, model):
            return Counted(model)

    agent = agent_of(model_of("own"), Counting(), stream=stream)

    @rig.task
    async def converse(ctx):
        runs = await asyncio.gather(*(agent.run("go", model=model_of(name)) for name in "ab"))
        with agent.override(model=model_of("c")):
            runs.append(await agent.run("go"))
        runs.append(await agent.run("go"))
        await ctx.sleep("replay", "1h")
        return [run.output.strip() for run in runs]

    result = rig.run(converse)
    rig.advance("1h")
    assert (result.get(), rig.ran["wrapped"]) == (["a", "b", "c", "own"], 0 if stream else 4)


def test_patched(rig):
    hooks, upgraded, answers = Hooks(), [], []

    @hooks.on.before_run
    async def as_a_later_release_would(ctx):
        if upgraded:
            answers.append(await replay_patched(ctx, "pydantic_ai:change"))

    task = task_of(rig, agent_of(model_of(), hooks))
    rig.run(task)
    upgraded.append(True)
    rig.advance("1h")
    rig.run(task)
    assert answers == [False, True]


def test_the_package_does_not_import_pydantic_ai_and_says_how_to_get_it():
    code = (
        "import sys, celery_durable\n"
        "assert 'pydantic_ai' not in sys.modules\n"
        "sys.modules['pydantic_ai'] = None\n"
        "import celery_durable.pydantic_ai"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install "celery-durable[pydantic-ai]"' in done.stderr.splitlines()[-1]
