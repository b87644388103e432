"""A map, in words."""

from __future__ import annotations

from typing import Any

from celery_durable.core.maps import Tally
from celery_durable.core.states import UNSETTLED, Kind, StepStatus


def is_unbegun(step: Any) -> bool:
    """Whether it stands for a map's child that has not had its turn, and so has no execution."""
    return bool(step.kind == Kind.CHILD and not step.child_id and step.status != StepStatus.FAILED)


def summary(tally: Tally, status: str) -> str:
    """The tally of one that is no longer open is out of date, but for its size."""
    return progress(tally) if status in UNSETTLED else f"{tally.children:,} in all"


def progress(tally: Tally) -> str:
    ended = tally.children - tally.running - tally.in_line
    bound = f" (at most {tally.concurrency:,} at a time)" if tally.concurrency else ""
    line = f", {tally.in_line:,} waiting for their turn" if tally.in_line else ""
    return f"{ended:,} of {tally.children:,} ended, {tally.running:,} started{bound}{line}"
