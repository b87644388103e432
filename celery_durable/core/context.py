"""The `ctx` that a durable task receives."""

from __future__ import annotations

import logging
import uuid
from collections.abc import Callable, Coroutine, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, overload

from typing_extensions import TypeVar

from celery_durable.core import codec
from celery_durable.core.durations import Duration, parse_deadline, parse_duration, to_datetime
from celery_durable.core.events import Event, EventType
from celery_durable.core.logs import PassLogger
from celery_durable.core.names import check_name
from celery_durable.core.replay import Pass
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.steps import run_step
from celery_durable.core.waits import (
    Subscription,
    Timeout,
    parse_interest,
    parse_timeout,
    settle,
)

P = ParamSpec("P")
# The default types the payload of an event that is given by its name.
T = TypeVar("T", default=Any)

# Part of every stored idempotency key: never change it.
_TOKEN_NAMESPACE = uuid.UUID("6f1f7c0e-5b0a-4c53-9f0e-3d1a2b8c7e44")


class Context:
    """Checkpoints for one execution. Replay goes by key, so each call needs a key of its own."""

    def __init__(self, current: Pass) -> None:
        self._pass = current

    @property
    def execution_id(self) -> str:
        """The Celery task id."""
        return self._pass.claim.id

    @cached_property
    def logger(self) -> logging.LoggerAdapter[logging.Logger]:
        """A logger that is quiet during replay."""
        return PassLogger(self._pass)

    @overload
    def step(
        self,
        key: str,
        fn: Callable[P, Coroutine[Any, Any, T]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T: ...
    @overload
    def step(self, key: str, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    def step(self, key: str, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Run `fn` until its outcome is recorded. Later passes get that outcome."""
        return run_step(self._pass, key, fn, args, kwargs)

    def transaction(
        self, key: str, fn: Callable[Concatenate[Any, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A step whose writes commit with its checkpoint. `fn` first gets a `Connection`."""
        result: T = run_step(self._pass, key, fn, args, kwargs, self._pass.store.step_transaction)
        return result

    def atomic(self, key: str, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A step whose writes through Django's ORM commit with its checkpoint."""
        result: T = run_step(self._pass, key, fn, args, kwargs, self._pass.host.atomic)
        return result

    def sleep(self, key: str, duration_or_datetime: Duration | datetime) -> None:
        """Park until a time that is fixed when this call is first reached."""
        until = parse_deadline(duration_or_datetime, "sleep")
        key, record = self._pass.enter(key, Kind.SLEEP)
        settle(self._pass, record or self._pass.draft(key, Kind.SLEEP, StepStatus.SLEEPING), until)

    def subscribe(
        self,
        key: str,
        event: str | EventType[T],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Subscription[T]:
        """Register for an event and keep running, so that even an instant reply is kept."""
        interest = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return Subscription(self._pass, key, event, interest)

    def wait_for_event(
        self,
        key: str,
        event: str | EventType[T],
        *,
        timeout: Timeout = None,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Event[T]:
        """Subscribe and wait. Gives the event, or raises `WaitTimeoutError`."""
        deadline = parse_timeout(timeout)
        interest = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return Subscription(self._pass, key, event, interest)._wait(deadline)

    def now(self, key: str) -> datetime:
        """The store's time when this call was first reached."""
        current = self._pass
        key, record = current.enter(key, Kind.NOW)
        if record is None:
            current.call(current.store.confirm)
            current.go_live()
            result = codec.encode(to_datetime(current.claim.now))
            record = current.save(current.draft(key, Kind.NOW, StepStatus.COMPLETED, result=result))
        moment: datetime = codec.decode(record.result or "")
        return moment

    def idempotency_key(self, key: str) -> str:
        """A token for outside APIs that is the same on every pass."""
        claim = self._pass.claim
        parts = (claim.id, claim.created_at, claim.generation, check_name(key, "key"))
        return str(uuid.uuid5(_TOKEN_NAMESPACE, "\0".join(map(str, parts))))

    def retry(
        self,
        exc: BaseException | None = None,
        countdown: Duration | None = None,
        max_retries: int | None = None,
    ) -> BaseException:
        """Celery's retry: `raise ctx.retry(...)`. Recorded steps do not run again."""
        self._pass.check_caller()
        seconds = None if countdown is None else parse_duration(countdown, "countdown")
        return self._pass.host.retry(exc=exc, countdown=seconds, max_retries=max_retries)
