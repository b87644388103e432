"""The mix that the chaos run starts. To add to it, write one more `@workflow` function.

The audit knows no workflow by name: it checks whatever goes through the `Witness`.
"""

from functools import partial
from typing import Any, NamedTuple

from celery_durable import durable_task
from tests.chaos.witness import TIMED_OUT, DeclinedError, Witness

#: A step this long is one that faults aim at.
SLOW_SECONDS = 0.25


class Workflow(NamedTuple):
    task: Any
    together: int


WORKFLOWS = []


def workflow(together=1, **options):
    """`together` executions start as one group. `options` are those of the task."""

    def register(body):
        def run(self, ctx, job):
            witness = Witness(ctx, job, self.request.retries)
            body(witness)
            return witness.end()

        run.__name__ = run.__qualname__ = body.__name__
        task = durable_task(bind=True, name=f"chaos.{body.__name__}", **options)(run)
        WORKFLOWS.append(Workflow(task, together))
        return body

    return register


@workflow()
def steps(w):
    for number in range(w.random.randint(1, 6)):
        w.step(f"step-{number}")


@workflow()
def slow_steps(w):
    w.step("reserve")
    w.step("pay", seconds=SLOW_SECONDS)
    w.step("notify")


@workflow()
def subscribe_then_ask(w):
    answer = w.ctx.subscribe("answer", "answered", filter={"reference": w.id})
    w.ask("ask", "answered", w.id)
    w.step("meanwhile", seconds=w.random.uniform(0, 0.04))  # so that the reply races the park
    w.wait("answer", answer.wait, w.id)
    w.step("pay")


@workflow(together=3)
def one_broadcast_for_many(w):
    group = w.job["group"]
    opened = w.ctx.subscribe("opened", "opened", filter={"reference": group})
    w.ask("arrive", "opened", group, askers=w.job["size"])
    w.wait("opened", opened.wait, group)
    w.step("enter")


@workflow()
def addressed_events(w):
    letters = [f"{w.id}/{number}" for number in range(3)]
    w.ask("ask", "letter", *letters, to=w.id)
    for number, letter in enumerate(letters):
        key = f"letter-{number}"
        w.wait(key, partial(w.ctx.wait_for_event, key, "letter"), letter)
        w.step(f"file-{number}")


@workflow()
def timeout_races_event(w):
    answer = w.ctx.subscribe("answer", "raced", filter={"reference": w.id})
    # Behind a backlog the event wins every close race, so some replies are far too late.
    delay = w.random.uniform(0.7, 1.3) if w.random.random() < 0.7 else 15
    w.ask("ask", "raced", w.id, after=delay)
    outcome = w.wait("answer", answer.wait, w.id, timeout=1)
    w.step("expire" if outcome == TIMED_OUT else "pay")
    w.sleep("linger", 0.7)  # a late event arrives now, and the replay must not see it


@workflow()
def sleeps(w):
    for number in range(2):
        w.step(f"poll-{number}")
        w.sleep(f"pause-{number}", w.random.uniform(0.05, 1.5))


@workflow(autoretry_for=(DeclinedError,), default_retry_delay=0.3, max_retries=2)
def retries(w):
    w.step("reserve")
    w.step("charge", fail=w.retries < w.random.randint(1, 2))
    w.step("ship")
