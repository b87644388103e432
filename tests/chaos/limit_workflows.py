"""Workflows under limits. Each group contends for limits of its own, and all for `SHARED`."""

import time
import uuid

from celery_durable import Limit
from tests.chaos.workflows import SLOW_SECONDS, workflow

SHARED = Limit("chaos.shared", concurrency=2)
TASKS = Limit("chaos.tasks", concurrency=1, per="job.group")
LOCK = Limit("chaos.lock", concurrency=1, per="job.group")
RATE = Limit("chaos.rate", rate="2/s", per="job.group")


def under(w, key, *, limit=(), inside=(), seconds=0.03):
    """A step that tells `permits.py` which limits it has of its own, and which are around it."""
    uses = [
        {
            "gate": f"{each.name} {w.job['group']}" if each.per else each.name,
            "holder": f"{w.id}/{key}" if each in limit else w.id,
            "concurrency": each.concurrency,
            "per_second": each.rate and int(each.rate.removesuffix("/s")),
        }
        for each in (*limit, *inside)
    ]

    def work():
        token = uuid.uuid4().hex[:12]
        w.log("ran", key=key, token=token, seconds=seconds, uses=uses)
        time.sleep(seconds)
        w.log("worked", token=token)
        return token

    w.log("asks")
    w.saw("step", key, w.ctx.options(limit=limit or None).step(key, work))


@workflow(together=3, limit=TASKS)
def limited_tasks(w):
    under(w, "export", inside=[TASKS])
    w.sleep("pause", 0.1)
    under(w, "upload", limit=[SHARED], inside=[TASKS])


@workflow(together=3)
def a_lock_across_a_wait(w):
    with w.ctx.acquire("lock", LOCK):
        under(w, "read", inside=[LOCK])
        w.sleep("pause", 0.1)
        under(w, "write", inside=[LOCK], seconds=SLOW_SECONDS)


@workflow(together=3)
def steps_under_a_rate(w):
    for key in ("quote", "charge"):
        under(w, key, limit=[RATE, SHARED])
