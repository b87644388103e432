"""One pass over an execution: which keys it has used, and whether it may go on."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar

from celery_durable.core.durations import Deadline
from celery_durable.core.failures import decode_failure
from celery_durable.core.interrupts import ClaimLost, Suspend, Unwind
from celery_durable.core.names import check_name
from celery_durable.core.records import Claim, Park, Record
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.core.store import Store
from celery_durable.errors import (
    DuplicateKeyError,
    LimitExceededError,
    ReplayMismatchError,
    UsageError,
)

P = ParamSpec("P")
T = TypeVar("T")

#: A checkpoint tells whether the claim holds and whether it was cancelled. A step that starts
#: later than this after one asks again.
FRESH_SECONDS = 0.025


@dataclass(frozen=True)
class Host:
    """What the process around a pass provides."""

    #: Builds the exception that asks for a task-level retry.
    retry: Callable[..., BaseException]
    #: Opens the web framework's transaction on the store's database.
    atomic: Callable[[], AbstractContextManager[None]]
    #: Exceptions that steer the task, and so are never a step's failure.
    signals: tuple[type[BaseException], ...] = ()
    #: True once the worker wants to shut down.
    draining: Callable[[], bool] = bool


class Pass:
    def __init__(self, store: Store, claim: Claim, host: Host, history: list[Record]) -> None:
        self.store = store
        self.claim = claim
        self.host = host
        self.history = {record.key: record for record in history}
        #: What ended the pass. Every later call raises it again, so `except:` cannot lose it.
        self.stopped: BaseException | None = None
        #: The key of the step whose function is running.
        self.step: str | None = None
        self.progressed = False
        self._used: set[str] = set()
        self._last_recorded = max((record.position for record in history), default=-1)
        self._last_reached = -1
        self._next_position = self._last_recorded + 1
        self._raised: list[tuple[BaseException, str]] = []
        self._thread = threading.get_ident()

    @property
    def replaying(self) -> bool:
        """Whether an earlier pass got further than this one has."""
        return self._last_reached < self._last_recorded and not self.progressed

    @property
    def subscribed(self) -> bool:
        """Whether a subscription may still be open."""
        return any(record.status == StepStatus.WAITING for record in self.history.values())

    def stop(self, reason: BaseException) -> NoReturn:
        self.stopped = reason
        raise reason

    def check_caller(self) -> None:
        if self.stopped is not None:
            raise self.stopped
        if self.step is not None:
            raise UsageError(
                f"ctx was used inside the function of step {self.step!r}. A recorded step does not "
                "run on replay, so neither would this call. Return from the step, then make the "
                "call in the task's body."
            )
        if threading.get_ident() != self._thread:
            raise UsageError(
                "ctx was used from another thread, where replay cannot follow it. Make the call in "
                "the task's own thread."
            )

    def enter(self, key: object, kind: Kind) -> tuple[str, Record | None]:
        """Use up a key, and give what is recorded under it."""
        self.check_caller()
        key = check_name(key, "key")
        if key in self._used:
            raise DuplicateKeyError(
                f"The key {key!r} was used twice in one pass. Give each call its own key; in a "
                f'loop, add the counter: f"{key}-{{i}}".',
                key=key,
            )
        self._used.add(key)
        record = self.history.get(key)
        if record is None:
            self._check_room()
        elif record.kind != kind:
            self.stop(
                ReplayMismatchError(
                    f"The key {key!r} was recorded as kind '{record.kind}', but the code now uses "
                    f"it as '{kind}'. Give the new call a new key, deploy, and call "
                    f"executions.retry({self.claim.id!r}).",
                    key=key,
                )
            )
        elif record.position > self._last_reached:
            self._last_reached = record.position
        return key, record

    def _check_room(self) -> None:
        limit = self.store.policy.max_keys
        if len(self.history) >= limit:
            raise LimitExceededError(
                f"This execution has recorded {limit:,} keys, the most that durable_max_keys "
                "allows. Split the work, or raise the setting.",
                limit=limit,
            )

    def draft(self, key: str, kind: Kind, status: StepStatus, **fields: Any) -> Record:
        """A record that is not stored yet, placed after all others."""
        self._next_position += 1
        return Record(key, kind, status, self._next_position - 1, **fields)

    def go_live(self, *, side_effect: bool = False) -> None:
        """Called before anything that is not a replay."""
        if self.store.in_transaction():
            raise UsageError(
                "ctx was used inside a database transaction, whose rollback would forget a step "
                "that has run. Move the call out of it; for writes that must commit with their "
                "checkpoint, use ctx.atomic or ctx.transaction."
            )
        if side_effect and time.monotonic() - self.claim.confirmed > FRESH_SECONDS:
            self.call(self.store.confirm)
        if self.claim.ending:
            self.stop(Unwind())
        if side_effect and self.host.draining():
            self.stop(Suspend(Park(Status.PENDING, until=Deadline(after=0))))

    def call(
        self, method: Callable[Concatenate[Claim, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call the store under this pass's claim."""
        try:
            return method(self.claim, *args, **kwargs)
        except ClaimLost as lost:
            self.stop(lost)

    def keep(self, record: Record) -> Record:
        """Note a record that the store now holds."""
        self.history[record.key] = record
        self.progressed = True
        return record

    def save(self, record: Record) -> Record:
        self.call(self.store.record, record)
        return self.keep(record)

    def raise_failure(self, record: Record, cause: BaseException | None = None) -> NoReturn:
        """Raise a step's recorded failure: the first pass sees just what replays will."""
        failure = decode_failure(record.error or "", record.key)
        self._raised.append((failure, record.key))
        raise failure.with_traceback(cause.__traceback__ if cause else None) from None

    def blame(self, *escaped: BaseException | None) -> set[str]:
        """The keys of the step failures in these exceptions' chains."""
        chain: dict[int, BaseException] = {}
        unseen = list(escaped)
        while unseen:
            error = unseen.pop()
            if error is not None and id(error) not in chain:
                chain[id(error)] = error
                unseen += [error.__cause__, error.__context__]
                members = getattr(error, "exceptions", ())
                if isinstance(members, tuple):
                    unseen += [member for member in members if isinstance(member, BaseException)]
        return {key for failure, key in self._raised if id(failure) in chain}
