"""Wherever and whenever a step's code runs, it sees what a plain step sees."""

import asyncio
from contextvars import ContextVar

from celery import Celery, Task, current_app, current_task

TENANT = ContextVar("tenant", default="public")


def test_threads_coroutines_and_undos_see_the_tasks_variables_app_and_request(memory_rig):
    rig, seen = memory_rig, {}
    other = Celery("other", broker="memory://", set_as_current=False)

    def look(where):
        seen[where] = TENANT.get(), current_app.main, current_task and current_task.request.id
        return where

    async def look_async(where):
        look(where)
        await asyncio.to_thread(look, f"{where}, in a thread")

    @rig.task
    def tour(ctx):
        token = TENANT.set("acme")
        other.set_current()
        try:
            ctx.options(undo=lambda _: look("undo")).step("plain", look, "plain")
            ctx.options(undo=lambda _: look_async("async undo")).step("async", look_async, "async")
            ctx.parallel({"a": lambda: look("parallel"), "b": lambda: look_async("parallel async")})
        finally:
            TENANT.reset(token)
            rig.app.set_current()
        ctx.sleep("nap", "1h")
        raise ValueError

    result = rig.run(tour)
    rig.advance("1h")
    assert seen == dict.fromkeys(seen, ("acme", "other", result.id))
    assert (len(seen), TENANT.get(), current_app.main) == (9, "public", "rig")


def test_an_undo_gets_what_the_base_class_opens_for_it_and_not_what_was_closed(memory_rig):
    session, seen = ContextVar("session"), []

    class WithSession(Task):
        def __call__(self, *args, **kwargs):
            token = session.set(state := {"open": True})
            try:
                return super().__call__(*args, **kwargs)
            finally:
                state["open"] = False
                session.reset(token)

    @memory_rig.task(base=WithSession)
    def book(ctx):
        ctx.options(undo=lambda _: seen.append(session.get()["open"])).step("hold", int)
        raise ValueError

    memory_rig.run(book)
    assert seen == [True]
