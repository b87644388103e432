"""Storing events as the outcomes of waits, and waking the executions that are parked on them."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import NOW, PerDialect, Row, arg, args, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import THIS_STEP, UNSUBSCRIBE
from celery_durable.backends.executions.endings import cancel_tree
from celery_durable.backends.executions.maps.windows import take_ends
from celery_durable.backends.schema import events, executions, matches, steps
from celery_durable.core.keys import ANY_BRANCH, derive
from celery_durable.core.maps import is_member
from celery_durable.core.states import Kind, StepStatus

E, S, V = executions.c, steps.c, events.c


class Match(NamedTuple):
    event: Row
    wait: Row


PAYLOAD = sa.select(V.payload).where(V.seq == arg("seq"))
_OUTCOME = {
    **args(steps, "event_id", "sent_at", "status", "error"),
    "event_seq": arg("seq", sa.BigInteger),
    "updated_at": NOW,
}
# The payload is copied inside the database, however large it is and however many wait for it.
_SETTLE = (
    steps.update()
    .where(THIS_STEP)
    .values(**_OUTCOME, result=PAYLOAD.scalar_subquery(), scanning=False)
)
_SETTLE_CHILD = _SETTLE.values(args(steps, "result"))
_NEW_TURN = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(steps).values(
            **args(steps, "key", "position"),
            execution_id=arg("id"),
            kind=word(Kind.TURN),
            status=word(StepStatus.WAITING),
            created_at=NOW,
            updated_at=NOW,
        )
    )
)
COUNT_TURN = steps.update().where(THIS_STEP).values(filled=S.filled + 1)
# A group waits for one turn of a stream, so the later ones must not count towards it.
_FILL_TURNS = COUNT_TURN.values(filled=S.filled + arg("count", sa.Integer), awaited_by=None)
INSERT_MATCH = matches.insert().values(event_seq=arg("seq"), execution_id=arg("id"), key=arg("key"))
_COUNT_DOWN = (
    executions.update()
    .where(E.id == arg("id"))
    .values(version=E.version + 1, needed=E.needed - arg("count", sa.Integer))
)


def settle(tx: Tx, locked: Mapping[str, Row], found: Sequence[Match]) -> None:
    """Store each event as its wait's outcome, then wake. The caller has locked the executions."""
    turns: Counter[tuple[str, str]] = Counter()
    outcomes = []
    for event, wait in found:
        key = wait.key
        if wait.kind == Kind.STREAM:
            turns[wait.execution_id, key] += 1
            key = derive(key, wait.filled + turns[wait.execution_id, key])
        outcomes.append(_outcome(event, wait, key))
    pairs = list(zip(found, outcomes, strict=True))
    streams = [(wait, outcome) for (_, wait), outcome in pairs if wait.kind == Kind.STREAM]
    new = ({**_this(wait), "key": turn["key"], "position": wait.position} for wait, turn in streams)
    tx.run_each(_NEW_TURN, new)
    counts = ({"id": id_, "key": key, "count": count} for (id_, key), count in turns.items())
    tx.run_each(_FILL_TURNS, counts)
    indexed = (wait for _, wait in found if wait.kind != Kind.STREAM and not wait.addressed_only)
    tx.run_each(_SETTLE, (outcome for (_, wait), outcome in pairs if wait.kind != Kind.CHILD))
    _settle_children(
        tx, [(event, each) for (event, wait), each in pairs if wait.kind == Kind.CHILD]
    )
    tx.run_each(INSERT_MATCH, ({**_this(wait), "seq": event.seq} for event, wait in found))
    tx.run_each(UNSUBSCRIBE, map(_this, indexed))
    _wake(tx, locked, pairs)
    for event, wait in found:
        if wait.kind == Kind.CANCEL_ON:
            cancel_tree(tx, wait.execution_id, f"event {event.name!r} matched {wait.key!r}")


def _this(wait: Row) -> dict[str, Any]:
    return {"id": wait.execution_id, "key": wait.key}


def _outcome(event: Row, wait: Row, key: str) -> dict[str, Any]:
    return {
        "id": wait.execution_id,
        "key": key,
        "seq": event.seq,
        "event_id": event.event_id,
        "sent_at": event.sent_at,
        "status": StepStatus.COMPLETED,
        "error": None,
    }


def _settle_children(tx: Tx, ends: Sequence[tuple[Row, dict[str, Any]]]) -> None:
    """Sets each outcome's status. Large ends are read and written one at a time."""

    def filled(event: Row, outcome: dict[str, Any]) -> dict[str, Any]:
        end = json.loads(event.payload or tx.run(PAYLOAD, seq=event.seq).scalar_one())
        if end["result"] is None:
            outcome["status"] = StepStatus.FAILED
        return {**outcome, "result": end["result"], "error": end["error"]}

    tx.run_each(_SETTLE_CHILD, (filled(*end) for end in ends if end[0].payload))
    for end in ends:
        if not end[0].payload:
            tx.run(_SETTLE_CHILD, **filled(*end))


def _tell_maps(
    tx: Tx, locked: Mapping[str, Row], settled: Sequence[tuple[Match, dict[str, Any]]]
) -> set[str]:
    """Gives the parents that are to be woken."""
    ends: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for (_, wait), outcome in settled:
        ends[wait.execution_id, wait.awaited_by].append(outcome)
    woken = set()
    for (parent_id, key), outcomes in ends.items():
        failed = [each["key"] for each in outcomes if each["status"] == StepStatus.FAILED]
        now = max(each["sent_at"] for each in outcomes)
        if take_ends(tx, locked[parent_id], key, len(outcomes), failed, now):
            woken.add(parent_id)
    return woken


def _wake(
    tx: Tx, locked: Mapping[str, Row], settled: Sequence[tuple[Match, dict[str, Any]]]
) -> None:
    """Wake only an execution that is parked on a settled key, or on a group that is now decided."""
    woken = _tell_maps(tx, locked, [each for each in settled if is_member(each[0].wait)])
    members: dict[str, set[str]] = defaultdict(set)
    for (_, wait), outcome in settled:
        execution = locked[wait.execution_id]
        if execution.awaiting is None or is_member(wait):
            continue
        if wait.awaited_by == execution.awaiting:
            members[execution.id].add(wait.key)
            decided = len(members[execution.id]) >= execution.needed
            if decided or outcome["status"] == StepStatus.FAILED:
                woken.add(execution.id)
        elif outcome["key"] == execution.awaiting or wait.awaited_by == ANY_BRANCH:
            woken.add(execution.id)
    told = {wait.execution_id for (_, wait), _ in settled} - woken
    tx.run_each(_COUNT_DOWN, ({"id": id_, "count": len(members[id_])} for id_ in told))
    scheduling.wake(tx, [locked[execution_id] for execution_id in sorted(woken)])
