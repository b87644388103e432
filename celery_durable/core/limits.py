"""`Limit`: how many at once, and how fast, across all workers."""

from __future__ import annotations

import copy
import inspect
import json
import re
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import NamedTuple

from celery_durable.core.durations import parse_duration, to_micros
from celery_durable.core.logs import subject
from celery_durable.core.names import brief, check_name
from celery_durable.core.per import WHOLE, Paths, Per, Value
from celery_durable.core.records import Demand, Terms
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError

MOST = 10**9
#: In one list.
MOST_LIMITS = 16

_RATE = re.compile(r"\s*(\d{1,3}(?:[,_]\d{3})+|\d{1,12})\s*(?:/|\bper\b)\s*(\S.*)", re.IGNORECASE)
_RATE_FORMS = 'Write a whole number for each period, such as "10/s", "100/m", "5000/h" or "3/10m".'

#: Those made outside any task, as on import: the numbers that this deploy stands for.
_declared: weakref.WeakValueDictionary[int, Limit] = weakref.WeakValueDictionary()


class Rule(NamedTuple):
    """A limit, parsed."""

    name: str
    terms: Terms
    per: Per
    #: None if `per` is to find it.
    value: Value | None
    is_declared: bool


@dataclass(frozen=True, eq=False)
class Limit:
    """Holds for all that use its name. With `per` or `of`, each value has a limit of its own.

    Values compare as in filters, so 42 is "42". Like any task option, `limit` may come from a base
    class or `task_annotations`. On a step, a backoff holds no permit, and a replay takes none.

    New numbers reach those who wait within seconds of a new worker's start, and stop nobody who is
    running. If a deploy removes or renames a module-level limit, its waiters are woken, and go on
    under the new code. For a limit that is made in the task, a starting worker has the first in
    each line ask again, for up to 1,000 values; if it is removed, its line drains at the old pace.
    """

    name: str
    concurrency: int | None = None
    rate: str | None = None
    per: Paths = None
    _rule: Rule = field(init=False)

    def __post_init__(self) -> None:
        name = check_name(self.name, "name of a limit")
        owner = f"The limit {brief(name)}"
        if self.concurrency is None and self.rate is None:
            raise UsageError(f'{owner} limits nothing. Give it concurrency=5, rate="10/s" or both.')
        terms = Terms(_parse_concurrency(self.concurrency, owner), *_parse_rate(self.rate, owner))
        per = Per.parse(self.per, owner)
        self._follow(Rule(name, terms, per, None if per.paths else WHOLE, subject.get() is None))

    def _follow(self, rule: Rule) -> None:
        vars(self).update(name=rule.name, _rule=rule)
        if subject.get() is None:
            _declared[id(self)] = self

    def of(self, value: object) -> Limit:
        """This limit for one value, such as an account's id, whatever its `per`."""
        narrowed = copy.copy(self)
        narrowed._follow(self._rule._replace(value=Value.given(value, self._rule.per.owner)))
        return narrowed

    def __repr__(self) -> str:
        given = {"concurrency": self.concurrency, "rate": self.rate, "per": self.per}
        options = "".join(f", {name}={it!r}" for name, it in given.items() if it is not None)
        value = self._rule.value
        of = f".of({value.shown!r})" if value and value.tokens else ""
        return f"Limit({self.name!r}{options}){of}"


Limits = Limit | Sequence[Limit]


def _parse_concurrency(given: object, owner: str) -> int | None:
    if given is None:
        return None
    if isinstance(given, str) and re.fullmatch(r"\s*\d{1,12}\s*", given):  # From the environment.
        given = int(given)
    if isinstance(given, bool) or not isinstance(given, int) or not 1 <= given <= MOST:
        hint = " A rate goes in rate=." if isinstance(given, str) and "/" in given else ""
        raise UsageError(
            f"{owner} has concurrency={brief(given)}. Give a whole number from 1 to {MOST:,}.{hint}"
        )
    return int(given)


