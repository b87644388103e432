"""What an execution remembers of its tries: the runs that a retry has followed.

A retry clears a failure, so the next try may go another way, and never come to a step that an
earlier one ran. To find that step's undo, the earlier try is replayed as it was.
"""

from __future__ import annotations

import dataclasses
import itertools
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import SEPARATOR, split
from celery_durable.core.maps import is_member
from celery_durable.core.records import CARRIED, Claim, Record
from celery_durable.core.states import Kind, StepStatus

_STEPS = (Kind.STEP, Kind.TRANSACTION)
_MOST_RANGES = 20
#: Each park stores the notes again, so they keep no longer arguments for `verify`.
_LONGEST_ARGUMENTS = 4096


@dataclass
class Notes:
    generation: int
    #: The last position that earlier tries recorded, and the key that they last parked on.
    reached: int = 0
    parked_on: str | None = None
    #: The position of the first failure that the last retry cleared.
    failed_at: int | None = None
    #: The key that this try last parked on, and the last position then, if that is not the key's.
    park: list[Any] | None = None
    #: The highest number in the order of an async body's outcomes. A retry clears some of those.
    handed: int = 0
    #: For `verify`, which must tell a retry that goes another way from a change of the code: the
    #: ranges of positions that the last try came to before its failure, its `retries`, and its
    #: arguments if the retry has changed them.
    course: list[list[int]] | None = None
    retries: int = 0
    arguments: str | None = None
    #: After `from_step`: no key that was kept from an earlier try has a higher position.
    kept_to: int = 0
    #: The highest `retries` that these hold for. The first release retries without a note.
    holds_to: int = 0
    #: The tries that were the first to come to some undo, so no more than there are steps.
    earlier: list[dict[str, Any]] = field(default_factory=list)


def falls_short(current: Pass) -> bool:
    """Whether the pass has yet to come to a point that an earlier one of this try came to."""
    if misses_its_park(current):
        return True
    notes = notes_of(current)
    is_this_trys = notes.park is not None and notes.park[0] == current.claim.parked_on
    # Once it has come to the park, what was recorded before that can only have been removed.
    excused = notes.park[1] if notes.park and is_this_trys else notes.reached
    return current.last_recorded > max(current.position, excused)


def misses_its_park(current: Pass) -> bool:
    """Whether the pass has yet to come to the key that this try last parked on."""
    if (key := current.yet_to_reach) is None:
        return False
    notes = notes_of(current)
    return key != notes.parked_on or (notes.park is not None and notes.park[0] == key)


def was_here_before(current: Pass) -> bool:
    """Past a failure that a retry has cleared, how far earlier tries went says nothing."""
    if not current.behind:
        return False
    failed_at = notes_of(current).failed_at
    return failed_at is None or current.position < failed_at or falls_short(current)


def note_park(current: Pass, key: str) -> None:
    """Add it to the claim, to be stored with the park."""
    claim, history = current.claim, current.history
    new = (history[each].position for each in current.kept if SEPARATOR not in each)
    last = max([current.last_recorded, *new])
    if claim.tries is not None or last > history[key].position:
        notes = dataclasses.replace(notes_of(current), park=[key, last], holds_to=claim.retries)
        _write(current, notes)


def note_end(
    current: Pass, blamed: Collection[str], *, is_astray: bool, arguments: str | None = None
) -> None:
    """Add this try to the claim, to be stored with its failure, or its retry with `arguments`."""
    claim, history, notes = current.claim, current.history, notes_of(current)
    if not is_astray:  # Or the next try would be excused for doing the same.
        cleared = list(filter(None, (history.get(split(key)[0]) for key in blamed)))
        if maps := {each.key for each in cleared if _has_returned_failures(each)}:
            cleared += (each for each in history if is_member(each) and split(each.key)[0] in maps)
        notes.reached, notes.parked_on = history.last_position(derived=True), claim.parked_on
        notes.failed_at, notes.park = min((each.position for each in cleared), default=None), None
        notes.course, notes.retries = _course(current, cleared), claim.retries
        notes.arguments = None if arguments in (None, claim.arguments) else claim.arguments
        if len(notes.arguments or "") > _LONGEST_ARGUMENTS:
            notes.course, notes.arguments = [], None
        own = (each for each in notes.earlier if each["generation"] == claim.generation)
        known = {key for each in own for key in each["undos"]}
        order = {each.key: each.handed for each in history if each.handed} | current.branching.order
        if undos := [key for key in current.undos if key not in known]:
            outcomes = {
                each.key: [each.status, current.text(each.result), current.text(each.error)]
                for each in cleared
                # A `wait_all` blames all its children, but no retry changes one that has succeeded.
                if (each.kind, each.status) != (Kind.CHILD, StepStatus.COMPLETED)
            }
            notes.earlier.append(_a_try(claim, claim.retries, notes.reached, undos, outcomes))
            if order:
                notes.handed = max(notes.handed, *order.values())
                own_order = {key: order.get(key) for key in outcomes}
                notes.earlier[-1] |= {"handed": notes.handed, "order": own_order}
    notes.holds_to = claim.retries + 1
    _write(current, notes)


