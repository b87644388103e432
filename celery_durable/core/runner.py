"""The life of a claimed execution: replay it, then park it or end it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from celery_durable.core import codec
from celery_durable.core.context import Context
from celery_durable.core.failures import decode_failure, encode_failure
from celery_durable.core.interrupts import ClaimLost, Interrupt, Suspend, Unwind
from celery_durable.core.records import Claim, Retry
from celery_durable.core.replay import Host, Pass
from celery_durable.core.states import ENDED, Status
from celery_durable.core.store import Store
from celery_durable.errors import LimitExceededError, StoreUnavailableError, UsageError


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

    def run(self) -> tuple[Status, BaseException | None]:
        """Give the status that the execution is left in, and the exception behind it, if any.

        Raises `ClaimLost` if the execution is now another pass's business.
        """
        store, claim = self.store, self.claim
        if claim.status in ENDED:
            return Status(claim.status), None
        if claim.recoveries >= store.policy.max_recoveries and claim.recoveries:
            store.condemn(claim, self._too_many_deaths(), ())
        history = store.history(claim) if claim.passes > 1 else []
        while (outcome := self._play(Pass(store, claim, self.host, history))) is None:
            self.announce(Status.RUNNING, None)
            history = store.history(claim)
        return outcome

    def _play(self, current: Pass) -> tuple[Status, BaseException | None] | None:
        """Run the body once and act on how it ended. None means that it must run again."""
        store, claim = self.store, self.claim
        result, raised = self._call_body(current)
        if isinstance(raised, ClaimLost):
            raise raised
        if isinstance(raised, StoreUnavailableError):
            raise ClaimLost(str(raised))
        if claim.ending:
            pass
        elif isinstance(raised, Suspend):
            self.announce(raised.park.status, None)
            return (raised.park.status, None) if store.park(claim, raised.park) else None
        elif isinstance(raised, Again):
            self.announce(Status.RETRYING, raised.cause)
            if store.back_off(claim, raised.retry, current.blame(raised, raised.cause)):
                return Status.RETRYING, raised
        elif raised is not None:
            error = encode_failure(raised, store.policy.max_value_bytes)
            store.condemn(claim, error, current.blame(raised))
            if claim.error == error:
                return self._end(current), raised
        elif store.finish(claim, Status.COMPLETED, result, current.subscribed):
            return Status.COMPLETED, None
        return self._end(current), None

    def _call_body(self, current: Pass) -> tuple[str | None, BaseException | None]:
        result: str | None = None
        raised: BaseException | None = None
        try:
            if self.claim.ending:
                raise Unwind
            value = self.body(Context(current))
            limit = self.store.policy.max_value_bytes
            result = codec.encode(value, what="result", limit=limit, hint=self.result_hint)
        except (Exception, Interrupt) as error:
            raised = error
        # The body may have swallowed what stopped the pass.
        raised = raised if current.stopped is None else current.stopped
        current.stopped = UsageError(
            "ctx was used after its task had returned. Use it only while the task's body runs."
        )
        return result, raised

    def _end(self, current: Pass) -> Status:
        status = Status(self.claim.ending)
        self.store.finish(self.claim, status, None, current.subscribed)
        return status

    def _too_many_deaths(self) -> str:
        claim, policy = self.claim, self.store.policy
        last = f" The last time: {decode_failure(claim.error)!r}." if claim.error else ""
        error = LimitExceededError(
            f"The worker died {claim.recoveries} times in a row while running this execution, "
            f"with no new checkpoint (durable_max_recoveries).{last} Look for a step that crashes "
            "its process, runs out of memory or passes the hard time limit; then call "
            f"executions.retry({claim.id!r}).",
            limit=policy.max_recoveries,
        )
        return encode_failure(error, policy.max_value_bytes)
