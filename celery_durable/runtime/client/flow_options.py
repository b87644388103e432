"""Celery takes any option, so a limit or a merge in the wrong place would silently do nothing."""

from __future__ import annotations

from collections.abc import Mapping

from celery_durable.core.limits import Limit
from celery_durable.core.merging import Rule
from celery_durable.errors import UsageError

#: Any other may be an attribute of the user's own, as for `self.provider`.
_LIKELY_NAMES = (
    *("limit", "limits", "rate_limit", "rate", "concurrency"),
    *("merge", "merges", "unique", "debounce", "batch"),
)


def meant_as(given: object) -> str | None:
    """The option that this value belongs in, if it is one of ours or a list with one."""
    for each in given if isinstance(given, (list, tuple, set)) else [given]:
        if isinstance(each, (Limit, Rule)):
            return "limit" if isinstance(each, Limit) else "merge"
    return None


def check_declared(task: str, options: Mapping[str, object]) -> None:
    for name in _LIKELY_NAMES:
        if (right := meant_as(options.get(name))) not in (None, name):
            raise UsageError(f"The {name}= of {task} would have no effect. Give it as {right}=.")
    if meant_as(options.get("merge")) and not isinstance(options["merge"], Rule):
        raise UsageError(
            f"{task} has a list as its merge=, which takes one rule. To keep a debounced or "
            "batched task from overlapping itself, add a limit=."
        )


def check_call(task: str, options: Mapping[str, object]) -> None:
    for name in ("limit", "merge"):
        if name in options and meant_as(options[name]):
            raise UsageError(
                f"One call of {task} cannot have its own {name}=. Give it to @durable_task(...)."
            )
