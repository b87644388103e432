"""Where a web framework plugs in. `celery_durable.django` replaces `current` when it is ready."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from celery_durable.backends.db.database import Database
from celery_durable.errors import ConfigurationError


class Location(NamedTuple):
    """Where the store is."""

    url: object
    connect_args: Mapping[str, Any] | None = None
    #: Whether this is the framework's own database.
    native: bool = False


class Framework:
    """None at all."""

    def version(self) -> object:
        """Changes whenever `location` would. Asked on every call, so it must be quick."""
        return None

    def location(self, url: object) -> Location | None:
        """Where the store is, given the URL that the settings name, if any."""
        return Location(url) if url else None

    def is_settings(self, source: object) -> bool:
        """Whether an app that is configured from `source` is the project's own."""
        return False

    def attach(self, store: Database, *, native: bool) -> None:
        """Let a new store find the framework's open transaction."""

    def leave_thread(self) -> None:
        """Release what a step's thread has opened."""

    def is_disposable(self) -> bool:
        """Whether the framework's database is one that was made for tests."""
        return False

    def held_callbacks(self) -> list[object]:
        """Those that wait for a commit which, inside a test's transaction, never comes."""
        return []

    def rolled_back(self) -> AbstractContextManager[None]:
        """Forget what this block writes to a test database."""
        return nullcontext()

    def atomic(self, store: Database) -> AbstractContextManager[None]:
        raise ConfigurationError(
            'ctx.atomic needs "celery_durable.django" in INSTALLED_APPS. Without Django, use '
            "ctx.transaction."
        )


current = Framework()
