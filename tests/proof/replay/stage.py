"""Playing a generated program on the harness, straight through or replayed throughout."""

import itertools
import math
import re
from unittest import mock

import sqlalchemy as sa

from celery_durable import UsageError, executions, send_event
from celery_durable.backends import schema
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.core.engine import replay
from celery_durable.core.states import ENDED
from celery_durable.testing.courses import Courses
from celery_durable.testing.replays import Replays
from tests.proof.replay import interpreter
from tests.proof.replay.interpreter import ROOT
from tests.proof.replay.journal import Journal
from tests.proof.replay.values import EVENTS, Clock, describe, make, payload
from tests.proof.world import empty, rows
from tests.support.books import rows_left
from tests.support.rig import RiggedHarness

_MOST_DAYS = 12


class Stage(RiggedHarness):
    """The clock moves by seconds at each replay. Timers take hours, so that decides no race."""

    def __init__(self, url, run=interpreter.Run):
        super().__init__(url)
        self.sweeper._prune_at = math.inf
        self.store.open()
        Clock.store = self.store
        self.journal, self._versions = Journal(), interpreter.register(self, run)
        self.program, self.deliver = self._versions["def"], self._deliver_to_next_form
        self._own_hooks = list(self.runtime.hooks)
        # A cancel may lose to a step that starts just after it, and the host's speed would decide.
        self._always_confirming = mock.patch.object(replay, "FRESH_SECONDS", -1)
        self._always_confirming.start()

    def close(self):
        self._always_confirming.stop()
        super().close()

    def watch(self, *, replayed):
        self.courses = Courses(self._faults, [])
        replays = [Replays(self.runtime, self.courses)] if replayed else []
        self.runtime.hooks[:] = [*self._own_hooks, *replays, self.courses]

    def play(self, program, workers=None, forms=("def",)):
        """With `workers`, which take the messages in turn, every checkpoint is replayed."""
        empty(self.store)
        self.take()
        self.journal, self.store.skew = Journal(forms), 0
        self.watch(replayed=bool(workers))
        self._workers = itertools.cycle(workers or [Stage.deliver_here])
        recipe = program["argument"]
        arguments = program["block"], recipe, make(recipe), set(program["members"])
        self.program.apply_async(arguments, task_id=ROOT)
        self.drain()
        for actions in program["days"]:
            for name, *arguments in actions:
                getattr(self, f"_{name}")(*arguments)
                self.drain()
            self.advance("1d")
        for _ in range(_MOST_DAYS):
            if read_agenda(self.store).next_in is None:
                break
            self.advance("1d")
        self._cancel()  # If it still waits, so that its undos are tried too.
        self.drain()
        return self._outcome()

    def drain(self):
        while message := self.runtime._next():
            self.skip("10s")
            next(self._workers)(self, message)

    def _deliver_to_next_form(self, message):
        self.app.tasks["program"] = self._versions[self.journal.forms[0]]
        self.journal.forms.rotate(-1)
        self.runtime.run(message)

    def deliver_here(self, message):
        self.deliver(message)

    def _send(self, event, is_addressed, recipe):
        to = ROOT if is_addressed else None
        send_event.delay(EVENTS[event], payload(event, recipe), to=to)

    def _cancel(self):
        executions.cancel(ROOT, app=self.app)

    def _retry(self):
        execution = self.get(ROOT)
        if execution.status in ("failed", "cancelled"):
            try:
                executions.retry(ROOT, app=self.app)
            except UsageError as refusal:
                undone = re.search("from_step='(.*?)'", str(refusal))[1]
                executions.retry(ROOT, undone, app=self.app)

    def _outcome(self):
        journal, ends = self.journal, {}
        for row in rows(self.store, sa.select(schema.executions)):
            error = row.error and self.store.values.load_failure(row.error)
            steps = sorted((step.key, step.status) for step in self.get(row.id).steps)
            ends[row.id] = [row.status, row.result, describe(error), row.retries, steps]
            items = sa.select(schema.output.c.value).filter_by(execution_id=row.id)
            ends[row.id].append([*map(tuple, rows(self.store, items.order_by("number")))])
            if row.status in ("failed", "cancelled"):
                held = [each for each in journal.held if each[:2] == (row.id, row.generation)]
                journal.expect(held, [], "left without their undo")
                if not isinstance(error, interpreter.EXPECTED):
                    journal.problems.append(f"{row.id} ended with {error!r}")
        assert not journal.problems
        if all(end[0] in ENDED for end in ends.values()):
            assert not rows_left(self.store)
        assert not self.courses.deviations
        outcome = {"ends": ends, "effects": journal.effects, "runs": dict(journal.runs)}
        return _masked(outcome)


def _masked(value):
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [*map(_masked, value)]
    return re.sub(r"(«|\\u00ab).*?(»|\\u00bb)", "…", value) if isinstance(value, str) else value
