"""One pass over an execution: which keys it has used, and whether it may go on."""

from __future__ import annotations

import itertools
import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar

from celery_durable.core import large_values, tokens
from celery_durable.core.engine.hooks import Attempt, Call
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.output.spool import Run, Spool
from celery_durable.core.engine.raised import RaisedFailures, drop_frames
from celery_durable.core.history import History
from celery_durable.core.interrupts import (
    ClaimLost,
    Conflict,
    Interrupt,
    ReplayAgain,
    StoreRefused,
    Suspend,
    Unwind,
)
from celery_durable.core.keys import check_key, show_key
from celery_durable.core.records import HAND_OVER, Claim, Demand, LeftOut, Park, Record
from celery_durable.core.states import Holder, Kind, Status, StepStatus
from celery_durable.core.store import Store
from celery_durable.core.unread import Unread
from celery_durable.errors import (
    DuplicateKeyError,
    LimitExceededError,
    ReplayMismatchError,
    StoreUnavailableError,
    UsageError,
)

P = ParamSpec("P")
T = TypeVar("T")

#: The reply to a checkpoint says whether the claim holds, and whether a cancel has come. A step
#: that starts later than this after such a reply asks the store again.
FRESH_SECONDS = 0.025
THEN_RETRY = " Then call executions.retry"

_inside: ContextVar[tuple[Pass, Run] | None] = ContextVar("celery_durable_step", default=None)


@dataclass
class Branching:
    """What the driver of an async body tells its pass. For a `def` body it stays as it begins."""

    #: Whether the body has had several things going at once.
    has_begun: bool = False
    #: Whether some branch has yet to get an outcome that it got in an earlier pass.
    is_behind: bool = False
    #: How many keys it had used by then. The rest get into `Pass.used` in no fixed order.
    keys_before: int = 0
    #: The keys of the calls that may wait, even if a branch was cancelled before its turn.
    asked: set[str] = field(default_factory=set)
    #: The last key of the calls that have returned. `Pass.used` also has those that have not.
    latest_key: str | None = None
    #: The `handed` that this pass has given each key, and those that are not stored yet.
    order: dict[str, int] = field(default_factory=dict)
    unsaved_order: dict[str, int] = field(default_factory=dict)
    #: The keys that the present call entered when it was tried before.
    reentering: Collection[str] = ()
    #: The blocks of `ctx.acquire` that other branches are in, or are in line for.
    other_blocks: Collection[str] = ()
    #: The blocks that have steps in them with no outcome yet. One that the code leaves meanwhile,
    #: as a cancelled branch does, stays held; `put_off` then has how to give its permit back.
    blocks_with_steps: Counter[str] = field(default_factory=Counter)
    put_off: dict[str, Callable[[], None]] = field(default_factory=dict)
    #: Steps that have just failed after their branches were cancelled.
    unheard_failures: set[str] = field(default_factory=set)
    #: A refusal of how the body awaits, which is a fault of its code and no failure of its work.
    mistake: Exception | None = None
    #: Takes the place of running steps here and now.
    run_steps: Callable[[Collection[Attempt]], None] | None = None


