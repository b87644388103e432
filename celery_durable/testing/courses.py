"""Comparing the keys that each pass comes to with those of the passes before it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from celery_durable.core.engine.hooks import Hook, Progress
from celery_durable.core.interrupts import ContinueAsNew, Interrupt, ReplayAgain, Suspend
from celery_durable.core.keys import show_key, split
from celery_durable.core.records import Claim
from celery_durable.core.states import Kind
from celery_durable.testing.faults import Faults

_ADVICE = (
    "Code outside steps must decide the same way on every pass. Put random values, uuid4() and "
    "reads of anything that can change in a step, and take the time from ctx.now. If the scenario "
    "changes the task's code, guard the change with ctx.patched."
)


def try_of(claim: Claim) -> tuple[object, ...]:
    """Only passes that share this must agree: a retry clears failures, so it may go another way."""
    return claim.id, claim.created_at, claim.generation, claim.restarts, claim.retries


class _Move(NamedTuple):
    """The next thing that a pass did."""

    verb: str
    key: str | None = None

    def __str__(self) -> str:
        return self.verb if self.key is None else f"{self.verb} {show_key(self.key)!r}"


class Courses(Hook):
    """Adds to `deviations` a description of the first pass that takes another course."""

    def __init__(self, faults: Faults, deviations: list[str]) -> None:
        self._faults = faults
        self.deviations = deviations
        #: For each try, the moves of the pass that got furthest.
        self._furthest: dict[tuple[object, ...], list[_Move]] = {}

    @contextmanager
    def around_body(self, current: Progress) -> Iterator[None]:
        raised: BaseException | None = None
        try:
            yield
        except BaseException as error:
            raised = error
            raise
        finally:
            # After a crash, `finally` blocks come to keys that a dead worker never would.
            # A pass that is to be replayed again has done nothing, wherever it went.
            is_void = self._faults.dead or isinstance(current.stopped, ReplayAgain)
            if not (is_void or self.deviations):
                self._compare(current, current.stopped or raised)

    def _compare(self, current: Progress, raised: BaseException | None) -> None:
        claim, moves = current.claim, _keys(current)
        earlier = self._furthest.get(try_of(claim), [])
        if claim.ending:
            # Past the last record, the cancel or the failure itself changes the course.
            earlier = earlier[: _recorded_part(current, earlier)]
        else:
            moves += _end(current, raised)
        for place, (move, before) in enumerate(zip(moves, earlier, strict=False)):
            if move != before:
                after = (
                    f"after {show_key(moves[place - 1].key or '')!r}" if place else "at its start"
                )
                self._report(claim, f"{after}, it {move}, where an earlier pass {before}")
                return
        if claim.ending:
            return
        if len(moves) >= len(earlier):
            self._furthest[try_of(claim)] = moves
        elif isinstance(raised, Suspend) and raised.park.key:
            waited = _Move("waited for", raised.park.key)
            self._report(claim, f"it {waited}, where an earlier pass {earlier[len(moves)]}")

    def _report(self, claim: Claim, what: str) -> None:
        self.deviations.append(f"A pass of {claim.task} took another course: {what}.\n{_ADVICE}")


def _keys(current: Progress) -> list[_Move]:
    """Without those of `patched`, which a deploy may add or remove anywhere."""
    return [_Move("came to", key) for key, kind in current.used.items() if kind != Kind.PATCH]


def _end(current: Progress, raised: BaseException | None) -> list[_Move]:
    """Nothing if the pass was only cut short: by a park, a retry or a fault of the deploy."""
    if isinstance(raised, ContinueAsNew):
        return [_Move("continued as new")]
    if current.stopped is not None or isinstance(raised, Interrupt):
        return []
    return [_Move("returned" if raised is None else f"raised {type(raised).__name__}")]


def _recorded_part(current: Progress, moves: list[_Move]) -> int:
    own = ((n, move.key) for n, move in enumerate(moves, 1) if move.key and not split(move.key)[1])
    return max([0, *(n for n, key in own if current.history.get(key))])
