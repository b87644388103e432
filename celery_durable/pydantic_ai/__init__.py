"""Pydantic AI's agents, made durable. It needs the extra `pydantic-ai`."""

try:
    import pydantic_ai.durable_exec  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"celery_durable.pydantic_ai needs Pydantic AI and Python 3.11 or later ({error}). "
        'Run: pip install "celery-durable[pydantic-ai]"',
        name=error.name,
    ) from error

from celery_durable.pydantic_ai.capability import CeleryDurability
from celery_durable.pydantic_ai.options import StepOptions
from celery_durable.pydantic_ai.runs import idempotency_key

__all__ = ["CeleryDurability", "StepOptions", "idempotency_key"]
