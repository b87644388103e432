"""From replays to findings: the first says whether anything is wrong, and later ones say what."""

from __future__ import annotations

import difflib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from celery_durable.core.dry_runs import WriteRefused
from celery_durable.core.engine import diagnosis, tries
from celery_durable.core.interrupts import Interrupt, RetryTask, Unwind
from celery_durable.core.keys import split
from celery_durable.core.records import Record
from celery_durable.core.states import Kind, Status
from celery_durable.insight.findings import Finding
from celery_durable.insight.verification import expectations, wording
from celery_durable.insight.verification.passes import HUNG, UNKNOWN, DryPass, Halt, NewCall
from celery_durable.insight.verification.replays import Plan, Replays

#: Each unreadable value takes another replay to get past, and so does each renamed key in use.
_MOST_REPLAYS = 12
#: Up to this many keys in one place, renames are matched by their spelling.
_MOST_COMPARED = 20
#: An execution in one of these has been seen to get past its last record without an error.
_UNFAILED = (Status.WAITING, Status.SLEEPING)


def tell(replays: Replays, first: DryPass) -> list[Finding]:
    """`first` is the replay that a worker would make."""
    if _is_wrong(first):
        return _Story(replays, first).findings() or _as_seen(first)
    if all(first.has_reached(record.key) for record in expectations.of_all_tries(first)):
        return []
    # It goes another way than the last try. So would that try, if the code has changed.
    plan = Plan(as_last_try=expectations.claim_of_the_last_try(first))
    return _before_the_failure(replays, first, plan) or _after_the_failure(replays, first, plan)


def _before_the_failure(replays: Replays, first: DryPass, plan: Plan) -> list[Finding]:
    if all(first.has_reached(record.key) for record in expectations.of_the_last_try(first)):
        return []
    last = replays.run(plan)
    story = _Story(replays, first, plan)
    has_strayed = last.is_short and (last.new_calls or _error(last) or isinstance(last.end, Halt))
    is_wrong = story.lost(last) if expectations.is_noted(last) else has_strayed
    return story.findings() if is_wrong else []


def _after_the_failure(replays: Replays, first: DryPass, plan: Plan) -> list[Finding]:
    """The next try is free to change there, but a step that is renamed would be done twice."""
    failing = expectations.cleared_failures(first, replays.recording.records)
    # A retry forgets the order in which branches got their outcomes.
    if failing is None or first.branching.has_begun:
        return []
    return _Story(replays, first, replace(plan, failing=failing)).renames()


def _as_seen(current: DryPass) -> list[Finding]:
    """A later replay may go another way than this one did, and must not make it a pass."""
    if error := _error(current):
        return [wording.raised(error, current)]
    if isinstance(current.end, Halt):
        return [wording.halted(current.end, current)]
    unreached = [wording.not_reached(record) for record in current.unreached]
    return unreached or [wording.not_awaited(current.yet_to_reach or "")]


def _is_wrong(current: DryPass) -> bool:
    has_halted = isinstance(current.end, Halt) and current.end.kind != HUNG
    return bool(has_halted or current.is_short or current.unreached or _error(current))


def _error(current: DryPass) -> BaseException | None:
    """What the task has raised, if unchanged code would not have."""
    is_retry = isinstance(current.end, RetryTask)
    error = current.end.cause if isinstance(current.end, RetryTask) else current.end
    if error is None or isinstance(error, Interrupt):
        return None
    if current.is_short or wording.is_degraded(current, error):
        return error
    if current.is_last_try or is_retry or current.claim.ending:
        return None
    return error if current.claim.status in _UNFAILED or not current.has_called else None


