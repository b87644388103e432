import subprocess
import sys

import pytest

from celery_durable import LimitExceededError

# Each input is small in memory, but would be huge if it were expanded before being refused.
UNDER_A_CAP = """
import functools, resource
from celery import Celery
from celery_durable import LimitExceededError, durable_task, send_event

app = Celery(task_always_eager=True, durable_database_url="memory://")
laughs = functools.reduce(lambda inner, _: [inner] * 10, range(12), "ha")
repeated = ["x" * 2**20] * 100_000
deep = functools.reduce(lambda inner, _: {"a": inner}, range(50_000), 1)
combinations = {f"field{i}": list(range(10)) for i in range(30)}
long = "k" * 20_000_000

@durable_task
def attempt(ctx, name, *ignored):
    IN_A_TASK[name](ctx)

IN_A_TASK = {
    "result": lambda ctx: ctx.step("k", lambda: laughs),
    "deep result": lambda ctx: ctx.step("k", lambda: deep),
    "key": lambda ctx: ctx.step(long, int),
    "filter": lambda ctx: ctx.subscribe("k", "e", filter=combinations),
    "deep filter": lambda ctx: ctx.subscribe("k", "e", filter=deep),
}
CALLS = {
    **{name: lambda name=name: attempt.delay(name).get() for name in IN_A_TASK},
    "arguments": lambda: attempt.delay("key", repeated),
    "payload": lambda: send_event("e", repeated),
    "deep payload": lambda: send_event("e", deep),
    "name": lambda: send_event(long),
    "addressee": lambda: send_event("e", to=long),
    "event_id": lambda: send_event("e", event_id=long),
    "task_id": lambda: attempt.apply_async(("key",), task_id=long),
}
send_event("warm up")
resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
for name, call in CALLS.items():
    try:
        call()
    except LimitExceededError as error:
        assert len(str(error)) < 1000, name
    else:
        raise SystemExit(f"{name} was accepted")
print("refused", len(CALLS))
"""


def test_each_limit_refuses_briefly_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, check=False
    )
    assert done.stdout == "refused 12\n", done.stderr[-2000:]


def test_the_keys_of_an_execution_are_limited(memory_rig):
    memory_rig.app.conf.durable_max_keys = 3

    @memory_rig.task
    def endless(ctx):
        for i in range(10):
            ctx.step(f"step-{i}", memory_rig.effect, "step")

    with pytest.raises(LimitExceededError, match="durable_max_keys"):
        memory_rig.run(endless).get()
    assert memory_rig.ran["step"] == 3


def test_values_and_names_at_their_limits_are_stored_whole(rig):
    value, name = "\\" * (2**21 - 1), "\U0001f600" * 255

    @rig.task
    def large(ctx):
        ctx.step(name, lambda: value)
        ctx.wait_for_event(name[1:], name)

    large.apply_async(task_id=name)
    rig.drain()
    step, wait = rig.get(name).steps
    assert (step.key, step.result == value, wait.event) == (name, True, name)
