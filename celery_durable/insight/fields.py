"""Saying how a payload differs from what a filter wants."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from celery_durable.core.filters.matcher import Mismatch
from celery_durable.core.names import MAX_NAME, brief

_MOST_FIELDS = 500


def plain(name: str) -> str:
    """A name without its case and punctuation."""
    return re.sub(r"[\W_]", "", name[:MAX_NAME].casefold())


def look_alike(mismatch: Mismatch, payload: Any) -> tuple[str, Any] | None:
    """Where the payload has a missing field, under another spelling or at another depth."""
    if not mismatch.missing:
        return None
    wanted = {plain(mismatch.path), plain(mismatch.path.rpartition(".")[2])}
    for path, value in itertools.islice(_fields(payload), _MOST_FIELDS):
        if wanted & {plain(path), plain(path.rpartition(".")[2])}:
            return path, value
    return None


def difference(mismatch: Mismatch, payload: Any) -> str:
    path = brief(mismatch.path)
    if alike := look_alike(mismatch, payload):
        found = f"{brief(alike[0])} = {brief(alike[1])}"
    elif not mismatch.missing:
        found = f"{path} = {brief(mismatch.found)}"
    elif isinstance(payload, dict) and payload:
        found = f"no such field, only {brief(list(itertools.islice(payload, 20)))}"
    else:
        found = f"no fields: its payload is {brief(payload)}"
    return f"expected {path} = {mismatch.expected}; the event has {found}"


def _fields(payload: Any) -> Iterator[tuple[str, Any]]:
    """Shallowest first."""
    parents = deque([("", payload)])
    while parents:
        prefix, parent = parents.popleft()
        for name, value in parent.items() if isinstance(parent, dict) else ():
            yield f"{prefix}{name}", value
            parents.append((f"{prefix}{name}.", value))
