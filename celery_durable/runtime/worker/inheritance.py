"""What a forked child has of its worker by itself, and a spawned one must be sent."""

from __future__ import annotations

from typing import Any, NamedTuple

from celery import Celery

from celery_durable.runtime import roster, shutdown, twins
from celery_durable.runtime.alarm import Alarm
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.compat.spawning import send_to_spawned
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.sharing import Flag


class _Inheritance(NamedTuple):
    homes: list[twins.Home]
    alarm: Alarm | None
    draining: Flag | None
    unsaved_triggers: Flag | None
    roster: roster.Roster | None


def pass_on(app: Celery, pool: Any) -> None:
    """Once all of it has been made, and before the pool starts."""
    inheritance = _Inheritance(
        twins.homes_of(app),
        runtime_of(app).alarm,
        shutdown.flag,
        first_triggers.unsaved.get(app),
        roster.current,
    )
    send_to_spawned(pool, _receive, inheritance)


def _receive(app: Celery, inheritance: _Inheritance) -> None:
    twins.adopt(app, inheritance.homes)
    runtime_of(app).alarm = inheritance.alarm
    shutdown.flag = inheritance.draining
    if inheritance.unsaved_triggers is not None:
        first_triggers.unsaved[app] = inheritance.unsaved_triggers
    roster.current = inheritance.roster
