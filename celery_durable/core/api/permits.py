"""What `ctx.acquire` returns."""

from __future__ import annotations

import functools
import sys
from types import TracebackType

from typing_extensions import Self

from celery_durable.core.api.waits import Timeout, parse_timeout
from celery_durable.core.durations import Deadline
from celery_durable.core.engine import permits
from celery_durable.core.engine.replay import Pass
from celery_durable.core.limits import as_list
from celery_durable.core.records import Demand, Park, Record
from celery_durable.core.states import Holder, Kind, Status, StepStatus
from celery_durable.errors import UsageError, WaitTimeoutError


class Permit:
    """Held across waits and crashes, until it is closed or its `with` block is left.

    If a deploy removes or renames its block, it is held until `continue_as_new` or the end, unless
    the execution comes to wait for that limit itself. A retry or an undo takes a freed permit again
    with no timeout. While it waits, it gives up the permits that it took inside the block, and then
    takes them again in order. A wait that only the execution's own permits could end raises
    `UsageError`.
    """

    def __init__(self, current: Pass, key: str, limit: object, timeout: Timeout) -> None:
        if not (limits := as_list(limit)):
            raise UsageError("ctx.acquire needs at least one Limit.")
        self._pass = current
        self.key, record = current.enter(key, Kind.PERMIT)
        current.reach(self.key)
        if record is None:
            demands = permits.demands_in(current, limits)
            record = current.draft(self.key, Kind.PERMIT, StepStatus.WAITING)
        else:
            demands = permits.demands_again(current, limits, self.key)
        if record.status == StepStatus.WAITING:
            record = self._wait(record, demands, parse_timeout(current, record, timeout))
        if record.status == StepStatus.TIMED_OUT:
            names = " and ".join(sorted({repr(demand.name) for demand in demands}))
            raise WaitTimeoutError(
                f"The wait {self.key!r} for the limit {names} timed out. Catch WaitTimeoutError to "
                "handle that, or allow a longer timeout.",
                key=self.key,
                event=None,
            )
        current.permits[self.key] = demands

    def __repr__(self) -> str:
        return f"<Permit {self.key!r}>"

    def _wait(
        self, record: Record, demands: tuple[Demand, ...], timeout: Deadline | None
    ) -> Record:
        current = self._pass
        permits.refuse_wait_for_itself(current, demands, self.key)
        current.before_new_work()
        if current.call(current.store.take, self.key, Holder.BLOCK, demands):
            return current.save(record._replace(status=StepStatus.COMPLETED, result="null"))
        if record.deadline is None and timeout is not None:
            record = record._replace(deadline=timeout.counted_from(current.claim.now))
        if record.deadline is None or record.deadline > current.claim.now:
            if record != current.history.get(self.key):
                current.save(record)
            until = None if record.deadline is None else Deadline(at=record.deadline)
            current.wait_in_line(Park(Status.WAITING, self.key, until, ticket=self.key))
        current.call(current.store.give_back, [self.key])
        return current.save(record._replace(status=StepStatus.TIMED_OUT))

    def close(self) -> None:
        """Let the next one in. It is harmless to call this again."""
        current = self._pass
        current.check_caller()
        self._leave(sys.exc_info()[1])

    def _leave(self, raised: BaseException | None) -> None:
        """A park or a dying worker unwinds the block too, but the task is still inside it."""
        current = self._pass
        if current.stopped is not None or not (raised is None or current.is_failure(raised)):
            return
        demands = current.permits.pop(self.key, None)
        if isinstance(raised, GeneratorExit):  # The cause may be a death. New work gives it back.
            return
        if demands and current.branching.blocks_with_steps[self.key]:
            current.branching.put_off[self.key] = functools.partial(self._give_back, demands)
        elif demands:
            self._give_back(demands)

    def _give_back(self, demands: tuple[Demand, ...]) -> None:
        current = self._pass
        # One that is ending is only replayed. What it holds, it holds for its undos.
        if not current.claim.ending and self.key in current.call(current.store.tickets):
            current.before_new_work(is_catch_up=True)
            current.call(current.store.give_back, [self.key], demands)

    def __enter__(self) -> Self:
        self._pass.check_caller()
        if self.key not in self._pass.permits:
            raise UsageError(
                f"The permit {self.key!r} is closed, so this block would run without it. Call "
                "ctx.acquire again, under a new key."
            )
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._leave(raised)
