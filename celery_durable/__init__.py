"""Durable steps and event waits for Celery.

The names in `__all__`, and the modules that the reference lists, are public. All else is private.
"""

from celery_durable import aio, executions, migrations, signals
from celery_durable.core.api.async_context import AsyncContext, AsyncSteps
from celery_durable.core.api.async_handles import (
    AsyncCancellation,
    AsyncChild,
    AsyncPermit,
    AsyncStream,
    AsyncSubscription,
)
from celery_durable.core.api.children import Child
from celery_durable.core.api.context import Context
from celery_durable.core.api.handles import Cancellation, Stream, Subscription
from celery_durable.core.api.permits import Permit
from celery_durable.core.api.steps import Steps
from celery_durable.core.durations import parse_duration
from celery_durable.core.events import Event, EventType, define_event
from celery_durable.core.limits import Limit
from celery_durable.core.merging import Batch, Debounce, Unique
from celery_durable.core.output import Output
from celery_durable.core.records import Receipt
from celery_durable.core.retries import RetryPolicy
from celery_durable.errors import (
    ConfigurationError,
    DuplicateKeyError,
    DurableError,
    EventNotFoundError,
    EventValidationError,
    ExecutionCancelledError,
    ExecutionNotFoundError,
    IdempotencyConflictError,
    LimitExceededError,
    NoReplyError,
    ReplayMismatchError,
    SerializationError,
    StepError,
    StepTimeoutError,
    StoreUnavailableError,
    UnknownEventError,
    UsageError,
    WaitTimeoutError,
)
from celery_durable.runtime.client.many import send_many, start_many
from celery_durable.runtime.client.sender import send_event
from celery_durable.runtime.client.transactions import using
from celery_durable.runtime.installation import install as _install
from celery_durable.runtime.tasks.decorator import durable_task
from celery_durable.runtime.tasks.types import DurableTask

__all__ = [
    "AsyncCancellation",
    "AsyncChild",
    "AsyncContext",
    "AsyncPermit",
    "AsyncSteps",
    "AsyncStream",
    "AsyncSubscription",
    "Batch",
    "Cancellation",
    "Child",
    "ConfigurationError",
    "Context",
    "Debounce",
    "DuplicateKeyError",
    "DurableError",
    "DurableTask",
    "Event",
    "EventNotFoundError",
    "EventType",
    "EventValidationError",
    "ExecutionCancelledError",
    "ExecutionNotFoundError",
    "IdempotencyConflictError",
    "Limit",
    "LimitExceededError",
    "NoReplyError",
    "Output",
    "Permit",
    "Receipt",
    "ReplayMismatchError",
    "RetryPolicy",
    "SerializationError",
    "StepError",
    "StepTimeoutError",
    "Steps",
    "StoreUnavailableError",
    "Stream",
    "Subscription",
    "Unique",
    "UnknownEventError",
    "UsageError",
    "WaitTimeoutError",
    "aio",
    "define_event",
    "durable_task",
    "executions",
    "migrations",
    "parse_duration",
    "send_event",
    "send_many",
    "signals",
    "start_many",
    "using",
]

_install()
