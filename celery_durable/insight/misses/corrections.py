"""Changing a plain payload so that a filter takes it, and keeping all else that it has."""

from __future__ import annotations

import copy
from decimal import Decimal
from typing import Any

from celery_durable.core.filters.conditions import MISSING, ORDERINGS, Condition, as_number, look_up
from celery_durable.core.filters.matcher import Filter
from celery_durable.insight.misses.fields import (
    Field,
    as_a_number,
    is_same,
    look_alike,
    unwrapped,
)


def respelt(wanted: Filter, payload: Any) -> Any:
    """With each of the filter's fields in its place, where the payload has it in another."""
    if wanted.matches(payload):
        return copy.deepcopy(payload)
    payload = copy.deepcopy(unwrapped(payload))
    for condition in wanted.conditions:
        is_lacking = look_up(payload, condition.path) is MISSING and not condition.accepts(MISSING)
        if is_lacking and (alike := look_alike(condition, payload)):
            payload = moved(payload, alike, condition.path)
    return payload


def moved(payload: Any, field: Field, path: str) -> Any:
    if not field.place:
        return put({}, path, field.value)
    parent = _at(payload, field.place[:-1])
    del parent[field.place[-1]]
    # A field in an envelope, such as "data", has the rest of the payload beside it.
    envelope = field.place[: max(len(field.place) - len(path.split(".")), 0)]
    if envelope and isinstance(inner := _at(payload, envelope), dict):
        outer = payload.items() if isinstance(payload, dict) else ()
        payload = {**{key: value for key, value in outer if key != envelope[0]}, **inner}
    return put(payload, path, field.value)


def _at(payload: Any, place: tuple[Any, ...]) -> Any:
    for key in place:
        payload = payload[key]
    return payload


def put(payload: Any, path: str, value: Any) -> Any:
    """Changes the payload, and gives it. MISSING removes the field."""
    key, _, rest = path.partition(".")
    if isinstance(payload, list) and key.isdecimal() and int(key) < len(payload):
        payload[int(key)] = put(payload[int(key)], rest, value) if rest else value
        return payload
    payload = payload if isinstance(payload, dict) else {}
    if rest and path not in payload:
        payload[key] = put(payload.get(key), rest, value)
    elif value is MISSING:
        payload.pop(path, None)
    else:
        payload[path] = value
    return payload


def corrected(wanted: Filter, payload: Any) -> Any:
    """Values that the filter would refuse are replaced by ones that it takes."""
    payload = respelt(wanted, payload)
    for path in dict.fromkeys(each.path for each in wanted.conditions):
        conditions = [each for each in wanted.conditions if each.path == path]
        found = look_up(payload, path)
        for value in [found, *_choices(conditions, found)]:
            if all(each.accepts(value) for each in conditions):
                payload = payload if value is found else put(payload, path, value)
                break
    return payload


def _choices(conditions: list[Condition], found: Any) -> list[Any]:
    """Values that may meet all the conditions on one field, the nearest to `found` first."""
    listed = [v for each in conditions if each.op in ("$eq", "$prefix") for v in each.operand]
    same = [value for value in listed if is_same(value, found)]
    bounds = [each.operand for each in conditions if each.op in ORDERINGS]
    numbers = [value for bound in bounds for value in (bound, bound + 1, bound - 1, bound * 2)]
    if exact := [number for number in map(as_number, bounds) if number is not None]:
        numbers.append((max(exact) + min(exact)) / 2)
    if bounds and (number := as_a_number(found)) is not None:
        same.append(int(number) if number == int(number) else number)
    return [*same, *listed, *numbers, "", "example", Decimal(0), MISSING]
