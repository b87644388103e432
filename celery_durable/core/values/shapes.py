"""Telling that a schema has changed, and carrying a value over to the changed one."""

from __future__ import annotations

import hashlib
import typing
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from celery_durable.core.values import objects
from celery_durable.core.values.annotations import field_annotations, has_annotated_fields, options
from celery_durable.core.values.tags import TYPE, VALUE, is_tag


class Schema:
    """A type that values are validated against."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation

    @cached_property
    def shape(self) -> str:
        """It changes with the fields and their types, but not with the rules for their values."""
        return hashlib.sha256(" ".join(self._words).encode()).hexdigest()[:16]

    @property
    def has_typed_dict(self) -> bool:
        return "{" in self._words

    def is_of_another_kind(self, value: object) -> bool:
        cls = self.annotation
        wants_class = has_annotated_fields(cls) and objects.has_fields(cls)
        return wants_class and not isinstance(value, cls)

    @cached_property
    def _words(self) -> list[str]:
        return list(_describe(self.annotation, []))


def _describe(annotation: Any, seen: list[Any]) -> Iterator[str]:
    for option in options(annotation):
        cls = typing.get_origin(option) or option
        yield getattr(cls, "__name__", "")
        if any(option is each for each in seen):
            continue
        seen.append(option)
        if has_annotated_fields(cls):
            yield "(" if objects.has_fields(cls) else "{"
            for name, field in field_annotations(cls).items():
                yield name
                yield from _describe(field, seen)
        for argument in typing.get_args(option):
            yield from _describe(argument, seen)


def overlay(old: Any, new: Any) -> Any:
    """The stored tree `new`, with the values of `old` wherever the two are of one kind."""
    if type(old) is not type(new):
        return new
    if type(new) is list:
        return list(map(overlay, old, new)) if len(old) == len(new) else new
    if type(new) is not dict:
        return old
    if not (is_tag(old) or is_tag(new)):
        return {key: overlay(old[key], item) if key in old else item for key, item in new.items()}
    if old.get(TYPE) != new.get(TYPE):
        return new
    form = overlay(old[VALUE], new[VALUE])
    if type(form) is dict and "class" in form:
        form["class"] = new[VALUE]["class"]
    return {**new, VALUE: form}
