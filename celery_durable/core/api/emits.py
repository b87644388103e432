"""`ctx.emit`."""

from __future__ import annotations

import asyncio
import hashlib
import os

from celery_durable.core import large_values
from celery_durable.core.engine.output.repeats import BodyEmit, Likeness
from celery_durable.core.engine.output.spool import Run
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import was_here_before
from celery_durable.core.keys import show_key, split
from celery_durable.errors import UsageError

_HASH_LENGTH = 16


def emit(current: Pass, value: object) -> None:
    if current.output.pid != os.getpid():
        raise UsageError(
            "ctx.emit was called in another process, from which nothing would be stored. Hand the "
            "value to the step's own process, and emit it there."
        )
    if inside := current.running:
        # An undo may have the `ctx` of an earlier try's replay.
        _from_step(*inside, value)
    elif run := _run_of_another_thread(current):
        _from_step(current, run, value)
    else:
        _from_body(current, value)


def _run_of_another_thread(current: Pass) -> Run | None:
    """A client may call back from a thread of its own, which lacks the step's context."""
    try:
        current.check_caller()
    except UsageError:
        if not (runs := current.output.runs.copy()):
            raise
        if len(runs) == 1:
            return runs.pop()
        raise UsageError(
            "ctx.emit was called from another thread while several steps run, so it cannot tell "
            "whose value this is. Run that thread's function by contextvars.copy_context().run."
        ) from None
    return None


def _from_step(current: Pass, run: Run, value: object) -> None:
    text = current.values.dump(value, "output")
    if not current.output.add_from_step(run, text, may_wait=not _is_on_a_loop()):
        raise UsageError(
            f"ctx.emit was called for step {show_key(run.key)!r}, whose function has returned. "
            "Have the step wait for the threads and tasks that it starts."
        )


def _from_body(current: Pass, value: object) -> None:
    text, claim = current.values.dump(value, "output"), current.claim
    if current.only_collects_undos:
        return
    key = current.latest_key
    digest = current.values.keyed(current.values.fingerprint({"output": value}))[:_HASH_LENGTH]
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
