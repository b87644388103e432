"""A request that has been let in."""

from __future__ import annotations

from dataclasses import dataclass

from celery import Celery
from django.http import HttpRequest

from celery_durable.backends.store import SqlStore
from celery_durable.core.names import brief, check_name
from celery_durable.errors import UsageError
from celery_durable.runtime.runtime import runtime_of

_MOST_DIGITS = 18  # any such number fits a BIGINT


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    app: Celery
    who: str
    may_act: bool
    csrf_token: str
    flower_url: str | None

    @property
    def store(self) -> SqlStore:
        return runtime_of(self.app).store

    def name(self, parameter: str) -> str | None:
        text = self.request.GET.get(parameter)
        return check_name(text, parameter) if text else None

    def typed(self, parameter: str) -> str:
        """What a person has typed, without the spaces around it."""
        text = self.request.GET.get(parameter, "").strip()
        return text and check_name(text, parameter)

    def required(self, parameter: str) -> str:
        return check_name(self.request.GET.get(parameter, ""), parameter)

    def number(self, parameter: str) -> int | None:
        return next(reversed(self.numbers(parameter)), None)

    def numbers(self, parameter: str) -> list[int]:
        texts = list(filter(None, self.request.GET.getlist(parameter)))
        for text in texts:
            if not (text.isdecimal() and len(text) <= _MOST_DIGITS):
                raise UsageError(f"{parameter} must be a whole number, not {brief(text)}.")
        return list(map(int, texts))
