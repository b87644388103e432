"""Types that are stored as a simpler type, with a note that turns it back into them.

A subclass of a container, text or a number is rebuilt if its contents are all that it holds. Any
other comes back as the simpler type, which is a loss.
"""

from __future__ import annotations

import functools
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType, MemberDescriptorType
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from celery_durable.core.values import objects
from celery_durable.core.values.classes import class_name, is_findable, loaded_class, moved_class
from celery_durable.core.values.sets import SteadyFrozenset, SteadySet, has_steady_hash

Note = dict[str, Any]

#: The note of a set whose members are to be given in their stored order.
STEADY: Note = {"steady": True}

_WHOLE = (tuple, date, timedelta, Decimal, UUID, bytes)
_SETS = (set, frozenset, SteadySet, SteadyFrozenset)
_MUTABLE = (OrderedDict, defaultdict, dict, list, deque, bytearray)
_IMMUTABLE = (tuple, str, int, float, bytes)
#: A missing key calls its `defaultdict`'s factory, so a stored name may stand only for these.
_FACTORIES = (*_MUTABLE, *_IMMUTABLE, *_SETS, bool, Decimal, Fraction, timedelta, Counter)


class Variant(NamedTuple):
    note: Note | None = None
    #: What the simpler type and the note cannot bring back, if anything.
    loses: str | None = None


_SAME, _CLASS_LOST = Variant(), Variant(loses="its class")


def variant_of(value: Any) -> Variant:
    cls: type = type(value)
    if cls in _WHOLE:
        return _SAME
    if isinstance(value, (set, frozenset)):
        note = None if all(map(has_steady_hash, value)) else STEADY
        return Variant(note, None if cls in _SETS else _CLASS_LOST.loses)
    if isinstance(value, (datetime, time)):
        variant = _zone_of(value)
        return variant if cls in (datetime, time) else variant._replace(loses=_CLASS_LOST.loses)
    if cls is MappingProxyType:
        return Variant({"read_only": True})
    if objects.is_namedtuple(cls):  # Any that can be found again is stored as an object.
        names = {"name": cls.__name__, "fields": objects.field_names(cls)}
        return Variant(names, "its class, which is not at module level")
    if _base_of(cls) is None or not is_findable(cls) or _holds_more(value):
        return _CLASS_LOST
    note = {"class": class_name(cls)}
    if isinstance(value, deque):
        return Variant({**note, "maxlen": value.maxlen})
    if isinstance(value, defaultdict) and (factory := value.default_factory) is not None:
        if not (isinstance(factory, type) and _is_factory(factory)):
            return Variant(loses="its default_factory, which is not a class such as list or int")
        return Variant({**note, "factory": class_name(factory)})
    return Variant(note)


def restore(value: Any, note: Note) -> Any:
    """Raises `LookupError`, with the name of what this process lacks."""
    if "zone" in note:
        return _in_zone(value, note)
    if "offset_name" in note:
        return value.replace(tzinfo=timezone(value.utcoffset(), note["offset_name"]))
    if "fields" in note:
        return _named_tuple(note["name"], *note["fields"])(*value)
    if "read_only" in note:
        return MappingProxyType(value)
    if "class" not in note:  # From a newer release.
        return value
    cls = _named(note["class"], lambda each: _base_of(each) is not None)
    base: Any = _base_of(cls)
    if base in _IMMUTABLE:
        return base.__new__(cls, value)
    # Not the class's own constructor, whose signature may be anything.
    instance = base.__new__(cls)
    if base is defaultdict:
        factory = _named(note["factory"], _is_factory) if "factory" in note else None
        base.__init__(instance, SteadySet if factory is set else factory, value)
    else:
        base.__init__(instance, value, *([note["maxlen"]] if base is deque else []))
    return instance


def _named(name: str, fits: Any) -> type:
    module, _, qualname = name.partition(":")
    cls = loaded_class(module, qualname) or moved_class(module, qualname, fits)
    if cls is None or not fits(cls):
        raise LookupError(f"the class {name}")
    return cls


@functools.lru_cache(maxsize=256)
def _named_tuple(name: str, *fields: str) -> Any:
    make: Any = namedtuple
    return make(name if name.isidentifier() else "Row", fields, rename=True)


def _is_factory(cls: type) -> bool:
    return cls in _FACTORIES or (objects.has_fields(cls) and is_findable(cls))


@functools.lru_cache(maxsize=256)
def _base_of(cls: type) -> type | None:
    """The standard type that can make an instance of this class from the stored contents."""
    base: Any = next((each for each in cls.__mro__ if each in (*_MUTABLE, *_IMMUTABLE)), None)
    # A class that lists its contents in its own way may not have them stored as it holds them.
    if base is None or any(
        getattr(cls, name, None) is not getattr(base, name, None) for name in ("__iter__", "items")
    ):
        return None
    try:
        base.__new__(cls)
    except TypeError:  # It is written in C.
        return None
    found: type = base
    return found


def _holds_more(value: Any) -> bool:
    """Whether it has attributes beside its contents."""
    own = (each for each in type(value).__mro__ if each not in _MUTABLE)
    members = (member for each in own for member in vars(each).items())
    names = [name for name, member in members if isinstance(member, MemberDescriptorType)]
    if type(value).__dictoffset__:
        names += object.__getattribute__(value, "__dict__")
    return any(not str(name).startswith("__") for name in names)


def _zone_of(value: datetime | time) -> Variant:
    zone = value.tzinfo
    if isinstance(zone, ZoneInfo) and zone.key is not None:
        return Variant({"zone": zone.key, "fold": value.fold})
    if zone is None:
        return Variant({"zone": None, "fold": 1}) if value.fold else _SAME
    if (offset := zone.utcoffset(None)) is not None:
        is_named = type(zone) is timezone and str(zone) != str(timezone(offset))
        return Variant({"offset_name": str(zone)}) if is_named else _SAME
    return Variant(loses="its time zone, of which only a ZoneInfo is kept")


def _in_zone(value: datetime | time, note: Note) -> datetime | time:
    try:
        zone = note["zone"] and ZoneInfo(note["zone"])
    except (KeyError, ValueError, OSError):
        raise LookupError(f"the time zone {note['zone']!r}") from None
    zoned = value.replace(tzinfo=zone, fold=note["fold"])
    if isinstance(value, datetime) and zoned.utcoffset() != value.utcoffset():
        return value.astimezone(zone)  # The zone's rules have changed. It is still that instant.
    return zoned
