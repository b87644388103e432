"""What writers and readers of a stored tree agree on. `codec` describes the format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 100
TYPE, VALUE = "__type__", "__value__"


def is_tag(node: Mapping[Any, Any]) -> bool:
    return len(node) == 2 and TYPE in node and VALUE in node
