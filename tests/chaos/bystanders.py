"""The work that a stall starts for itself, to see what it holds up."""

import ctypes
from functools import partial

from celery import shared_task

from tests.chaos.workflows import workflow
from tests.support.effects import Effects, record

#: The key of the outcome that shows that a bystander has got through.
THROUGH = "through"
GATE = "gate"


@shared_task(name="chaos-plain", ignore_result=True)
def plain(owner):
    record(owner, "saw", {"key": THROUGH})


@workflow(together=0)
def starter(w):
    w.step(THROUGH)


@workflow(together=0)
def sleeper(w):
    w.sleep(THROUGH, 1)


@workflow(together=0)
def waiter(w):
    called = partial(w.ctx.wait_for_event, THROUGH, "called", filter={"reference": w.id})
    w.wait(THROUGH, called, w.id)


def _step_at_gate(w, key):
    wait = partial(Effects.in_worker().wait_at_gate, w.id, GATE)
    w.step(key, once=w.job.get("once"), during=wait)


@workflow(together=0)
def long_step(w):
    _step_at_gate(w, THROUGH)


@workflow(together=0)
def gil_holder(w):
    def hold():
        # Only the first run holds it, so that a run that fails still comes to an end.
        marker = Effects.in_worker().directory / f"{w.id}.held"
        if not marker.exists():
            marker.touch()
            ctypes.PyDLL(None).sleep(w.job["seconds"])  # PyDLL keeps the GIL during a call.

    w.step(THROUGH, once=w.job["once"], during=hold)


@workflow(together=0)
def reader(w):
    """Reads the `references` from a stream that others with its `topic` listen to as well."""
    if w.random.random() < 0.5:
        w.undoable("hold")
    news = w.ctx.listen("news", "news", filter={"topic": w.job["topic"]})
    if w.job.get("running"):
        _step_at_gate(w, "work")
    for reference in w.job["references"]:
        w.wait(reference, news.next, reference)
