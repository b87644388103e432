"""Streams, groups and children against a dispatcher that cuts in before each statement."""

from functools import partial

import pytest

from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.retention import remove_event
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.backends.waits.marks import lower_marks
from celery_durable.core.durations import Deadline
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import derive
from celery_durable.core.records import Group, Interest, NextRun, Park, Record
from celery_durable.core.states import Kind, Status, StepStatus
from tests.support.databases import DATABASES
from tests.support.driver import (
    HOUR,
    claim,
    hinted,
    park_on,
    put,
    running,
    send,
    status,
    stored,
    subscribe,
    unique,
)
from tests.support.races import interleavings

pytestmark = pytest.mark.parametrize("store", DATABASES, indirect=True)

TURN = Record(derive("inbox", 1), Kind.TURN, StepStatus.WAITING, 1)
WOKEN_OR_NEVER_PARKED = {(True, "pending", 1), (False, "running", 0)}


def listening(store):
    held, event = running(store), unique("said")
    head = Record("inbox", Kind.STREAM, StepStatus.WAITING, 1)
    store.subscribe(held, head, Interest(event, Filter.parse(None)))
    return held, event


def turns(store, held):
    rows = sorted(steps_of(store, held.id), key=lambda row: row.key)
    return tuple(row.result or row.status for row in rows if row.kind == Kind.TURN)


def test_parking_on_a_stream_and_dispatch_leave_exactly_one_wake_up(store, published):
    outcomes = set()
    for race in interleavings(store):
        held, event = listening(store)
        turn = store.poll(held, TURN, None)
        put(store, event, 1)
        did_park, _ = race(partial(park_on, store, held, turn), partial(dispatch_batch, store))
        outcomes.add((did_park, status(store, held.id), hinted(published, held.id)))
    assert outcomes == WOKEN_OR_NEVER_PARKED


@pytest.mark.parametrize("every", [False, True])
def test_parking_on_a_group_and_dispatch_leave_exactly_one_wake_up(store, published, every):
    outcomes = set()
    for race in interleavings(store):
        held, event = listening(store)
        subscribe(store, held, "reply", other := unique("paid"))
        group = Group([TURN.key, "reply"], every)
        store.poll(held, Record("group", Kind.ALL, StepStatus.WAITING, 2), None, group)
        put(store, event, 1)
        park = partial(store.park, held, Park(Status.WAITING, "group", None, group))
        did_park, _ = race(park, partial(dispatch_batch, store))
        if every:
            assert status(store, held.id) == "waiting"
            send(store, other)
        outcomes.add((did_park, status(store, held.id), hinted(published, held.id)))
    assert outcomes == ({(True, "pending", 1)} if every else WOKEN_OR_NEVER_PARKED)


def test_an_event_that_loses_to_a_streams_timeout_takes_the_next_turn(store):
    outcomes = set()
    for race in interleavings(store):
        held, event = listening(store)
        park_on(store, held, store.poll(held, TURN, Deadline(after=HOUR)))
        store.skew += 2 * HOUR
        put(store, event, 1)
        poll = partial(store.poll, claim(store, held.id), stored(store, held.id, TURN.key), None)
        race(poll, partial(dispatch_batch, store))
        outcomes.add(turns(store, held))
    assert outcomes == {("1",), ("timed_out", "1")}


def test_an_event_that_races_continue_as_new_is_kept_once(store):
    fresh = NextRun("[]", "{}", Deadline(after=0))
    for race in interleavings(store):
        held, event = listening(store)
        send(store, event, 1)
        put(store, event, 2)
        race(
            partial(store.continue_as_new, held, fresh, (), {"inbox": 1}),
            partial(dispatch_batch, store),
        )
        assert turns(store, held) == ("2",)


def test_parking_on_a_group_while_pruning_lowers_its_marks_loses_no_wake_up(store):
    for race in interleavings(store):
        held, event, pruned = running(store), unique("said"), put(store)
        subscribe(store, held, "member", event)
        remove_event(store, pruned)
        park = Park(Status.WAITING, "group", group=Group(["member"], every=False))
        race(partial(store.park, held, park), partial(list, lower_marks(store, pruned)))
        send(store, event)
        assert status(store, held.id) == "pending"
