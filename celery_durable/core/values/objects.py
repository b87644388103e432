"""Takes dataclasses, attrs classes, pydantic models and NamedTuples apart, and rebuilds them.

No constructor, validator or post-init hook runs: each has already had its effect on the stored
fields, and one that transforms a value would transform it twice.

If the class has changed, a new field's default is worked out once, so `uuid4` gives one value, and
a removed field is dropped with a warning. A new required field stops the execution, unless the
value is a payload whose event has that field. After a field's type has changed, an `AttributeError`
or `TypeError` in the task stops the execution, with no undo.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Mapping
from datetime import date
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticUndefined

from celery_durable.errors import SerializationError

#: Where attrs keeps a hash, which is no use in another process.
_CACHED_HASH = "_attrs_cached_hash"


def is_namedtuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields") and hasattr(cls, "_field_defaults")


def has_fields(cls: type) -> bool:
    """Whether instances are stored field by field."""
    if issubclass(cls, BaseModel) or is_namedtuple(cls):
        return True
    builtin_base = issubclass(cls, (BaseException, dict, list, tuple, set, str, int, float))
    return (dataclasses.is_dataclass(cls) or _is_attrs(cls)) and not builtin_base


def _is_attrs(cls: type) -> bool:
    return hasattr(cls, "__attrs_attrs__") and not issubclass(cls, Mapping)


def field_names(cls: Any) -> list[str]:
    if issubclass(cls, BaseModel):
        return list(cls.model_fields)
    if is_namedtuple(cls):
        return list(cls._fields)
    if _is_attrs(cls):
        return [field.name for field in cls.__attrs_attrs__]
    return [field.name for field in dataclasses.fields(cls)]


def fields_of(value: Any) -> dict[str, Any]:
    names = field_names(type(value))
    if isinstance(value, tuple):
        return dict(zip(names, value, strict=True))
    if isinstance(value, BaseModel):
        return {name: vars(value)[name] for name in names if name in vars(value)}
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def state_of(value: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """What a post-init hook may have set beside the fields."""
    if isinstance(value, BaseModel):
        return value.__pydantic_private__ or {}
    return {
        name: item
        for name, item in (getattr(value, "__dict__", {}) | filled_slots(value)).items()
        if name not in fields
        and not name.startswith(("__", _CACHED_HASH))
        and not isinstance(getattr(type(value), name, None), functools.cached_property)
    }


@functools.lru_cache(maxsize=256)
def slots_of(cls: type) -> dict[str, Any]:
    """`__slots__`, and the fields of classes written in C, such as OSError's errno."""
    return {
        name: member
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType) and not name.startswith("__")
    }


def filled_slots(value: object) -> dict[str, Any]:
    cls: type = type(value)
    found = {}
    for name, member in slots_of(cls).items():
        with contextlib.suppress(AttributeError):
            found[name] = member.__get__(value)
    return found


def rebuild(
    cls: Any, stored: dict[str, Any], extra: dict[str, Any], unset: list[str], state: dict[str, Any]
) -> Any:
    """Make an instance. Fields that the class has lost are dropped; new ones get their defaults."""
    fields: dict[str, Any] = {}
    for name in field_names(cls):
        value = stored[name] if name in stored else _default(cls, name, fields)
        if value is not dataclasses.MISSING:
            fields[name] = value
    if is_namedtuple(cls):
        return tuple.__new__(cls, fields.values())
    if issubclass(cls, BaseModel):
        given = {name for name in fields if name in stored and name not in unset}
        return _rebuild_model(cls, fields, extra, given, state)
    instance = object.__new__(cls)
    for name, value in state.items():
        if isinstance(slot := getattr(cls, name, None), MemberDescriptorType):
            slot.__set__(instance, value)
        elif hasattr(instance, "__dict__"):
            vars(instance)[name] = value
    if _CACHED_HASH in getattr(getattr(cls.__hash__, "__code__", None), "co_names", ()):
        object.__setattr__(instance, _CACHED_HASH, None)
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
    return instance


def has_unsteady_default(cls: type, stored: dict[str, Any]) -> bool:
    """Whether a field that was added since would get another default each time."""
    added = (name for name in field_names(cls) if name not in stored)
    return any(_is_made_anew(cls, name, stored) for name in added)


def _is_made_anew(cls: type, name: str, stored: dict[str, Any]) -> bool:
    first, second = _default(cls, name, stored), _default(cls, name, stored)
    # A clock may give the same time twice.
    return first is not second and (first != second or isinstance(first, (date, float)))


def _rebuild_model(
    cls: type[BaseModel],
    fields: dict[str, Any],
    extra: dict[str, Any],
    given: set[str],
    state: dict[str, Any],
) -> BaseModel:
    private = {}
    for name, attribute in cls.__private_attributes__.items():
        value = state[name] if name in state else _pydantic_default(attribute, fields)
        if value is not dataclasses.MISSING:
            private[name] = value
    # Not model_construct, which runs model_post_init and reads aliases.
    model = object.__new__(cls)
    keeps_extra = bool(extra) or cls.model_config.get("extra") == "allow"
    object.__setattr__(model, "__dict__", fields)
    object.__setattr__(model, "__pydantic_fields_set__", given | set(extra))
    if not cls.__pydantic_root_model__:
        object.__setattr__(model, "__pydantic_extra__", extra if keeps_extra else None)
    if cls.__private_attributes__ or not cls.__pydantic_root_model__:
        object.__setattr__(
            model, "__pydantic_private__", private if cls.__private_attributes__ else None
        )
    return model


def _default(cls: Any, name: str, earlier: dict[str, Any]) -> Any:
    value: Any
    if issubclass(cls, BaseModel):
        value = _pydantic_default(cls.model_fields[name], earlier)
    elif is_namedtuple(cls):
        value = cls._field_defaults.get(name, dataclasses.MISSING)
    elif _is_attrs(cls):
        value = _attrs_default(getattr(cls.__attrs_attrs__, name).default, earlier)
    else:
        field = cls.__dataclass_fields__[name]
        if name in getattr(cls, "__pydantic_fields__", ()):
            value = _pydantic_default(cls.__pydantic_fields__[name], earlier)
        elif field.default_factory is not dataclasses.MISSING:
            value = field.default_factory()
        else:
            value = field.default
    if value is dataclasses.MISSING and _is_required(cls, name):
        raise SerializationError(
            f"A stored {cls.__name__} lacks the field {name!r}, which the class now requires. "
            "Give that field a default if it is new, but keep its old name if it is renamed: a "
            "default would take the place of the stored value."
        )
    return value


def _is_required(cls: Any, name: str) -> bool:
    """A field that the constructor does not take may be left unset."""
    if _is_attrs(cls):
        return bool(getattr(cls.__attrs_attrs__, name).init)
    return not dataclasses.is_dataclass(cls) or cls.__dataclass_fields__[name].init


def _attrs_default(default: Any, earlier: dict[str, Any]) -> Any:
    if type(default).__name__ == "Factory":
        return default.factory(*([SimpleNamespace(**earlier)] if default.takes_self else []))
    return dataclasses.MISSING if type(default).__name__ == "_Nothing" else default


def _pydantic_default(field: Any, earlier: dict[str, Any]) -> Any:
    if field.default_factory is not None:
        takes_data = getattr(field, "default_factory_takes_validated_data", False)
        return field.default_factory(earlier) if takes_data else field.default_factory()
    if field.default is PydanticUndefined:
        return dataclasses.MISSING
    return copy.deepcopy(field.default)
