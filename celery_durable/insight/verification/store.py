"""The store of a dry run: it answers from a recording, and writes nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NoReturn

from celery_durable.backends.reads.recordings import Lacking, read_texts
from celery_durable.backends.store import SqlStore
from celery_durable.core.history import History
from celery_durable.core.interrupts import Unwind
from celery_durable.core.large_values import Texts
from celery_durable.core.records import Claim, Interest, Record
from celery_durable.core.states import StepStatus
from celery_durable.core.values.boundary import Values


class DryStore:
    """It has the calls that replay makes on its way. Any other is new work, and ends the pass."""

    def __init__(self, real: SqlStore, lacking: Lacking, history: History) -> None:
        self._real, self._lacking, self._history = real, lacking, history
        self.policy, self.values, self.monotonic = real.policy, real.values, real.monotonic
        if lacking:  # It has no secret yet, and no hash is going to be stored.
            self.values = Values(real.policy, lambda text: sha256(ascii(text).encode()).hexdigest())
        #: By key: what the code asks of each wait that is open.
        self.interests: dict[str, Interest] = {}

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        return _new_work

    def _drop(self, *args: Any, **kwargs: Any) -> None:
        pass

    peek = set_progress = give_back = _drop

    def record(self, claim: Claim, record: Record) -> None:
        """Only in memory, as for the answer of `patched`."""
        self._history.add(record)

    def in_transaction(self) -> bool:
        return False

    def tickets(self, claim: Claim) -> Mapping[str, Any]:
        return {}

    def withdraw_wait(self, claim: Claim, record: Record) -> bool:
        return False

    def records(self, claim: Claim, keys: Sequence[str]) -> list[Record]:
        return list(filter(None, map(self._history.get, keys)))

    def texts(self, claim: Claim, keys: Sequence[str]) -> Mapping[str, Texts]:
        return read_texts(self._real, claim, keys, self._lacking)

    def subscribe(self, claim: Claim, record: Record, interest: Interest) -> Record:
        """Only for one that is recorded, to catch up on events."""
        self.interests[record.key] = interest
        return record._replace(scanning=False)

    def resume_child(self, claim: Claim, record: Record, interest: Interest, ahead: int) -> Record:
        """A child that may run again has no outcome yet."""
        return record._replace(status=StepStatus.WAITING, error=None, spent=0, scanning=False)


def _new_work(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unwind
