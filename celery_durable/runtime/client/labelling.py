"""A task's `labels=`, to which the `per` of its limits and its merge are added."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from contextlib import suppress

from celery_durable.core.labels import Labelling, paths_in
from celery_durable.core.limits import Limit, per_paths
from celery_durable.core.merging import Batch, Rule
from celery_durable.core.names import check_name
from celery_durable.errors import DurableError


def check_declared(option: object, rule: object, task: str, signature: inspect.Signature) -> None:
    """`signature` is the task's, without `self` and `ctx`."""
    if not isinstance(option, (list, tuple)):  # Other text may be the user's own attribute.
        return
    paths = paths_in(option, task)
    if not isinstance(rule, Batch):  # Nothing says what its items hold.
        paths.check(task, signature, "labels")


def labelling_of(task: str, option: object, rule: object, limits: Iterable[Limit]) -> Labelling:
    """A `labels` from a base class or `task_annotations` is shared, and need not fit this task."""
    paths = [*(rule._per.paths if isinstance(rule, Rule) else ()), *per_paths(limits)]
    with suppress(DurableError):
        paths[:0] = paths_in(option, task).paths
    return Labelling(task, names_among(paths), isinstance(rule, Batch))


def names_among(paths: Iterable[str]) -> list[str]:
    """A `per` may be longer than a name can be."""
    names = []
    for path in dict.fromkeys(paths):
        with suppress(DurableError):
            names.append(check_name(path, "label"))
    return names
