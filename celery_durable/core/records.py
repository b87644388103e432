"""What passes between the store and its callers. Times are microseconds on the store's clock."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypedDict

from celery_durable.core.durations import Deadline
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import Status


class Terms(NamedTuple):
    """A limit's numbers. It admits `rate` in any `period`."""

    concurrency: int | None
    rate: int | None
    period: int | None


class Demand(NamedTuple):
    """One limit, for one value. The store calls that pair a gate."""

    gate: str
    name: str
    #: As people are shown it.
    value: str | None
    terms: Terms
    #: Whether the limit was made outside any task, so that a deploy may give it new numbers.
    is_declared: bool


def load_demands(stored: Iterable[Sequence[Any]]) -> tuple[Demand, ...]:
    """From the lists that JSON has made of them."""
    demands = (Demand(*fields) for fields in stored)
    return tuple(demand._replace(terms=Terms(*demand.terms)) for demand in demands)


class Ticket(NamedTuple):
    """An execution's place at some gates: a permit, or a place in line for one."""

    id: str
    holder: str
    status: str
    #: By gate, as the store has them.
    terms: dict[str, Terms]
    place: int
    #: True only if it is certain that nobody was in line when it was taken.
    was_free: bool = False


#: By name: the text of each value, under its `labels.identity`. A name with none is taken off.
Labels = dict[str, dict[str, str]]


class Start(NamedTuple):
    """A new execution. `route` and `canvas` hold Celery's options, as JSON."""

    id: str
    task: str
    arguments: str
    fingerprint: str
    route: str = "{}"
    canvas: str = "{}"
    not_before: Deadline | None = None
    parent_id: str | None = None
    #: Whether a caller made it, as with `.delay()`, and not a parent or a trigger.
    by_caller: bool = False
    #: Whether it came as a message that was published without this library.
    is_bare: bool = False
    #: True only if its id was made up for it, so that it cannot be a repeat.
    has_new_id: bool = False
    #: The plain task that `task` is to run, if it is the wrapper for those.
    plain_task: str | None = None
    #: Whether it gets no timer and no hint, and so stays `pending` until it is woken.
    is_held_back: bool = False
    #: The task's own limits, for which it gets in line at once. Its claim would do that too.
    demands: tuple[Demand, ...] = ()
    #: Its task's `merge=`, and its value. See `merging.Merge`.
    merge: str | None = None
    labels: Labels | None = None

    def dump(self) -> str:
        """For a start that is kept until its turn comes."""
        when = self.not_before and vars(self.not_before)
        fields = {name: getattr(self, name) for name in _KEPT}
        return json.dumps({**fields, "not_before": when}, ensure_ascii=False)

    @classmethod
    def load(cls, text: str) -> Start:
        fields = json.loads(text)
        when = fields["not_before"] and Deadline(**fields["not_before"])
        fields["demands"] = load_demands(fields["demands"])
        return cls(**{name: fields[name] for name in _KEPT}, not_before=when)


_KEPT = ("id", "task", "arguments", "fingerprint", "route", "canvas", "merge", "demands", "labels")


#: The durable task in which a plain one runs.
PLAIN = "celery_durable.run_child"
#: The canvas of an execution whose task raised Celery's `Ignore`: nothing follows its end.
IGNORED = '{"ignored":true}'


#: Celery hears of a caller's start (as `task-sent`), and of `executions.retry` (as PENDING).
#: For a start that is `queued` for a limit, that is all: no worker is sent anything.
HintReason = Literal["start", "queued", "retry", "wake"]
STARTS = ("start", "queued")


class Hint(NamedTuple):
    """A broker message that asks a worker to look at an execution. It may be lost or doubled."""

    id: str
    task: str
    route: str
    reason: HintReason = "wake"


class Overdue(NamedTuple):
    """A runnable execution. `hinted_at` is set if a hint was sent, but no worker claimed it."""

    hint: Hint
    hinted_at: int | None


