"""Keeping a map's window full: whoever settles a member starts the next, and settles the map.

That costs the same for a map of any size, because it goes by the tally. A dispatcher of the first
release keeps no tally, and wakes the parent instead. So the parent counts anew before it parks.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, Row, args, word
from celery_durable.backends.executions.checkpoints import THIS_STEP, read_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.executions.holds import is_wary
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.executions.maps import members, reruns
from celery_durable.backends.executions.maps.members import ALL_MEMBERS, members_of
from celery_durable.backends.executions.maps.siblings import cancel_siblings
from celery_durable.backends.schema import steps
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import ANY_BRANCH
from celery_durable.core.maps import Tally, index_of
from celery_durable.core.records import Claim, Record, Resume
from celery_durable.core.states import StepStatus

S = steps.c

#: Errors may be large, and a review takes several statements for each member.
_PAGE = 100
_LONGEST_SKIP = 1000

_WAITING, _FAILED = S.status == word(StepStatus.WAITING), S.status == word(StepStatus.FAILED)
_UNBEGUN = S.child_id.is_(None)
_IN_LINE = sa.or_(sa.and_(_WAITING, _UNBEGUN), sa.and_(_FAILED, S.spent > 0))
_COUNTS = sa.select(
    sa.func.count(sa.case((sa.and_(_WAITING, ~_UNBEGUN), 1))),
    sa.func.count(sa.case((_IN_LINE, 1))),
    sa.func.min(sa.case((_IN_LINE, S.key))),
).where(ALL_MEMBERS)
_FAILURES = (
    sa.select(S.key)
    .where(ALL_MEMBERS, _FAILED, S.spent == 0)
    .order_by(sa.func.coalesce(S.event_seq, 0), S.key)
)
_ERRORS = sa.select(S.key, S.child_id, S.spent, S.error).where(THESE_STEPS)
_LINE = sa.select(S.key, S.child_id, S.status, S.spent, members.SMALL_START).where(
    THESE_STEPS, sa.case((_IN_LINE, 1), else_=0) == 1
)
_WRITE = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "status", "result", "error", "child_id"), spent=0, updated_at=NOW)
)
_CLOSE_LINE = (
    steps.update()
    .where(ALL_MEMBERS, _WAITING, _UNBEGUN)
    .values(status=word(StepStatus.CLOSED), updated_at=NOW)
)
_REOPEN_LINE = (
    steps.update()
    .where(ALL_MEMBERS, _UNBEGUN, ~_WAITING)
    .values(status=word(StepStatus.WAITING), error=None, updated_at=NOW)
)


class _Window:
    """An open map, within one transaction."""

    def __init__(self, tx: Tx, parent_id: str, key: str, tally: Tally, now: int) -> None:
        self._tx, self._id, self._key, self._now = tx, parent_id, key, now
        self._members = members_of(parent_id, key)
        self.tally = tally
        #: The member whose failure is the map's.
        self._failure: Row | None = None

    @property
    def is_going(self) -> bool:
        return self._failure is None and self.tally.stopped is None

    @property
    def room(self) -> int:
        """How many may start now."""
        tally = self.tally
        free = (tally.concurrency or tally.children) - tally.running
        return max(min(free, tally.in_line), 0) if self.is_going else 0

    def recount(self) -> None:
        tally = self.tally
        tally.running, tally.in_line, first = self._tx.run(_COUNTS, **self._members).one()
        tally.next, tally.stopped = index_of(first) if first else tally.children, None
        self.judge(self._tx.run(_FAILURES, **self._members).scalars().all())

    def judge(self, failed: Sequence[str]) -> list[str]:
        """Note these failures, in order. Gives those that a retry has marked to run again."""
        tally, again = self.tally, []
        for at in range(0, len(failed), _PAGE):
            page = list(failed[at : at + _PAGE])
            found = {row.key: row for row in self._tx.run(_ERRORS, id=self._id, keys=page)}
            for member in map(found.__getitem__, page):
                if member.spent:
                    again.append(member.key)
                elif self._tx.db.values.is_mismatch(member.error, member.child_id):
                    tally.stopped = tally.stopped or member.key
                elif not tally.return_exceptions:
                    self._failure = member
                    return []
        return again

    def fill(self) -> None:
        """Start at most one batch."""
        self.start(self._next_in_line(min(self.room, members.BATCH)))

    def start(self, line: Sequence[Row]) -> None:
        new = [member for member in line if member.child_id is None]
        failed = members.start_children(self._tx, self._id, new, self._now) if new else []
        self.tally.running += len(new) - len(failed)
        for member in line:
            if member.child_id is not None:
                status = reruns.run_again(self._tx, self._id, member)
                self.tally.running += status == StepStatus.WAITING
                failed += [member.key] * (status == StepStatus.FAILED)
        self.judge(failed)

    def in_line_among(self, keys: list[str]) -> list[Row]:
        return sorted(self._tx.run(_LINE, id=self._id, keys=keys)) if keys else []

    def _next_in_line(self, wanted: int) -> list[Row]:
        """After a retry it has to skip those that have finished, each of them once."""
        tally, line, page = self.tally, list[Row](), wanted
        while len(line) < wanted and tally.next < tally.children:
            end = min(tally.next + page, tally.children)
            found = self.in_line_among(tally.keys(self._key, range(tally.next, end)))
            line += found[: wanted - len(line)]
            tally.next = index_of(line[-1].key) + 1 if len(line) == wanted else end
            page = min(page * 4, _LONGEST_SKIP)
        tally.in_line -= wanted
        return line

    def save(self, *, is_exact: bool = True) -> bool:
        """Gives whether the parent has something to do. Only an exact tally can complete it."""
        tally, failure = self.tally, self._failure
        fields = {"status": StepStatus.WAITING, "error": None, "child_id": None}
        if failure is not None:
            fields = {"status": StepStatus.FAILED, "error": failure.error}
            fields["child_id"] = failure.child_id
            self._tx.run(_CLOSE_LINE, **self._members)
            cancel_siblings(self._tx, self._id, self._key)
        elif is_exact and self.is_going and not (tally.running or tally.in_line):
            fields["status"] = StepStatus.COMPLETED
        is_open = fields["status"] == StepStatus.WAITING
        result = tally.dump() if is_open else tally.dump_final()
        self._tx.run(_WRITE, id=self._id, key=self._key, result=result, **fields)
        # With none running, no end would come to start the next.
        return not (is_open and self.is_going and tally.running)


def _open_tally(head: Record | None) -> Tally | None:
    if head is None or head.status != StepStatus.WAITING or not isinstance(head.result, str):
        return None
    return Tally.load(head.result)


_AWAITED_BY = sa.select(S.awaited_by).where(THIS_STEP)


def _is_parked_on(tx: Tx, parent: Row, key: str) -> bool:
    if parent.awaiting in (None, key):
        return parent.awaiting is not None
    return bool(tx.run(_AWAITED_BY, id=parent.id, key=key).scalar() == ANY_BRANCH)


def take_ends(tx: Tx, parent: Row, key: str, ended: int, failed: Sequence[str], now: int) -> bool:
    """For members that a dispatcher has just settled. Gives whether to wake the parent."""
    is_parked = _is_parked_on(tx, parent, key)
    # Children that are cancelled with their parent are no failure of the map.
    head = None if parent.ending else read_record(tx, parent.id, key)
    if head is None or head.spent or (tally := _open_tally(head)) is None:
        return False
    if tx.repeated and is_wary(tx):  # A child may be kept locked. Only its parent is to wait.
        return is_parked
    window = _Window(tx, parent.id, key, tally, now)
    again = window.judge(failed)
    # A parent that is not parked yet will fill the window itself.
    is_filling = is_parked and window.is_going
    tally.running -= ended if is_filling else ended - len(again)
    if is_filling:
        window.start(window.in_line_among(again))
        window.fill()
    return window.save(is_exact=is_parked) and is_parked


def prepare_to_park(tx: Tx, claim: Claim, head: Record) -> bool:
    """Catch up on what has ended during the pass. False if there is no more reason to wait."""
    tally = _open_tally(head)
    assert tally is not None
    window = _Window(tx, claim.id, head.key, tally, claim.now)
    window.recount()
    window.fill()
    return not window.save()


@retry_on_outage
def advance_map(db: Database, claim: Claim, head: Record, asked: Tally) -> Record:
    """Start children, in batches, until the window is full. `asked` has this pass's options."""
    tally = _open_tally(head)
    is_retried = tally is None or bool(head.spent) or tally.restarts != claim.restarts
    if is_retried:
        keys = asked.keys(head.key)
        for at in range(0, len(keys), _PAGE):
            reruns.review(db, claim, keys[at : at + _PAGE], Resume(head.spent))
    head, has_room = _fill(db, claim, head, asked)
    while has_room:
        head, has_room = _fill(db, claim, head, None)
    return head


@transaction
def _fill(tx: Tx, claim: Claim, head: Record, asked: Tally | None) -> tuple[Record, bool]:
    """Locks the parent. With `asked` it counts anew, and opens a map that a retry has marked."""
    lock_claim(tx, claim)
    if claim.ending:
        raise Unwind
    head = read_record(tx, claim.id, head.key) or head
    tally = _open_tally(head)
    if asked is not None and (tally or head.spent):
        tally = dataclasses.replace(asked)
    if tally is None:
        return head, False
    window = _Window(tx, claim.id, head.key, tally, claim.now)
    if head.spent:
        tx.run(_REOPEN_LINE, **members_of(claim.id, head.key))
    if asked is not None:
        window.recount()
    window.fill()
    window.save()
    return read_record(tx, claim.id, head.key) or head, window.room > 0
