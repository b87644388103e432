"""`ctx.emit`."""

from __future__ import annotations

import asyncio
import hashlib

from celery_durable.core import large_values
from celery_durable.core.engine.output.repeats import BodyEmit, Likeness
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import was_here_before
from celery_durable.core.keys import show_key, split
from celery_durable.errors import UsageError

_HASH_LENGTH = 16


def emit(current: Pass, value: object) -> None:
    if (inside := current.running) is None:
        _from_body(current, value)
        return
    # An undo may have the `ctx` of an earlier try's replay.
    owner, run = inside
    text = current.values.dump(value, "output")
    if not owner.output.add_from_step(run, text, may_wait=not _is_on_a_loop()):
        raise UsageError(
            f"ctx.emit was called for step {show_key(run.key)!r}, whose function has returned. "
            "Have the step wait for the threads and tasks that it starts."
        )


def _from_body(current: Pass, value: object) -> None:
    current.check_caller()
    text, claim = current.values.dump(value, "output"), current.claim
    if current.only_collects_undos:
        return
    key = current.latest_key
    digest = current.values.fingerprint({"output": value})[:_HASH_LENGTH]
    likeness = Likeness(_place(current, key), digest, f"{claim.restarts}.{claim.retries}")
    was_passed = current.behind if claim.tries is None else was_here_before(current)
    current.output.add_from_body(BodyEmit(text, split(key)[0], likeness, was_passed))
    if current.output.size_of_body > large_values.BUDGET and not current.store.in_transaction():
        current.save_pins()


def _place(current: Pass, key: str) -> str:
    """A step that has failed anew, after a retry, leads to a new place."""
    failed = current.history.get(split(current.raised.latest_key)[0])
    failure = failed and (failed.key, failed.attempts, failed.event_seq)
    return hashlib.sha256(ascii((key, len(current.read), failure)).encode()).hexdigest()[
        :_HASH_LENGTH
    ]


def _is_on_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
