"""Regular expressions that the stored text of every payload which matches a filter contains.

They let a database pass over most payloads that cannot match. The matcher judges the rest, so a
pattern may admit too much, but never too little. `values.codec` describes the text.

They use only the syntax that Python, PostgreSQL, MariaDB and MySQL share.
"""

from __future__ import annotations

import json
import re
from decimal import Decimal
from uuid import UUID

from celery_durable.core.filters.conditions import Condition, as_number, token
from celery_durable.core.filters.matcher import Filter

_MOST_PATTERNS = 4
_LONGEST_PATTERN = 20_000
#: A type that is registered with kombu may decode to anything.
_OPAQUE = '"__type__": ?"kombu"'
#: Under these keys a tag holds the value that it stands for.
_INSIDE_TAGS = "__value__|value|root"
#: Any other key may be a list's index, or be stored as a number or a UUID.
_FIELD_NAME = re.compile("(?![0-9]+$|[0-9a-fA-F-]{36}$).+", re.DOTALL)
#: Python writes numbers outside this range with an exponent.
_SMALLEST_PLAIN, _LARGEST_PLAIN = Decimal("1e-4"), Decimal("1e15")
_ANY_EXPONENT = r"-?[0-9.]+[eE]\+"


def patterns_of(wanted: Filter) -> list[str]:
    """One for each of a few conditions. Some conditions, such as `$gt`, have none."""
    found = filter(None, map(_pattern, wanted.conditions))
    return [each for each in found if len(each) <= _LONGEST_PATTERN][:_MOST_PATTERNS]


def _pattern(condition: Condition) -> str | None:
    forms: list[str | None]
    if condition.op == "$eq":
        forms = [_equal_to(each) for each in condition.operand]
    elif condition.op == "$prefix":
        forms = [f'"{_text(each)}' for each in condition.operand]
    else:
        return None
    if None in forms:
        return None
    return f"{_before_value(condition.path)}(?:{'|'.join(filter(None, forms))})|{_OPAQUE}"


def _before_value(path: str) -> str:
    # A key may hold dots, but it ends as the path does.
    name = path.rpartition(".")[2]
    if not _FIELD_NAME.fullmatch(name):
        return r"[:,\[] ?"
    # A dict with keys that are not text is stored as pairs, and such a key may be a tag.
    return rf'(?:(?:{_text(name)}|{_INSIDE_TAGS})"[:,]|\}},) ?'


def _equal_to(value: object) -> str | None:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    kind = (token(value) or "").partition(":")[0]
    if kind == "uuid":
        digits = str(UUID(str(value)))
        return '"' + "".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in digits) + '"'
    if kind == "text":
        return f'"{_text(str(value))}"'
    number = Decimal(value) if isinstance(value, str) else as_number(value)
    return None if number is None else _number(number)


def _number(number: Decimal) -> str | None:
    """As an int, a float, a Decimal or text."""
    if not number:
        return r'"?-?0(?:\.0+)?[^0-9.]'
    if number.copy_abs() < _SMALLEST_PLAIN or number.adjusted() > 100:
        return None
    whole, _, fraction = f"{number:f}".partition(".")
    if fraction := fraction.rstrip("0"):
        return rf'"?{whole}\.{fraction}0*[^0-9]'
    plain = rf"{whole}(?:\.0+)?[^0-9.]"
    may_have_exponent = whole.endswith("0") or number.copy_abs() > _LARGEST_PLAIN
    return f'"?(?:{plain}|{_ANY_EXPONENT})' if may_have_exponent else f'"?{plain}'


def _text(text: str) -> str:
    return "".join(map(_character, text[:_LONGEST_PATTERN]))


def _character(character: str) -> str:
    """JSON may hold one that is not ASCII as it is, or as an escape."""
    escaped = "".join(c if c.isalnum() else f"\\{c}" for c in json.dumps(character)[1:-1])
    is_always_escaped = character < "\x7f" or "\ud800" <= character <= "\udfff"
    return escaped if is_always_escaped else f"(?:{character}|{escaped})"
