"""Two callers at one limit, with one cutting in before each statement of the other."""

import contextlib
import os
from functools import partial
from unittest import mock

import pytest

from celery_durable.backends.db import connections
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.limits.reviews import review_neglected
from celery_durable.backends.limits.upkeep import serve_due
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Deadline
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.keys import TASK_KEY
from celery_durable.core.policy import Policy
from celery_durable.core.states import Holder, Status
from tests.proof.world import empty
from tests.support.books import check_books
from tests.support.databases import fresh_database
from tests.support.driver import HOUR, claim, hinted, running, status, step
from tests.support.permits import (
    demand,
    holding,
    in_line,
    park_in_line,
    queue,
    remove,
    standing,
    take,
)
from tests.support.races import interleavings


@pytest.fixture(scope="module", params=["postgresql", "mysql"])
def shared_store(request):
    """SQLite has one writer at a time. A stall of the machine must not end a wait for a lock."""
    with (
        fresh_database(request.param, request.getfixturevalue) as url,
        mock.patch.object(connections, "LOCK_SECONDS", 10),
        contextlib.closing(SqlStore(url, Policy(), print)) as store,
    ):
        yield store


@pytest.fixture
def store(shared_store, published):
    shared_store.publish = published.extend
    return shared_store


def races(store):
    """No sweeper runs after a race. The long profile cuts in at every statement."""
    stride = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 3
    for race in interleavings(store, stride):
        empty(store)
        yield race
        check_books(store)


def free(store, held):
    return partial(store.record, held, step("call"))


def give_back(store, held):
    return partial(store.give_back, held, ["call"])


@pytest.mark.parametrize("terms", [(1, None, None), (None, 1, HOUR)], ids=["concurrency", "rate"])
def test_of_two_takers_one_gets_the_last_permit(store, terms):
    outcomes = set()
    for race in races(store):
        limit = demand(None, *terms)
        outcomes.add(race(*(partial(take, store, running(store), limit) for _ in "ab")))
    assert outcomes == {(True, False), (False, True)}


def test_one_that_asks_as_the_permit_is_freed_gets_it(store):
    outcomes = set()
    for race in races(store):
        limit = demand()
        first, second = holding(store, limit), running(store)
        is_taken, _ = race(partial(take, store, second, limit), free(store, first))
        assert standing(store, first.id, second.id) == [None, "held"]
        outcomes.add(is_taken)
    assert outcomes == {True, False}


def test_one_that_asks_as_the_permit_is_freed_does_not_pass_the_line(store, published):
    for race in races(store):
        limit = demand()
        first, waiter, late = holding(store, limit), in_line(store, limit), running(store)
        race(partial(take, store, late, limit), free(store, first))
        assert (standing(store, waiter, late.id), hinted(published, waiter)) == (
            ["held", "waiting"],
            1,
        )


def test_two_frees_admit_one_that_needs_both(store, published):
    for race in races(store):
        limits = demand(), demand()
        holders = [holding(store, limit) for limit in limits]
        waiter = in_line(store, *limits)
        race(*(give_back(store, held) for held in holders))
        assert (standing(store, waiter), hinted(published, waiter)) == (["held"], 1)


def test_parking_and_admission_leave_exactly_one_wake_up(store, published):
    outcomes = set()
    for race in races(store):
        limit = demand()
        first, second = holding(store, limit), running(store)
        assert not take(store, second, limit)
        did_park, _ = race(partial(park_in_line, store, second), give_back(store, first))
        assert standing(store, second.id) == ["held"]
        outcomes.add((did_park, status(store, second.id), hinted(published, second.id)))
    assert outcomes == {(True, "pending", 1), (False, "running", 0)}


def test_a_claim_that_meets_its_tasks_limit_as_it_is_freed_runs_or_is_woken(store, published):
    outcomes = set()
    for race in races(store):
        limit = demand()
        first, second = holding(store, limit), running(store)
        ask = partial(store.take, second, TASK_KEY, Holder.TASK, [limit])
        is_taken, _ = race(ask, give_back(store, first))
        outcomes.add((is_taken, status(store, second.id), hinted(published, second.id)))
    assert outcomes == {(True, "running", 0), (False, "pending", 1)}


