"""A bulk action that has been counted. It travels in a form, and is done a part at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from celery_durable.backends.reads.lookups import executions_at
from celery_durable.core.logs import logger
from celery_durable.core.states import Status
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import UsageError
from celery_durable.insight.wording import for_buttons
from celery_durable.runtime.client.bulk import Bulk, StillMatching
from celery_durable.runtime.runtime import runtime_of

Verb = Literal["retry", "cancel"]
_Number = Annotated[int, Field(ge=0, lt=2**63)]

PER_REQUEST = 100
_MOST_NAMED = 100
_LONGEST_REASON = 500


class Pin(NamedTuple):
    """An execution as it was counted. Once it has been retried, it no longer fits."""

    seq: _Number
    restarts: _Number
    #: How many of those counted are its descendants, and go with it.
    followers: _Number


class Job(BaseModel):
    verb: Verb
    from_step: str | None = None
    counted_at: _Number
    #: Oldest first.
    left: list[Pin]
    #: Every number from here on includes the followers.
    total: _Number
    done: _Number = 0
    #: Of `done`: those that another request came to first, and those that go with an ancestor.
    already: _Number = 0
    followed: _Number = 0
    skipped: _Number = 0
    #: The first few that were skipped: the id, if it is still stored, and why.
    reasons: list[tuple[str | None, str]] = []

    @classmethod
    def count(
        cls, verb: Verb, bulk: Bulk, rows: Sequence[Any], now: int, from_step: str | None
    ) -> Job:
        """`bulk` is the plan for these rows."""
        sizes, restarts = Counter(bulk.leaders()), {row.seq: row.restarts for row in rows}
        pins = [Pin(seq, restarts[seq], sizes[seq] - 1) for seq in sorted(sizes)]
        total = bulk.planned + len(bulk.skipped)
        job = cls(verb=verb, from_step=from_step, counted_at=now, left=pins, total=total)
        for execution_id, reason in bulk.skipped.items():
            job._skip(execution_id, reason)
        return job

    @classmethod
    def load(cls, text: str) -> Job:
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            raise UsageError("The form is damaged. Go back, and count them again.") from None

    @property
    def handled(self) -> int:
        return self.done + self.skipped

    @property
    def to_do(self) -> int:
        return self.total - self.handled

    def advance(self, visit: Visit, reason: str, still: StillMatching | None) -> None:
        """Do the next part. If it raises, the job is unchanged, and can safely be sent again."""
        pins = self.left[:PER_REQUEST]
        before = self._read(visit, pins)
        ids = [row.id for row in before.values()]
        logger.info(
            "Dashboard: %r asked to %s %d at once: %r.", visit.who, self.verb, len(ids), ids
        )
        stored = [pin for pin in pins if pin.seq in before]
        bulk = Bulk(runtime_of(visit.app), self.verb, stored, from_step=self.from_step, still=still)
        skipped = bulk.run(reason).skipped
        after = self._read(visit, pins)
        for pin in pins:
            row, size = after.get(pin.seq), 1 + pin.followers
            if row is None:
                self._skip(None, "It has been pruned or erased.", size)
            elif row.id in skipped and not self._shows_in(row, pin):
                self._skip(row.id, skipped[row.id], size)
            else:
                self.done, self.followed = self.done + size, self.followed + pin.followers
                self.already += size if row.id in skipped else 0
        self.left = self.left[PER_REQUEST:]
        message = "Dashboard: the %s by %r acted on %d, and skipped %r."
        logger.info(message, self.verb, visit.who, len(ids) - len(skipped), list(skipped))

    def _read(self, visit: Visit, pins: Sequence[Pin]) -> dict[int, Any]:
        rows = executions_at(visit.store, [pin.seq for pin in pins])
        # SQLite gives the number of a row that was erased to the next.
        return {row.seq: row for row in rows if row.created_at <= self.counted_at}

    def _shows_in(self, row: Any, pin: Pin) -> bool:
        """Whether it has been done by another request, such as the first of a double click."""
        is_retried = row.restarts > pin.restarts
        return bool(is_retried if self.verb == "retry" else row.ending == Status.CANCELLED)

    def _skip(self, execution_id: str | None, reason: str, size: int = 1) -> None:
        self.skipped += size
        if len(self.reasons) < _MOST_NAMED:
            self.reasons.append((execution_id, for_buttons(reason)[:_LONGEST_REASON]))
