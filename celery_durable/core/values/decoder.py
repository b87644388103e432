"""Turns a tree of JSON types back into a value. `codec` describes the format."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from kombu.utils.json import object_hook
from pydantic import TypeAdapter

from celery_durable.core.names import brief
from celery_durable.core.values import objects
from celery_durable.core.values.annotations import KEY, Classes, Place
from celery_durable.core.values.encoder import TYPE, VALUE, is_tag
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

    def __init__(self, annotation: Any = None, *, plain: bool = False) -> None:
        self._classes = Classes(annotation)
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
            members = {self._key(item, (place, 0)) for item in node}
            return members if tag == "set" else frozenset(members)
        if tag in ("object", "namedtuple", "root"):
            return self._object(tag, node, place)
        if tag == "enum":
            return self._enum(node, place)
        if tag == "pydantic":
            return self._pydantic_field(self.walk(node), place)
        if tag == "kombu":
            return self.registered(node[0], self.walk(node[1]))
        raise SerializationError(
            f"A stored value has the unknown type {brief(tag)}. It may come from a newer "
            "celery-durable: upgrade this process."
        )

    def _key(self, node: Any, place: Place) -> Any:
        if type(node) is dict and node.get(TYPE) == "frozenset":
            return frozenset(self._key(item, (place, 0)) for item in node[VALUE])
        return _hashable(self.walk(node, place))

    def _enum(self, node: dict[str, Any], place: Place) -> Any:
        value = self.walk(node["value"])
        if not self._plain:
            cls = self._classes.find(node["class"]) or self._classes.expected_at(place)
            if cls is not None and issubclass(cls, Enum):
                with contextlib.suppress(ValueError):  # the member has been removed
                    return cls(value)
        return value

    def _object(self, tag: str, node: dict[str, Any], place: Place) -> Any:
        cls = None if self._plain else self._class_of(node, place)
        owner = cls or object  # which has no annotations for its fields
        fields = {name: self.walk(item, (owner, name)) for name, item in node["fields"].items()}
        extra = self.walk(node["extra"], (object, None)) if "extra" in node else {}
        if cls is not None:
            state = {
                name: self.walk(item, (cls, name)) for name, item in node.get("state", {}).items()
            }
            return objects.rebuild(cls, fields, extra, node.get("unset", []), state)
        if tag == "namedtuple":
            return list(fields.values()) if self._plain else tuple(fields.values())
        return fields["root"] if tag == "root" else fields | extra

    def _class_of(self, node: dict[str, Any], place: Place) -> type | None:
        cls = self._classes.find(node["class"])
        if cls is not None:
            return cls if objects.has_fields(cls) else None
        cls = self._classes.expected_at(place)
        if cls is None or not objects.has_fields(cls):
            return None
        # A class that would drop stored fields is another class, not this one renamed.
        return cls if node["fields"].keys() <= set(objects.field_names(cls)) else None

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
    return frozenset(value) if type(value) is set else value
