"""`per=`: which of a task's arguments tell one customer, say, from another."""

from __future__ import annotations

import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from celery_durable.core.filters.conditions import MISSING, look_up, token
from celery_durable.core.keyring import PREFIX
from celery_durable.core.names import MAX_NAME, brief, did_you_mean
from celery_durable.core.values.boundary import Values, as_plain
from celery_durable.errors import SerializationError, UsageError

Paths = str | Sequence[str] | None


class Value(NamedTuple):
    """What the paths lead to. With no paths, it is `WHOLE`."""

    #: Equal for the values that a filter counts as equal. Its hash is stored: never change it.
    tokens: tuple[str, ...]
    #: For people.
    shown: str | None

    def digest(self, name: str, values: Values) -> str:
        """Names this value of a limit or a task."""
        return values.keyed(json.dumps([name, *self.tokens]))

    @classmethod
    def given(cls, value: object, owner: str) -> Value:
        """A scalar, or a list of them as a list of paths would give."""
        try:
            plain = as_plain(value)
        except SerializationError:
            plain = MISSING
        parts = plain if isinstance(value, (list, tuple)) and plain is not MISSING else [plain]
        if not parts or any(token(part) is None for part in parts):
            raise UsageError(
                f"{owner} got {brief(value)} as its value. Give text, a number or a UUID, such as "
                "an id, or a list of those."
            )
        return _value(parts)


WHOLE = Value((), None)


@dataclass(frozen=True)
class Per:
    paths: tuple[str, ...]
    #: What it was given to, for errors: "The limit 'exports'".
    owner: str

    @classmethod
    def parse(cls, per: object, owner: str, option: str = "per") -> Per:
        paths: Sequence[Any] = (
            [] if per is None else per if isinstance(per, (list, tuple)) else [per]
        )
        if not all(isinstance(path, str) for path in paths) or (per is not None and not paths):
            raise UsageError(
                f'{owner} has per={brief(per)}. Give the name of a parameter, as in per="tenant" '
                'or per="order.tenant", or a list of those.'
            )
        split = [[part.strip() for part in path.split(".")] for path in paths]
        if any("" in parts or "," in parts[0] for parts in split):
            raise UsageError(
                f"{owner} has {option}={brief(per)}, which is no path. Write like "
                f'{option}=["order.tenant"], or for several, {option}=["tenant", "user"].'
            )
        return cls(tuple(".".join(parts) for parts in split), owner)

    def owned_by(self, owner: str) -> Per:
        return Per(self.paths, owner)

    def check(self, task: str, signature: inspect.Signature, option: str = "per") -> None:
        """`signature` is the task's, without `self` and `ctx`."""
        parameters = signature.parameters
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            return
        for path in self.paths:
            if (name := path.partition(".")[0]) not in parameters:
                raise UsageError(
                    f"{self.owner} has {option}={brief(path)}, but {task} has no parameter "
                    f"{brief(name)}.{did_you_mean(name, parameters)} Begin the path with one of "
                    f"its parameters: {', '.join(parameters) or 'it has none'}."
                )

    def value_in(self, plain: Any, where: str = "the task's arguments") -> Value:
        """`plain` is what `by_name` gives, or any other plainly loaded value."""
        parts = [look_up(plain, path) for path in self.paths]
        for path, part in zip(self.paths, parts, strict=True):
            if part is MISSING:
                raise UsageError(
                    f"{self.owner} has per={brief(path)}, which is missing from {where}. Pass that "
                    "value, or correct the path."
                )
            if token(part) is None:
                raise UsageError(
                    f"{self.owner} has per={brief(path)}, which leads to a {type(part).__name__}. "
                    "Make the path end at text, a number or a UUID, such as an id."
                )
        return _value(parts) if parts else WHOLE


def by_name(values: Values, signature: inspect.Signature, arguments: str) -> dict[str, Any]:
    """Stored arguments as plain data, with the defaults, so that every process sees the same."""
    stored = values.load(arguments, plain=True)
    try:
        named = dict(signature.bind_partial(*stored["args"], **stored["kwargs"]).arguments)
    except TypeError:  # The call itself will say what is wrong with them.
        named = {
            **dict(zip(signature.parameters, stored["args"], strict=False)),
            **stored["kwargs"],
        }
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            named = {**named.get(name, {}), **named}
        elif parameter.kind is parameter.VAR_POSITIONAL:
            named[name] = list(named.get(name, ()))
        elif name not in named and parameter.default is not parameter.empty:
            named[name] = _plain_default(parameter.default)
    return named


def _plain_default(default: object) -> Any:
    try:
        return as_plain(default)
    except SerializationError:  # It matters only if a path leads to it, which is then refused.
        return default


def _value(parts: Sequence[Any]) -> Value:
    texts = (part if isinstance(part, str) else str(part) for part in parts)
    shown = ", ".join(text if text.isprintable() else brief(text) for text in texts)
    if shown.startswith(PREFIX):  # It is stored as it is, and would pass for encrypted text.
        shown = brief(shown)
    return Value(tuple(token(part) or "" for part in parts), shown[:MAX_NAME])
