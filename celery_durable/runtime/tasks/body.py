"""Calling the user's function with its `ctx`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from celery_durable.core.api import async_context
from celery_durable.core.api.async_context import AsyncContext
from celery_durable.core.api.context import Context
from celery_durable.core.engine import recall
from celery_durable.core.engine.replay import Pass
from celery_durable.core.values.shapes import Schema
from celery_durable.runtime.compat.validation import Validation
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.transport.messages import HEADER


@dataclass
class Body:
    fn: Callable[..., Any]
    bind: bool
    #: Without `ctx`.
    signature: inspect.Signature
    #: For `pydantic=True`.
    validation: Validation | None
    #: Whether it has turned out to be a plain decorator around an `async def`. Only a call can
    #: tell that from one that runs the coroutine itself.
    is_async: bool = False

    def call(self, celery_pass: CeleryPass, args: Any, kwargs: dict[str, Any]) -> Any:
        context = celery_pass.context
        assert context is not None
        current, validation = context._pass, self.validation
        try:
            if validation is not None:
                bound = self.signature.bind(*args, **kwargs)
                bound.arguments |= _models(celery_pass, current, validation, bound)
                args, kwargs = bound.args, bound.kwargs
            if not celery_pass.calls_the_function:
                if celery_pass.task.typing:
                    self._stop_unless_they_fit(current, args, kwargs)
                return None
            result = self._run(context, args, kwargs)
        except TypeError:
            # A message from another producer may never have fitted.
            did_fit = len(current.history) or HEADER in celery_pass.request
            if did_fit and celery_pass.task.typing:
                self._stop_unless_they_fit(current, args, kwargs)
            raise
        return result if validation is None else validation.result(result)

    def _run(self, context: Context, args: Any, kwargs: dict[str, Any]) -> Any:
        def call(ctx: Context | AsyncContext) -> Any:
            return self.fn(*args[: self.bind], ctx, *args[self.bind :], **kwargs)

        if not (self.is_async or inspect.iscoroutinefunction(self.fn)):
            result = call(context)
            if not inspect.iscoroutine(result):
                return result
            result.close()
            self.is_async = True
        return async_context.run(context, call)

    def _stop_unless_they_fit(self, current: Pass, args: Any, kwargs: dict[str, Any]) -> None:
        try:
            self.signature.bind(*args, **kwargs)
        except TypeError as error:
            current.cannot_read(
                f"The task no longer takes the arguments that it was started with: {error}. Keep "
                "its parameters, and give each new one a default."
            )


def _models(
    celery_pass: CeleryPass, current: Pass, validation: Validation, bound: inspect.BoundArguments
) -> Any:
    def validate() -> dict[str, Any]:
        validated = validation.arguments(*bound.args, **bound.kwargs)
        return {name: each for name, each in validated.items() if isinstance(each, BaseModel)}

    source, schema = (
        recall.Source.arguments(current),
        Schema(celery_pass.task.parameter_types.keywords),
    )
    return recall.validated(current, source, schema, validate, was_read=len(current.history) > 0)
