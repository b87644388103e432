"""Replacing steps' functions, and noticing a stub that has missed its step."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from celery_durable.core.engine.hooks import Attempt, Hook
from celery_durable.core.engine.undos import without_result
from celery_durable.core.keys import show_key, split
from celery_durable.core.names import brief, did_you_mean
from celery_durable.core.records import Claim

_UNDO = "#undo"


@dataclass
class StubUse:
    """What became of the stubs of one harness, or of all the runs of one `explore`."""

    given: set[str] = field(default_factory=set)
    matched: set[str] = field(default_factory=set)
    #: The keys of the steps whose own function ran.
    real: set[str] = field(default_factory=set)

    def warn(self) -> None:
        """Only if a step ran for real: otherwise no stub can have been meant for it."""
        for pattern in sorted(self.given - self.matched):
            real = sorted(k for k in self.real if k.endswith(_UNDO) == pattern.endswith(_UNDO))
            if real:
                warnings.warn(
                    f"The stub {pattern!r} was never used, and these steps ran for real: "
                    f"{brief(real, 200)}.{did_you_mean(pattern, real)}",
                    stacklevel=3,
                )


class Stubs(Hook):
    def __init__(self, use: StubUse) -> None:
        self._by_pattern: dict[str, Callable[..., Any]] = {}
        self._use = use

    def add(self, pattern: str, fn: Callable[..., Any]) -> None:
        self._by_pattern[pattern] = fn
        self._use.given.add(pattern)

    def around_step(self, claim: Claim, attempt: Attempt) -> AbstractContextManager[None]:
        shown, is_undo = show_key(attempt.record.key), bool(split(attempt.record.key)[1])
        matching = [
            pattern
            for pattern in self._by_pattern
            if pattern == shown
            or (fnmatchcase(shown, pattern) and pattern.endswith(_UNDO) == is_undo)
        ]
        if matching:
            stub = self._by_pattern[matching[-1]]
            attempt.fn = without_result(stub) if is_undo else stub
            self._use.matched.update(matching)
        else:
            self._use.real.add(shown)
        return nullcontext()
