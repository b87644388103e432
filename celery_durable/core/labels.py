"""Labels: the values by which an execution is found."""

from __future__ import annotations

import hashlib
import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from celery_durable.core.filters.conditions import MISSING, look_up, token
from celery_durable.core.logs import Throttle, logger
from celery_durable.core.names import MAX_NAME, brief, check_name
from celery_durable.core.per import Per, by_name
from celery_durable.core.records import Labels
from celery_durable.core.values.boundary import Values, as_plain
from celery_durable.errors import DurableError, LimitExceededError, SerializationError, UsageError

#: For one execution, and for one label.
MOST_NAMES = 100
MOST_VALUES = 1000
#: Stands for the name in the hash by which a value is found under any label.
ANY_NAME = ""

_warned = Throttle()


def identity(plain: object) -> str:
    """Equal for the scalars that a filter counts as equal. It is stored: never change it."""
    return hashlib.sha256(json.dumps(token(plain)).encode()).hexdigest()


def digest(name: str, value_identity: str, values: Values) -> str:
    """What the index holds."""
    return values.keyed(json.dumps(["label", name, value_identity]))


def scalars_in(value: object, most: int) -> list[Any] | None:
    """A scalar or a list of them, as plain data. None for anything else, or for too many."""
    with suppress(SerializationError):
        plain = as_plain(value)
        parts = plain if isinstance(plain, list) else [plain]
        if 0 < len(parts) <= most and None not in map(token, parts):
            return parts
    return None


def given(values: Values, by_label: Mapping[str, object]) -> Labels:
    """For `ctx.label`."""
    labels = {}
    for name, value in by_label.items():
        parts = scalars_in(value, MOST_VALUES)
        if parts is None:
            raise UsageError(
                f"The label {brief(name)} cannot be {brief(value)}. Give text, a number or a UUID, "
                f"or a list of 1 to {MOST_VALUES:,} of those."
            )
        labels[check_name(name.strip(), "label's name")] = _stored(values, parts)
    return labels


def _stored(values: Values, scalars: Iterable[Any]) -> dict[str, str]:
    """A long value is found by the whole of it, but only its start is kept to be shown."""

    def text(value: Any) -> str:
        if isinstance(value, (str, bytes)) and len(value) > MAX_NAME:
            value = f"{value[:MAX_NAME]}..." if isinstance(value, str) else brief(value)
        try:
            return values.dump(value, "label", losses=[])
        except (SerializationError, LimitExceededError):
            return json.dumps(brief(value))

    return {identity(each): text(each) for each in scalars}


def paths_in(option: object, task: str) -> Per:
    """Celery makes any option an attribute, so a `labels=` of another type is the user's own."""
    owner = f"The task {task}"
    paths = list(option) if isinstance(option, (list, tuple, set, frozenset)) else [option]
    if not all(isinstance(each, str) for each in paths):
        return Per((), owner)
    per = Per.parse(paths or None, owner, "labels")
    if len({check_name(path, "label's path") for path in per.paths}) > MOST_NAMES:
        raise UsageError(f"{owner} has over {MOST_NAMES} labels. Keep those that you search by.")
    return per


class Labelling(NamedTuple):
    """Which of a task's arguments are labels."""

    task: str
    paths: Sequence[str]
    #: If so, a path may also lead into each item.
    is_batch: bool = False

    def of(self, values: Values, signature: inspect.Signature, arguments: str) -> Labels | None:
        """From stored arguments. None if the task has no labels."""
        if not self.paths:
            return None
        try:
            named = by_name(values, signature, arguments)
        except DurableError:  # Its pass says what is wrong with them.
            return None
        return self._in(values, named, next(iter(signature.parameters), ""))

    def _in(self, values: Values, named: Mapping[str, Any], first: str) -> Labels:
        """A start must not fail for its labels, so what cannot be one is left out."""
        items = named.get(first) if self.is_batch else None
        roots = [named, *(items if isinstance(items, list) else ())]
        labels = {}
        for path in self.paths:
            found = [it for root in roots if (it := look_up(root, path)) is not MISSING]
            parts = [part for it in found for part in (it if isinstance(it, list) else [it])]
            scalars = [part for part in parts[:MOST_VALUES] if token(part) is not None]
            if len(scalars) < len(parts) and _warned.allows(f"{self.task} {path}", 3600):
                message = (
                    "The label %r of %s has a value that is not indexed. A label takes text, a "
                    "number or a UUID, or a list of up to %d of those."
                )
                logger.warning(message, path, self.task, MOST_VALUES)
            labels[path] = _stored(values, scalars)
        return labels

    def for_trigger(self, values: Values, signature: inspect.Signature) -> str | None:
        """All that a dispatcher, which may lack the task's code, needs to label its starts."""
        if not self.paths:
            return None
        first = next(iter(signature.parameters.values()))
        named = by_name(values, signature, values.payload_as_arguments("null"))
        used = {path.partition(".")[0] for path in self.paths} & named.keys()
        defaults = {name: values.dump_whole(named[name], None) for name in sorted(used)}
        is_list = self.is_batch or first.kind is first.VAR_POSITIONAL
        return json.dumps([self, first.name, is_list, defaults])


def triggered_labels(values: Values, stored: str, payload: object) -> Labels:
    fields, first, is_list, defaults = json.loads(stored)
    named = {name: values.load(text, plain=True) for name, text in defaults.items() if text}
    named[first] = [payload] if is_list else payload
    return Labelling(*fields)._in(values, named, first)
