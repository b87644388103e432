"""An event loop is closed once nothing can use it, or its three descriptors would add up."""

import asyncio
import gc
import threading
from contextlib import closing

from celery import Celery

from celery_durable import durable_task, executions
from tests.support.waiting import until


def all_closed(loops):
    def check():
        gc.collect()
        return all(loop.is_closed() for loop in loops)

    until(check, "the loops to be closed", timeout=10)


def parking(loops):
    async def task(ctx):
        loops.append(asyncio.get_running_loop())
        await ctx.wait_for_event("go", "go")

    return task


def test_verify_closes_the_loop_of_an_async_task(memory_rig):
    loops = []
    result = memory_rig.run(memory_rig.task(parking(loops)))
    for _ in range(3):
        assert executions.verify(result.id) == []
    assert len(loops) >= 4
    all_closed(loops[1:])


def eager_app():
    app = Celery(set_as_current=False, fixups=[])
    app.conf.update(durable_database_url="memory://", task_always_eager=True)
    return closing(app)


def test_a_thread_that_ends_closes_its_loop():
    loops = []
    with eager_app() as app:
        thread = threading.Thread(target=durable_task(app=app, shared=False)(parking(loops)).delay)
        thread.start()
        thread.join()
        assert loops
        all_closed(loops)


def test_eager_starts_in_an_async_step_do_not_each_leave_a_loop():
    loops = []
    with eager_app() as app:
        inner = durable_task(app=app, shared=False)(parking(loops))

        async def start_some():
            for _ in range(5):
                inner.delay()

        @durable_task(app=app, shared=False)
        def outer(ctx):
            ctx.step("start", start_some)

        outer.delay().get(timeout=30)
        assert len(loops) == 5
        all_closed(loops)
