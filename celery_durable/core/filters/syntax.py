"""Checks a filter as a user wrote it, and flattens it into conditions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from celery_durable.core.filters.conditions import OPERATORS, ORDERINGS, as_number, token
from celery_durable.core.names import brief, did_you_mean, is_instance, is_lazy_text
from celery_durable.core.values.tags import MAX_DEPTH
from celery_durable.errors import LimitExceededError, UsageError

MAX_COMBINATIONS = 1_000

_LISTS = (list, tuple, set, frozenset)


def flatten(spec: object) -> list[list[Any]]:
    """Give `[path, operator, operand]` for each condition, in a fixed order."""
    if not isinstance(spec, Mapping):
        raise UsageError(
            f"A filter must be a dict such as {{'order_id': 42}}, not {type(spec).__name__} "
            f"({brief(spec)}). It is stored, and matched in other processes."
        )
    found: dict[tuple[str, str], Any] = {}
    combinations = 1
    for path, op, value in _entries(spec, ""):
        if (path, op) in found:
            raise _refusal(path, "is given twice. Give it once; a list means any of its values.")
        operand = found[path, op] = _operand(path, op, value)
        combinations *= len(operand) if op == "$eq" else 1
        if combinations > MAX_COMBINATIONS:
            raise _too_many(path, "combinations of values")
        if len(found) > MAX_COMBINATIONS:
            raise _too_many(path, "conditions")
    return [[path, op, found[path, op]] for path, op in sorted(found)]


def _entries(spec: Mapping[Any, Any], parent: str) -> Iterator[tuple[str, str, Any]]:
    for given, value in spec.items():
        key = _key(given, parent)
        if key.startswith("$"):
            yield parent, _operator(key, parent), value
            continue
        path = f"{parent}.{key}" if parent else key
        if path.count(".") >= MAX_DEPTH:
            raise LimitExceededError(
                f"The filter is nested more than {MAX_DEPTH} deep at {brief(path)}. Flatten it.",
                limit=MAX_DEPTH,
            )
        if "" in key.split("."):
            raise _refusal(path, "has an empty part. Write a path like 'order.id'.")
        if ".$" in key:
            raise _refusal(path, "has an operator in its path. Write like {'total': {'$gt': 5}}.")
        if not isinstance(value, Mapping):
            yield path, "$eq", value
        elif value:
            yield from _entries(value, path)
        else:
            raise _refusal(path, "is an empty dict. Give a value, or {'$exists': True}.")


def _key(given: object, parent: str) -> str:
    key = _plain(given)
    if type(key) in (str, int) or isinstance(key, UUID):
        return str(key)
    where = f" under {brief(parent)}" if parent else ""
    raise UsageError(f"The filter's key {brief(given)}{where} is not a field name. Use text.")


def _operator(key: str, path: str) -> str:
    if key not in OPERATORS:
        where = f" at {brief(path)}" if path else ""
        is_any_of = key in ("$in", "$or")
        suggestion = " A plain list means any of." if is_any_of else did_you_mean(key, OPERATORS)
        raise UsageError(
            f"The filter has the unknown operator {brief(key)}{where}.{suggestion} "
            f"The operators are {', '.join(OPERATORS)}."
        )
    if not path:
        raise UsageError(
            f"The filter's {key} has no field. Put it under one, like {{'total': {{'{key}': 5}}}}."
        )
    return key


def _operand(path: str, op: str, given: Any) -> Any:
    if op == "$exists":
        if not isinstance(given, bool):
            raise _refusal(path, f"has $exists: {brief(given)}. Give True or False.")
        return given
    if op in ORDERINGS:
        number = _plain(given)
        if as_number(number) is None:
            raise _refusal(
                path,
                f"has {op}: {brief(given)}, but ordering compares finite numbers only. "
                "Give an int, a float or a Decimal.",
            )
        return number
    values: dict[str, Any] = {}
    for each in given if isinstance(given, _LISTS) else [given]:
        value = _plain(each)
        if op == "$prefix" and not isinstance(value, str):
            raise _refusal(path, f"has $prefix: {brief(value)}. Give text.")
        values.setdefault(value if op == "$prefix" else _token(path, value), value)
        if len(values) > MAX_COMBINATIONS:
            raise _too_many(path, "combinations of values")
    if not values:
        raise _refusal(path, "has an empty list. Give at least one value, or leave the field out.")
    return [values[name] for name in sorted(values)]


def _token(path: str, value: Any) -> str:
    if (text := token(value)) is not None:
        return text
    if isinstance(value, (float, Decimal)):
        raise _refusal(path, f"is {brief(value)}, which no payload can hold. Give a finite number.")
    if is_instance(value, "django.db.models", "Model"):
        raise _refusal(path, "is a model instance: pass its primary key.")
    raise _refusal(
        path,
        f"has a {type(value).__name__} ({brief(value)}), which cannot be compared. Give text, a "
        "number, a UUID, a boolean, None, or a flat list of those; reach into a dict by its path.",
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int) and not isinstance(value, bool):
        # JSON cannot write every huge integer; a Decimal is equal to it.
        return Decimal(value) if value.bit_length() > 2000 else int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    return str(value) if is_lazy_text(value) else value


def _refusal(path: str, problem: str) -> UsageError:
    return UsageError(f"The filter's field {brief(path)} {problem}")


def _too_many(path: str, things: str) -> LimitExceededError:
    return LimitExceededError(
        f"At {brief(path)}, the filter has more than {MAX_COMBINATIONS:,} {things}. Filter on one "
        "id that the events share, or address them to the execution with to=.",
        limit=MAX_COMBINATIONS,
    )
