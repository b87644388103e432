"""Turns a tree of JSON types back into a value. `codec` describes the format."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Collection
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from kombu.utils.json import object_hook
from pydantic import BaseModel, TypeAdapter

from celery_durable.core.names import brief
from celery_durable.core.values import objects, variants
from celery_durable.core.values.annotations import KEY, Classes, Place
from celery_durable.core.values.classes import is_gone, moved_class
from celery_durable.core.values.misfits import misfits
from celery_durable.core.values.reading import Reading
from celery_durable.core.values.sets import is_ordered_by_chance, steadied, steady_set
from celery_durable.core.values.tags import TYPE, VALUE, is_tag
from celery_durable.errors import SerializationError

_SCALARS: dict[str, Callable[[Any], Any]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
    "decimal": Decimal,
    "uuid": UUID,
    "bytes": base64.b64decode,
}


class Decoder:
    """One walk over one stored tree."""

    def __init__(
        self, annotation: Any = None, reading: Reading | None = None, *, plain: bool = False
    ) -> None:
        self._classes = Classes(annotation)
        self._reading = reading
        self._plain = plain

    def walk(self, node: Any, place: Place = None) -> Any:
        if type(node) is list:
            return [self.walk(item, (place, index)) for index, item in enumerate(node)]
        if type(node) is not dict:
            return node
        if is_tag(node):
            return self._tagged(node[TYPE], node[VALUE], place)
        return {key: self.walk(item, (place, key)) for key, item in node.items()}

    def registered(self, marker: str, form: Any) -> Any:
        """Decode a type that was registered with kombu."""
        try:
            return object_hook({TYPE: marker, VALUE: form})
        except Exception as error:
            if self._plain:  # a dispatcher or the CLI need not know the application's types
                self._lose(f"lacks the kombu type {brief(marker)}, which is not registered here")
                return form
            raise SerializationError(
                f"A stored value of the kombu type {brief(marker)} could not be decoded. Call "
                "kombu.utils.json.register_type for it in this process, and check its decoder."
            ) from error

    def _tagged(self, tag: str, node: Any, place: Place) -> Any:
        if tag in _SCALARS:
            return _SCALARS[tag](node)
        if tag == "dict":
            keys = [self._key(key, (place, KEY)) for key, _ in node]
            return {
                key: self.walk(pair[1], (place, key)) for key, pair in zip(keys, node, strict=True)
            }
        if tag in ("tuple", "set", "frozenset") and self._plain:
            return self.walk(node, place)
        if tag == "tuple":
            return tuple(self.walk(node, place))
        if tag in ("set", "frozenset"):
            return self._set(tag, node, place, steady=False)
        if tag == "root" and "as" in node:
            return self._variant(node["fields"]["root"], node["as"], place)
        if tag in ("object", "namedtuple", "root"):
            return self._object(tag, node, place)
        if tag == "enum":
            return self._enum(node, place)
        if tag == "pydantic":
            return self._pydantic_field(self.walk(node), place)
        if tag == "kombu":
            return self.registered(node[0], self.walk(node[1]))
        if self._plain and self._reading is None:  # A process that can read it must still get it.
            return node
        raise SerializationError(
            f"A stored value has the unknown type {brief(tag)}. It may come from a newer "
            "celery-durable: upgrade this process."
        )

    def _set(self, tag: str, node: list[Any], place: Place, *, steady: bool) -> Any:
        members = [self._key(item, (place, 0)) for item in node]
        if steady or is_ordered_by_chance(members):
            return steady_set(members, frozen=tag == "frozenset")
        return set(members) if tag == "set" else frozenset(set(members))

    def _variant(self, node: Any, note: variants.Note, place: Place) -> Any:
        if note == variants.STEADY and not self._plain:
            return self._set(node[TYPE], node[VALUE], place, steady=True)
        value = self.walk(node, place)
        if self._plain and "zone" not in note:
            return value
        try:
            return variants.restore(value, note)
        except LookupError as lacking:
            self._lose(f"lacks {lacking}, which this process does not have")
            return value

    def _key(self, node: Any, place: Place) -> Any:
        bare = node
        if type(node) is dict and node.get(TYPE) == "root" and "as" in node[VALUE]:
            bare = node[VALUE]["fields"]["root"]
        if type(bare) is dict and bare.get(TYPE) == "frozenset":
            members = [self._key(item, (place, 0)) for item in bare[VALUE]]
            steady = bare is not node and not self._plain
            return steady_set(members, frozen=True) if steady else frozenset(members)
        return _hashable(self.walk(node, place))

    def _enum(self, node: dict[str, Any], place: Place) -> Any:
        value = self.walk(node["value"])
        if self._plain:
            return value
        cls = self._class_of(node, place, type(value), lambda each: issubclass(each, Enum))
        try:
            return value if cls is None else cls(value)
        except ValueError:
            if self._reading is None:
                return value
            raise SerializationError(
                f"A stored {node['class']} has the value {brief(value)}, which that enum no longer "
                "has. Put the member back, or map the value in the enum's _missing_."
            ) from None

    def _object(self, tag: str, node: dict[str, Any], place: Place) -> Any:
        cls = None
        if not self._plain:
            plain = tuple if tag == "namedtuple" else object if tag == "root" else dict
            cls = self._class_of(node, place, plain, objects.has_fields, node["fields"])
        owner = cls or object  # which has no annotations for its fields
        fields = {name: self.walk(item, (owner, name)) for name, item in node["fields"].items()}
        fields |= {
            name: steadied(fields[name]) for name in node.get("steady", ()) if name in fields
        }
        extra = self.walk(node["extra"], (object, None)) if "extra" in node else {}
        if cls is not None:
            state = {
                name: self.walk(item, (cls, name)) for name, item in node.get("state", {}).items()
            }
            if self._reading is not None:
                self._compare_fields(self._reading, cls, fields)
            return objects.rebuild(cls, fields, extra, node.get("unset", []), state)
        if tag == "namedtuple":
            return list(fields.values()) if self._plain else tuple(fields.values())
        return fields["root"] if tag == "root" else fields | extra

    def _compare_fields(self, reading: Reading, cls: type, stored: dict[str, Any]) -> None:
        names = objects.field_names(cls)
        if names != list(stored):
            dropped = ", ".join(repr(name) for name in stored if name not in names)
            added = [name for name in names if name not in stored]
            if reading.is_validated_again and issubclass(cls, BaseModel):
                added = [name for name in added if not cls.model_fields[name].validation_alias]
            change = f"was stored with {dropped}, which {cls.__name__} no longer has"
            if dropped and added:
                reading.doubts.append(
                    f"{change}. It takes the default for {', '.join(map(repr, added))}: a rename "
                    "loses the value"
                )
            elif dropped:
                reading.dropped.append(change)
            reading.unsteady |= objects.has_unsteady_default(cls, stored)
        reading.doubts += (
            f"has a value of the type {type(stored[name]).__name__} in {cls.__name__}.{name}, "
            "which is now declared as another"
            for name in misfits(cls, stored)
        )

    def _class_of(
        self,
        node: dict[str, Any],
        place: Place,
        plain: type,
        is_kind: Callable[[type], bool],
        fields: Collection[str] = (),
    ) -> type | None:
        """The class that was stored under a name. None if its `plain` type is to stand in."""
        name, others = node["class"], node.get("others", ())
        cls = self._classes.find(name)
        if cls is not None and is_kind(cls):
            return cls

        def fits(heir: type) -> bool:
            # A class that would drop stored fields is another class, not this one renamed.
            return is_kind(heir) and (not fields or set(fields) <= set(objects.field_names(heir)))

        module, _, qualname = name.partition("[")[0].partition(":")
        if (cls := self._classes.expected_at(place)) is not None and fits(cls):
            return cls
        if self._classes.expects_plain(place, plain):
            return None
        if is_gone(module, own=True):
            cls = moved_class(module, qualname, lambda it: fits(it) and it.__module__ not in others)
            if cls is not None:
                return cls
        if self._reading is not None and is_gone(module, own=self._reading.own):
            raise SerializationError(
                f"It holds a {name}, a class that no longer exists. Keep that name as an alias of "
                "the class that replaces it, or annotate the value with that class."
            )
        self._lose(f"lacks its class {name}, which this process has not imported")
        return None

    def _lose(self, what: str) -> None:
        if self._reading is not None and what not in self._reading.losses:
            self._reading.losses.append(what)

    def _pydantic_field(self, form: Any, place: Place) -> Any:
        owner, name = place or (None, "")
        annotation = self._classes.fields(owner).get(name) if isinstance(owner, type) else None
        if annotation is None:
            return form
        try:
            return TypeAdapter(annotation).validate_json(json.dumps(form))
        except Exception as error:
            raise SerializationError(
                f"The stored field {brief(name)} no longer fits its annotation. Widen the "
                "annotation, so that values stored earlier can be read."
            ) from error


def _hashable(value: Any) -> Any:
    """Keep a key or a set's member usable after it has become plain data."""
    if type(value) in (list, tuple):
        return tuple(_hashable(item) for item in value)
    if type(value) is dict:
        return tuple((key, _hashable(item)) for key, item in value.items())
    return frozenset(value) if isinstance(value, set) else value
