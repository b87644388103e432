"""`ctx.emit`.

From a step:

- Another thread stores the items in batches, and all of them before the step's record. They wait
  while the step holds the GIL, or under gevent until it yields. On SQLite, those of a transactional
  step appear when its transaction ends.
- An `async def` step never waits for the store. Any other waits once it is 2,000 items or 2 MiB
  ahead.
- A thread of the step's own counts as that step. If several steps run, it needs its step's context,
  as from `contextvars.copy_context().run`.
- It raises `UsageError` in a forked process, or once the step's function has returned.

From the body:

- A replay stores nothing again, even if the value differs, as a timestamp would.
- An emit that a deploy adds before the point of the park is stored once, at the next pass. Removing
  an emit, or adding or removing steps, repeats nothing, unless a value changes together with the
  key before it.
- A `finally` block that a park leaves emits nothing. Nor does a replay that only finds undos,
  though the undos themselves can.
"""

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
