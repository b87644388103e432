"""Values as stored JSON text.

What JSON lacks is written `{"__type__": tag, "__value__": form}`. Rows outlive releases, so a tag's
form never changes:

    datetime, date, time       ISO 8601 text
    timedelta                  [days, seconds, microseconds]
    decimal, uuid              text
    bytes                      base64 text
    tuple, set, frozenset      [item, ...]
    dict                       [[key, value], ...], if a key is not text or it looks like a tag
    enum                       {"class": "module:qualname", "value": value}
    object, namedtuple, root   {"class": ..., "fields": {...}}, perhaps "extra", "unset", "state"
                               and "steady": the "pydantic" fields whose sets are to be sorted
    root, with "as"            {"class": "", "fields": {"root": value}, "as": note}; see `variants`
    any with "class"           perhaps "others"; see `classes.note_of_namesakes`
    pydantic                   one field of an object, as pydantic dumps it
    kombu                      [marker, form] of a type registered with kombu
"""

from __future__ import annotations

import hashlib
import json
from datetime import timedelta
from decimal import Decimal
from typing import Any

from celery_durable.core.values.decoder import Decoder
from celery_durable.core.values.encoder import Encoder, Loss
from celery_durable.core.values.reading import Reading
from celery_durable.core.values.scalars import digits_text, number_text, typed_text
from celery_durable.core.values.tags import TYPE, is_tag
from celery_durable.errors import LimitExceededError

TAG_MARK = f'"{TYPE}"'
# Twice as quick as `json.loads` on a small value. Stored text has no spaces to skip.
_parse = json.JSONDecoder().raw_decode
_UNICODE = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_ASCII = json.JSONEncoder(check_circular=False, separators=(",", ":"))


def encode(
    value: Any,
    *,
    what: str = "value",
    limit: int | None = None,
    annotation: Any = None,
    losses: list[Loss] | None = None,
    notes: bool = True,
) -> str:
    """Give a value's text, of at most `limit` UTF-8 bytes. `what` names the value in errors.

    What will not come back whole is added to `losses`. Text that is only compared needs no `notes`.
    """
    encoder = Encoder(what, limit, annotation, notes=notes)
    try:
        text, size = to_text(encoder.walk(value))
        if limit is not None and size > limit:
            raise encoder.too_large()
    except LimitExceededError:
        if not (notes and encoder.noted):
            raise
        return encode(
            value, what=what, limit=limit, annotation=annotation, losses=losses, notes=False
        )
    if losses is not None:
        losses += encoder.losses.values()
    return text


def decode(
    text: str, *, annotation: Any = None, plain: bool = False, reading: Reading | None = None
) -> Any:
    """Give the value back.

    With `plain`, objects become dicts, enums their values, and tuples and sets lists.
    """
    tree, _ = _parse(text)
    return Decoder(annotation, reading, plain=plain).walk(tree) if may_have_tags(text) else tree


def may_have_tags(text: str) -> bool:
    """A string has none, and to search a long one would take as long as to parse it."""
    return not text.startswith('"') and TAG_MARK in text


def to_text(tree: Any) -> tuple[str, int]:
    """Write JSON types as text that every database can store, and give its size in bytes."""
    text = _UNICODE.encode(tree)
    try:
        return text, len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:  # a lone surrogate has no UTF-8 form
        text = _ASCII.encode(tree)
        return text, len(text)


def fingerprint(text: str) -> str:
    """A hash that is equal for equal plain values, in any dict order. True is not 1 here."""
    value = _Unregistered(plain=True).walk(json.loads(text))
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


class _Unregistered(Decoder):
    """Gives the same answer whichever types this process has registered with kombu."""

    def registered(self, marker: str, form: Any) -> Any:
        return {TYPE: marker, "form": form}


def kombu_safe(value: Any) -> Any:
    """A plain value, in a form that kombu's JSON can write and read."""
    if type(value) is list:
        return [kombu_safe(item) for item in value]
    if type(value) is dict:
        safe = {_key_text(key): kombu_safe(item) for key, item in value.items()}
        # kombu has no escape: it would fail on this dict, or decode it as something else.
        return {**safe, "__escaped__": True} if is_tag(safe) else safe
    return value.total_seconds() if type(value) is timedelta else value


def _key_text(key: Any) -> str:
    return json.dumps(key) if key is None or isinstance(key, bool) else str(key)


def _canonical(value: Any) -> str:
    if type(value) is int:
        return digits_text(str(value))
    if type(value) in (float, Decimal):
        return number_text(Decimal.from_float(value) if type(value) is float else value)
    if type(value) in (list, tuple):
        return f"[{','.join(map(_canonical, value))}]"
    if type(value) is frozenset:
        return f"[{','.join(sorted(map(_canonical, value)))}]"
    if type(value) is dict:
        pairs = [f"{_canonical(key)}:{_canonical(item)}" for key, item in value.items()]
        return f"{{{','.join(sorted(pairs))}}}"
    return typed_text(value) or json.dumps(value)
