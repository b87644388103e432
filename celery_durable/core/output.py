"""An execution's output: what is stored for it, and what a follower is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

#: The cap. Past either, an execution's oldest items are dropped.
MOST_ITEMS = 100_000
MOST_SIZE = 64 * 2**20


@dataclass(frozen=True)
class Output:
    """One value that an execution has emitted.

    `step` is the key of the step or undo that emitted it, and `attempt` counts that step's runs
    from 1 in each `epoch`. Both are None for the body. A higher attempt takes the place of what
    that step said in the same epoch, also after `executions.retry`.
    """

    value: Any
    #: As `after=`, it gives all that came after this one.
    cursor: str
    #: The key of the step that emitted it, and which run of its function. None for the body.
    step: str | None
    attempt: int | None
    #: From 1. It rises at `continue_as_new` and `replace`, after which keys are used anew.
    epoch: int


class Item(NamedTuple):
    """An execution's items are numbered from 1, with no gap."""

    number: int
    #: The size of all earlier values together.
    size_before: int
    value: str
    step: str | None
    attempt: int | None
    #: The store fills it in.
    epoch: int | None = None

    @property
    def size_so_far(self) -> int:
        return self.size_before + len(self.value)


class Reply(NamedTuple):
    """The answer to an `Event`, which the first three fields name. It has a value or an error."""

    event: str
    event_id: str
    sent_at: int
    value: str | None
    error: str | None


class Mark(NamedTuple):
    """What later passes must know of an item, even once the cap has dropped it."""

    number: int
    #: The step that emitted it, or the last key that the body had come to.
    key: str
    #: For the first item of a step's run.
    attempt: int | None = None
    #: For an item of the body's. See `engine.output.repeats`.
    note: str | None = None
