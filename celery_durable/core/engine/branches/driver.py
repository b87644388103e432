"""Runs an async body on the same pass, records and store as a `def` body.

The body moves in rounds. Its branches run until each awaits `ctx` or another branch. The driver
then makes their `ctx` calls, outside the loop, and hands over one outcome, which begins the next
round. So all that the body does follows from the order of the outcomes, and replay repeats that.
"""

from __future__ import annotations

import functools
import heapq
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from celery_durable.core.engine import loops
from celery_durable.core.engine.branches import stalls, waiting
from celery_durable.core.engine.branches.agenda import Agenda
from celery_durable.core.engine.branches.body import PATIENCE_SECONDS
from celery_durable.core.engine.branches.callers import Callers
from celery_durable.core.engine.branches.endings import (
    Aborted,
    Gravity,
    gravity,
    is_from_outside,
    steering_in,
)
from celery_durable.core.engine.branches.order import Order
from celery_durable.core.engine.branches.requests import Outcome, Request, Stage
from celery_durable.core.engine.branches.steps import BranchSteps, Deferred
from celery_durable.core.engine.parallel import ASK_AGAIN_SECONDS
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import Suspend
from celery_durable.core.records import HAND_OVER
from celery_durable.core.states import StepStatus

#: How long a branch that is away may keep the execution from parking, or hold up its replay.
MOST_AWAY_SECONDS = 60.0