class Pass:
    """The state of one call of a task's function, which `ctx` and its handles share.

    Every `ctx` call has the same course. It calls `enter` with its key, and if that gives a record
    with an outcome, it replays that. Otherwise it calls `before_new_work`, does the work and calls
    `save`; or, if it must wait, it calls `stop`, which unwinds the function.
    """

    def __init__(
        self, store: Store, claim: Claim, host: Host, history: History, *, is_past: bool = False
    ) -> None:
        self.store = store
        self.values = store.values
        self.claim = claim
        self.host = host
        self.history = history
        #: What ended the pass. Every later call raises it again, so `except:` cannot lose it.
        self.stopped: BaseException | None = None
        #: Whether it replays an earlier try, only to learn that try's undos.
        self.is_past = is_past
        self.only_collects_undos = bool(claim.ending)
        self.output = Spool(store, claim, host)
        #: In the order reached.
        self.used: dict[str, Kind] = {}
        #: The keys that this pass has stored, or has had news of.
        self.kept: set[str] = set()
        #: The handles whose one event was read, and how many turns of each stream were.
        self.read: set[str] = set()
        self.turns: dict[str, int] = {}
        #: The event handles that may hold something unread, each with the turns that were read.
        self.unread: dict[str, int] = {}
        #: The labels that had no value until this pass set them.
        self.new_labels: set[str] = set()
        #: The new `seen` of each key. See `recall`.
        self.pins: dict[str | None, str | LeftOut] = {}
        #: What came back as less than was stored.
        self.losses: set[str] = set()
        #: By key: how its value has lost a field to a rename, or has one of another type.
        self.doubts: dict[str | None, str] = {}
        #: Says which value, if any, came back without its type.
        self.degraded: str | None = None
        #: Whether its first new work was done in an `except` or `finally` block.
        self.began_in_a_handler = False
        self._callers_error = sys.exc_info()[1]
        #: Keys whose exceptions were raised without their own class, and whether it has come since.
        self.awaited_classes: list[tuple[str, Callable[[], bool]]] = []
        self.raised = RaisedFailures()
        #: Called before its first new work, with the exception that the task is then handling.
        self.on_new_work_in_handler: Callable[[Pass, BaseException], None] | None = None
        #: How to undo the steps so far, oldest first.
        self.undos: dict[str, Call] = {}
        #: The steps that were recorded with an undo, and that the code now gives none.
        self.removed_undos: list[str] = []
        self.undoing = False
        #: The limits of each `ctx.acquire` that the code is inside, outermost first.
        self.permits: dict[str, tuple[Demand, ...]] = {}
        #: The position of the latest recorded key that this pass has come to.
        self.position = 0
        self.last_recorded = history.last_position(derived=False)
        #: The key that the execution last parked on, until this pass comes to it.
        self.yet_to_reach = claim.parked_on if history.get(claim.parked_on or "") else None
        self.branching = Branching()
        #: Where the task's own code runs.
        self.threads = {threading.get_ident()}
        self._progressed = False
        self._unsaved_pins: dict[str | None, str] = {}
        self._unsaved_size = 0
        self._events_size = 0
        self._next_position = history.last_position(derived=True) + 1

    @property
    def behind(self) -> bool:
        """Whether an earlier pass got further than this one has."""
        is_short = self.position < self.last_recorded or self.yet_to_reach is not None
        return is_short or self.is_past or self.branching.is_behind

    @property
    def replaying(self) -> bool:
        return self.behind and not self._progressed

    @property
    def is_quiet(self) -> bool:
        """Whether `ctx.logger` drops what the body logs."""
        return self.replaying or self.stopped is not None

    @property
    def latest_key(self) -> str:
        """The last key that the code has got past: the same here on every pass."""
        known = self.branching.latest_key
        return next(reversed(self.used), "") if known is None else known

    @property
    def subscribed(self) -> bool:
        """Whether a subscription may still be open."""
        return any(record.status == StepStatus.WAITING for record in self.history)

    @property
    def last_drafted(self) -> int:
        """No record has a later position."""
        return self._next_position - 1

    @cached_property
    def left_unread(self) -> Unread:
        """What the last pass had yet to read."""
        return Unread.load(self.claim.unread)

    @cached_property
    def kept_tokens(self) -> dict[str, int]:
        return tokens.kept(self.claim.tokens, self.claim.generation)

    @property
    def step(self) -> str | None:
        """The key of the step whose function is the caller."""
        inside = self.running
        return None if inside is None else inside[1].key

    @property
    def running(self) -> tuple[Pass, Run] | None:
        inside = _inside.get()
        # By the host, which the passes of a claim share: an undo may have an earlier one's `ctx`.
        return inside if inside and inside[0].host is self.host else None

    @contextmanager
    def inside(self, run: Run) -> Iterator[None]:
        token = _inside.set((self, run))
        try:
            self.output.runs.add(run)
            yield
        finally:
            self.output.end(run)
            _inside.reset(token)

    def reach(self, key: str) -> None:
        """Note that the code has come to a wait, which may be where the last pass parked."""
        if key == self.yet_to_reach:
            self.yet_to_reach = None

    def begin_undoing(self) -> None:
        self.stopped, self.undoing = None, True

    def close(self) -> None:
        """Drop what may be large. The pass may be in a cycle, which is collected much later."""
        self.output.close()
        self.history.clear()
        self.undos, self.pins, self._unsaved_pins = {}, {}, {}
        drop_frames(self.stopped)

    def stop(self, reason: BaseException) -> NoReturn:
        """End the pass by raising, and remember why."""
        self.stopped = reason
        raise reason

    def mismatch_error(self, problem: str, key: str | None = None) -> ReplayMismatchError:
        """`problem` ends with its fix."""
        return ReplayMismatchError(
            f"{problem}{THEN_RETRY}({self.claim.id!r}).",
            key=key and show_key(key),
            execution_id=self.claim.id,
        )

    def mismatch(self, problem: str, key: str | None = None) -> NoReturn:
        """Stop the execution for a fault of the deploy, which no `except` can catch for good."""
        self.stop(self.mismatch_error(problem, key))

    def cannot_read(self, problem: str, key: str | None = None) -> NoReturn:
        """The mismatch of a stored value that the code can no longer take."""
        self.mismatch(problem, key)

    def is_failure(self, raised: BaseException) -> bool:
        """Whether the user's code has raised it, and not this library or a worker that is dying."""
        if isinstance(raised, Exception) or self.raised.get(raised):
            return True
        return not isinstance(raised, Interrupt) and not self.host.is_death(raised)

    def check_classes(self) -> None:
        """An `except` clause may make its class only when it is tried, which is too late."""
        awaited, self.awaited_classes = self.awaited_classes, []
        for key, has_come in awaited:
            if has_come():
                self.stop(ReplayAgain(key))

    def check_caller(self) -> None:
        if self.stopped is not None:
            raise self.stopped
        if _inside.get() and self.step is not None:
            raise UsageError(
                f"ctx was used inside the function of step {show_key(self.step)!r}. A recorded "
                "step does not run on replay, so neither would this call. Return from the step, "
                "then make the call in the task's body."
            )
        if threading.get_ident() not in self.threads:
            raise UsageError(
                "ctx was used from another thread, where replay cannot follow it. Make the call in "
                "the task's own thread; to run steps side by side, use ctx.parallel."
            )

    def enter(self, key: object, kind: Kind, *, again: bool = False) -> tuple[str, Record | None]:
        """Mark a key as used in this pass, and give what is recorded under it."""
        self.check_caller()
        key = check_key(key)
        if key in self.used and not again and key not in self.branching.reentering:
            raise DuplicateKeyError(
                f"The key {key!r} was used twice in one pass. Give each call its own key; in a "
                f'loop, add the counter: f"{key}-{{i}}".',
                key=key,
            )
        record = self.history.get(key)
        if record is None:
            self.check_room()
        elif record.kind != kind:
            self.mismatch(
                f"The key {key!r} was recorded as kind '{record.kind}', but the code now uses it "
                f"as '{kind}'. Give the new call a new key.",
                key,
            )
        elif record.position > self.position:
            self.position = record.position
        self.used[key] = kind
        return key, record

    def check_room(self) -> None:
        limit = self.store.policy.max_keys
        if len(self.used) >= limit:
            raise LimitExceededError(
                f"This execution has recorded {limit:,} keys, the most that durable_max_keys "
                "allows. Call ctx.continue_as_new once ctx.history_size is large, or "
                "raise the setting.",
                limit=limit,
            )

    def draft(self, key: str, kind: Kind, status: StepStatus, **fields: Any) -> Record:
        """A record that is not stored yet, placed after all others."""
        self._next_position += 1
        return Record(key, kind, status, self._next_position - 1, **fields)

    def before_new_work(self, *, side_effect: bool = False, is_catch_up: bool = False) -> None:
        """Stop the pass here if it may only replay: after a cancel, a failure or a lost claim.

        `is_catch_up` is for a write that replay makes on its way, and that takes it no further.
        """
        if self.store.in_transaction():
            raise UsageError(
                "ctx was used inside a database transaction, whose rollback would forget a step "
                "that has run. Move the call out of it; for writes that must commit with their "
                "checkpoint, use ctx.atomic or ctx.transaction."
            )
        if self.awaited_classes:
            self.check_classes()
        self.save_pins()
        if self.claim.limited and not (self.claim.ending or is_catch_up):
            self._give_back_strays()
        if self.permits and not is_catch_up:
            self.retake_permits()
        if side_effect and self._claim_is_stale():
            self.call(self.store.confirm)
            if self._claim_is_stale():  # The process was frozen while that reply was on its way.
                self.call(self.store.confirm)
        if self.claim.ending and not self.undoing:
            self.stop(Unwind())
        if not (self._progressed or self.undoing or is_catch_up) and self.on_new_work_in_handler:
            handling = sys.exc_info()[1]
            if handling is not None and handling is not self._callers_error:
                self.on_new_work_in_handler(self, handling)
        if side_effect and self.host.is_shutting_down():
            self.stop(Suspend(HAND_OVER))
        if any(hook.wants_hand_over(self) for hook in self.host.hooks):
            self.stop(Suspend(HAND_OVER))

    def close_wait(self, record: Record) -> None:
        self.before_new_work()
        self.keep(self.call(self.store.close_wait, record))

    def note_refusal(self, record: Record, invalid: Exception) -> None:
        """For `verify`: a wait's schema refuses the event that has settled it."""

    def _give_back_strays(self) -> None:
        """Permits of blocks that the code is out of, or that a retry has forgotten."""
        latest = next(reversed(self.used), "")  # It may be a block that is being entered.
        for key in self._blocks_besides([*self.permits, latest]):
            if key in self.used or self.history.get(key) is None:
                self.call(self.store.give_back, [key])

    def _blocks_besides(self, keys: Collection[str]) -> list[str]:
        tickets = self.call(self.store.tickets)
        blocks = (key for key in tickets if tickets[key].holder == Holder.BLOCK)
        in_use = keys, self.branching.other_blocks, self.branching.put_off
        return [key for key in blocks if not any(key in each for each in in_use)]

    def retake_permits(self) -> None:
        """A failure that left their blocks may have freed them. One that is held costs nothing."""
        for key, demands in self.permits.items():
            if self.claim.ending and not self.undoing:
                return
            if not self.call(self.store.take, key, Holder.BLOCK, demands):
                self.wait_in_line(Park(Status.WAITING, ticket=key))

    def wait_in_line(self, park: Park) -> NoReturn:
        """Park for a permit. A block that is not around it must not hold what it waits for.

        Nor may one be held that came after it, or tasks that nest alike could deadlock.
        """
        assert park.ticket is not None
        tickets, is_retaking = self.call(self.store.tickets), park.ticket in self.permits
        around = itertools.takewhile(park.ticket.__ne__, self.permits)
        for key in self._blocks_besides([park.ticket, *around]):
            if is_retaking or tickets[key].terms.keys() & tickets[park.ticket].terms:
                self.call(self.store.give_back, [key])
        self.stop(Suspend(park))

    def _claim_is_stale(self) -> bool:
        return self.store.monotonic() - self.claim.confirmed > FRESH_SECONDS

    def call(
        self, method: Callable[Concatenate[Claim, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call the store under this pass's claim."""
        try:
            return method(self.claim, *args, **kwargs)
        except Interrupt as interrupt:
            self.stop(interrupt)
        except StoreUnavailableError as error:
            if error.fault == "refusal":
                self.stop(StoreRefused(error))
            raise

    def text(self, value: str | LeftOut | None) -> str | None:
        """A record's value. One that the history has left out is read now, and not kept."""
        if not isinstance(value, LeftOut):
            return value
        try:
            return self.history.large.text(value, self._read)
        except ClaimLost as lost:
            self.stop(lost)

    def _read(self, keys: Sequence[str]) -> Mapping[str, large_values.Texts]:
        if isinstance(self.stopped, ClaimLost):  # Or each `finally` would wait out the outage anew.
            raise self.stopped
        try:
            return self.call(self.store.texts, keys)
        except (StoreUnavailableError, Conflict) as error:  # The task could catch these.
            raise ClaimLost(str(error)) from None

    def has_room_for_event(self, record: Record) -> bool:
        """Counts an event that the task takes, for its handle to keep."""
        size = len(self.text(record.result) or "")
        self._events_size += size
        return size <= large_values.TINY or self._events_size <= large_values.BUDGET

    def keep(self, record: Record) -> Record:
        """Note a record that the store now holds."""
        if not self._progressed and record.kind != Kind.PATCH:
            self._progressed = True
            self.began_in_a_handler = sys.exc_info()[1] is not self._callers_error
        return self.refresh(record)

    def refresh(self, record: Record) -> Record:
        """Like `keep`, for a change that takes the task no further."""
        self.history.add(record)
        self.kept.add(record.key)
        return record

    def pin(self, key: str | None, seen: str) -> None:
        """It is stored before the pass does anything that could rest on it."""
        self.pins[key] = self._unsaved_pins[key] = seen
        self._unsaved_size += len(seen)
        # A pass may take any number of events before its next new work.
        if self._unsaved_size > large_values.BUDGET and not self.store.in_transaction():
            self.save_pins()

    def save_pins(self) -> None:
        if self.branching.unsaved_order and not self.is_past:
            self.call(self.store.note_order, self.branching.unsaved_order)
            self.branching.unsaved_order = {}
        if self._unsaved_pins and not self.is_past:
            self.call(self.store.pin, self._unsaved_pins)
            for key, seen in self._unsaved_pins.items():
                if key is not None:
                    self.pins[key] = self.history.hold(self.history[key], "seen", seen)
            self._unsaved_pins, self._unsaved_size = {}, 0
        if self.output.has_unsaved:
            self.call(lambda _: self.output.save())

    def save(self, record: Record) -> Record:
        self.save_pins()
        self.call(self.store.record, record)
        return self.keep(record)


#: In a task's body: what `_inside` was when that began, since eager tasks run inside steps.
_body_began: ContextVar[object] = ContextVar("celery_durable_body", default=False)


@contextmanager
def as_a_body() -> Iterator[None]:
    token = _body_began.set(_inside.get())
    try:
        yield
    finally:
        _body_began.reset(token)


def is_in_a_body() -> bool:
    """Whether the caller is in a task's body, and in none of its steps."""
    return _body_began.get() is _inside.get()
