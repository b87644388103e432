"""Telling that a stored field is not of the type which its class now declares.

The old annotation is not stored, and many classes never kept to theirs. So only clear cases count.
"""

from __future__ import annotations

import functools
import typing
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import BaseModel

from celery_durable.core.values.annotations import field_annotations, options
from celery_durable.core.values.objects import has_fields

_SCALARS = (str, bytes, bool, int, float, Decimal, UUID, datetime, date, time, timedelta)


class _Declared(NamedTuple):
    types: tuple[type, ...]
    #: Whether pydantic lets nothing else in, but for the default.
    is_enforced: bool


def misfits(cls: type, stored: dict[str, Any]) -> Iterator[str]:
    """The names of those fields."""
    for name, declared in _declarations(cls).items():
        value = stored.get(name)
        if value is None or isinstance(value, declared.types):
            continue
        if _is_clear(cls, name, value, declared):
            yield name


def _is_clear(cls: Any, name: str, value: object, declared: _Declared) -> bool:
    actual, types = type(value), declared.types
    if declared.is_enforced:
        is_widened = actual is int and float in types
        is_namesake = _bare_name(actual) in map(_bare_name, types)
        return not (is_widened or is_namesake or actual is type(cls.model_fields[name].default))
    if actual in _SCALARS:
        return all(map(has_fields, types))
    return has_fields(actual) and all(each in _SCALARS for each in types)


def _bare_name(cls: type) -> str:
    return cls.__name__.partition("[")[0]


@functools.lru_cache(maxsize=512)
def _declarations(cls: type) -> dict[str, _Declared]:
    found = {}
    for name, annotation in field_annotations(cls).items():
        given = (each for each in options(annotation) if each is not type(None))
        types = tuple(typing.get_origin(each) or each for each in given)
        if types and all(map(_can_be_checked, types)):
            found[name] = _Declared(types, _is_enforced(cls, name))
    return found


def _can_be_checked(kind: object) -> bool:
    return isinstance(kind, type) and (kind in (*_SCALARS, list, dict) or has_fields(kind))


def _is_enforced(cls: type, name: str) -> bool:
    """A validator may give a value of any type."""
    if not issubclass(cls, BaseModel):
        return False
    own = cls.__pydantic_decorators__
    validators = own.field_validators, own.model_validators, own.validators, own.root_validators
    metadata = cls.model_fields[name].metadata
    is_converted = (hasattr(each, "__get_pydantic_core_schema__") for each in metadata)
    return not (any(validators) or any(is_converted))