def _parse_rate(given: object, owner: str) -> tuple[int | None, int | None]:
    if given is None:
        return None, None
    problem = f"{owner} has rate={brief(given)}"
    if not (found := _RATE.fullmatch(given.strip()) if isinstance(given, str) else None):
        raise UsageError(f"{problem}, which is no rate. {_RATE_FORMS}")
    count, period = int(re.sub("[,_]", "", found[1])), found[2]
    if not 1 <= count <= MOST:
        raise UsageError(f"{problem}. Let it admit from 1 to {MOST:,} in each period.")
    try:
        seconds = parse_duration(f"1{period}" if period[0].isalpha() else period, "period")
    except UsageError as error:
        raise UsageError(f"{problem}. {error}") from None
    if seconds < 0.001 or not re.search(r"[^\W\d]", period):
        raise UsageError(f"{problem}, whose period needs a unit and a length. {_RATE_FORMS}")
    return count, to_micros(seconds)


def as_list(given: object) -> tuple[Limit, ...]:
    limits = tuple(given) if isinstance(given, (list, tuple)) else (given,)
    for each in limits:
        if not isinstance(each, Limit):
            raise UsageError(
                f'A limit must be a Limit("name", concurrency=5) or a list of those, not '
                f"{brief(each)}."
            )
    if len(limits) > MOST_LIMITS:
        raise UsageError(
            f"{len(limits):,} limits cannot be taken together. Give at most {MOST_LIMITS}, or one "
            "wider limit."
        )
    return limits


def in_option(given: object) -> tuple[Limit, ...]:
    """Celery makes any option an attribute, so a `limit=` of another type may be the user's own."""
    members = given if isinstance(given, (list, tuple, set)) else [given]
    return as_list(given) if any(isinstance(each, Limit) for each in members) else ()


def per_paths(limits: Iterable[Limit]) -> list[str]:
    rules = (limit._rule for limit in limits)
    return [path for rule in rules if rule.value is None for path in rule.per.paths]


def check_for_task(limits: Sequence[Limit], task: str, signature: inspect.Signature) -> None:
    """Refuse what no arguments could make right."""

    def stand_in(per: Per) -> Value:
        per.check(task, signature)
        return Value(per.paths, None)

    _demands(
        (limit._rule for limit in limits), stand_in, lambda value, name: repr((name, value.tokens))
    )


def demands_of(
    limits: Sequence[Limit], find: Callable[[Per], Value], values: Values
) -> tuple[Demand, ...]:
    """One for each limit and value, in the order in which the store locks them."""
    return _demands((limit._rule for limit in limits), find, partial(Value.digest, values=values))


def _demands(
    rules: Iterable[Rule], find: Callable[[Per], Value], gate_of: Callable[[Value, str], str]
) -> tuple[Demand, ...]:
    demands: dict[str, Demand] = {}
    for rule in rules:
        value = rule.value or find(rule.per)
        gate = gate_of(value, rule.name)
        demand = Demand(gate, rule.name, value.shown, rule.terms, rule.is_declared)
        if demands.setdefault(gate, demand).terms != demand.terms:
            raise UsageError(
                f"The limit {brief(rule.name)} is in one list twice, with different numbers. Give "
                "each its own name."
            )
    return tuple(demands[gate] for gate in sorted(demands))


def for_trigger(limits: Sequence[Limit], signature: inspect.Signature) -> str | None:
    """What a dispatcher, which may lack the task's code, needs to put its starts in line."""
    rules = [limit._rule for limit in limits]
    return json.dumps([next(iter(signature.parameters)), rules], default=astuple) if rules else None


def triggered_demands(stored: str, payload: object, values: Values) -> tuple[Demand, ...]:
    """None at all unless the payload has each value. Else the claim finds it, or refuses."""
    parameter, fields = json.loads(stored)
    rules = (
        Rule(name, Terms(*terms), Per(*per), value and Value(*value), is_declared)
        for name, terms, per, value, is_declared in fields
    )
    try:
        return _demands(
            rules,
            lambda per: per.value_in({parameter: payload}),
            partial(Value.digest, values=values),
        )
    except UsageError:
        return ()


def declared() -> dict[str, set[Terms]]:
    """By name."""
    found: dict[str, set[Terms]] = {}
    for reference in _declared.valuerefs():
        if limit := reference():
            found.setdefault(limit.name, set()).add(limit._rule.terms)
    return found


def declared_terms() -> dict[str, Terms]:
    """A name that has several is left out."""
    return {name: terms.pop() for name, terms in declared().items() if len(terms) == 1}
