"""Each misuse of the context gets an error that shows the right way."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import chain, chord, group


def in_a_thread(fn, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(fn, *args).result()


def closed(handle):
    handle.close()
    return handle


MISUSES = {
    "step in a step": (lambda ctx, _: ctx.step("a", ctx.step, "b", int), "inside the function"),
    "wait in a step": (lambda ctx, _: ctx.step("a", ctx.listen("b", "b").next), "task's body"),
    "in parallel": (lambda ctx, _: ctx.parallel({"a": lambda: ctx.now("b")}), "step 'a'"),
    "start in a step": (lambda ctx, task: ctx.step("a", ctx.start, "b", task.s()), "step 'a'"),
    "continue in a step": (lambda ctx, _: ctx.step("a", ctx.continue_as_new), "step 'a'"),
    "thread": (lambda ctx, _: in_a_thread(ctx.step, "a", int), "use ctx.parallel"),
    "empty wait_any": (lambda ctx, _: ctx.wait_any("a", []), "at least one handle"),
    "bare handle": (lambda ctx, _: ctx.wait_any("a", ctx.listen("b", "b")), "as one list"),
    "no handle": (lambda ctx, _: ctx.wait_all("a", [ctx.cancel_on("b", "b")]), "ctx.subscribe"),
    "stream twice": (lambda ctx, _: ctx.wait_all("a", [ctx.listen("b", "b")] * 2), "twice"),
    "closed wait": (lambda ctx, _: closed(ctx.subscribe("a", "a")).wait(), "is closed"),
    "closed stream": (lambda ctx, _: closed(ctx.listen("a", "a")).next(), "is closed"),
    "closed member": (lambda ctx, _: ctx.wait_any("a", [closed(ctx.listen("b", "b"))]), "closed"),
    "chain": (lambda ctx, task: ctx.start("a", chain(task.s(), task.s())), "each task in turn"),
    "group": (lambda ctx, task: ctx.call("a", group(task.s(), task.s())), "ctx.wait_all"),
    "chord": (lambda ctx, task: ctx.call("a", chord([task.s()], task.s())), "not a chord"),
    "no signature": (lambda ctx, task: ctx.call("a", task), ".s(...)"),
    "retry": (lambda ctx, _: ctx.options(retry=3), "RetryPolicy"),
    "undo": (lambda ctx, _: ctx.options(undo="release"), "must be a function"),
    "timeout": (lambda ctx, _: ctx.options(timeout=0), "pass None"),
    "parallel": (lambda ctx, _: ctx.parallel([int]), "dict of functions"),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_misuse_fails_with_the_fix(memory_rig, name):
    misuse, advice = MISUSES[name]
    child = memory_rig.task(lambda ctx, *args: None)
    error = memory_rig.get(memory_rig.run(memory_rig.task(lambda ctx: misuse(ctx, child)))).error
    assert error.type == "UsageError"
    assert advice in error.message


@pytest.mark.parametrize("use", [lambda _, it: it.wait(), lambda ctx, it: ctx.wait_any("a", [it])])
def test_a_handle_of_another_execution_is_refused(memory_rig, use):
    rig, leaked = memory_rig, []
    rig.run(rig.task(lambda ctx: leaked.append(ctx.subscribe("reply", "reply"))))
    result = rig.run(rig.task(lambda ctx: use(ctx, leaked[0])))
    assert "another execution" in rig.get(result).error.message
