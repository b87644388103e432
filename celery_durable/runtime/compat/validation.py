"""Celery's `pydantic=True`, in two halves, so that arguments are validated by one pass only."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from celery import Celery
from celery.app import base


class Validation(NamedTuple):
    #: Takes the task's arguments, and gives them by name, with models in the place of dicts.
    arguments: Callable[..., dict[str, Any]]
    #: Takes the task's result, and gives it with its model dumped.
    result: Callable[[Any], Any]


def take_validation(
    app: Celery, run: Callable[..., Any], options: dict[str, Any]
) -> Validation | None:
    """Takes the option out of `options`. Celery has it from 5.5."""
    if options.pop("pydantic", None) is not True or not hasattr(base, "pydantic_wrapper"):
        return None
    signature = inspect.signature(run)

    @functools.wraps(run)
    def by_name(*args: Any, **kwargs: Any) -> dict[str, Any]:
        return signature.bind(*args, **kwargs).arguments

    @functools.wraps(run)
    def same(_result: Any) -> Any:
        return _result

    only = inspect.Parameter("_result", inspect.Parameter.POSITIONAL_ONLY)
    vars(same)["__signature__"] = signature.replace(parameters=[only])
    settings = [options.get(f"pydantic_{name}") for name in ("context", "dump_kwargs")]
    strict = options.get("pydantic_strict", False)
    return Validation(
        *(
            base.pydantic_wrapper(app, fn, options["name"], strict, *settings)
            for fn in (by_name, same)
        )
    )
