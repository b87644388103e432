"""Starts, wakes and ends take lists, and each queues its hints for after the commit."""

import re
from pathlib import Path

import pytest

from celery_durable import backends
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.scheduling import End, store_starts
from celery_durable.backends.waits.delivery import lock_executions
from celery_durable.core.durations import Deadline
from celery_durable.core.records import Start
from celery_durable.core.states import Status
from celery_durable.errors import IdempotencyConflictError
from tests.support.driver import HOUR, claim, parked, running, start, status
from tests.support.races import reply_lost
from tests.support.statements import round_trips


def new(execution_id, **fields):
    return Start(execution_id, "task", "[]", "same", **fields)


def reasons(published):
    return [(hint.id, hint.reason) for hint in published]


def test_a_list_of_starts_hints_those_that_are_new_and_due(store, published):
    starts = [
        new(start(store, "repeat")),
        new("callers", by_caller=True),
        new("child"),
        new("soon", by_caller=True, not_before=Deadline(after=1000)),
        new("later", by_caller=True, not_before=Deadline(after=HOUR)),
    ]
    assert store_starts(store, starts) == [False, True, True, True, True]
    assert reasons(published) == [("callers", "start"), ("child", "wake"), ("soon", "start")]


def test_a_list_of_starts_is_stored_whole_or_not_at_all(store, published):
    with pytest.raises(IdempotencyConflictError):
        store_starts(store, [new("first"), new(start(store))._replace(task="other")])
    assert (claim(store, "first"), published) == (None, [])


def test_a_start_whose_reply_was_lost_is_hinted_once(store, published):
    with reply_lost(store):
        store_starts(store, [new("lost")])
    assert reasons(published) == [("lost", "wake")]


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_list_of_starts_shares_its_round_trips(store):
    store_starts(store, [new("warm"), new("warmer")])
    with round_trips() as trips:
        store_starts(store, [new(f"run-{n}") for n in range(100)])
    assert 0 < len(trips) <= 2


def test_hints_wait_for_the_commit(store, published):
    runs = [parked(store), parked(store)]

    def wake(tx):
        scheduling.wake(tx, list(lock_executions(tx, runs).values()))
        assert published == []

    store.work(wake)
    assert reasons(published) == [(run, "wake") for run in runs]
    assert {status(store, run) for run in runs} == {"pending"}


def test_of_a_list_of_ends_only_those_whose_claims_hold_take_effect(store):
    lost = running(store)
    store.skew += HOUR
    assert claim(store, lost.id)
    held = running(store)
    ends = [End(each, Status.COMPLETED, "1", None) for each in (lost, held)]
    assert store.work(lambda tx: scheduling.end(tx, ends)) == [False, True]
    assert [status(store, lost.id), status(store, held.id)] == ["running", "completed"]


def test_no_other_module_queues_a_hint_or_inserts_or_ends_an_execution():
    pattern = re.compile(
        r"\.hints(\[|\.set|\.upd)|insert\(executions|executions\.insert|ended_at=NOW"
    )
    sources = Path(backends.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if pattern.search(path.read_text())] == ["scheduling.py"]
