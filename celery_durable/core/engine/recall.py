"""Reading stored values for a task: it gets what earlier passes got, or the execution stops.

Some values take more than their stored text to make: a validator may look at the clock, and a new
field's default may be random. The first pass to make one pins it, in the row's `seen`. That has a
line for each purpose: `purpose digest shape value`. The digest is of the text it was made from.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from pydantic import ValidationError

from celery_durable.core import concealing
from celery_durable.core.engine.replay import Pass
from celery_durable.core.events import problems_of
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.core.records import LeftOut, Record
from celery_durable.core.values.reading import Reading
from celery_durable.core.values.sets import steadied
from celery_durable.core.values.shapes import Schema
from celery_durable.errors import UnreadableValueError

_FILLED, _VALIDATED = "filled", "validated"
#: Stands for a value that is just what it was made from.
_SAME = "="
_NOTHING = object()


class Source(NamedTuple):
    """A stored value. It has no key if it is the task's arguments."""

    noun: str
    key: str | None
    text: str | None
    seen: str | LeftOut | None

    @classmethod
    def of(cls, current: Pass, record: Record, noun: str = "result") -> Source:
        return cls(noun, record.key, current.text(record.result), record.seen)

    @classmethod
    def arguments(cls, current: Pass) -> Source:
        return cls("arguments", None, current.claim.arguments, current.claim.seen)

    def __str__(self) -> str:
        return self.noun if self.key is None else f"{self.noun} of {show_key(self.key)!r}"


class _Pin(NamedTuple):
    shape: str
    #: Empty if the value cannot be stored whole. The pin then says only that it was accepted.
    text: str


def value(current: Pass, source: Source, annotation: Any, *, own: bool = True) -> Any:
    """`own` is false if other code may have stored it."""
    if not current.values.needs_code(source.text):
        return current.values.load(source.text)
    pin = _pinned(current, source, _FILLED)
    if pin and (found := _load_pin(current, source, pin, annotation, _FILLED)) is not _NOTHING:
        return found
    reading = Reading(own)
    try:
        found = current.values.load(source.text, annotation, reading=reading)
    except UnreadableValueError as error:
        unreadable(current, source, error)
    _note(current, source, reading)
    if reading.unsteady:
        _pin(current, source, _FILLED, _Pin("", current.values.dump_whole(found, annotation)))
    return found


def plain_value(current: Pass, source: Source) -> Any:
    reading = Reading(own=False)
    try:
        found = current.values.load(source.text, plain=True, reading=reading)
    except UnreadableValueError as error:
        unreadable(current, source, error)
    _note(current, source, reading)
    return found


def failure(current: Pass, record: Record, *, own: bool, is_new: bool) -> BaseException:
    """`is_new` if this very pass has raised it."""
    text = current.text(record.error)
    source, reading = Source("error", record.key, text, None), Reading(own)
    try:
        error = current.values.load_failure(text, record.key, None if is_new else reading)
    except UnreadableValueError as problem:
        unreadable(current, source, problem)
    _note(current, source, reading)
    current.awaited_classes += [(record.key, has_come) for has_come in reading.awaited_classes]
    return error


def validated(
    current: Pass, source: Source, schema: Schema, validate: Callable[[], Any], *, was_read: bool
) -> Any:
    """What `validate` gave when a pass first asked. If it raised then, so does this.

    `was_read` is for a value that a release which pinned nothing may have accepted.
    """
    values, annotation = current.values, schema.annotation
    pin = _pinned(current, source, _VALIDATED)
    before = _load_pin(current, source, pin, annotation, _VALIDATED) if pin else _NOTHING
    if pin and pin.shape == schema.shape and before is not _NOTHING:
        return before
    try:
        fresh = validate()
    except UnreadableValueError as error:
        if before is _NOTHING:
            unreadable(current, source, error)
        return before
    except Exception as error:
        if pin is None and not was_read:
            raise
        lacks_key = schema.has_typed_dict and _lacks_a_field(error)
        if before is not _NOTHING and not lacks_key and not schema.is_of_another_kind(before):
            return before
        current.cannot_read(
            f"An earlier pass accepted the {source}, which the schema now refuses: "
            f"{problems_of(error)}. Loosen the schema, or give its new fields defaults.",
            source.key,
        )
    text = values.dump_whole(fresh, annotation)
    if text and pin and pin.text:  # The schema has changed, and only what it adds may be new.
        text = values.overlay(pin.text, text)
    new = _Pin(schema.shape, text)
    if (found := _load_pin(current, source, new, annotation, _VALIDATED)) is _NOTHING:
        new, found = _Pin(schema.shape, ""), steadied(fresh)
    if new != pin:
        _pin(current, source, _VALIDATED, new)
    return found


def unreadable(current: Pass, source: Source, error: Exception) -> NoReturn:
    current.cannot_read(f"The code can no longer read the {source}. {error}", source.key)


def _lacks_a_field(error: Exception) -> bool:
    cause = error if isinstance(error, ValidationError) else error.__context__
    problems = cause.errors() if isinstance(cause, ValidationError) else []
    return any(problem["type"] == "missing" for problem in problems)


def _note(current: Pass, source: Source, reading: Reading) -> None:
    for loss in (*reading.losses, *reading.dropped, *reading.doubts):
        if loss not in current.losses:
            current.losses.add(loss)
            told = concealing.private(loss, "has a part that no longer fits its class")
            logger.warning("The %s %s.", source, told, extra={"key": source.key})
    if reading.doubts:
        current.doubts.setdefault(source.key, f"The {source} {reading.doubts[0]}.")
    if (causes := reading.losses or reading.doubts) and current.degraded is None:
        current.degraded = f"The {source} {causes[0]}."


def _heading(source: Source, purpose: str) -> str:
    digest = hashlib.sha256((source.text or "").encode()).hexdigest()[:16]
    return f"{purpose} {digest} "


def _lines(current: Pass, source: Source) -> list[str]:
    seen = current.text(current.pins.get(source.key, source.seen))
    return seen.split("\n") if seen else []


def _pinned(current: Pass, source: Source, purpose: str) -> _Pin | None:
    for line in _lines(current, source):
        if line.startswith(_heading(source, purpose)):
            shape, text = line.split(" ", 3)[2:]
            return _Pin(shape, (source.text or "") if text == _SAME else text)
    return None


def _pin(current: Pass, source: Source, purpose: str, pin: _Pin) -> None:
    pin = pin._replace(text=_SAME) if pin.text == source.text else pin
    others = [line for line in _lines(current, source) if not line.startswith(purpose)]
    current.pin(source.key, "\n".join([*others, _heading(source, purpose) + " ".join(pin)]))


def _load_pin(current: Pass, source: Source, pin: _Pin, annotation: Any, purpose: str) -> Any:
    reading = Reading(own=True, is_validated_again=purpose == _VALIDATED)
    try:
        found = current.values.load(pin.text, annotation, reading=reading) if pin.text else _NOTHING
    except UnreadableValueError:
        return _NOTHING
    if reading.doubts:
        _note(current, source, Reading(own=True, doubts=reading.doubts))
    if reading.unsteady and (text := current.values.dump_whole(found, annotation)):
        _pin(current, source, purpose, pin._replace(text=text))
    return found
