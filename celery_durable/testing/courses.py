"""Comparing the keys that each pass comes to with those of the passes before it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from celery_durable.core.engine.hooks import Hook, Progress
from celery_durable.core.interrupts import ContinueAsNew, Interrupt, ReplayAgain, Suspend
from celery_durable.core.keys import show_key, split
from celery_durable.core.records import HAND_OVER, Claim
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
        #: For each try that has branches, the keys that they have come to, and how it has ended.
        self._branched: dict[tuple[object, ...], tuple[set[str], list[_Move]]] = {}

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
            if not (is_void or self.deviations):
                self._compare_branches(current, current.stopped or raised)

    def _compare(self, current: Progress, raised: BaseException | None) -> None:
        claim, moves = current.claim, _keys(current)
        earlier = self._furthest.get(try_of(claim), [])
        if claim.ending:
            # Past the last record, the cancel or the failure itself changes the course.
            earlier = earlier[: _recorded_part(current, earlier)]
        elif not current.branching.has_begun:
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
        elif isinstance(raised, Suspend) and raised.park.key and not current.branching.has_begun:
            waited = _Move("waited for", raised.park.key)
            self._report(claim, f"it {waited}, where an earlier pass {earlier[len(moves)]}")

    def _compare_branches(self, current: Progress, raised: BaseException | None) -> None:
        """Branches come to their keys in any order, but to the same ones."""
        claim, branching = current.claim, current.branching
        if not (branching.has_begun or try_of(claim) in self._branched):
            return
        known, known_end = self._branched.setdefault(try_of(claim), (set(), []))
        used = (key for key, kind in current.used.items() if kind != Kind.PATCH)
        keys = {key for key in (*used, *branching.asked) if not split(key)[1]}
        end = [] if claim.ending else _end(current, raised)
        has_parked = isinstance(raised, Suspend) and raised.park.status != HAND_OVER.status
        is_whole = not claim.ending and (has_parked or bool(end))
        # A pass that was cut short has missed a key only if it went on to new work instead.
        new = sorted(keys - known)
        missed = sorted(key for key in known - keys if is_whole or current.history.get(key))
        if missed and new:
            what = f"a branch came to {new[0]!r}, and none to {missed[0]!r} as in an earlier pass"
            self._report(claim, what)
        elif missed and is_whole:
            self._report(claim, f"no branch came to {missed[0]!r}, as one did in an earlier pass")
        elif end and known_end and end != known_end:
            self._report(claim, f"it {end[0]}, where an earlier pass {known_end[0]}")
        elif not claim.ending:
            self._branched[try_of(claim)] = known | keys, end or known_end

    def _report(self, claim: Claim, what: str) -> None:
        self.deviations.append(f"A pass of {claim.task} took another course: {what}.\n{_ADVICE}")


def _keys(current: Progress) -> list[_Move]:
    """Up to its first branches, and without those of `patched`, which a deploy may add anywhere."""
    branching = current.branching
    used = list(current.used.items())[: branching.keys_before if branching.has_begun else None]
    return [_Move("came to", key) for key, kind in used if kind != Kind.PATCH]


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
