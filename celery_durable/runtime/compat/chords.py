"""How long a result backend keeps a chord, and whether it still has one."""

from __future__ import annotations

from typing import Any

from celery.backends.base import BaseKeyValueStoreBackend

from celery_durable.runtime.compat import require

#: The most that memcached takes as a length of time.
DEFAULT_LIFETIME_SECONDS = 30 * 24 * 3600

require("celery.backends.base:BaseKeyValueStoreBackend", "get_key_for_group", "prepare_expires")


def lengthen_lifetime() -> None:
    """Give `result_chord_expires` a default. Not in `app.conf`, where it would hide the user's."""
    original = getattr(BaseKeyValueStoreBackend, "chord_expires", None)
    if original is None:  # Older versions have no such setting.
        return

    def chord_expires(backend: Any) -> Any:
        seconds = original.fget(backend)
        if seconds and backend.app.conf.get("result_chord_expires") is None:
            return max(seconds, DEFAULT_LIFETIME_SECONDS)
        return seconds

    BaseKeyValueStoreBackend.chord_expires = property(chord_expires)


def is_redis(backend: Any) -> bool:
    return any(cls.__module__ == "celery.backends.redis" for cls in type(backend).__mro__)


def is_gone_from_redis(backend: Any, group_id: str) -> bool:
    """Whether Redis has neither the chord's size nor the mark that its body was sent."""
    return not any(backend.get(backend.get_key_for_group(group_id, end)) for end in (".s", ".c"))


def has_own_lifetime(backend: Any) -> bool:
    counts_members = is_redis(backend) or getattr(backend, "implements_incr", False)
    return bool(counts_members) and hasattr(backend, "chord_expires")


def lifetime_of(backend: Any) -> float | None:
    seconds: float | None = (
        backend.chord_expires if has_own_lifetime(backend) else backend.prepare_expires(None)
    )
    return seconds
