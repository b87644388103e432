"""What `ctx.start` returns."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from celery_durable.core.api.handles import Awaitable
from celery_durable.core.api.waits import Timeout
from celery_durable.core.durations import Deadline
from celery_durable.core.engine import recall
from celery_durable.core.engine.attempts import run_to_outcome
from celery_durable.core.engine.hooks import Call
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import falls_short
from celery_durable.core.events import child_event
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import check_key, child_key, derive, id_for_key, stopped_key
from celery_durable.core.maps import is_member
from celery_durable.core.records import Interest, Record
from celery_durable.core.states import Kind, StepStatus

T_co = TypeVar("T_co", covariant=True)


class Child(Awaitable, Generic[T_co]):
    """A task that this execution started."""

    _gives: T_co
    _kind = Kind.CHILD
    _to_wait_again = "give the timeout to ctx.wait_any(key, [child], timeout=...) instead"

    def __init__(
        self, current: Pass, key: str, signature: Any, timeout: Deadline | None = None
    ) -> None:
        current.check_caller()
        key, start = check_key(key), None
        recorded = current.history.get(key)
        child_id = recorded and recorded.child_id
        if not child_id:
            default_id = id_for_key(current.claim, child_key(key))
            start = current.host.child(signature, default_id)._replace(parent_id=current.claim.id)
            child_id = start.id
        #: Its Celery task id.
        self.id: str = child_id
        #: What a retry is to clear, if its failure is the cause.
        self._blamed = [child_key(key)]
        self._returns = current.host.child_returns(signature)
        end = Interest(child_event(child_id), Filter.parse(None), None, True, timeout=timeout)
        super().__init__(current, key, end, start)

    def wait(self, timeout: Timeout = None) -> T_co:
        """Give its result or raise its error. A timeout is final, and leaves the child running.

        A child that ends after the deadline, but before a worker has recorded the timeout, still
        wins.
        """
        result: T_co = self._wait(timeout)
        return result

    def cancel(self, reason: str | None = None) -> bool:
        """False if it had already ended."""
        current, key = self._pass, derive(self.key, "cancel")
        current.check_caller()
        if current.history.get(key) is None:  # Inside the step, a refusal would read as False.
            current.values.dump(str(reason), "reason")
        record = current.history.get(key) or current.draft(key, Kind.STEP, StepStatus.RETRYING)
        call = Call(current.host.cancel, (self.id, reason), {})
        done = run_to_outcome(current, record, call).record
        return bool(current.values.load(current.text(done.result)))

    def _catch_up(self, record: Record) -> None:
        is_open = record.status in (StepStatus.WAITING, StepStatus.FAILED)
        if is_open and (record.spent or record.scanning):
            self._resume(record)

    def _resume(self, record: Record) -> Record:
        current = self._pass
        current.before_new_work(is_catch_up=True)
        if record.spent:  # The child is to run again.
            current.retake_permits()
        ahead = current.last_recorded if current.last_recorded > current.position else 0
        resume = current.store.resume_child
        return current.refresh(current.call(resume, record, self._interest, ahead))

    def _accepts(self, record: Record) -> bool:
        if record.status != StepStatus.FAILED or self._pass.claim.ending:
            return True
        # It was still undoing when its parent was retried, or it may have been mended since.
        if record.spent or self._stops_its_parent(record):
            # The same end has the same error, which either of the two may have left out.
            return self._resume(record)._replace(error=record.error) == record
        return True

    def _stops_its_parent(self, record: Record) -> bool:
        """Not if a pass of the first release has got past it."""
        current = self._pass
        is_stopped = current.values.is_mismatch(current.text(record.error), self.id)
        return is_stopped and not (current.replaying and falls_short(current))

    def _read(self, record: Record) -> Any:
        if record.result is None:
            self._pass.raised.throw(self._failure(record), self._blamed, len(self._pass.used))
        source = recall.Source.of(self._pass, record)
        return recall.value(self._pass, source, self._returns, own=False)

    def _failure(self, record: Record) -> BaseException:
        current = self._pass
        failure = recall.failure(current, record, own=False, is_new=False)
        if self._stops_its_parent(record):
            failure = stop_with_child(current, self.key, self.id, failure, self._blamed)
        return failure


def stop_with_child(
    current: Pass, key: str, child_id: str, failure: BaseException, blamed: list[str]
) -> BaseException:
    """The error that stops the pass. Adds to `blamed` the other children that may be stopped."""
    others = (each for each in current.history if each.kind == Kind.CHILD and not is_member(each))
    blamed += [stopped_key(each.key) for each in others if each.key not in current.read]
    own = current.mismatch_error(
        f"The child {child_id!r} was stopped by a change of the code or by the store, so "
        "its parent stops too. Mend what the child's error names.",
        key,
    )
    own.__cause__, current.stopped = failure, own
    return own
