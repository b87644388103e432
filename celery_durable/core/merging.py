"""`merge=`: what a start does when its value already has an execution.

Under any rule:

- A value of `None` is refused, or unrelated starts would merge.
- A task that merges can be another's `link`, but cannot be a child or a replacement.
- A trigger's starts merge in the order of their events. If a payload lacks the value, an execution
  fails and says so. With an `EventType`, every item of a batch is validated.
- A bare message that merges, as from `send_task`, ends as `REVOKED` under its own id, with the
  execution that took it in the reason. One that is revoked or has expired changes nothing.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from celery_durable.core.durations import Duration, parse_duration, to_micros
from celery_durable.core.filters.conditions import token
from celery_durable.core.names import brief
from celery_durable.core.per import Paths, Per, Value
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError


class Merge(NamedTuple):
    """A rule as it is stored, and the value that it is applied to. Durations are microseconds."""

    kind: Literal["unique", "debounce", "batch"]
    replace: bool = False
    within: int | None = None
    period: int = 0
    max_wait: int | None = None
    size: int = 0
    #: Names the task and its value, which only the labels show: this is never encrypted.
    digest: str = ""
    #: The `send_id` of the event for which the execution was started.
    started_for: str | None = None
    #: Where the events are that earlier executions have left for it, if there were many.
    mailbox: str | None = None
    #: Its waits hold copies of events that were passed on, which a retry would read again.
    has_stale_copies: bool = False

    @classmethod
    def load(cls, text: str | None) -> Merge:
        stored = json.loads(text or "")
        return cls(**{name: stored[name] for name in cls._fields if name in stored})

    def dump(self) -> str:
        defaults = self._field_defaults
        given = {name: it for name, it in self._asdict().items() if it != defaults.get(name)}
        return json.dumps(given, separators=(",", ":"))

    def of(self, task: str, value: Value, values: Values) -> Merge:
        # With the kind, so that after a deploy no start merges into an execution of another kind.
        return self._replace(digest=value.digest(f"{self.kind} {task}", values))

    def at_once(self) -> Merge:
        """For eager mode, which waits for no countdown either."""
        return self if self.kind == "unique" else self._replace(period=0, max_wait=0)

    @property
    def takes_events(self) -> bool:
        return self.kind == "unique" and not self.replace and self.within is None


def value_to_merge_by(per: Per, plain: object, where: str = "the task's arguments") -> Value:
    value = per.value_in(plain, where)
    if set(value.tokens) == {token(None)}:
        raise UsageError(
            f"{per.owner} has per={brief(', '.join(per.paths))}, which is None in {where}. All "
            "such starts would merge, though they have nothing in common. Pass a value."
        )
    return value


@dataclass(frozen=True)
class Rule:
    _per: Per = field(init=False, repr=False, compare=False)
    _merge: Merge = field(init=False, repr=False, compare=False)

    def _keep(self, per: Paths, merge: Merge) -> None:
        vars(self).update(_per=Per.parse(per, type(self).__name__), _merge=merge)

    def _micros(self, name: str, value: object) -> int:
        micros = to_micros(parse_duration(value, f"{name} of {type(self).__name__}"))
        if not micros:
            raise UsageError(
                f"{type(self).__name__} has {name}={brief(value)}, which leaves no time to merge "
                f'in. Give a duration, as in {name}="10s".'
            )
        return micros


@dataclass(frozen=True)
class Unique(Rule):
    """One live execution for each value. A later start joins it, or with `replace` cancels it.

    Once the live one is failing or cancelled, a start goes to a successor, which begins after the
    undos. With `within`, a start also joins one that has completed, for that long from its start. A
    `countdown` or `eta` delays only a new execution.

    A task that starts itself only joins itself, with a warning: use `ctx.continue_as_new`.
    """

    per: Paths = None
    replace: bool = False
    within: Duration | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.replace, bool):
            raise UsageError(f"Unique has replace={brief(self.replace)}. Give True or False.")
        if self.replace and self.within is not None:
            raise UsageError(
                "Unique has both replace=True, by which a later start cancels the execution, and "
                "within=, by which it joins it. Leave one out."
            )
        within = None if self.within is None else self._micros("within", self.within)
        self._keep(self.per, Merge("unique", self.replace, within))


@dataclass(frozen=True)
class Debounce(Rule):
    """Runs with the latest arguments, once no start has come for `period`.

    A later start also replaces the options. `max_wait` counts from the first start. An execution
    that is in line for its limit has not begun, so a start takes it out of the line until it is
    due. `countdown` and `eta` are refused.
    """

    period: Duration
    per: Paths = None
    max_wait: Duration | None = None

    def __post_init__(self) -> None:
        period = self._micros("period", self.period)
        max_wait = None if self.max_wait is None else self._micros("max_wait", self.max_wait)
        if max_wait is not None and max_wait < period:
            raise UsageError(
                f"Debounce has max_wait={brief(self.max_wait)}, which is shorter than its period, "
                f"{brief(self.period)}. Raise max_wait, or leave it out."
            )
        self._keep(self.per, Merge("debounce", period=period, max_wait=max_wait))


@dataclass(frozen=True)
class Batch(Rule):
    """Each start adds one item. The task gets `size` of them, or those that came in `max_wait`.

    `per` is a path into one item, and the options are the first start's. A batch closes early if
    the next item would take it past `durable_max_value_bytes`. One that is in line for its limit
    has not begun, and goes on gathering. `countdown` and `eta` are refused.
    """

    size: int
    max_wait: Duration
    per: Paths = None

    def __post_init__(self) -> None:
        if type(self.size) is not int or self.size < 1:
            raise UsageError(
                f"Batch has size={brief(self.size)}. Give the most items for one execution, as a "
                "whole number from 1 up."
            )
        max_wait = self._micros("max_wait", self.max_wait)
        self._keep(self.per, Merge("batch", max_wait=max_wait, size=self.size))
