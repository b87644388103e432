"""The application around the workers: it starts executions and sends the events they ask for."""

import contextlib
import random
import time
from collections import defaultdict, deque

from celery_durable import StoreUnavailableError, UsageError, executions, send_event
from tests.chaos import (
    async_workflows,  # noqa: F401 (it adds to WORKFLOWS)
    limit_workflows,  # noqa: F401 (it adds to WORKFLOWS)
    merging_workflows,  # noqa: F401 (it adds to WORKFLOWS)
)
from tests.chaos.logs import Tail
from tests.chaos.workflows import WORKFLOWS


def plan(seed, count):
    """Yield the id, task and job of each execution. Every workflow comes up in turn."""
    chance = random.Random(f"plan {seed}")
    number = 0
    while number < count:
        for task, together in chance.sample(WORKFLOWS, len(WORKFLOWS)):
            size, group = min(together, count - number), f"group-{number}"
            for _ in range(size):
                job = {"seed": chance.getrandbits(32), "group": group, "size": size}
                yield f"{task.name.removeprefix('chaos.')}-{number}", task, job
                number += 1


class World:
    """It repeats a call only if that raised, so it never makes up for something that was lost."""

    def __init__(self, effects, seed, count, observe):
        self._effects = effects
        self._observe = observe
        self._random = random.Random(f"world {seed}")
        self._tail = Tail(effects)
        self._askers = defaultdict(set)
        self._replies = []
        self.unstarted = deque(plan(seed, count))
        self.started = []
        self.ended = set()
        #: Every execution that has run, with children and those that triggers started.
        self.seen = set()
        self._failed = []

    @property
    def unended(self):
        return self.seen.union(self.started) - self.ended

    def start_next(self):
        execution_id, task, job = self.unstarted[0]
        try:
            task.apply_async((job,), task_id=execution_id)
        except StoreUnavailableError:
            return
        self.unstarted.popleft()
        self.started.append(execution_id)

    def attend(self):
        for entry in self._tail.news():
            self._observe(entry)
            if entry["name"] == "end":
                self.ended.add(entry["owner"])
            elif entry["name"] == "pass":
                self.seen.add(entry["owner"])
            elif entry["name"] == "started":  # by a stall
                self.seen.add(entry["value"]["id"])
            elif entry["name"] == "failed":
                self._failed.append((entry["owner"], entry["value"]["from_step"]))
            elif ask := entry["value"].get("ask"):
                self._note(ask, entry)
        self._replies = [reply for reply in self._replies if not self._send(*reply)]
        self._failed = [failed for failed in self._failed if not self._retry(*failed)]

    def _retry(self, execution_id, from_step):
        try:
            # A failure can be reported twice, and by then be retried already.
            with contextlib.suppress(UsageError):
                executions.retry(execution_id, from_step)
        except StoreUnavailableError:
            return False
        return True

    def _note(self, ask, entry):
        askers = self._askers[ask["references"][0]]
        if entry["owner"] not in askers:
            askers.add(entry["owner"])
            if len(askers) == ask["askers"]:
                self._replies.append((entry["time"] + ask["after"], ask))

    def _send(self, due, ask):
        if time.time() < due:
            return False
        while ask["references"]:
            reference = ask["references"][0]
            send = send_event if self._random.random() < 0.25 else send_event.delay
            try:
                send(ask["event"], {"reference": reference}, to=ask["to"], event_id=reference)
            except StoreUnavailableError:
                return False
            self._effects.record("world", "sent", {"reference": reference})
            ask["references"].pop(0)
        return True
