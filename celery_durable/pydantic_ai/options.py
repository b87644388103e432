"""The retries, timeouts and limits of an agent's steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from pydantic_ai import RunContext
from pydantic_ai.capabilities import TRANSIENT_MODEL_ERRORS
from pydantic_ai.durable_exec import is_non_retryable, model_error_retry_after
from pydantic_ai.exceptions import FallbackExceptionGroup, ModelHTTPError, ModelQuotaExceededError

from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.limits import Limits
from celery_durable.core.names import brief, did_you_mean
from celery_durable.core.retries import RetryPolicy
from celery_durable.errors import StepTimeoutError, UsageError


class StepOptions(TypedDict, total=False):
    """As `ctx.options` takes them.

    By default a model request has six attempts, for a 408, 429 or 5xx, a lost connection, an empty
    response or the step's timeout, but not for a spent quota. The pauses double from a second, or
    follow `Retry-After` up to five minutes. With `RetryOnModelErrors` or `ModelFallback` it has
    one, so that those decide. No policy retries an error that Pydantic AI knows to be permanent,
    and `ModelRetry` is a result.

    `tool_options` also applies to listing a toolset, by its `id`, and to a handler that asks, by
    its wait's `name`.
    """

    retry: RetryPolicy | None
    timeout: Duration | None
    limit: Limits | None


#: A function is given the run's context, and the name of the model or the tool.
Options = StepOptions | Callable[[RunContext[Any], str], StepOptions | None] | None


@dataclass(frozen=True)
class _AgentRetry(RetryPolicy):
    """Heeds what Pydantic AI and the provider say of an error."""

    only_transient: bool = False

    def _adjusted(self, pause: float, failure: BaseException) -> float | None:
        if is_non_retryable(failure) or (self.only_transient and not _is_transient(failure)):
            return None
        asked = model_error_retry_after(failure, maximum=parse_duration(self.max_backoff))
        return max(pause, asked or 0)


MODEL_RETRY: RetryPolicy = _AgentRetry(attempts=6, max_backoff="5m", only_transient=True)


def _is_transient(failure: BaseException) -> bool:
    if isinstance(failure, FallbackExceptionGroup):
        return any(map(_is_transient, failure.exceptions))
    if isinstance(failure, ModelHTTPError) and not isinstance(failure, ModelQuotaExceededError):
        if failure.provider_retry_hint is not None:
            return failure.provider_retry_hint
        if failure.status_code in (408, 429) or failure.status_code >= 500:
            return True
    return isinstance(failure, (*TRANSIENT_MODEL_ERRORS, StepTimeoutError))


def checked(options: object, what: str) -> StepOptions:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise UsageError(
            f'{what} must be a dict such as {{"timeout": "1m"}}, or a function of the run\'s '
            f"context and a name that returns one, not {brief(options)}."
        )
    known = StepOptions.__annotations__
    for name in options.keys() - known.keys():
        raise UsageError(
            f"{what} has no option {brief(name)}.{did_you_mean(str(name), known)} It takes "
            f"{', '.join(known)}. For options that differ by name, give it a function."
        )
    found: Any = dict(options)
    if type(retry := options.get("retry")) is RetryPolicy:
        found["retry"] = _AgentRetry(**vars(retry))
    result: StepOptions = found
    return result


def options_for(options: Options, what: str, run: RunContext[Any], name: str) -> StepOptions:
    return checked(options(run, name) if callable(options) else options, what)
