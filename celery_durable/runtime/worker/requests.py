"""What a worker's main process does for a durable task's message, before and after its pool."""

from __future__ import annotations

from typing import Any

from celery.utils.imports import symbol_by_name

from celery_durable.runtime.compat.requests import PassThroughRequest
from celery_durable.runtime.passes.arrivals import new_token
from celery_durable.runtime.transport.messages import TOKEN_FIELD
from celery_durable.runtime.worker.sweeper import sweeper_of


class DurableRequest(PassThroughRequest):
    _released = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Chosen here, so that this process can end the claim of a child that dies.
        self.request_dict[TOKEN_FIELD] = new_token()
        if sweeper := sweeper_of(self.app):
            sweeper.pacer.saw(self.request_dict)

    def on_death(self, error: BaseException) -> None:
        super().on_death(error)
        # A hard time limit is reported twice: as a timeout and as a failure.
        if not self._released and (sweeper := sweeper_of(self.app)):
            self._released = True
            sweeper.release_dead_claim(self.id, self.request_dict[TOKEN_FIELD], error)


def request_class(own: Any) -> type:
    """Ours, on top of any that the task declares."""
    base = symbol_by_name(own)
    if issubclass(DurableRequest, base):
        return DurableRequest
    return (
        base
        if issubclass(base, DurableRequest)
        else type(base.__name__, (DurableRequest, base), {})
    )