@dataclass
class Claim:
    """The right to write to one execution, and the row as the holder last saw it."""

    id: str
    token: int
    task: str
    status: str
    arguments: str
    route: str
    canvas: str
    result: str | None
    error: str | None
    #: `failed` or `cancelled`, once that is decided. Undos then run, but no new step starts.
    ending: str | None
    #: Rises whenever someone else settles one of its waits or cancels it.
    version: int
    passes: int
    retries: int
    #: How many workers have died with it since its last checkpoint.
    recoveries: int
    #: Calls of `executions.retry`.
    restarts: int
    #: Rises when the history is cleared, so that idempotency keys and child ids are new.
    generation: int
    parent_id: str | None
    #: The key that it last parked on.
    parked_on: str | None
    created_at: int
    now: int
    #: Notes that passes leave for later ones. See `engine.recall`, `engine.tries` and `unread`.
    seen: str | None = None
    tries: str | None = None
    unread: str | None = None
    #: See `tokens`.
    tokens: str | None = None
    #: Whether it may have tickets for limits, and those by key, once `Store.tickets` has read them.
    limited: bool | None = None
    tickets: dict[str, Ticket] | None = None
    merge: str | None = None
    #: The number of the last item of its output, and the size of all of them.
    emitted: int | None = None
    emitted_size: int | None = None
    #: The digests of its labels, by name, once `Store.labels` has read them.
    labels: dict[str, set[str]] | None = None
    #: The `per` values of its steps' limits. They go with the next permit, to spare a round trip.
    unsaved_labels: Labels = field(default_factory=dict)
    #: True only if it is certain that nothing is recorded yet.
    is_fresh: bool = False
    #: The store's reply with its history, if that came with the claim and has yet to be used.
    read_ahead: Any = None
    #: A key that was seen to be unsettled under the row's lock, and the `version` at that moment.
    still_open: tuple[str, int] | None = None
    #: False if nobody is to be told of its completion, which then needs no second write.
    reports: bool = True
    #: Whether its function has just raised Celery's `Ignore`, so that its completion is `IGNORED`.
    is_ignoring: bool = False
    #: When the store last confirmed this claim, on `Store.monotonic`.
    confirmed: float = 0
    #: When a checkpoint last renewed the lease, on the same clock.
    renewed: float = 0
    #: The streams whose turns were left out of its history, each with the last of those.
    backlogs: dict[str, int] = field(default_factory=dict)
    #: For each long inbox of one event name, and each filter: how far nothing is left to take.
    bookmarks: dict[str, dict[str, int]] = field(default_factory=dict)
    #: The outcomes that the store has refused to record. See `engine.refusals`.
    unsaved: list[Record] = field(default_factory=list)
    #: The carried streams whose turns the store has dropped, as they now take other events.
    emptied: frozenset[str] = frozenset()
    #: The numbers of the events that the task has come to for the first time.
    taken: set[int] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Stands for a recorded value that is in the store, but not in memory. `Pass.text` gives it."""

    key: str
    field: str
    size: int

    def __str__(self) -> str:
        # PyMySQL would otherwise store this object's description in the value's place.
        raise TypeError(f"The {self.field} of {self.key!r} was used before it was read.")


#: The fields of a record that may be large.
VALUES = ("result", "error", "seen")


class Record(NamedTuple):
    """What is stored under a key."""

    key: str
    kind: str
    status: str
    position: int
    result: str | LeftOut | None = None
    error: str | LeftOut | None = None
    attempts: int = 0
    deadline: int | None = None
    #: True until a subscription has looked through the events that are already stored.
    scanning: bool = False
    event_seq: int | None = None
    event_id: str | None = None
    sent_at: int | None = None
    #: A step's attempts before a retry last cleared it, or a stream's turns before it was carried.
    #: For a child, the `Resume` that a retry has asked for.
    spent: int = 0
    undoable: bool = False
    child_id: str | None = None
    #: What passes have made of `result`. See `engine.recall`.
    seen: str | LeftOut | None = None
    #: Its place among the outcomes of an async body's branches. See `engine.branches.order`.
    handed: int | None = None
    #: For how many microseconds a step's last attempt ran.
    duration: int | None = None


class Resume(IntEnum):
    """Which ends of a child a retry of its parent clears."""

    NONE = 0
    FAILED = 1
    FAILED_OR_CANCELLED = 2


#: The position of a record that `continue_as_new` carried over, until the code takes it up.
CARRIED = -1
#: The note in an execution's `tries` that keeps the outcomes whose records the store refused.
UNSAVED = "unsaved"


class Interest(NamedTuple):
    """The events that a subscription takes."""

    event: str
    filter: Filter
    lookback: int | None = None
    addressed_only: bool = False
    typed: bool = False
    #: For a wait that begins with its subscription.
    timeout: Deadline | None = None
    #: For a stream: how many turns it needs by now. It leaves the rest of a mailbox where it is.
    turns: int | None = None


class Group(NamedTuple):
    """The keys that `wait_any` or `wait_all` is waiting for."""

    keys: Sequence[str]
    every: bool


class Park(NamedTuple):
    """Why a pass gives up its claim, and what lets the execution run again."""

    status: Status
    key: str | None = None
    until: Deadline | None = None
    group: Group | None = None
    #: Whether the pass knows that the execution is ending, and parks between undos.
    undoing: bool = False
    #: The key of the ticket that it waits for.
    ticket: str | None = None
    #: For an async body with branches: what each waits for. Any of them lets the execution run.
    branches: tuple[Park, ...] = ()

    @property
    def tickets(self) -> list[str]:
        return [each.ticket for each in self.branches or [self] if each.ticket is not None]


#: Waits for nothing, so that another worker goes on at once.
HAND_OVER = Park(Status.PENDING)


class NextRun(NamedTuple):
    """After a task's retry or `continue_as_new`: its arguments and route, and when it is due."""

    arguments: str
    route: str
    until: Deadline
    #: False for a retry that does not count in `retries`, as after Celery's `Reject`.
    counts: bool = True
    #: Those of its arguments, if they are new.
    labels: Labels | None = None


class Envelope(NamedTuple):
    """An event on its way into the store."""

    #: Names this one send, so that a write that is retried knows its own row.
    send_id: str
    name: str
    payload: str
    addressee: str | None
    event_id: str
    #: Whether the payload has passed its schema.
    checked: bool
    #: A JSON object of the sender's message headers, such as its trace. Triggers pass them on.
    headers: str | None = None
    #: If it was sent to a signature: the `Start` for when its value has no execution.
    start: str | None = None


class _OfSendOrStart(TypedDict, total=False):
    #: Only if `to=` was a signature.
    execution_id: str


class Receipt(_OfSendOrStart):
    """What became of an event."""

    event_id: str
    status: str
    matched: int
