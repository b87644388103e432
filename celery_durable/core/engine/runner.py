"""The life of a claimed execution: replay it, then park it or end it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from celery_durable.core.api.context import Context
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.undos import undo_all
from celery_durable.core.history import History
from celery_durable.core.interrupts import ClaimLost, Continue, Interrupt, Suspend, Unwind
from celery_durable.core.records import Claim, Park, Retry
from celery_durable.core.states import ENDED, Status
from celery_durable.core.store import Store
from celery_durable.core.values import codec
from celery_durable.core.values.failures import decode_failure, encode_failure
from celery_durable.errors import (
    LimitExceededError,
    ReplayMismatchError,
    StoreUnavailableError,
    UsageError,
)

#: The status that a pass leaves, and the exception behind it, if any.
Outcome = tuple[Status, BaseException | None]


class Again(Interrupt):
    """Raised by the body to have the whole task retried."""

    def __init__(self, retry: Retry, cause: BaseException | None) -> None:
        super().__init__(retry)
        self.retry = retry
        self.cause = cause


@dataclass(frozen=True)
class Runner:
    store: Store
    claim: Claim
    host: Host
    body: Callable[[Context], Any]
    #: Told of a park before the row can be resumed, so that it never overwrites the next pass's
    #: news; and told `running` if the park did not happen after all.
    announce: Callable[[Status, BaseException | None], None]
    result_hint: Any = None

    def run(self) -> Outcome:
        """Raises `ClaimLost` if the execution is now another pass's business."""
        store, claim = self.store, self.claim
        if claim.status in ENDED:
            return Status(claim.status), None
        if claim.ending and claim.recoveries > store.policy.max_recoveries:
            # Giving up on an undo did not help: replay itself kills the process.
            store.finish(claim, Status(claim.ending), None, True)
            return Status(claim.status), None
        if not claim.ending and claim.recoveries >= store.policy.max_recoveries:
            store.condemn(claim, self._too_many_deaths(), ())
            claim.recoveries = 0
        history = History() if claim.blank else store.history(claim)
        while (outcome := self._play(Pass(store, claim, self.host, history))) is None:
            self.announce(Status.RUNNING, None)
            history = store.history(claim)
        history.clear()  # Tracebacks put the pass in cycles, which may be collected much later.
        return outcome

    def _play(self, current: Pass) -> Outcome | None:
        """Run the body once and act on how it ended. None means that it must run again."""
        store, claim = self.store, self.claim
        result, raised = self._call_body(current)
        if isinstance(raised, ClaimLost):
            raise raised
        if isinstance(raised, StoreUnavailableError):
            raise ClaimLost(str(raised))
        if claim.ending:
            return self._end(current)
        if isinstance(raised, Suspend):
            return self._park(raised.park, raised.cause)
        if isinstance(raised, Again):
            self.announce(Status.RETRYING, raised.cause)
            parked = store.back_off(claim, raised.retry, current.blame(raised, raised.cause))
            return (Status.RETRYING, raised) if parked else self._end(current)
        if isinstance(raised, Continue):
            renewed = store.continue_as_new(claim, raised.fresh, current.read, current.turns)
            return (Status.PENDING, None) if renewed else self._end(current)
        if raised is not None:
            error = encode_failure(raised, store.policy.max_value_bytes)
            store.condemn(claim, error, current.blame(raised))
            return self._end(current, raised if claim.error == error else None)
        completed = store.finish(claim, Status.COMPLETED, result, current.subscribed)
        return (Status.COMPLETED, None) if completed else self._end(current)

    def _call_body(self, current: Pass) -> tuple[str | None, BaseException | None]:
        result: str | None = None
        raised: BaseException | None = None
        try:
            # An execution that is ending is replayed only to learn its undos.
            if self.claim.ending and not any(step.undoable for step in current.history):
                raise Unwind
            value = self.body(Context(current))
            limit = self.store.policy.max_value_bytes
            result = codec.encode(value, what="result", limit=limit, hint=self.result_hint)
        except (Exception, Interrupt) as error:
            raised = error
        # The body may have swallowed what stopped the pass.
        raised = raised if current.stopped is None else current.stopped
        current.stopped = UsageError(
            "This ctx, or handle, belongs to a pass that is over, perhaps of another execution. "
            "Keep both in the task's local variables."
        )
        return result, raised

    def _park(self, park: Park, cause: BaseException | None) -> Outcome | None:
        self.announce(park.status, cause)
        return (park.status, None) if self.store.park(self.claim, park) else None

    def _end(self, current: Pass, raised: BaseException | None = None) -> Outcome | None:
        """Undo what can be undone, and only then end as failed or cancelled."""
        status = Status(self.claim.ending)
        try:
            # A mismatch is a fault of the deploy, and must leave the execution fit for a retry.
            error = decode_failure(self.claim.error or "")
            if not (isinstance(error, ReplayMismatchError) and error.execution_id == self.claim.id):
                deadly = self.claim.recoveries >= self.store.policy.max_recoveries
                undo_all(current, self._too_many_deaths() if deadly else None)
        except Suspend as suspend:
            return self._park(suspend.park._replace(undoing=True), suspend.cause)
        self.store.finish(self.claim, status, None, current.subscribed)
        return status, raised

    def _too_many_deaths(self) -> str:
        claim, policy = self.claim, self.store.policy
        known = claim.error and not claim.ending
        last = f" The last time: {decode_failure(claim.error or '')!r}." if known else ""
        error = LimitExceededError(
            f"The worker died {claim.recoveries} times in a row while running this execution, "
            f"with no new checkpoint (durable_max_recoveries).{last} Look for a step that crashes "
            "its process, runs out of memory or passes the hard time limit; then call "
            f"executions.retry({claim.id!r}).",
            limit=policy.max_recoveries,
        )
        return encode_failure(error, policy.max_value_bytes)
