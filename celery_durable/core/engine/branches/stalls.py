"""The awaits in an async body that replay or a park cannot live with.

While a branch awaits something other than `ctx`, the others are held back for up to a second, to
keep the order. If they went on and it then emits before it next awaits `ctx`, replay could not
place the item, so the execution stops. An await that keeps it from parking stops it after a minute,
or after a second if it is a longer `asyncio.sleep`. A client's background reader counts too.

A clock in a branch of its own may run beside steps. Replay waits for it again only if that branch
then got an outcome from `ctx` before the steps did, so it must not decide what a step is given.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NoReturn

from celery_durable.core.engine.branches.body import Body
from celery_durable.core.engine.branches.requests import Request
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import show_key
from celery_durable.errors import UsageError


def refuse_clock(
    current: Pass, body: Body, pending: Iterable[Request], *, anywhere: bool = False
) -> None:
    """A timer around one of these calls. Before a park, one on a queue or the like races it too."""
    if body.away or not (timed := body.timed()):
        return
    for request in pending:
        is_timed = anywhere or not timed.isdisjoint(request.branch.lineage())
        if request.is_cancelled or request.work.is_tidying or not is_timed:
            continue
        what = repr(show_key(request.keys[0])) if request.keys else "a ctx call"
        current.branching.mistake = UsageError(
            f"The task awaits {what} under asyncio.timeout, wait_for or wait(timeout=...), at "
            f"{timed.pop().place()}. That clock would begin again on each pass, so replay could "
            "not repeat the race. Pass timeout= to the wait, or to ctx.options for a step; to race "
            "several waits, use ctx.wait_any."
        )
        raise current.branching.mistake


def cannot_park(current: Pass, body: Body, seconds: float) -> NoReturn:
    busy = next(iter(body.away or body.timed()), None)
    where = f" at {busy.place()}" if busy else ""
    current.mismatch(
        f"The task cannot park: it awaits something other than ctx for over {seconds:g} s{where}, "
        "while another branch waits. Move that into a step. For a clock, use ctx.sleep, or pass "
        "timeout= to the wait or to ctx.wait_any. Between branches, use asyncio.Event or Queue."
    )


def deadlocked(current: Pass, body: Body, seconds: float) -> NoReturn:
    current.mismatch(
        f"For {seconds:g} s the task's branches have waited only for each other, at "
        f"{', '.join(body.places()[:5])}. Look for one that has failed or returned before it could "
        "wake the rest. A TaskGroup, or gather, passes such a failure on."
    )
