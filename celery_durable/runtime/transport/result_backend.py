"""Writing to Celery's result backend, which may be down while the store is up."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable
from typing import Any

from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend

from celery_durable.core.logs import Outage
from celery_durable.core.values.boundary import as_plain

#: A backend that is down can block each call for long, so passing states skip it for a while.
_REST_SECONDS = 30
backend_outage = Outage("result backend")
_resting_until = 0.0


def storable(backend: Any, request: Any) -> Any:
    """The request with plain arguments, if the backend is going to serialize them."""
    if request is None or not backend.app.conf.result_extended:
        return request
    plain = copy.copy(request)
    plain.args, plain.kwargs = as_plain([request.args, request.kwargs], for_celery=True)
    return plain


def best_effort(store: Callable[[], object]) -> None:
    """For a write to the result backend that may be lost."""
    global _resting_until  # noqa: PLW0603
    if time.monotonic() < _resting_until:
        return
    try:
        store()
    except Exception as error:  # Each backend has errors of its own.
        backend_outage.began(repr(error))
        _resting_until = time.monotonic() + _REST_SECONDS


def tell_backend(backend: Any, write: Callable[[], object]) -> None:
    """For a state that a caller sets. `rpc://` could not deliver it to the one who asks."""
    if not isinstance(backend, (DisabledBackend, RPCBackend)):
        try:
            write()
        except Exception as error:  # Each backend has errors of its own.
            backend_outage.began(repr(error))
