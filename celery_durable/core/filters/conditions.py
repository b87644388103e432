"""What one condition of a filter means: where it looks, and which values satisfy it."""

from __future__ import annotations

import math
import operator
import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from celery_durable.core.names import brief
from celery_durable.core.values.scalars import digits_text, number_text, typed_text

MISSING = object()
ORDERINGS = {
    "$gt": (operator.gt, "above"),
    "$gte": (operator.ge, "of at least"),
    "$lt": (operator.lt, "below"),
    "$lte": (operator.le, "of at most"),
}
OPERATORS = ("$eq", "$ne", *ORDERINGS, "$prefix", "$exists")

_INTEGER = re.compile("0|-?[1-9][0-9]*")
_INDEX = re.compile("0|[1-9][0-9]{0,18}")
_UUID = re.compile("[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


class Condition:
    """One operator at one path. The operand of $eq, $ne and $prefix is a list of alternatives."""

    __slots__ = ("op", "operand", "path", "tokens")

    def __init__(self, path: str, op: str, operand: Any) -> None:
        self.path = path
        self.op = op
        self.operand = operand
        self.tokens = {token(each) or "" for each in operand} if op in ("$eq", "$ne") else set()

    def accepts(self, found: object) -> bool:
        if self.op == "$exists":
            return (found is not MISSING) is self.operand
        if found is MISSING:
            return False
        if self.op == "$eq":
            return token(found) in self.tokens
        if self.op == "$ne":
            return token(found) not in self.tokens
        if self.op == "$prefix":
            return isinstance(found, (str, UUID)) and str(found).startswith(tuple(self.operand))
        number, bound = as_number(found), as_number(self.operand)
        if number is None or bound is None:
            return False
        return bool(ORDERINGS[self.op][0](number, bound))

    def expected(self) -> str:
        """Words that can follow "expected"."""
        if self.op == "$exists":
            return "any value" if self.operand else "no such field"
        if self.op in ORDERINGS:
            return f"a number {ORDERINGS[self.op][1]} {brief(self.operand)}"
        values = brief(self.operand[0]) if len(self.operand) == 1 else None
        lead = {"$eq": "", "$ne": "anything but ", "$prefix": "text that starts with "}[self.op]
        return lead + (values or f"one of {brief(self.operand)}")


def token(value: object) -> str | None:
    """Text that is equal exactly for the scalars that a filter counts as equal; else None.

    Its hash is stored in the index, so a change here would strand waiting executions.
    """
    if isinstance(value, str):
        if _INTEGER.fullmatch(value):
            return digits_text(value)
        return typed_text(UUID(value)) if _UUID.fullmatch(value) else "text:" + value
    if value is None or isinstance(value, bool):
        return str(value)
    if type(value) is int and value.bit_length() <= 64:
        return digits_text(str(value))
    number = as_number(value)
    return typed_text(value) if number is None else number_text(number)


def as_number(value: object) -> Decimal | None:
    """The exact value of a finite number; else None."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        # A fraction counts as it was written, so that 19.99 equals Decimal("19.99").
        return Decimal(int(value) if value.is_integer() else float.__repr__(value))
    if isinstance(value, int) and not isinstance(value, bool):
        return Decimal(value)
    return value if isinstance(value, Decimal) and value.is_finite() else None


def look_up(payload: Any, path: str) -> Any:
    """The value at a dotted path, or MISSING. A key may itself hold dots; shorter keys go first."""
    end = path.find(".")
    while end >= 0:
        inner = _child(payload, path[:end])
        if inner is not MISSING and (found := look_up(inner, path[end + 1 :])) is not MISSING:
            return found
        end = path.find(".", end + 1)
    return _child(payload, path)


def _child(parent: Any, key: str) -> Any:
    if isinstance(parent, dict):
        if key in parent:
            return parent[key]
        if _UUID.fullmatch(key):
            return parent.get(UUID(key), MISSING)
        return parent.get(int(key), MISSING) if _INDEX.fullmatch(key) else MISSING
    if isinstance(parent, list) and _INDEX.fullmatch(key) and int(key) < len(parent):
        return parent[int(key)]
    return MISSING