class _Story:
    def __init__(self, replays: Replays, first: DryPass, plan: Plan | None = None) -> None:
        self._replays, self._first = replays, first
        self._plan = replace(plan or Plan(), looks_ahead=True)
        self._records = {record.key: record for record in replays.recording.records}

    def findings(self) -> list[Finding]:
        current, found = self._replay_to_the_end()
        return [*self._of_keys(current), *found, *self._of_end(current)]

    def renames(self) -> list[Finding]:
        current = self._replay_to_the_end()[0]
        pairs = {} if current.branching.has_begun else self._all_pairs(current)
        return [finding for pair in pairs.items() for finding in wording.renamed(*pair)]

    def _replay_to_the_end(self) -> tuple[DryPass, list[Finding]]:
        """The replay that gets furthest, and what stopped those before it."""
        current = self._first
        if current.new_calls or self._plan.as_last_try is not None:
            current = self._replays.run(self._plan)
        found: list[Finding] = []
        for _ in range(_MOST_REPLAYS):
            halt = current.end
            if isinstance(halt, Halt) and (plan := self._past(halt)):
                found.append(wording.halted(halt, current))
                self._plan, current = plan, self._replays.run(plan)
            elif further := self._with_renames(current):
                self._plan, current = further
            else:
                break
        return current, found

    def lost(self, current: DryPass) -> list[Record]:
        """The keys that it ought to have come to."""
        if not current.is_last_try:
            return current.unreached
        unreached = current.unreached if expectations.is_noted(current) else []
        return [record for record in unreached if not self._first.has_reached(record.key)]

    def _past(self, halt: Halt) -> Plan | None:
        """A way to go on without the record that the code has stopped at."""
        plan, record = self._plan, self._records.get(halt.key or "")
        if record is None or record.key in plan.unreadable:
            return None
        if halt.kind == "kind_changed":
            return replace(plan, dropped=plan.dropped | {record.key})
        if halt.kind == "unreadable" and record.result is not None and record.kind != Kind.MAP:
            return replace(plan, unreadable=plan.unreadable | {record.key})
        return None

    def _with_renames(self, current: DryPass) -> tuple[Plan, DryPass] | None:
        """The code needs a new key's result. If the old key's takes it further, it is renamed."""
        pairs = {} if _is_conclusive(current) else self._pairs(current, self._unreached(current))
        if not pairs:
            return None
        renamed = {**self._plan.renamed, **{old.key: new for new, old in pairs.items()}}
        plan = replace(self._plan, renamed=renamed)
        further, end = self._replays.run(plan), max(old.position for old in pairs.values())
        if any(old in further.new_calls for old in renamed):
            return None
        if isinstance(further.end, Halt) and split(further.end.key or "")[0] in pairs:
            return None
        has_gone_on = further.position > end or not further.is_short
        is_next_renamed = not _is_conclusive(further) and further.new_calls and not _error(further)
        return (plan, further) if has_gone_on or is_next_renamed else None

    def _unreached(self, current: DryPass) -> list[Record]:
        """Those of earlier tries too. Only a new key in their place shows that they are missed."""
        earlier = [] if current.is_last_try else expectations.of_the_last_try(current)
        records = (each for each in earlier if not current.has_reached(each.key))
        return sorted([*records, *current.unreached], key=lambda record: record.position)

    def _pairs(self, current: DryPass, unreached: list[Record]) -> dict[str, Record]:
        """For each new key, the recorded one of its kind whose place it has taken."""
        gaps: dict[tuple[Kind, float, float], list[NewCall]] = defaultdict(list)
        for call in self._new_calls(current):
            place = (0, math.inf) if current.branching.has_begun else (call.after, call.before)
            gaps[(call.kind, *place)].append(call)
        pairs: dict[str, Record] = {}
        for (kind, after, before), calls in gaps.items():
            olds = [r for r in unreached if r.kind == kind and after < r.position < before]
            is_last = before == math.inf and not current.branching.has_begun
            pairs |= _matched([call.key for call in calls], olds, in_order=is_last)
        return {new: old for new, old in pairs.items() if self._may_be(current, new, old)}

    def _may_be(self, current: DryPass, new: str, old: Record) -> bool:
        wanted, wait = current.interests.get(new), self._replays.recording.waits.get(old.key)
        return wanted is None or wait is None or wanted.event == wait.event

    def _new_calls(self, current: DryPass) -> list[NewCall]:
        """Not those that only an error of the task has led to."""
        calls = (each for each in current.new_calls.values() if each.key not in self._plan.dropped)
        return list(itertools.takewhile(lambda call: not _follows_an_error(call), calls))

    def _all_pairs(self, current: DryPass) -> dict[str, Record]:
        pairs = self._pairs(current, _missed(current, self._unreached(current)))
        pairs |= {new: self._records[old] for old, new in self._plan.renamed.items()}
        return dict(sorted(pairs.items(), key=lambda pair: pair[1].position))

    def _of_keys(self, current: DryPass) -> Iterator[Finding]:
        pairs = self._all_pairs(current)
        for new, old in pairs.items():
            yield from wording.renamed(new, old)
        calls = self._new_calls(current)
        # Of the calls after the last recorded key, only the first is surely out of its turn.
        first = next((call for call in calls if not call.is_passed), None)
        is_in_a_rename = first and any(old.position > first.after for old in pairs.values())
        for call in calls:
            is_first = call is first and call.is_short and not is_in_a_rename
            if call.key not in pairs and (call.is_passed or is_first):
                yield wording.would_run(call.key, call.kind)
        told = {*pairs, *(old.key for old in pairs.values())}
        if self._raised(current) is None:
            for record in _missed(current, self.lost(current)):
                if record.key not in told:
                    told.add(record.key)
                    yield wording.not_reached(record)
        park = current.yet_to_reach
        is_unawaited = _is_conclusive(current) and tries.misses_its_park(current)
        if is_unawaited and park and split(park)[0] not in told:
            yield wording.not_awaited(park)

    def _of_end(self, current: DryPass) -> Iterator[Finding]:
        end = current.end
        if error := self._raised(current):
            yield wording.raised(error, current)
        elif isinstance(end, Halt) and end.kind != UNKNOWN:
            if end.kind != HUNG or current.is_short:
                yield wording.halted(end, current)
        elif isinstance(end, WriteRefused) and current.is_short:
            yield wording.WRITES

    def _raised(self, current: DryPass) -> BaseException | None:
        """Not one that may come of a stand-in."""
        calls = [call for call in current.new_calls.values() if not call.is_passed]
        if calls:
            return calls[0].handling if _follows_an_error(calls[0]) else None
        error = _error(current)
        if error is not None and self._plan.renamed:
            return error if diagnosis.is_expected(current, error) else None
        return error


