"""Sending the public signals about passes and steps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery
from celery.utils.dispatch import Signal

from celery_durable import signals
from celery_durable.core.engine.hooks import Attempt, Hook, Outcome
from celery_durable.core.keys import show_key
from celery_durable.core.records import Claim
from celery_durable.core.states import PARKED


class SignalHook(Hook):
    def __init__(self, app: Celery) -> None:
        self._app = app

    @contextmanager
    def around_pass(self, claim: Claim, outcome: Outcome) -> Iterator[None]:
        if claim.passes > 1:
            self._send(signals.execution_resumed, claim)
        yield
        if outcome.park and outcome.status in PARKED:
            key = outcome.park.key and show_key(outcome.park.key)
            self._send(signals.execution_parked, claim, status=outcome.status, key=key)

    @contextmanager
    def around_step(self, claim: Claim, attempt: Attempt) -> Iterator[None]:
        yield
        step, key = attempt.record, show_key(attempt.record.key)
        self._send(
            signals.step_recorded, claim, key=key, status=step.status, attempts=step.attempts
        )

    def _send(self, signal: Signal, claim: Claim, **fields: Any) -> None:
        if signal.receivers:
            signal.send(self._app.tasks[claim.task], execution_id=claim.id, **fields)
