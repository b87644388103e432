"""Writing to Celery's result backend, which may be down or frozen while the store is up."""

from __future__ import annotations

import copy
import functools
import time
from collections.abc import Callable
from typing import Any, TypeVar

from celery import Celery
from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable.backends.store import SqlStore
from celery_durable.core import concealing
from celery_durable.core.logs import Outage
from celery_durable.core.values.boundary import as_plain
from celery_durable.runtime.transport.couriers import Couriers, NoAnswerError
from celery_durable.runtime.transport.states import restate

T = TypeVar("T")

#: A backend that is down can block each call for long, so passing states skip it for a while.
_REST_SECONDS = 30
backend_outage = Outage("result backend")
_resting_until = 0.0
#: The attribute of an app that holds the couriers for each of its backends.
_COURIERS = "_durable_backend_couriers"


def storable(backend: Any, request: Any) -> Any:
    """The request with plain arguments, if the backend is going to serialize them."""
    if request is None or not backend.app.conf.result_extended:
        return request
    plain = copy.copy(request)
    plain.args, plain.kwargs = as_plain([request.args, request.kwargs], for_celery=True)
    return plain


def bounded(
    backend: Any,
    action: Callable[[], T],
    seconds: float | None = None,
    if_late: Callable[[], object] | None = None,
) -> T:
    """Use the backend, or raise `NoAnswerError` if that takes too long."""
    if isinstance(backend, DisabledBackend) or _is_djangos(backend.__class__):
        return action()
    servers: dict[object, Couriers] = vars(backend.app).setdefault(_COURIERS, {})
    server = (backend.__class__, getattr(backend, "url", None))
    couriers = servers.get(server) or servers.setdefault(server, Couriers("backend"))
    return couriers.call(action, seconds, if_late)


@functools.cache
def _is_djangos(backend_class: type) -> bool:
    """Such a backend must write on this thread's connection, in its transaction and tenant."""
    return any(each.__module__.startswith("django") for each in backend_class.__mro__)


def close(app: Celery) -> None:
    """End the threads that talk to the app's result backends."""
    for couriers in list(vars(app).get(_COURIERS, {}).values()):
        couriers.close()


def best_effort(
    backend: Any, write: Callable[[], object], if_late: Callable[[], object] | None = None
) -> None:
    """For a write to the result backend that may be lost."""
    global _resting_until  # noqa: PLW0603
    if time.monotonic() < _resting_until:
        return
    failure = _try(backend, write, if_late)
    if failure is not None and not isinstance(failure, NoAnswerError):  # That has its own rest.
        _resting_until = time.monotonic() + _REST_SECONDS


def tell_backend(
    store: SqlStore, backend: Any, execution_id: str, write: Callable[[], object]
) -> None:
    """For a state that a caller sets. `rpc://` could not deliver it to the one who asks."""
    if not isinstance(backend, (DisabledBackend, RPCBackend)):
        _try(backend, write, functools.partial(restate, store, backend, execution_id))


def _try(
    backend: Any, write: Callable[[], object], if_late: Callable[[], object] | None
) -> Exception | None:
    try:
        bounded(backend, write, if_late=if_late)
    except SoftTimeLimitExceeded:
        raise
    except Exception as error:  # Each backend has errors of its own.
        backend_outage.began(concealing.shown(error))
        return error
    return None