class Driver:
    def __init__(self, current: Pass) -> None:
        self._pass = current
        self._stage = Stage(current)
        self._order = Order(current)
        self._loop = loops.current()
        self._steps = BranchSteps(current, self._stage, self._loop)
        self._agenda = Agenda(current, self._stage, self._order)
        self.callers = Callers(current, self._agenda)
        self._answers: list[tuple[Request, Outcome]] = []
        self._error: BaseException | None = None
        self._is_news_due = False
        self._asked_at = self._handed_at = time.monotonic()

    @property
    def history_size(self) -> int:
        return len(self._pass.used) - self._stage.entered

    def abort(self, error: BaseException) -> None:
        """End the pass with this error, once the steps that are running are recorded."""
        if self._error is None or gravity(self._pass, error) > gravity(self._pass, self._error):
            self._error = error
        self._pass.stopped = self._pass.stopped or Aborted()

    def run(self, body: Callable[[], Awaitable[Any]]) -> Any:
        current = self._pass
        self._body = self.callers.new_body(self._loop, body)
        try:
            self._loop.start(self._body)
            while current.stopped is None:
                try:
                    if not self._go_on():
                        break
                except BaseException as raised:
                    self._interrupted(raised)
            self._wind_down()
        finally:
            try:
                self._loop.stop(self._body)
            finally:
                self._steps.close(was_interrupted=self._error is not None)
                loops.release(self._loop)
                if isinstance(current.stopped, Aborted):
                    current.stopped = None
        end = self.callers.end or (None, current.stopped)
        value, error = (None, self._error) if self._error else end
        self.callers.end = self._error = None
        del end
        if error is not None:
            raise steering_in(current, error) or error
        return value

    def _go_on(self) -> bool:
        """Do the next thing. False once the body has ended, and so have its steps."""
        current = self._pass
        self._run_round()
        if current.stopped is not None:
            return False
        self._take_requests()
        if self._agenda.prompt:
            self._try(self._agenda.prompt.popleft())
        elif self._is_early():
            self._wait(ASK_AGAIN_SECONDS)
        elif self._agenda.next_number is not None:
            number, _, request = heapq.heappop(self._agenda.repeats)
            self._try(request, number)
        else:
            return self._do_new_work()
        return True

    def _do_new_work(self) -> bool:
        current, steps, agenda = self._pass, self._steps, self._agenda
        if agenda.has_come_to_park:
            current.yet_to_reach = None
        is_waiting = bool(agenda.blocked) or steps.are_waiting
        if is_waiting and time.monotonic() - self._asked_at > ASK_AGAIN_SECONDS:
            self._ask_for_news()
        steps.start_due(agenda.drop)
        if self._stage.free_left_blocks():  # One of its own branches may be next in line.
            self._ask_for_news()
            return True
        if not agenda.has_steps_to_start and (recorded := steps.record_next()):
            self._is_news_due = True
            if (request := recorded[1]) is not None:
                self._try(request)
        elif agenda.fresh:
            self._try(heapq.heappop(agenda.fresh)[2])
        elif self.callers.end is not None and not steps.running:
            return False
        elif agenda.blocked and self._is_news_due and self._has_tickets_or_is_idle():
            self._ask_for_news()
        elif not (steps.running or agenda.blocked or steps.are_waiting or self._body.is_busy):
            self._wait_unless_deadlocked()
        elif steps.running or not (agenda.blocked or steps.suspensions()):
            self._wait(ASK_AGAIN_SECONDS if agenda.blocked or steps.are_waiting else None)
        else:
            self._park_unless_busy()
        return True

    def _has_tickets_or_is_idle(self) -> bool:
        """A branch may just have freed another's permit. Before a park, news saves a replay."""
        return not self._steps.running or bool(self._stage.blocks)

    def _run_round(self) -> None:
        """Until the branches are at rest. One that is away is waited for, but not for long."""
        body, since = self._body, None
        if self._answers or body.has_moved:
            self._drive(None)
        while away := [each for each in body.away if not each.is_slow]:
            if not self._agenda.pending or self._pass.stopped is not None:
                return
            since = since or time.monotonic()
            if (left := since + PATIENCE_SECONDS - time.monotonic()) > 0:
                self._drive(left)
                continue
            for branch in away:
                branch.is_slow = True
            if body.has_moved:
                self._drive(None)

    def _drive(self, seconds: float | None, *, or_a_step: bool = False) -> None:
        answers, self._answers = self._answers, []
        body = self._body
        pause = body.resume(functools.partial(_give, answers) if answers else None, seconds)
        try:
            self._loop.wait([pause, body.over, *(self._steps.running if or_a_step else ())], body)
        except Exception as limit:  # As in a `def` body, it is raised in the step that is running.
            if not body.interrupt_steps(limit):
                raise
        if body.exit is not None and self._error is None:
            raise body.exit

    def _wait(self, seconds: float | None) -> None:
        self._pass.save_pins()
        self._drive(seconds, or_a_step=not self._is_early())

    def _take_requests(self) -> None:
        agenda, body = self._agenda, self._body
        agenda.sort_in()
        if not (branching := self._pass.branching).has_begun:
            branching.has_begun = bool(agenda.pending) and self._is_contested()
            branching.keys_before = len(self._pass.used)
        if agenda.pending:
            stalls.refuse_clock(self._pass, body, agenda.pending)

    def _is_contested(self) -> bool:
        return len(self._agenda.pending) > 1 or bool(self._body.away)

    def _is_early(self) -> bool:
        """Whether a branch that is away, or timed, has yet to make the call that came next."""
        current, number = self._pass, self._agenda.next_number
        is_short = number is None and current.position < current.last_recorded
        if not (current.replaying and (is_short or self._order.lacks_one_before(number))):
            return False
        is_coming = self._body.away or self._body.timed()
        return bool(is_coming) and time.monotonic() - self._handed_at < MOST_AWAY_SECONDS

    def _try(self, request: Request, number: int | None = None) -> None:
        """Make the call. `number` is the one that an earlier pass gave its outcome."""
        if request not in self._agenda.pending:
            return
        if not (request.work.is_tidying or request.is_cancelled):
            self._agenda.withdraw_dropped()
        outcomes: list[Outcome] = []
        try:
            why = waiting.suspension(self._pass, lambda: outcomes.append(self._make(request)))
        except Deferred:
            return
        if why is not None:
            self._agenda.blocked[request] = why
        else:
            self._hand_over(request, outcomes.pop(), number)

    def _make(self, request: Request) -> Outcome:
        current, work = self._pass, request.work
        if work.is_steps and (current.branching.has_begun or not work.is_transactional):
            current.branching.run_steps = functools.partial(self._steps.run, request)
        try:
            return self._stage.call(request, request.work.call), None
        except BaseException as error:
            if current.stopped is not None or not current.is_failure(error):
                raise
            return None, error
        finally:
            current.branching.run_steps = None

    def _hand_over(self, request: Request, outcome: Outcome, number: int | None) -> None:
        current, branching = self._pass, self._pass.branching
        # A stream may have passed over an event that its schema refused.
        keys = list(request.entered) if request.work.find_keys else request.keys
        if number is not None:
            self._order.repeat(number)
        elif keys and self._is_contested():
            self._order.add(keys)
        self._stage.entered -= len(request.entered)
        branching.latest_key = next(reversed(request.entered), branching.latest_key)
        self._agenda.remove(request)
        branching.is_behind = self._agenda.next_number is not None
        self._is_news_due, self._handed_at = bool(self._agenda.blocked), time.monotonic()
        if request.is_cancelled:
            records = filter(None, map(current.history.get, request.keys))
            branching.unheard_failures.update(
                r.key for r in records if r.status == StepStatus.FAILED
            )
            return
        if not request.work.is_tidying:
            branching.unheard_failures.clear()
        for branch in self._body.away:
            branch.is_overtaken = True
        self.callers.has_raised |= outcome[1] is not None
        self._answers.append((request, outcome))

    def _ask_for_news(self) -> None:
        self._agenda.take_news()
        self._steps.ask_again()
        self._is_news_due, self._asked_at = False, time.monotonic()

    def _park_unless_busy(self) -> None:
        current, body = self._pass, self._body
        self._agenda.withdraw_dropped()
        if current.claim.ending or not body.is_busy:
            reasons = [*self._agenda.blocked.values(), *self._steps.suspensions()]
            current.stop(waiting.as_one(current, reasons))
        if current.host.is_shutting_down():
            current.stop(Suspend(HAND_OVER))
        stalls.refuse_clock(current, body, self._agenda.blocked, anywhere=True)
        left = self._handed_at + MOST_AWAY_SECONDS - time.monotonic()
        if left < 0 or body.only_sleeps(longer_than=left):
            stalls.cannot_park(current, body, MOST_AWAY_SECONDS)
        self._wait(ASK_AGAIN_SECONDS)

    def _wait_unless_deadlocked(self) -> None:
        """Only a thread that we know nothing of could still wake a branch."""
        turns, until = self._body.turns, time.monotonic() + MOST_AWAY_SECONDS
        while self._body.turns == turns:
            if self._body.shares_the_loop:  # Another execution may hold a module's lock.
                until = time.monotonic() + MOST_AWAY_SECONDS
            if (left := until - time.monotonic()) < 0:
                stalls.deadlocked(self._pass, self._body, MOST_AWAY_SECONDS)
            self._wait(left)

    def _interrupted(self, error: BaseException) -> None:
        if is_from_outside(self._pass, error):
            self._body.interrupt_steps(error)
        self.abort(error)

    def _wind_down(self) -> None:
        """Record the steps that are running, and only then unwind the branches."""
        current = self._pass
        while self._steps.running:
            try:
                if recorded := self._steps.record_next():
                    if recorded[0].record.status != StepStatus.RETRYING:
                        self._order.add_unheard(recorded[0].record.key)
                else:
                    self._loop.wait([*self._steps.running], self._body)
            except BaseException as error:
                self._interrupted(error)
        reason = self._error or current.stopped
        is_parking = isinstance(reason, Suspend) and not current.claim.ending
        if not is_parking and (reason is None or gravity(current, reason) == Gravity.ORDINARY):
            self._find_undos()
        if current.stopped is not None:
            self._body.unwind(current.stopped)
            self._answers += [
                (request, (None, current.stopped)) for request in self._agenda.pending
            ]
        if self._answers and not self._body.over.done():
            self._drive(PATIENCE_SECONDS)

    def _find_undos(self) -> None:
        """Those of the steps that are recorded, but whose outcomes no branch got."""
        current, stopped = self._pass, self._pass.stopped
        for request in [*self._agenda.dropped, *self._agenda.pending]:
            if request.work.is_steps and any(map(current.history.get, request.keys)):
                current.stopped = None
                with suppress(Deferred):
                    self._make(request)
        current.stopped = stopped


def _give(answers: list[tuple[Request, Outcome]]) -> None:
    while answers:
        request, outcome = answers.pop(0)
        if not request.answer.done():
            request.answer.set_result(outcome)
