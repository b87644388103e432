"""What an execution remembers of its tries: the runs that a retry has followed.

A retry clears a failure, so the next try may go another way, and never come to a step that an
earlier one ran. To find that step's undo, the earlier try is replayed as it was.
"""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Collection, Iterator
from typing import Any

from celery_durable.core.engine.replay import Pass
from celery_durable.core.history import History
from celery_durable.core.keys import split
from celery_durable.core.records import Record
from celery_durable.core.states import Kind, StepStatus

_STEPS = (Kind.STEP, Kind.TRANSACTION)


def has_gone_astray(current: Pass) -> bool:
    """Whether the pass has done nothing but replay, and yet falls short."""
    return current.replaying and falls_short(current)


def falls_short(current: Pass) -> bool:
    """Whether the pass has ended before a point that an earlier one of this try had come to."""
    notes = _notes(current)
    if current.yet_to_reach not in (None, notes["parked_on"]):
        return True
    return current.last_recorded > max(current.position, notes["reached"])


def note_end(current: Pass, blamed: Collection[str]) -> None:
    """Add this try to the claim, to be stored with its retry or its failure."""
    claim, history, notes = current.claim, current.history, _notes(current)
    if not has_gone_astray(current):  # Or the next try would be excused for doing the same.
        reached = history.last_position(derived=True)
        covered = max([0, *(each["reached"] for each in notes["earlier"])])
        # Only a try that came to a new undo is kept, so these cannot outnumber the steps.
        if any(history[key].position > covered for key in current.undos):
            cleared = filter(None, (history.get(split(key)[0]) for key in blamed))
            outcomes = {each.key: [each.status, each.result, each.error] for each in cleared}
            this = {"reached": reached, "retries": claim.retries, "arguments": claim.arguments}
            notes["earlier"].append({**this, "outcomes": outcomes})
        notes |= {"reached": reached, "parked_on": claim.parked_on}
    claim.tries = json.dumps({**notes, "generation": claim.generation})


def unread_by_all(current: Pass) -> dict[str, int]:
    """What this pass has left unread, less what an earlier try read on another path."""
    if current.claim.tries is None:
        return current.unread
    reached, before = _notes(current)["reached"], current.left_unread.turns
    return {
        key: turns if is_new else max(turns, before[key])
        for key, turns in current.unread.items()
        if (is_new := current.history[key].position > reached) or key in before
    }


def earlier_passes(current: Pass) -> Iterator[Pass]:
    """One for each earlier try, newest first. They only replay, and write nothing."""
    for each in reversed(_notes(current)["earlier"]):
        outcomes = each["outcomes"]
        history = History(
            _with_outcome(record, *outcomes[record.key]) if record.key in outcomes else record
            for record in current.history
            if record.position <= each["reached"]
        )
        claim = dataclasses.replace(
            current.claim, retries=each["retries"], arguments=each["arguments"]
        )
        yield Pass(current.store, claim, current.host, history, is_past=True)


def _with_outcome(record: Record, status: str, result: str | None, error: str | None) -> Record:
    return record._replace(status=status, result=result, error=error)


def _notes(current: Pass) -> dict[str, Any]:
    claim, history = current.claim, current.history
    blank: dict[str, Any] = {"reached": 0, "parked_on": None, "earlier": []}
    if claim.tries is not None:
        notes: dict[str, Any] = json.loads(claim.tries)
        return notes if notes["generation"] == claim.generation else blank
    # The first release kept no notes. A step that it cleared has its error until it runs again.
    cleared = [record for record in history if record.kind in _STEPS and record.spent]
    if not (cleared or claim.retries):
        return blank
    reached = history.last_position(derived=True)
    last = {"reached": reached, "retries": max(claim.retries - 1, 0), "arguments": claim.arguments}
    failed = {r.key: [StepStatus.FAILED, None, r.error] for r in cleared if r.error}
    return {**blank, "reached": reached, "parked_on": claim.parked_on} | (
        {"earlier": [{**last, "outcomes": failed}]} if failed else {}
    )