def test_a_start_that_meets_an_end_is_admitted(store, published):
    for race in races(store):
        limit = demand()
        end = partial(store.finish, holding(store, limit), Status.COMPLETED, "1", False)
        started, _ = race(partial(queue, store, limit), end)
        assert (standing(store, started), hinted(published, started)) == (["held"], 1)


@pytest.mark.parametrize("how", ["cancel", "timeout"])
def test_a_permit_for_one_that_is_leaving_goes_to_the_next(store, published, how):
    for race in races(store):
        limit = demand()
        first = holding(store, limit)
        leaver, behind = in_line(store, limit, until=Deadline(after=0)), in_line(store, limit)
        if how == "cancel":
            leave = partial(cancel_execution, store, leaver, None)
        else:
            leave = give_back(store, claim(store, leaver))
        race(leave, give_back(store, first))
        assert (standing(store, leaver, behind), hinted(published, behind)) == ([None, "held"], 1)


def test_the_sweeper_and_a_newcomer_share_a_rate_that_has_room_again(store, published):
    for race in races(store):
        limit = demand(None, None, 1, HOUR)
        free(store, holding(store, limit))()
        waiter, late = in_line(store, limit), running(store)
        store.skew += 2 * HOUR
        race(partial(serve_due, store), partial(take, store, late, limit))
        assert standing(store, waiter, late.id) == ["granted", "waiting"]
        assert hinted(published, waiter) == 1


def test_a_stale_claim_frees_nothing_that_its_successor_holds(store):
    def record_late(stale):
        with contextlib.suppress(ClaimLost):
            store.record(stale, step("call"))
            return True
        return False

    outcomes = set()
    for race in races(store):
        limit = demand()
        stale, waiter = holding(store, limit), in_line(store, limit)
        store.skew += HOUR
        is_recorded, successor = race(partial(record_late, stale), partial(claim, store, stale.id))
        outcomes.add((is_recorded, successor is not None, *standing(store, stale.id, waiter)))
    # A record renews the lease.
    assert outcomes == {(True, False, None, "held"), (False, True, "held", "waiting")}


def test_a_stale_claim_takes_nothing_that_its_successor_would_not_free(store):
    def take_late(stale, limit):
        with contextlib.suppress(ClaimLost):
            take(store, stale, limit)

    for race in races(store):
        limit, stale = demand(), running(store)
        store.skew += HOUR
        _, successor = race(partial(take_late, stale, limit), partial(claim, store, stale.id))
        assert store.finish(successor, Status.COMPLETED, "1", False)
        assert standing(store, stale.id) == [None]


@pytest.mark.parametrize("is_pruned", [False, True])
def test_two_sweepers_free_a_permit_once(store, is_pruned):
    for race in races(store):
        limit = demand()
        first, waiters = holding(store, limit), [in_line(store, limit) for _ in "ab"]
        with mock.patch.object(store, "follow_up"):  # It dies after its commit.
            assert store.finish(first, Status.COMPLETED, "1", False)
        if is_pruned:
            remove(store, first.id)
        race(partial(review_neglected, store), partial(review_neglected, store))
        assert standing(store, *waiters) == ["held", "waiting"]


def test_a_sweeper_leaves_a_new_start_with_a_pruned_id_in_line(store):
    for race in races(store):
        limit = demand()
        first, waiter = claim(store, queue(store, limit)), queue(store, limit)
        with mock.patch.object(store, "follow_up"):
            assert store.finish(first, Status.COMPLETED, "1", False)
        remove(store, first.id)
        race(partial(review_neglected, store), partial(queue, store, limit, execution_id=first.id))
        assert standing(store, waiter, first.id) == ["held", "waiting"]