def _course(current: Pass, cleared: Collection[Record]) -> list[list[int]]:
    used, history = list(current.used), current.history
    places = [current.raised.places.get(each.key, len(used)) for each in cleared]
    # A retry decides anew a race that a failure has won.
    places += (
        used.index(r.key) + 1 for r in cleared if r.kind == Kind.ANY and r.key in current.used
    )
    records = filter(None, map(history.get, used[: min(places, default=None)]))
    positions = [record.position for record in records if is_own_key(record)]
    if current.claim.retries or current.claim.restarts:
        # One that is out of order may depend on a later key, which `from_step` could forget.
        positions = list(itertools.accumulate(positions, max))
    ranges: list[list[int]] = []
    on_course, every = set(positions), sorted(each.position for each in history if is_own_key(each))
    for is_on_course, run in itertools.groupby(every, on_course.__contains__):
        if is_on_course:
            ranges.append([(whole := list(run))[0], whole[-1]])
    return ranges[:_MOST_RANGES]


def is_own_key(record: Record) -> bool:
    """Not `patched`, which is meant to be removed, nor a handle that is only carried over."""
    return SEPARATOR not in record.key and record.kind != Kind.PATCH and record.position != CARRIED


def last_handed(current: Pass) -> int:
    return 0 if current.claim.tries is None else notes_of(current).handed


def _has_returned_failures(blamed: Record) -> bool:
    return (blamed.kind, blamed.status) == (Kind.MAP, StepStatus.COMPLETED)


def _a_try(
    claim: Claim, retries: int, reached: int, undos: list[str], outcomes: dict[str, Any]
) -> dict[str, Any]:
    given = {"retries": retries, "arguments": claim.arguments, "generation": claim.generation}
    return {**given, "reached": reached, "undos": undos, "outcomes": outcomes}


def _write(current: Pass, notes: Notes) -> None:
    current.claim.tries = json.dumps(vars(notes))


def unread_by_all(current: Pass) -> dict[str, int]:
    """What this pass has left unread, with what earlier tries read or left on other paths."""
    if current.claim.tries is None:
        return current.unread
    reached, before = notes_of(current).reached, current.left_unread.turns
    passed_by = {key: turns for key, turns in before.items() if key not in current.used}
    return passed_by | {
        key: turns if is_new else max(turns, before[key])
        for key, turns in current.unread.items()
        if (is_new := current.history[key].position > reached) or key in before
    }


def earlier_passes(current: Pass) -> Iterator[Pass]:
    """One for each earlier try, newest first. They only replay, and write nothing."""
    for each in reversed(notes_of(current).earlier):
        history = current.history.like(
            _as_it_was(record, each)
            for record in current.history
            if record.position <= each["reached"] or record.kind == Kind.TURN
        )
        claim = dataclasses.replace(
            current.claim, retries=each["retries"], arguments=each["arguments"]
        )
        yield Pass(current.store, claim, current.host, history, is_past=True)


def _as_it_was(record: Record, a_try: dict[str, Any]) -> Record:
    if record.key in a_try["outcomes"]:
        status, result, error = a_try["outcomes"][record.key]
        handed = a_try.get("order", {}).get(record.key)
        return record._replace(status=status, result=result, error=error, handed=handed)
    return record._replace(handed=None) if (record.handed or 0) > a_try.get("handed", 0) else record


def notes_of(current: Pass) -> Notes:
    claim = current.claim
    if claim.tries is None:
        return _worked_out(current, Notes(claim.generation))
    notes = Notes(**json.loads(claim.tries))
    if claim.retries > notes.holds_to:
        kept = Notes(claim.generation, handed=notes.handed, earlier=notes.earlier)
        return _worked_out(current, kept)
    if notes.generation == claim.generation:
        return notes
    # `from_step` keeps some steps.
    return dataclasses.replace(
        notes,
        generation=claim.generation,
        reached=0,
        kept_to=notes.reached or notes.kept_to,
        parked_on=None,
        failed_at=None,
        park=None,
    )


def _worked_out(current: Pass, notes: Notes) -> Notes:
    """The first release kept no notes. A step that it cleared has its error until it runs again."""
    claim, history = current.claim, current.history
    cleared = [record for record in history if record.kind in _STEPS and record.spent]
    if not (cleared or claim.retries):
        return notes
    notes.reached, notes.parked_on = history.last_position(derived=True), claim.parked_on
    if failed := {
        r.key: [StepStatus.FAILED, None, current.text(r.error)] for r in cleared if r.error
    }:
        notes.earlier.append(_a_try(claim, max(claim.retries - 1, 0), notes.reached, [], failed))
    return notes
