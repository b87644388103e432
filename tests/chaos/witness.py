"""How a workflow tells the audit what it did, by way of the log of side effects.

`ran`: a step's function began. Each run returns a token of its own.
`saw`: a call of `ctx` returned to the body, so its outcome had been recorded by then.
"""

import random
import time
import uuid
from functools import partial

import sqlalchemy as sa

from celery_durable import WaitTimeoutError
from tests.support.effects import record

TIMED_OUT = "timed out"
#: What transactional steps write to. It has no unique key, so a repeat would show.
LEDGER = sa.Table(
    "ledger", sa.MetaData(), *(sa.Column(name, sa.Text) for name in ("owner", "key", "token"))
)


class DeclinedError(Exception):
    pass


class Witness:
    """One pass. `job` has the execution's `seed`, and the `group` and `size` it started in."""

    def __init__(self, ctx, job, retries, ends):
        self.ctx = ctx
        self.id = ctx.execution_id
        self.job = job
        self.retries = retries
        #: The same on every pass. Draw from it in the body, never in a step.
        self.random = random.Random(job["seed"])
        self._pass = uuid.uuid4().hex[:12]
        self._seen = dict(job.get("seen", {}))
        self.log("pass", ends=job.get("ends", ends), origin=job.get("origin"))

    def log(self, name, **fields):
        record(self.id, name, {"pass": self._pass, **fields})

    def effect(self, key, *, seconds=0.005, fail=False, during=None, **notes):
        """The function of a step. `notes` are for the outside world and the audit."""
        token = uuid.uuid4().hex[:12]
        self.log("ran", key=key, token=token, seconds=seconds, fail=fail, **notes)
        during() if during else time.sleep(seconds)
        if fail:
            raise DeclinedError(key)
        return token

    def saw(self, kind, key, outcome, **notes):
        self._seen[key] = outcome
        self.log("saw", kind=kind, key=key, outcome=outcome, **notes)
        return outcome

    def step(self, key, **options):
        return self.saw("step", key, self.ctx.step(key, self.effect, key, **options))

    def undoable(self, key, undo_seconds=0.005):
        def undo(token):
            self.effect(f"undo {key}", seconds=undo_seconds, undoes=token)

        token = self.ctx.options(undo=undo).step(key, self.effect, key)
        return self.saw("step", key, token, undoable=True)

    def parallel(self, *keys, **options):
        steps = {key: partial(self.effect, key, parallel=True, **options) for key in keys}
        for key, token in self.ctx.parallel(steps).items():
            self.saw("step", key, token)

    def transaction(self, key, **options):
        def book(connection):
            token = uuid.uuid4().hex[:12]
            connection.execute(LEDGER.insert().values(owner=self.id, key=key, token=token))
            self.effect(key, **options)
            return token

        return self.saw("step", key, self.ctx.transaction(key, book), booked=True)

    def ask(self, key, event, *references, to=None, after=0, askers=1):
        """Have one event sent for each reference, in order, once so many executions have asked."""
        ask = {"event": event, "references": references, "to": to, "after": after, "askers": askers}
        return self.step(key, ask=ask)

    def wait(self, key, wait, expected, timeout=None):
        """`wait(timeout=...)` should give the event whose reference is `expected`."""
        return self.expect(
            key, lambda: wait(timeout=timeout).payload["reference"], expected, timeout
        )

    def expect(self, key, call, expected, timeout=None):
        self.log("waits", key=key, expected=expected, timeout=timeout)
        try:
            outcome = call()
        except WaitTimeoutError:
            outcome = TIMED_OUT
        return self.saw("wait", key, outcome)

    def sleep(self, key, seconds):
        self.log("sleeps", key=key, seconds=seconds)
        self.ctx.sleep(key, seconds)
        self.saw("sleep", key, None)

    def job_for(self, key):
        """For a child or a triggered execution, of which there must be just one."""
        return {"seed": self.random.getrandbits(32), "origin": f"{self.id}/{key}", "by": self.id}

    def continue_as_new(self, **changes):
        self.ctx.continue_as_new({**self.job, **changes, "seen": self._seen})

    def end(self):
        """The execution's result: every outcome that this pass saw."""
        self.log("end")
        return self._seen
