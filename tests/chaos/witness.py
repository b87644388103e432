"""How a workflow tells the audit what it did, by way of the log of side effects.

`ran`: a step's function began. Each run returns a token of its own.
`saw`: a call of `ctx` returned to the body, so its outcome had been recorded by then.
"""

import random
import time
import uuid

from celery_durable import WaitTimeoutError
from tests.support.effects import record

TIMED_OUT = "timed out"


class DeclinedError(Exception):
    pass


class Witness:
    """One pass. `job` has the execution's `seed`, and the `group` and `size` it started in."""

    def __init__(self, ctx, job, retries):
        self.ctx = ctx
        self.id = ctx.execution_id
        self.job = job
        self.retries = retries
        #: The same on every pass. Draw from it in the body, never in a step.
        self.random = random.Random(job["seed"])
        self._pass = uuid.uuid4().hex[:12]
        self._seen = {}
        self.log("pass")

    def log(self, name, **fields):
        record(self.id, name, {"pass": self._pass, **fields})

    def effect(self, key, *, seconds=0.005, fail=False, ask=None):
        """The function of a step. `ask` is a reply for the outside world to send."""
        token = uuid.uuid4().hex[:12]
        self.log("ran", key=key, token=token, seconds=seconds, fail=fail, ask=ask)
        time.sleep(seconds)
        if fail:
            raise DeclinedError(key)
        return token

    def saw(self, kind, key, outcome):
        self._seen[key] = outcome
        self.log("saw", kind=kind, key=key, outcome=outcome)
        return outcome

    def step(self, key, **options):
        return self.saw("step", key, self.ctx.step(key, self.effect, key, **options))

    def ask(self, key, event, *references, to=None, after=0, askers=1):
        """Have one event sent for each reference, in order, once so many executions have asked."""
        ask = {"event": event, "references": references, "to": to, "after": after, "askers": askers}
        return self.step(key, ask=ask)

    def wait(self, key, wait, expected, timeout=None):
        """`wait(timeout=...)` should give the event whose reference is `expected`."""
        self.log("waits", key=key, expected=expected, timeout=timeout)
        try:
            outcome = wait(timeout=timeout).payload["reference"]
        except WaitTimeoutError:
            outcome = TIMED_OUT
        return self.saw("wait", key, outcome)

    def sleep(self, key, seconds):
        self.log("sleeps", key=key, seconds=seconds)
        self.ctx.sleep(key, seconds)
        self.saw("sleep", key, None)

    def end(self):
        """The execution's result: every outcome that this pass saw."""
        self.log("end")
        return self._seen
