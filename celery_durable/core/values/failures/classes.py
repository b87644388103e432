"""The class of a stored exception, or one that the same `except` clauses catch.

A record names its class's `bases`, nearest first. It is marked `made` if the class had no name by
which to find it again, as one has not that is made inside a function. `others` are the
modules that had another class of its name, which a move must not be taken for.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

from celery_durable.core.values.classes import (
    class_name,
    is_gone,
    is_library,
    loaded_class,
    moved_class,
    note_of_namesakes,
)
from celery_durable.core.values.reading import Reading
from celery_durable.errors import StepError, UnreadableValueError

Record = dict[str, Any]

_IDENTITY = ("module", "qualname", "bases", "made", "others")
#: A function that is called often makes many classes of one name. So many from each end are used.
_NAMESAKES = 16
_subclasses: Callable[[type], list[type]] = type.__subclasses__


class StandIn:
    """The first base of each class that is made here."""

    __slots__ = ()
    _stands_for: Record

    def __init_subclass__(cls) -> None:
        """The user's own hook may register its subclasses, so it must not see this one."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Celery reports the first base that it can pickle, and this one is no exception."""
        if type(self) is StandIn:
            raise TypeError("Only its subclasses stand for anything.")
        return super().__reduce_ex__(protocol)


def identity(cls: Any) -> Record:
    if issubclass(cls, StandIn):
        return dict(cls._stands_for)
    bases = [class_name(base) for base in cls.__mro__[1:] if issubclass(base, BaseException)]
    record = {"module": str(cls.__module__), "qualname": cls.__qualname__, "bases": bases[:-1]}
    if not _is_declared(cls):
        return {**record, "made": _traits(cls)}
    return record | note_of_namesakes(cls)


def _traits(cls: type) -> str:
    """A hash of its constants, which tell one factory's classes apart."""
    constants = [
        (name, value)
        for name, value in vars(cls).items()
        if isinstance(value, (str, int)) and not name.startswith("_")
    ]
    return hashlib.sha256(ascii((cls.__name__, constants)).encode()).hexdigest()[:8]


def _is_declared(cls: type) -> bool:
    """Whether importing its module is enough to make it. Django makes some on their first use."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = inspect.getattr_static(found, name, None)
        if not isinstance(found, type):
            return False
    return found is cls


def class_for(record: Record, key: str | None, reading: Reading | None) -> Any:
    """None if all that can be said of it is that it was an exception."""
    module, qualname, is_new = record["module"], record["qualname"], "bases" in record
    cls = None if "made" in record else loaded_class(module, qualname)
    if cls is None and "made" not in record and is_gone(module, own=True):
        if is_new or not is_library(module):
            cls = moved_class(module, qualname, functools.partial(_may_be, record))
        is_ours = cls is None and is_new and not is_library(module)
        if is_ours and reading is not None and is_gone(module, own=reading.own):
            raise UnreadableValueError(
                f"It is a {module}.{qualname}, a class that no longer exists. Keep that name as an "
                "alias of the class that replaces it."
            )
    if cls is not None:
        return cls if issubclass(cls, BaseException if is_new else Exception) else None
    if not is_new:
        return None
    live, bases = _lineage(record)
    if reading is not None:
        reading.awaited_classes.append(lambda: not set(_lineage(record)[0]) <= set(live))
    for wanted in (live + bases, live[-1:], bases):
        with contextlib.suppress(TypeError):  # Not all classes can be combined.
            return _like(wanted, record, key)
    return None


def _may_be(record: Record, cls: type) -> bool:
    return issubclass(cls, BaseException) and cls.__module__ not in record.get("others", ())


def _lineage(record: Record) -> tuple[list[type], list[type]]:
    """The live classes that have the recorded one's name, and those that have its bases' names."""
    bases: list[type] = []
    found: list[type] = []
    own_name = f"{record['module']}:{record['qualname']}"
    for name in [*reversed(record["bases"]), own_name]:
        bases = found + bases
        cls = loaded_class(*name.split(":", 1))
        if cls is not None and issubclass(cls, BaseException):
            found = [cls]
            continue
        heirs = (each for base in (*bases, BaseException) for each in _subclasses(base))
        named = (each for each in heirs if class_name(each) == name)
        found = list(dict.fromkeys(each for each in named if not issubclass(each, StandIn)))
        if name == own_name:
            found = [each for each in found if _traits(each) == record.get("made")] or found
        del found[_NAMESAKES:-_NAMESAKES]
    return found, bases


def _like(classes: list[type], record: Record, key: str | None) -> Any:
    """It is a `StepError` too, which is all that the first release gave for it."""
    bases = [cls for cls in classes if not any(cls in other.__mro__[1:] for other in classes)]
    bases = bases or [BaseException]
    names: Record = {"__repr__": bases[0].__repr__}
    if issubclass(bases[0], Exception):
        fields = {"key": key, "error_type": f"{record['module']}.{record['qualname']}"}
        names |= {name: getattr(bases[0], name, field) for name, field in fields.items()}
        bases = [base for base in bases if not issubclass(StepError, base)] + [StepError]
    return stand_in(bases, record, names)


def stand_in(bases: list[type], record: Record, names: Record | None = None) -> Any:
    """A subclass with the recorded name, whose text is the recorded message."""
    message, qualname = record["message"], record["qualname"]
    return type(
        qualname.rpartition(".")[2],
        (StandIn, *dict.fromkeys(bases)),
        {
            **(names or {}),
            "__module__": record["module"],
            "__qualname__": qualname,
            "__str__": lambda self: message,
            "_stands_for": {name: record[name] for name in _IDENTITY if name in record},
        },
    )


def by_known_class(error: BaseException) -> Exception:
    """For those who can take only an `Exception`, and will look its class up by name."""
    is_unknown = isinstance(error, StandIn) and isinstance(error, StepError)
    if isinstance(error, Exception) and not is_unknown:
        return error
    name = f"{type(error).__module__}.{type(error).__qualname__}"
    message = str(error) if is_unknown else repr(error)
    known = StepError(message, key=getattr(error, "key", None), error_type=name)
    return known.with_traceback(error.__traceback__)
