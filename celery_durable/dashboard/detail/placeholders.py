"""What a form shows in the place of a value that only the sender knows.

An example such as `false` or `0` would not do, since it may also be the real answer. Paths are
dotted, and the whole payload's is "".
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from celery_durable.dashboard.detail.typed_json import untyped

_MARK = "<fill in"

IsBlank = Callable[[str], bool]


def put_in(example: Any, is_blank: IsBlank, path: str = "") -> Any:
    if isinstance(example, dict) and example:
        return {key: put_in(item, is_blank, _below(path, key)) for key, item in example.items()}
    if not is_blank(path):
        return example
    plain = untyped(example)
    like = plain if isinstance(plain, str) else json.dumps(plain)
    return f"{_MARK}>" if plain in ("", None) else f"{_MARK}, like {like}>"


def left_in(given: Any, path: str = "") -> Iterator[str]:
    if isinstance(given, (dict, list)):
        for key, item in given.items() if isinstance(given, dict) else enumerate(given):
            yield from left_in(item, _below(path, key))
    elif isinstance(given, str) and given.lstrip().startswith(_MARK):
        yield path


def unquoted(given: Any, example: Any, is_blank: IsBlank, path: str = "") -> Any:
    """An answer may be typed between a placeholder's quotes, and the text "false" is true."""
    if isinstance(given, dict) and isinstance(example, dict):
        return {
            key: unquoted(item, example.get(key), is_blank, _below(path, key))
            for key, item in given.items()
        }
    if isinstance(given, str) and isinstance(example, (int, float, list, dict)) and is_blank(path):
        with suppress(ValueError, RecursionError):
            return json.loads(given.lower() if isinstance(example, bool) else given)
    return given


def _below(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)
