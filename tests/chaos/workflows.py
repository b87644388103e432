"""The mix that the chaos run starts. To add to it, write one more `@workflow` function.

The audit knows no workflow by name: it checks whatever goes through the `Witness`.
"""

import time
from functools import partial
from typing import Any, NamedTuple

from celery import shared_task, signals

from celery_durable import RetryPolicy, durable_task
from tests.chaos.witness import TIMED_OUT, DeclinedError, Witness
from tests.support.effects import record

#: A step this long is one that faults aim at.
SLOW_SECONDS = 0.25


class Workflow(NamedTuple):
    task: Any
    together: int


WORKFLOWS = []


def workflow(together=1, ends="completed", **options):
    """`together` executions start as one group: none if it is for other workflows to start."""

    def register(body):
        def run(self, ctx, job):
            witness = Witness(ctx, job, self.request.retries, ends)
            body(witness)
            return witness.end()

        run.__name__ = run.__qualname__ = body.__name__
        task = durable_task(bind=True, name=f"chaos.{body.__name__}", **options)(run)
        WORKFLOWS.append(Workflow(task, together))
        return task

    return register


@signals.task_failure.connect
def _note_failure(sender, task_id, **_):
    if sender.name.startswith("chaos."):
        from_step = getattr(sender, "retry_from", None)
        record(task_id, "failed" if from_step else "end", {"pass": None, "from_step": from_step})


@signals.task_revoked.connect
def _note_cancel(request, **_):
    record(request.id, "end", {"pass": None})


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


@workflow()
def step_retries(w):
    recovers = w.ctx.now("began").timestamp() + 0.5
    patient = w.ctx.options(retry=RetryPolicy(attempts=20, backoff=0.2))
    charged = patient.step("charge", lambda: w.effect("charge", fail=time.time() < recovers))
    w.saw("step", "charge", charged)


@workflow()
def transactions(w):
    w.transaction("debit")
    w.transaction("credit", seconds=SLOW_SECONDS)


@workflow()
def parallel_steps(w):
    w.parallel("flight", "hotel", "car", seconds=0.03)
    w.expect("patch", partial(w.ctx.patched, "patch"), True)
    w.step("confirm")


@workflow(ends="failed")
def undos_after_a_failure(w):
    w.undoable("hold")
    w.undoable("pay", undo_seconds=SLOW_SECONDS)
    w.undoable("book")
    w.step("ship", fail=True)


@workflow(together=0, ends="cancelled")
def doomed_child(w):
    w.undoable("hold")
    w.ctx.send_event("ready", "ready", {"reference": w.job["origin"]}, to=w.job["by"])
    w.ctx.wait_for_event("for ever", "never")


@workflow(ends="cancelled")
def cancelled_by_an_event_with_its_child(w):
    w.undoable("hold")
    w.undoable("pay")
    w.ctx.cancel_on("withdrawn", "withdrawn", filter={"reference": w.id})
    job = w.job_for("child")
    child = w.ctx.start("child", doomed_child.s(job))
    w.wait("ready", partial(w.ctx.wait_for_event, "ready", "ready"), job["origin"])
    w.ask("ask", "withdrawn", w.id)
    child.wait()


@workflow()
def a_stream_across_fresh_starts(w):
    number = w.job.get("number", 0)
    notes = w.ctx.listen("notes", "note", filter={"reference": {"$prefix": f"{w.id}/"}})
    if number == 0:
        w.ask("ask", "note", *(f"{w.id}/{n}" for n in range(3)))
    w.wait(f"note-{number}", notes.next, f"{w.id}/{number}")
    w.step(f"file-{number}")
    if number < 2:
        w.continue_as_new(number=number + 1)
    w.wait("no more", notes.next, None, timeout=0.2)
    notes.close()


@workflow()
def any_then_all(w):
    w.ctx.cancel_on("closed", "vote", filter={"reference": f"{w.id}/a"}).close()
    references = [f"{w.id}/a", f"{w.id}/b"]
    votes = [w.ctx.subscribe(key, "vote", filter={"reference": key}) for key in references]
    w.ask("ask", "vote", *references)
    w.expect("first", lambda: w.ctx.wait_any("first", votes[::-1]).key, references[0])

    def both():
        return [vote.payload["reference"] for vote in w.ctx.wait_all("both", votes)]

    w.expect("both", both, references)


@workflow(together=0)
def durable_child(w):
    w.step("work")
    w.saw("value", "origin", w.job["origin"])


@shared_task(name="chaos-plain-child")
def plain_child(job):
    return {"origin": job["origin"]}


@workflow()
def children(w):
    jobs = {task: w.job_for(task.name) for task in (durable_child, plain_child)}
    started = [w.ctx.start(task.name, task.s(job)) for task, job in jobs.items()]

    def origins():
        return [result["origin"] for result in w.ctx.wait_all("all", started)]

    w.expect("all", origins, [job["origin"] for job in jobs.values()])


@workflow(together=0)
def child_of_a_map(w):
    w.log("joins", map=w.job["by"], bound=2)
    w.step("work", seconds=w.random.uniform(0, 0.1))
    w.log("leaves")
    w.saw("value", "origin", w.job["origin"])
    if w.job["ends"] == "failed":
        raise DeclinedError(w.job["origin"])


@workflow()
def a_bounded_map(w):
    jobs = [{**w.job_for(n), "ends": "failed" if n == 1 else "completed"} for n in range(5)]

    def origins():
        signatures = map(child_of_a_map.s, jobs)
        outcomes = w.ctx.map("all", signatures, concurrency=2, return_exceptions=True)
        return [
            str(each) if isinstance(each, DeclinedError) else each["origin"] for each in outcomes
        ]

    w.expect("all", origins, [job["origin"] for job in jobs])


@workflow(together=0, on="ordered")
def triggered(w):
    w.step("pack")
    w.ctx.send_event("answer", "packed", {"reference": w.job["origin"]}, to=w.job["by"])


@workflow()
def sends_to_a_trigger(w):
    answers, job = w.ctx.listen("answers", "packed"), w.job_for("order")
    w.ctx.send_event("order", "ordered", job)
    w.wait("answer", answers.next, job["origin"])
    w.wait("no second answer", answers.next, None, timeout=0.3)


@workflow(retry_from="pay")
def retried_from_a_step(w):
    w.step("reserve")
    token = w.ctx.idempotency_key("life")
    if w.ctx.step("first life", str, token) == token:
        w.ctx.step("pay", str, "declined")
        raise DeclinedError
    w.expect("paid again", lambda: w.step("pay") != "declined", True)
