"""When a failed step is tried again."""

from __future__ import annotations

import random
from dataclasses import dataclass

from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.names import brief
from celery_durable.errors import UsageError


@dataclass(frozen=True)
class RetryPolicy:
    """Pause `backoff` after the first failure, and `factor` times longer after each later one."""

    #: Counts the first.
    attempts: int = 3
    backoff: Duration = "1s"
    factor: float = 2
    max_backoff: Duration = "1h"
    #: Shortens each pause by a random part of up to a half.
    jitter: bool = True
    on: type[Exception] | tuple[type[Exception], ...] = (Exception,)

    def __post_init__(self) -> None:
        parse_duration(self.backoff, "backoff")
        parse_duration(self.max_backoff, "max_backoff")
        if type(self.attempts) is not int or self.attempts < 1:
            raise UsageError(
                f"attempts must be a whole number from 1 up, not {brief(self.attempts)}."
            )
        if not isinstance(self.factor, (int, float)) or not self.factor >= 1:
            raise UsageError(f"factor must be a number from 1 up, not {brief(self.factor)}.")
        classes = tuple(self.on) if isinstance(self.on, (tuple, list, set)) else (self.on,)
        if not all(isinstance(each, type) and issubclass(each, Exception) for each in classes):
            raise UsageError("on must be exception classes, such as on=(ConnectionError,).")
        object.__setattr__(self, "on", classes)

    def _adjusted(self, pause: float, failure: BaseException) -> float | None:
        """For a subclass that can tell more from a failure than its class."""
        return pause


def pause_after(policy: RetryPolicy | None, attempt: int, failure: BaseException) -> float | None:
    """Seconds until the next attempt, or None if there is to be none."""
    if policy is None or attempt >= policy.attempts or not isinstance(failure, policy.on):
        return None
    first, most = parse_duration(policy.backoff), parse_duration(policy.max_backoff)
    try:
        pause = min(first * float(policy.factor) ** (attempt - 1), most)
    except OverflowError:
        pause = most if first else 0
    return policy._adjusted(pause * random.uniform(0.5, 1) if policy.jitter else pause, failure)
