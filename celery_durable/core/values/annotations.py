"""Finds the class that a stored name stands for, with the help of annotations."""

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

from celery_durable.core.values.classes import class_name, loaded_class
from celery_durable.core.values.objects import has_fields

# Where a value sits: None at the root, else (parent place or owning class, index, key or KEY).
Place = tuple[Any, Any] | None
KEY = object()
_typed_dict: Any = typing.TypedDict

_return_annotations: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

if sys.version_info >= (3, 14):
    from annotationlib import Format

    # Reading annotations runs them, and a name may be one that only type checkers import.
    signature_of = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
    _annotations_of = functools.partial(inspect.get_annotations, format=Format.FORWARDREF)
else:
    signature_of, _annotations_of = inspect.signature, inspect.get_annotations


class ReturnOf:
    """A function's return annotation, resolved only if a value turns out to need it."""

    __slots__ = ("fn",)

    def __init__(self, fn: object) -> None:
        self.fn = fn

    def resolve(self) -> Returned:
        annotation = return_annotation(self.fn)
        # A local class's text annotations cannot be resolved, but the function that fills its
        # fields closes over their classes.
        local = () if annotation is None else _closure(_unwrap(self.fn)).values()
        return Returned(annotation, [item for item in local if _is_storable(item)])


class Returned(typing.NamedTuple):
    """A `ReturnOf` that no longer holds its function, nor the data that is bound to that."""

    annotation: Any
    local_classes: list[type]


class ArgumentsOf:
    """The annotation of `{"args": [...], "kwargs": {...}}` for a task, resolved only if needed."""

    def __init__(self, fn: object, signature: inspect.Signature) -> None:
        self._fn = fn
        self._parameters = signature.parameters

    @functools.cached_property
    def annotation(self) -> Any:
        leading = (
            name for name, p in self._parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD
        )
        args = types.GenericAlias(tuple, (*map(self.by_name.get, leading), Any))
        return _typed_dict("Arguments", {"args": args, "kwargs": self.keywords})

    @functools.cached_property
    def keywords(self) -> Any:
        """The annotation of a dict that has the arguments by name."""
        return _typed_dict("Keywords", self.by_name)

    @functools.cached_property
    def by_name(self) -> dict[str, Any]:
        target = _unwrap(self._fn)
        scope, local = getattr(target, "__globals__", {}), _closure(target)
        given = {name: p.annotation for name, p in self._parameters.items()}
        return {
            name: (each is not inspect.Parameter.empty and _resolve(each, scope, local)) or Any
            for name, each in given.items()
        }


def return_annotation(fn: object) -> Any:
    """The resolved return annotation of a callable, or None."""
    try:
        target = _unwrap(fn)
        if isinstance(target, type):
            return target
        if target in _return_annotations:
            return _return_annotations[target]
        annotation = _resolve(
            _annotations_of(target)["return"], target.__globals__, _closure(target)
        )
    except Exception:  # an annotation is arbitrary code
        return None
    # A local function's annotation may refer back to it, and the entry would then never be freed.
    if "<locals>" not in target.__qualname__:
        _return_annotations[target] = annotation
    return annotation


def field_annotations(cls: Any) -> dict[str, Any]:
    """The annotation of each field, or None where it cannot be resolved."""
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    found = {}
    for base in reversed(cls.__mro__):
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        nested = {name: item for name, item in vars(base).items() if isinstance(item, type)}
        for name, annotation in _annotations_of(base).items():
            found[name] = _resolve(annotation, scope, {base.__name__: base, **nested})
    return found


