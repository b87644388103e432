"""Keeps credentials out of the parts of a failure that the user did not choose to raise.

Those are its chain, and what is kept of objects that are no data. Text that the exception's own
traceback shows is left alone, because that is stored in any case.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from celery_durable.core.values.tags import TYPE, VALUE, is_tag

MASK = "***"

_NAMES = (
    "pass(?:word|wd|phrase)|pwd|secret|token(?!s)|(?:api|access|private).?key|authorization"
    "|cookie|credential|signature"
)
#: With the names under which parsers, validators and drivers keep whatever they were given.
_SECRET_NAME = re.compile(f"{_NAMES}|^(?:doc|input|params)$", re.I)
_SECRET_TEXT = re.compile(
    r"(://)[^/\s]{1,500}(?=@)"
    r"|([?&](?:key|sig|code)=)[^&\s'\"]+"
    rf"|((?:{_NAMES})[\w-]{{0,40}}['\"]?(?:=|: ?)b?['\"]?)[^&\n'\"]+",
    re.I,
)
_NO_TEXT = ("datetime", "date", "time", "decimal", "uuid", "enum")


def is_secret(name: object) -> bool:
    return isinstance(name, str) and _SECRET_NAME.search(name) is not None


@dataclass(frozen=True)
class Masker:
    traceback: str

    def text(self, text: str, *, secret: bool = False) -> str:
        """If it is not `secret` as a whole, it may be in part, as a URL with a password is."""
        masked = MASK if secret else _SECRET_TEXT.sub(self._found, text)
        return text if masked == text or text in self.traceback else masked

    def _found(self, match: re.Match[str]) -> str:
        return match[0] if match[0] in self.traceback else match[match.lastindex or 0] + MASK

    def tree(self, node: Any, *, secret: bool = False) -> Any:
        """For a value in the codec's format."""
        if type(node) is str:
            return self.text(node, secret=secret)
        if type(node) is list:
            if len(node) == 2 and is_secret(node[0]):  # A header, or an item of a dict.
                return [self.text(node[0]), self.tree(node[1], secret=True)]
            return [self.tree(item, secret=secret) for item in node]
        if type(node) is not dict:
            return node
        if not is_tag(node):
            return {
                name: self.tree(item, secret=secret or is_secret(name))
                for name, item in node.items()
            }
        form = node[VALUE]
        if node[TYPE] == "bytes":
            form = "" if secret else form
        elif node[TYPE] in ("object", "namedtuple", "root"):
            data = {name: form[name] for name in ("fields", "extra", "state") if name in form}
            form = form | self.tree(data, secret=secret)
        elif node[TYPE] not in _NO_TEXT:
            form = self.tree(form, secret=secret)
        return {**node, VALUE: form}
