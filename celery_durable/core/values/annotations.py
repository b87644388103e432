"""Finds the class that a stored name stands for, in annotations and in loaded modules.

Nothing is imported: a name that comes from data must not be able to run code.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from celery_durable.core.values.objects import has_fields

# Where a value sits: None at the root, else (parent place or owning class, index, key or KEY).
Place = tuple[Any, Any] | None
KEY = object()

_return_hints: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class ReturnOf:
    """A function's return annotation as a hint, resolved only if a value turns out to need it."""

    __slots__ = ("fn",)

    def __init__(self, fn: object) -> None:
        self.fn = fn


def return_hint(fn: object) -> Any:
    """The resolved return annotation of a callable, or None."""
    try:
        target = _unwrap(fn)
        if isinstance(target, type):
            return target
        if target in _return_hints:
            return _return_hints[target]
        annotation = target.__annotations__["return"]
        hint = _resolve(annotation, target.__globals__, _closure(target))
    except Exception:  # an annotation is arbitrary code
        return None
    # A local function's hint may refer back to it, and the entry would then never be freed.
    if "<locals>" not in target.__qualname__:
        _return_hints[target] = hint
    return hint


def field_hints(cls: Any) -> dict[str, Any]:
    """The annotation of each field, or None where it cannot be resolved."""
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    hints = {}
    for base in reversed(cls.__mro__):
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        nested = {name: item for name, item in vars(base).items() if isinstance(item, type)}
        with contextlib.suppress(NameError):  # from Python 3.14, reading annotations runs them
            for name, annotation in inspect.get_annotations(base).items():
                hints[name] = _resolve(annotation, scope, {base.__name__: base, **nested})
    return hints


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def loaded_class(module: str, qualname: str) -> type | None:
    """Look a class up without triggering a module's lazy imports."""
    found: object = sys.modules.get(module)
    for name in qualname.split("."):
        found = None if found is None else inspect.getattr_static(found, name, None)
    return found if isinstance(found, type) else None


class Classes:
    """The classes that one value may hold, given its hint."""

    def __init__(self, hint: Any) -> None:
        self._given = hint
        self._found: dict[str, type | None] = {}
        self._field_hints: dict[type, dict[str, Any]] = {}

    def find(self, name: str) -> type | None:
        """The dataclass, model, NamedTuple or enum that was stored under this name."""
        if name not in self._found:
            # A parametrised model such as Page[Item] is in no module, but Page is.
            self._found[name] = self._search(name) or self._search(name.partition("[")[0])
        return self._found[name]

    def expected_at(self, place: Place) -> type | None:
        """The class that the hint has at this place, if it has exactly one."""
        classes = {typing.get_origin(hint) or hint for hint in self._hints_at(place)}
        storable = [cls for cls in classes if _is_storable(cls)]
        return storable[0] if len(storable) == 1 else None

    def fields(self, cls: type) -> dict[str, Any]:
        if cls not in self._field_hints:
            self._field_hints[cls] = field_hints(cls)
        return self._field_hints[cls]

    @functools.cached_property
    def mentioned(self) -> list[type]:
        """Every storable class in the hint, and in the fields of those classes."""
        pending = [self._hint]
        if self._hint is not None and isinstance(self._given, ReturnOf):
            # A local class's text annotations cannot be resolved, but the function that fills
            # its fields closes over their classes.
            local = _closure(_unwrap(self._given.fn)).values()
            pending += [item for item in local if _is_storable(item)]
        seen: dict[int, Any] = {}
        while pending:
            for hint in _options(pending.pop()):
                if id(hint) in seen:
                    continue
                seen[id(hint)] = hint
                if isinstance(hint, Enum):  # inside a Literal
                    pending.append(type(hint))
                elif _has_annotated_fields(hint):
                    pending += self.fields(hint).values()
                elif origin := typing.get_origin(hint):
                    pending += [origin, *typing.get_args(hint)]
        return [hint for hint in seen.values() if _is_storable(hint)]

    @functools.cached_property
    def _hint(self) -> Any:
        return return_hint(self._given.fn) if isinstance(self._given, ReturnOf) else self._given

    def _search(self, name: str) -> type | None:
        module, _, qualname = name.partition(":")
        loaded = loaded_class(module, qualname)
        if _is_storable(loaded):
            return loaded
        exact = [cls for cls in self.mentioned if class_name(cls) == name]
        moved = [cls for cls in self.mentioned if cls.__name__ == qualname.rpartition(".")[2]]
        candidates = exact or moved
        return candidates[0] if len(candidates) == 1 else None

    def _hints_at(self, place: Place) -> list[Any]:
        if place is None:
            return list(_options(self._hint))
        parent, step = place
        owners = [parent] if isinstance(parent, type) else self._hints_at(parent)
        return [hint for owner in owners for hint in _options(self._inside(owner, step))]

    def _inside(self, hint: Any, step: Any) -> Any:
        origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
        if _has_annotated_fields(origin):
            return self.fields(origin).get(step)
        if not args or not isinstance(origin, type):
            return None
        if issubclass(origin, Mapping):
            return args[0] if step is KEY else args[-1]
        if origin is tuple and args[-1] is not Ellipsis:
            return args[step] if isinstance(step, int) and step < len(args) else None
        return args[0]


def _is_class(hint: object) -> bool:
    # On Python 3.10, list[int] passes for a class.
    return isinstance(hint, type) and typing.get_origin(hint) is None


def _is_storable(hint: Any) -> bool:
    return _is_class(hint) and (issubclass(hint, Enum) or has_fields(hint))


def _has_annotated_fields(hint: Any) -> bool:
    return _is_class(hint) and (has_fields(hint) or hasattr(hint, "__required_keys__"))


def _options(hint: Any) -> Iterator[Any]:
    """The alternatives that a hint allows, without unions, aliases and metadata."""
    origin = typing.get_origin(hint)
    if origin is typing.Annotated:
        yield from _options(typing.get_args(hint)[0])
    elif origin is typing.Union or origin is types.UnionType:
        for arg in typing.get_args(hint):
            yield from _options(arg)
    elif type(hint).__name__ == "TypeAliasType":
        with contextlib.suppress(NameError):
            yield from _options(hint.__value__)
    elif hasattr(hint, "__supertype__"):
        yield from _options(hint.__supertype__)
    elif hint is not None:
        yield hint


def _unwrap(fn: Any) -> Any:
    if isinstance(fn, type):
        return fn
    fn = inspect.unwrap(fn)
    if isinstance(fn, functools.partial):
        return _unwrap(fn.func)
    if inspect.ismethod(fn):
        return _unwrap(fn.__func__)
    return fn if inspect.isroutine(fn) else inspect.unwrap(type(fn).__call__)


def _closure(fn: Any) -> dict[str, Any]:
    found = {}
    for index, cell in enumerate(getattr(fn, "__closure__", None) or ()):
        with contextlib.suppress(ValueError):  # not assigned yet
            found[fn.__code__.co_freevars[index]] = cell.cell_contents
    return found


def _resolve(annotation: Any, scope: dict[str, Any], local: dict[str, Any]) -> Any:
    # One at a time, so that a name imported under TYPE_CHECKING spoils only its own annotation.
    holder = types.SimpleNamespace(__annotations__={"hint": annotation})
    try:
        hint = typing.get_type_hints(holder, scope, local)["hint"]
    except Exception:
        return None
    return None if hint is type(None) else hint