class Classes:
    """The classes that one value may hold, given its annotation."""

    def __init__(self, annotation: Any) -> None:
        self._given = annotation
        self._found: dict[str, type | None] = {}
        self._field_annotations: dict[type, dict[str, Any]] = {}

    def find(self, name: str) -> type | None:
        """The dataclass, model, NamedTuple or enum that was stored under this name."""
        if name not in self._found:
            # A parametrised model such as Page[Item] is in no module, but Page is.
            self._found[name] = self._search(name) or self._search(name.partition("[")[0])
        return self._found[name]

    def expected_at(self, place: Place) -> type | None:
        """The class that the annotation has at this place, if it has exactly one."""
        classes = {typing.get_origin(each) or each for each in self._annotations_at(place)}
        storable = [cls for cls in classes if _is_storable(cls)]
        return storable[0] if len(storable) == 1 else None

    def expects_plain(self, place: Place, plain: type) -> bool:
        """Whether the annotation at this place asks for that plain type, and for no class."""
        classes = [typing.get_origin(each) or each for each in self._annotations_at(place)]
        asked = (cls for cls in classes if _is_class(cls) and cls is not Any)
        wanted = Mapping if plain is dict else plain
        return not any(map(_is_storable, classes)) and any(issubclass(c, wanted) for c in asked)

    def fields(self, cls: type) -> dict[str, Any]:
        if cls not in self._field_annotations:
            self._field_annotations[cls] = field_annotations(cls)
        return self._field_annotations[cls]

    @functools.cached_property
    def mentioned(self) -> list[type]:
        """Every storable class in the annotation, and in the fields of those classes."""
        pending = [self._annotation]
        if isinstance(self._resolved, Returned):
            pending += self._resolved.local_classes
        seen: dict[int, Any] = {}
        while pending:
            for annotation in options(pending.pop()):
                if id(annotation) in seen:
                    continue
                seen[id(annotation)] = annotation
                if isinstance(annotation, Enum):  # inside a Literal
                    pending.append(type(annotation))
                elif has_annotated_fields(annotation):
                    pending += self.fields(annotation).values()
                elif origin := typing.get_origin(annotation):
                    pending += [origin, *typing.get_args(annotation)]
        return [annotation for annotation in seen.values() if _is_storable(annotation)]

    @functools.cached_property
    def _resolved(self) -> Any:
        return self._given.resolve() if isinstance(self._given, ReturnOf) else self._given

    @functools.cached_property
    def _annotation(self) -> Any:
        given = self._resolved
        return given.annotation if isinstance(given, (ArgumentsOf, Returned)) else given

    def _search(self, name: str) -> type | None:
        module, _, qualname = name.partition(":")
        loaded = loaded_class(module, qualname)
        if _is_storable(loaded):
            return loaded
        exact = [cls for cls in self.mentioned if class_name(cls) == name]
        moved = [cls for cls in self.mentioned if cls.__name__ == qualname.rpartition(".")[2]]
        candidates = exact or moved
        return candidates[0] if len(candidates) == 1 else None

    def _annotations_at(self, place: Place) -> list[Any]:
        if place is None:
            return list(options(self._annotation))
        parent, step = place
        owners = [parent] if isinstance(parent, type) else self._annotations_at(parent)
        return [each for owner in owners for each in options(self._inside(owner, step))]

    def _inside(self, annotation: Any, step: Any) -> Any:
        origin, args = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if has_annotated_fields(origin):
            return self.fields(origin).get(step)
        if not args or not isinstance(origin, type):
            return None
        if issubclass(origin, Mapping):
            return args[0] if step is KEY else args[-1]
        if origin is tuple and args[-1] is not Ellipsis:
            return args[step] if isinstance(step, int) and step < len(args) else None
        return args[0]


def _is_class(annotation: object) -> bool:
    # On Python 3.10, list[int] passes for a class.
    return isinstance(annotation, type) and typing.get_origin(annotation) is None


def _is_storable(annotation: Any) -> bool:
    return _is_class(annotation) and (issubclass(annotation, Enum) or has_fields(annotation))


def has_annotated_fields(cls: Any) -> bool:
    return _is_class(cls) and (has_fields(cls) or hasattr(cls, "__required_keys__"))


def options(annotation: Any) -> Iterator[Any]:
    """The alternatives that an annotation allows, without unions, aliases and metadata."""
    origin = typing.get_origin(annotation)
    if origin is typing.Annotated:
        yield from options(typing.get_args(annotation)[0])
    elif origin is typing.Union or origin is types.UnionType:
        for arg in typing.get_args(annotation):
            yield from options(arg)
    elif type(annotation).__name__ == "TypeAliasType":
        with contextlib.suppress(NameError):
            yield from options(annotation.__value__)
    elif hasattr(annotation, "__supertype__"):
        yield from options(annotation.__supertype__)
    elif annotation is not None:
        yield annotation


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
    holder = types.SimpleNamespace(__annotations__={"annotation": annotation})
    try:
        annotation = typing.get_type_hints(holder, scope, local)["annotation"]
    except Exception:
        return None
    return None if annotation is type(None) else annotation
