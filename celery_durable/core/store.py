"""What a pass needs from storage."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from celery_durable.core.durations import Deadline
from celery_durable.core.history import History
from celery_durable.core.maps import Member, Tally
from celery_durable.core.output import Item, Mark, Reply
from celery_durable.core.policy import Policy
from celery_durable.core.records import (
    Claim,
    Demand,
    Envelope,
    Group,
    Interest,
    Labels,
    NextRun,
    Park,
    Record,
    Start,
    Ticket,
)
from celery_durable.core.states import Holder, Status
from celery_durable.core.values.boundary import Values


class Store(Protocol):
    """`backends.store` implements this. Each call outlasts a short outage.

    Nothing is written unless the claim still holds, or else `ClaimLost` is raised (except by
    `set_progress`). Most calls also update the claim's `now`, `ending` and `error`; the plain reads
    and the one-statement `park` do not.
    """

    policy: Policy

    @property
    def values(self) -> Values: ...

    def monotonic(self) -> float:
        """This process's clock, in seconds."""

    def history(self, claim: Claim, /) -> History:
        """All that is recorded, but for the turns of `claim.backlogs` and values past a budget."""

    def texts(self, claim: Claim, /, keys: Sequence[str]) -> Mapping[str, dict[str, str]]:
        """The values under these keys, by field. It reads only while the claim holds."""

    def confirm(self, claim: Claim, /) -> None:
        """Check that the claim holds."""

    def records(self, claim: Claim, /, keys: Sequence[str]) -> list[Record]:
        """What is recorded under these keys."""

    def peek(self, claim: Claim, /) -> None:
        """Like `confirm`, but without taking a lock."""

    def set_progress(self, claim: Claim, /, value: str) -> None: ...

    def labels(self, claim: Claim, /) -> dict[str, set[str]]:
        """The digests under each name."""

    def set_labels(self, claim: Claim, /, new: Labels) -> None:
        """Replace those of these names. Under a lost claim, do nothing."""

    def pin(self, claim: Claim, /, seen: Mapping[str | None, str]) -> None:
        """Store the `seen` of these keys. None stands for the arguments."""

    def append_output(self, claim: Claim, /, items: Sequence[Item], marks: Sequence[Mark]) -> None:
        """Store those that are new, and drop the oldest if that passes the cap."""

    def output_marks(self, claim: Claim, /) -> list[Mark]: ...

    def has_own_connections(self) -> bool:
        """Whether this thread, which the library has started, can use the store by itself."""

    def note_order(self, claim: Claim, /, handed: Mapping[str, int]) -> None:
        """Store the `handed` of these keys."""

    def resume_child(
        self, claim: Claim, /, record: Record, interest: Interest, ahead: int
    ) -> Record:
        """After a retry: run a child again if that is called for, and take its latest end.

        `ahead` is the last recorded position, or 0 if the pass has come to it.
        """

    def store_map(
        self, claim: Claim, /, head: Record, tally: Tally, members: Sequence[Member]
    ) -> Record:
        """Put all of a map's children in line. None starts yet."""

    def advance_map(self, claim: Claim, /, head: Record, asked: Tally) -> Record:
        """Start those that there is room for. After a retry, some run again."""

    def record_and_send(self, claim: Claim, /, record: Record, envelope: Envelope) -> None:
        """Store an event together with the record that says so."""

    def record_and_reply(self, claim: Claim, /, record: Record, reply: Reply) -> bool:
        """Likewise for a reply. False if its event has a different one already, which stands."""

    def close_wait(self, claim: Claim, /, record: Record) -> Record: ...

    def withdraw_wait(self, claim: Claim, /, record: Record) -> bool:
        """Close a wait that nobody will read. True if its event went back to the inbox."""

    def forget_wait(self, claim: Claim, /, record: Record) -> None:
        """Delete a closed wait, so that its key can open a new one."""

    def continue_as_new(
        self, claim: Claim, /, fresh: NextRun, read: Collection[str], turns: Mapping[str, int]
    ) -> bool:
        """Clear the history, but for open streams and unread events. False if cancelled."""

    def replace(
        self, claim: Claim, /, successor: Start, read: Collection[str], turns: Mapping[str, int]
    ) -> bool:
        """Give the id to another task, with an empty history. False if cancelled."""

    def record(self, claim: Claim, /, record: Record) -> None:
        """Store a step's outcome. Its permit goes too, unless this joins the step's transaction."""

    def step_transaction(self) -> AbstractContextManager[Any]:
        """Gives a connection. A `record` inside the block commits with what was written on it."""

    def transaction_turn(self) -> AbstractContextManager[Any]:
        """To be held around a step's transaction."""

    def check_key(self, claim: Claim, /, key: str) -> None:
        """Raise the refusal that a record with this key would meet."""

    def in_transaction(self) -> bool:
        """Whether this thread has a transaction open that a write would join."""

    def recorded(self, claim: Claim, /, key: str) -> Record | None:
        """What is committed under a key."""

    def subscribe(
        self, claim: Claim, /, record: Record, interest: Interest, start: Start | None = None
    ) -> Record:
        """Open a subscription and offer it the stored events that it may take."""

    def poll(
        self, claim: Claim, /, record: Record, timeout: Deadline | None, group: Group | None = None
    ) -> Record:
        """Fix a wait's deadline if it has none, and time it out if that has passed."""

    def reject(self, claim: Claim, /, record: Record, reason: str) -> Record:
        """Reopen a wait whose event failed the waiter's schema."""

    def tickets(self, claim: Claim, /) -> Mapping[str, Ticket]:
        """By key. One that is waiting may have been admitted since."""

    def take(self, claim: Claim, /, key: str, holder: Holder, demands: Sequence[Demand]) -> bool:
        """Take a permit for all of these limits, or else a place in line and give False."""

    def give_back(
        self, claim: Claim, /, keys: Collection[str], demands: Sequence[Demand] = ()
    ) -> None:
        """Drop these tickets, and admit who is next, by the numbers of `demands` if given."""

    def park(self, claim: Claim, /, park: Park) -> bool:
        """Give up the claim. False, with the claim kept, if there is no more reason to wait."""

    def back_off(self, claim: Claim, /, retry: NextRun, blamed: Collection[str]) -> bool:
        """Let the `blamed` steps run again, and park. False, with the claim kept, if cancelled."""

    def mark_failing(self, claim: Claim, /, error: str, blamed: Collection[str]) -> None:
        """Decide that the execution fails, unless it is already ending."""

    def amend(self, claim: Claim, /, field: Literal["error", "tokens"], text: str) -> None:
        """Replace that field of an execution that is ending."""

    def finish(self, claim: Claim, /, status: Status, result: str | None, subscribed: bool) -> bool:
        """End the execution, keeping the claim to report it. False if a cancel came first."""
