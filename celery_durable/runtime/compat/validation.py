"""Celery's `pydantic=True`, in two halves, so that arguments are validated by one pass only."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from celery import Celery
from celery.app import base

from celery_durable.core.values.annotations import ArgumentsOf, return_annotation


class Validation(NamedTuple):
    #: Takes the task's arguments, and gives them by name, with models in the place of dicts.
    arguments: Callable[..., dict[str, Any]]
    #: Takes the task's result, and gives it with its model dumped.
    result: Callable[[Any], Any]


def take_validation(
    app: Celery, fn: Callable[..., Any], run: Callable[..., Any], options: dict[str, Any]
) -> Validation | None:
    """Takes the option out of `options`. Celery has it from 5.5. `run` is `fn` without `ctx`."""
    if options.pop("pydantic", None) is not True or not hasattr(base, "pydantic_wrapper"):
        return None
    signature = inspect.signature(run)
    settings = [options.get(f"pydantic_{name}") for name in ("context", "dump_kwargs")]
    strict = options.get("pydantic_strict", False)

    def by_name(*args: Any, **kwargs: Any) -> dict[str, Any]:
        return signature.bind(*args, **kwargs).arguments

    def same(result: Any) -> Any:
        return result

    @functools.cache
    def wrapped() -> Validation:
        """At the first use, since a model may be defined after the task."""
        vars(by_name)["__signature__"] = signature.replace(return_annotation=signature.empty)
        by_name.__annotations__ = ArgumentsOf(fn, signature).by_name
        same.__annotations__ = {"return": return_annotation(fn)}
        wrap = functools.partial(base.pydantic_wrapper, app)
        return Validation(*(wrap(it, options["name"], strict, *settings) for it in (by_name, same)))

    return Validation(
        lambda *args, **kwargs: wrapped().arguments(*args, **kwargs),
        lambda result: wrapped().result(result),
    )
