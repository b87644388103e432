"""What a pool process does with a message when the store does not take it."""

from __future__ import annotations

import functools

from celery.exceptions import SoftTimeLimitExceeded

from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.logs import Throttle, logger
from celery_durable.errors import ConfigurationError, StoreUnavailableError
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.couriers import Couriers, NoAnswerError

_LOG_EVERY_SECONDS = 60
_probes = Couriers("probe", most=1)
_refusals = Throttle()


def check_store(runtime: Runtime) -> None:
    """During an outage, raise at once. Otherwise each message would hold a place in the pool for
    the whole database timeout, and plain tasks would wait behind them all. Also raise if this
    process lacks the store's key.
    """
    store = runtime.store
    if store.outage.active and runtime.has_workers:
        try:
            _probes.call(functools.partial(read_clock, store))
        except NoAnswerError:
            raise StoreUnavailableError(
                f"The store at {store.shown_url} does not answer.", url=store.shown_url
            ) from None
    store.vault.check()


def can_wait(error: BaseException, *, is_stored: bool) -> bool:
    """Whether a later try can succeed: once the store is back, or a grant or a setting is mended.

    If the store refuses the message's own values, every try would end the same way.
    """
    if isinstance(error, StoreUnavailableError):
        return is_stored or error.refused != "value"
    return isinstance(error, (ConfigurationError, SoftTimeLimitExceeded))


def note_failure(runtime: Runtime, task_name: str, error: BaseException) -> None:
    """For a message that will come again."""
    is_refusal = isinstance(error, StoreUnavailableError) and error.fault == "refusal"
    if not (is_refusal or isinstance(error, ConfigurationError)):
        runtime.store.outage.began(error)
    elif _refusals.allows((id(runtime), task_name), _LOG_EVERY_SECONDS):
        logger.error(
            "%s cannot run, and its messages wait for this to be mended: %s", task_name, error
        )
