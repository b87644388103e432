"""The settings that the store and the runner obey."""

from __future__ import annotations

from dataclasses import dataclass, field

from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.keyring import Keyring


@dataclass(frozen=True)
class Policy:
    """Each field is the Celery setting `durable_<field>`. Durations are in seconds."""

    lease: float = 30
    database_timeout: float = 30
    sweep_interval: float = 1
    redeliver_after: float = 30
    max_recoveries: int = 5
    retention: float | None = 30 * 86400
    event_retention: float | None = 7 * 86400
    auto_migrate: bool = True
    strict_events: bool = False
    max_value_bytes: int = 4 * 2**20
    max_keys: int = 25_000
    encryption_keys: Keyring = field(default_factory=Keyring)

    def is_before_next_sweep(self, when: Deadline, now: int) -> bool:
        """Whether a timer could fall due before a sweeper has seen it."""
        return (when.counted_from(now) or 0) - now < 2 * to_micros(self.sweep_interval)
