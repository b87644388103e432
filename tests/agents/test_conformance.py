"""Pydantic AI's own suite for durable engines, with no cell declared as less than supported."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic_ai.durable_exec.conformance import DurableEngineSuite, EngineRun

from celery_durable import executions
from celery_durable.pydantic_ai import CeleryDurability
from tests.support.rig import RiggedHarness


class StopError(Exception):
    """Fails the task after the run, so that `executions.retry` replays it."""


class Engine:
    """The suite is async, so the worker has a thread of its own."""

    name = "celery-durable"

    def __init__(self, thread):
        self._thread = thread
        self.rig = thread.submit(RiggedHarness, "memory://").result()
        self._outputs = []

    def durability(self):
        return CeleryDurability()

    async def run(self, agent, prompt):
        async def converse(ctx):
            try:
                self._outputs.append((await agent.run(prompt)).output)
            except Exception as error:
                self._outputs.append(error)
            raise StopError

        return await self._drained(lambda: self.rig.task(converse).delay().id)

    async def recover(self, run, *, after=None):
        def resume():
            done = [step.key for step in self._steps(run.id) if step.status == "completed"]
            executions.retry(run.id, None if after is None else done[after], app=self.rig.app)
            left = [step.key for step in self._steps(run.id) if step.status == "completed"]
            assert left == done[:after]
            return run.id

        return await self._drained(resume)

    async def _drained(self, begin):
        def work():
            execution_id = begin()
            self.rig.drain()
            assert self.rig.get(execution_id).error.type.endswith("StopError")
            names = {"completed": [], "failed": []}
            for step in self._steps(execution_id):
                names[step.status].append(step.key.partition("/")[2])
            return EngineRun(
                execution_id, self._outputs.pop(), names["completed"], failed=names["failed"]
            )

        return await asyncio.wrap_future(self._thread.submit(work))

    def _steps(self, execution_id):
        return [step for step in self.rig.get(execution_id).steps if step.kind == "step"]


class TestCeleryDurability(DurableEngineSuite):
    @pytest.fixture
    def anyio_backend(self):
        return "asyncio"

    @pytest.fixture
    def engine(self):
        with ThreadPoolExecutor(1) as thread:
            engine = Engine(thread)
            yield engine
            thread.submit(engine.rig.close).result()
