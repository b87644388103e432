"""What a pass does when the store refuses a write. That is a fault of the setup, not of the task.

So nothing is undone because of it, and no step runs again by itself. An outcome that could not be
recorded is kept in the execution's `tries`, and the next pass records it before anything else.
"""

from __future__ import annotations

import base64
import json
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.engine.hooks import Outcome
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.replay import THEN_RETRY
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.core.records import PLAIN, UNSAVED, Claim, Park, Record
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.core.store import Store
from celery_durable.errors import EncryptionKeyError, ReplayMismatchError, StoreUnavailableError

#: A failure that is refused for its size is cut to this many bytes.
SHORT_FAILURE = 10_000
#: Short, so that once the store is mended this pass gets there before another worker.
_HOLD_PAUSE_SECONDS = 0.1


def is_too_long(refusal: StoreUnavailableError, failure: object) -> bool:
    return refusal.refused == "value" and isinstance(failure, str) and len(failure) > SHORT_FAILURE


def record_kept_outcomes(store: Store, claim: Claim) -> None:
    """Take what an earlier pass has kept out of the claim's notes, and record it."""
    if claim.tries is None or f'"{UNSAVED}"' not in claim.tries:
        return
    notes, claim.read_ahead = json.loads(claim.tries), None  # It would lack them.
    note = notes.pop(UNSAVED, None)
    is_current = note is not None and note["generation"] == claim.generation
    kept = [Record(**fields) for fields in _unpack(note["records"])] if is_current else []
    done = {each.key: each.attempts for each in store.records(claim, [each.key for each in kept])}
    # Only now, so that the note is stored again if that read is refused.
    claim.tries = json.dumps(notes) if notes else None
    claim.unsaved = [
        each
        for each in kept
        # The note may outlive its purpose, and a restart forgets undos.
        if each.attempts > done.get(each.key, 0)
        and (each.kind != Kind.UNDO or note["restarts"] == claim.restarts)
    ]
    if claim.ending and store.values.is_mismatch(claim.error, claim.id):
        return  # It has only to finish its stop.
    _record(store, claim)


def _record(store: Store, claim: Claim) -> None:
    while claim.unsaved:
        record = claim.unsaved[0]
        try:
            store.record(claim, record)
        except StoreUnavailableError:
            # An end must wait only for what its undos depend on.
            if not claim.ending or record.kind == Kind.UNDO or (record.undoable and record.result):
                raise
        del claim.unsaved[0]


def _pack(records: Sequence[Record]) -> str:
    """Compressed, so that a result which was too large for the server may fit all the same."""
    text = json.dumps([record._asdict() for record in records])
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _unpack(text: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(text)))


def _was_cut_short(record: Record) -> bool:
    return record.status == StepStatus.RETRYING and record.deadline is None


@dataclass
class Setback:
    """A claim whose pass was refused. It takes the first way out that the store accepts."""

    store: Store
    claim: Claim
    host: Host
    refusal: StoreUnavailableError
    announce: Callable[[Status, BaseException | None], None]
    is_at_end: bool
    #: The steps whose functions the refusal has interrupted. They have no outcome.
    _cut: list[Record] = field(default_factory=list)

    def settle(self) -> Outcome | None:
        """None means that the store has taken the outcomes after all, so the task can go on."""
        store, claim, is_holding = self.store, self.claim, False
        logger.error("The execution %r cannot go on: %s", claim.id, self.refusal)
        self._cut = [each for each in claim.unsaved if _was_cut_short(each)]
        claim.unsaved = [each for each in claim.unsaved if not _was_cut_short(each)]
        claim.unread = None
        while True:
            # First, or an outcome would be dropped if the store were mended between two tries.
            if self._accepts(lambda: store.confirm(claim)):
                if is_holding and not self._cut and self._accepts(lambda: _record(store, claim)):
                    return None
                if outcome := self._leave():
                    return outcome
            if not (claim.unsaved or self._cut) or self.host.is_shutting_down():
                raise ClaimLost(str(self.refusal))
            if not is_holding:
                is_holding = True
                message = "Nothing can be stored for %r, so this worker holds it until that works."
                logger.error(message, claim.id)
            time.sleep(_HOLD_PAUSE_SECONDS)

    def _leave(self) -> Outcome | None:
        claim = self.claim
        # Its work is done, and what is wrong is not its own, so it can end once that is mended.
        can_wait = self.is_at_end and self.refusal.refused == "all"
        # A missing key may be this worker's alone, as in the middle of a deploy.
        can_wait |= isinstance(self.refusal, EncryptionKeyError) and not self.refusal.is_damaged
        if can_wait and (later := self._park(keeping=True)):
            return later
        if outcome := self._stop(keeping=True) or self._park(keeping=True):
            return outcome
        if not claim.unsaved or any(each.kind == Kind.UNDO for each in claim.unsaved):
            return None
        return self._stop(keeping=False) or self._park(keeping=False)

    def _stop(self, *, keeping: bool) -> Outcome | None:
        """Fail by name and with no undo, as for a fault of the deploy."""
        store, claim, error = self.store, self.claim, self._error(keeping=keeping)
        if claim.ending or not self._with_note(
            lambda: store.mark_failing(claim, error, ()), keeping=keeping
        ):
            return None
        if claim.error != error:  # A cancel came first.
            return None
        if self._accepts(lambda: store.finish(claim, Status.FAILED, None, True)):
            return Outcome(Status.FAILED)
        return None

    def _park(self, *, keeping: bool) -> Outcome | None:
        """Try again later, unless that would run a step again. An end must come by itself."""
        if not self.claim.ending and (self._cut or not keeping):
            return None
        if self.claim.task == PLAIN and self.claim.recoveries and not self.is_at_end:
            return None  # A park forgets the death, after which the plain task may not run again.
        until = Deadline(after=to_micros(self.store.policy.redeliver_after))
        park = Park(Status.RETRYING, until=until, undoing=True)
        self.announce(park.status, self.refusal)
        is_parked = self._with_note(lambda: self.store.park(self.claim, park), keeping=keeping)
        return Outcome(park.status, park=park) if is_parked else None

    def _with_note(self, write: Callable[[], object], *, keeping: bool) -> bool:
        claim, before = self.claim, self.claim.tries
        if keeping and claim.unsaved:
            note = {"generation": claim.generation, "restarts": claim.restarts}
            notes = {
                **json.loads(before or "{}"),
                UNSAVED: {**note, "records": _pack(claim.unsaved)},
            }
            claim.tries = json.dumps(notes)
        try:
            return self._accepts(write)
        finally:
            claim.tries = before

    @staticmethod
    def _accepts(write: Callable[[], object]) -> bool:
        with suppress(StoreUnavailableError):  # An outage is a `ClaimLost`.
            write()
            return True
        return False

    def _error(self, *, keeping: bool) -> str:
        fate = "is kept for the retry" if keeping else "is lost, so a retry runs it again"
        steps = [(each, f"has run, and its outcome {fate}") for each in self.claim.unsaved]
        steps += [(each, "was cut short, so a retry runs it again") for each in self._cut]
        said = "".join(f" Step {show_key(each.key)!r} {what}." for each, what in steps)
        error = ReplayMismatchError(
            f"{self.refusal}{THEN_RETRY}({self.claim.id!r}). Nothing was undone.{said}",
            key=show_key(steps[0][0].key) if steps else None,
            execution_id=self.claim.id,
            by_the_store=True,
        )
        return self.store.values.dump_failure(error)
