"""Verifying an execution at every point of its life."""

import contextlib
from unittest import mock

from celery_durable import executions
from celery_durable.core.engine.hooks import Hook
from celery_durable.core.keys import SEPARATOR
from celery_durable.insight import verification


class Verifying(Hook):
    """Verifies an execution around each of its passes, and before each piece of new work.

    What it has `found` is a false alarm. It also renames steps, and notes those that are `missed`.
    """

    def __init__(self, rig):
        self.rig, self.count, self.found, self.missed = rig, 0, [], []

    def verify(self, execution_id):
        self.count += 1
        return executions.verify(execution_id, app=self.rig.app)

    @contextlib.contextmanager
    def around_pass(self, claim, outcome):
        self.found += self.verify(claim.id)
        yield
        self.found += self.verify(claim.id)

    def wants_hand_over(self, current):
        self.found += self.verify(current.claim.id)
        return False

    @contextlib.contextmanager
    def around_body(self, current):
        try:
            yield
        finally:
            steps = [r.key for r in map(current.history.get, current.used) if r and _is_done(r)]
            if steps and not current.is_past and self.is_to_be_caught(current.claim):
                self.rename(current.claim.id, steps[self.count % len(steps)])

    def is_to_be_caught(self, claim):
        return True

    def rename(self, execution_id, key):
        """To the code, a record under another key is the same as a key that has changed."""

        def read(*args):
            recording = usual(*args)
            records = [r._replace(key="old") if r.key == key else r for r in recording.records]
            return recording._replace(records=records)

        usual = verification.read_recording
        with mock.patch.object(verification, "read_recording", read):
            findings = self.verify(execution_id)
        # In the handler of an error of the task's own, it cannot be told from a new error.
        if not any(f.kind == "raises" or (f.kind, f.key) == ("would_run", key) for f in findings):
            self.missed.append((key, findings))


def _is_done(record):
    is_step = record.kind in ("step", "transaction") and SEPARATOR not in record.key
    return is_step and record.status == "completed"
