"""Which waits an execution is parked on. With branches, its row names only one of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from celery_durable.core.keys import ANY_BRANCH, split


def is_awaited(step: Any, awaiting: str | None, steps: Mapping[str, Any]) -> bool:
    """By itself, or as a member of a group or a map."""
    if awaiting is None:
        return False
    group = steps.get(step.awaited_by)
    marks = step.key, step.awaited_by, group and group.awaited_by
    return split(awaiting)[0] in marks or ANY_BRANCH in marks
