"""Keeping an SQLAlchemy engine's statements from those who listen to every engine."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.runtime.compat import require

require("sqlalchemy.engine:Engine", "_has_events")


def mute(engine: sa.Engine) -> None:
    """The events of its pool and dialect still fire. Listening to this very engine undoes it."""
    engine._has_events = False
