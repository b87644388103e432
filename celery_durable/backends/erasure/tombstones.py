"""What stays of a start that came as a bare message, which the broker may still deliver again.

With the execution gone, that would run it all a second time. So an event that no wait takes keeps
a keyed hash of the start, until it is pruned like any other.
"""

from __future__ import annotations

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.events.log import find_event, insert_event
from celery_durable.backends.old_hashes import keyed_fingerprint
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.records import Envelope, Start

#: For a message that was merged into another execution, which has kept only its id.
ANY_ARGUMENTS = ""


def _tombstone(tx: Tx, start_id: str, fingerprint: str) -> Envelope:
    digest = tx.db.vault.keyed(f"{start_id}\0{fingerprint}")
    return Envelope(digest, f"{RESERVED_PREFIX}erased", "null", None, digest, checked=True)


def leave_tombstone(tx: Tx, start_id: str, fingerprint: str) -> None:
    """Locks nothing."""
    tx.post_commit.events.append(insert_event(tx, _tombstone(tx, start_id, fingerprint)).seq)


@autocommit
def was_erased(tx: Tx, start: Start) -> bool:
    as_stored = (start.fingerprint, keyed_fingerprint(tx.db, start.fingerprint), ANY_ARGUMENTS)
    return any(find_event(tx, _tombstone(tx, start.id, each)) for each in as_stored)
