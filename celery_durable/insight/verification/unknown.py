"""The result of a call that was not made. Code may pass it on, but stops if it looks at it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from celery_durable.core.values.boundary import Values

#: Followed by a key, it is the `result` of a stand-in. No stored value starts with it.
MARK = "?"

_BINARY = "add sub mul truediv floordiv mod pow and or xor matmul lshift rshift divmod"
_OTHERS = """
    bool eq ne lt le gt ge hash repr str format bytes int float index neg abs round invert len iter
    next reversed contains getitem setitem delitem setattr call enter await aenter aiter fspath
"""


class Unknown:
    """Only `is` and `type()` get past it."""

    def __init__(self, on_use: Callable[[], NoReturn]) -> None:
        object.__setattr__(self, "on_use", on_use)

    def __getattribute__(self, *args: Any, **kwargs: Any) -> Any:
        object.__getattribute__(self, "on_use")()


for _name in (*_OTHERS.split(), *_BINARY.split(), *(f"r{name}" for name in _BINARY.split())):
    setattr(Unknown, f"__{_name}__", Unknown.__getattribute__)


@dataclass(frozen=True, kw_only=True)
class WithUnknowns(Values):
    #: From a stand-in's key.
    unknown: Callable[[str], Unknown]

    def load(self, text: str | None, annotation: Any = None, **options: Any) -> Any:
        if text is not None and text.startswith(MARK):
            return self.unknown(text[len(MARK) :])
        return super().load(text, annotation, **options)

    def needs_code(self, text: str | None) -> bool:
        return super().needs_code(text) and not (text or "").startswith(MARK)