def _follows_an_error(call: NewCall) -> bool:
    return call.handling is not None and call.is_short and not call.is_passed


def _is_conclusive(current: DryPass) -> bool:
    """Whether it has gone as far as the code would, so that what it has not come to is missed."""
    end = current.end
    if isinstance(end, (Halt, WriteRefused)) or _error(current) or current.refused:
        return False
    calls = [call for call in current.new_calls.values() if not call.is_passed]
    if any(map(_follows_an_error, calls)):
        return False
    # These have no stand-in that gets the code past their waits.
    return not isinstance(end, Unwind) or not any(
        call.is_short and (call.kind == Kind.STREAM or not current.history.get(call.key))
        for call in calls
    )


def _missed(current: DryPass, unreached: list[Record]) -> list[Record]:
    """Not those that the code may come to after the point where this replay had to stop."""
    if _is_conclusive(current):
        return unreached
    return [record for record in unreached if record.position < current.position]


def _matched(new: list[str], olds: list[Record], *, in_order: bool) -> dict[str, Record]:
    if in_order or len(new) == len(olds) or max(len(new), len(olds)) > _MOST_COMPARED:
        return dict(zip(new, olds, strict=False))

    def unlikeness(pair: tuple[str, Record]) -> float:
        return -difflib.SequenceMatcher(None, pair[0], pair[1].key).ratio()

    pairs: dict[str, Record] = {}
    for key, old in sorted(itertools.product(new, olds), key=unlikeness):
        if key not in pairs and old not in pairs.values():
            pairs[key] = old
    return pairs
