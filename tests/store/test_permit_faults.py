"""Limits hold through lost replies, deaths after a commit, and callers' open transactions."""

import contextlib
from functools import partial
from unittest import mock

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db.outer_transactions import OuterConnection, joining
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.limits import desk, permits, reviews
from celery_durable.core.states import Status
from tests.support.books import check_books, rows_left
from tests.support.databases import DATABASES
from tests.support.driver import HOUR, SECOND, claim, hinted, running, step
from tests.support.permits import (
    demand,
    holding,
    in_line,
    queue,
    remove,
    standing,
    sweep_limits,
    take,
)
from tests.support.races import reply_lost

on_each = pytest.mark.parametrize("store", DATABASES, indirect=True)
with_row_locks = pytest.mark.parametrize("store", ["postgresql", "mysql"], indirect=True)
in_memory = pytest.mark.parametrize("store", ["memory"], indirect=True)


@pytest.fixture
def lock_seconds():
    return 0.05


@pytest.fixture(autouse=True)
def _books_are_in_order(store):
    yield
    check_books(store)


@contextlib.contextmanager
def open_transaction(store, *calls):
    """A caller's, in which these calls have been made. It is rolled back unless it commits."""
    url = store.connections.url
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="READ COMMITTED")
    with engine.connect() as connection:
        with joining(store, OuterConnection(connection)):
            for call in calls:
                call()
        yield connection


# Lost replies.


@on_each
def test_a_lost_reply_takes_and_frees_a_permit_once(store, published):
    limit = demand(concurrency=2)
    first, second, third = running(store), running(store), running(store)
    for held, commit in ((first, 1), (second, 1), (third, 2)):
        with reply_lost(store, commit):
            assert take(store, held, limit) == (held is not third)
    waiters = [in_line(store, limit) for _ in "ab"]
    with reply_lost(store):
        store.record(first, step("call"))
    assert standing(store, third.id, *waiters) == ["held", "waiting", "waiting"]
    with reply_lost(store):
        store.give_back(second, ["call"])
    assert standing(store, *waiters) == ["held", "waiting"]
    assert [hinted(published, each) for each in waiters] == [1, 0]


@on_each
@pytest.mark.parametrize("commit", [1, 2], ids=["its own", "the review's"])
def test_a_lost_reply_to_a_start_or_an_end_still_wakes_the_next(store, published, commit):
    limit = demand()
    with reply_lost(store, commit):
        first = queue(store, limit)
    assert (standing(store, first), hinted(published, first)) == (["held"], 1)
    second, third = queue(store, limit), queue(store, limit)
    held = claim(store, first) if commit == 1 else None
    with reply_lost(store, commit):
        if commit == 1:
            assert store.finish(held, Status.COMPLETED, "1", False)
        else:  # Only a cancel leaves its permits to a review.
            cancel_execution(store, first, None)
    assert (standing(store, second, third), hinted(published, second)) == (["held", "waiting"], 1)


@on_each
def test_a_lost_reply_costs_no_turn_at_a_rate(store):
    limit, first = demand(None, None, 1, HOUR), running(store)
    with reply_lost(store):
        assert take(store, first, limit)
    waiter = in_line(store, limit)
    store.skew += 2 * HOUR
    sweep_limits(store)
    second = claim(store, waiter)
    store.tickets(second)
    with reply_lost(store):
        assert take(store, second, limit)
    assert rows_left(store)["durable_admissions"] == 1


# Deaths.


@on_each
def test_new_numbers_reach_the_line_though_their_bringer_dies_at_once(store):
    limit = demand()
    holding(store, limit)
    waiter = in_line(store, limit)
    with mock.patch.object(permits, "_ask", side_effect=SystemExit), pytest.raises(SystemExit):
        take(store, running(store), demand(limit.name, concurrency=2))
    sweep_limits(store)
    assert standing(store, waiter) == ["held"]


@in_memory
def test_attempts_that_began_in_one_tick_and_were_cut_short_all_get_another_turn(store):
    limit = demand(None, None, 3, HOUR)
    with mock.patch.object(type(store.dialect), "clock", str(10**15)):
        store.connections.engine.clear_compiled_cache()
        ids = [holding(store, limit).id for _ in "abc"]
        store.skew += HOUR // 2
        assert not any([take(store, claim(store, each), limit) for each in ids])  # noqa: C419
        store.skew += HOUR
        sweep_limits(store)
        assert standing(store, *ids) == ["granted"] * 3


@in_memory
def test_a_start_takes_over_no_permit_of_a_pruned_execution_with_its_id(store, published):
    limit = demand()
    first, waiter = queue(store, limit), queue(store, limit)
    with mock.patch.object(store, "follow_up"):  # It dies after its commit.
        cancel_execution(store, first, None)
    remove(store, first)
    queue(store, limit, execution_id=first)
    assert (standing(store, waiter, first), hinted(published, waiter)) == (["held", "waiting"], 1)


@with_row_locks
def test_a_limit_that_stays_locked_keeps_no_execution_from_ending(store, monkeypatch):
    monkeypatch.setattr(reviews, "PATIENCE_SECONDS", 0.1)
    limit = demand()
    first, waiter = claim(store, queue(store, limit)), queue(store, limit)
    with open_transaction(store) as frozen:
        frozen.execute(sa.select(schema.gates).with_for_update())
        assert store.finish(first, Status.COMPLETED, "1", False)
    sweep_limits(store)
    assert standing(store, waiter) == ["held"]


# Callers' transactions.


@with_row_locks
@pytest.mark.parametrize("commits", [True, False])
def test_a_start_that_is_not_committed_holds_up_nobody(store, commits):
    limit = demand()
    first = holding(store, limit)
    with open_transaction(store, partial(queue, store, limit, execution_id="open")) as caller:
        second = queue(store, limit)
        store.record(first, step("call"))
        sweep_limits(store)
        assert standing(store, second) == ["held"]
        if commits:
            caller.commit()
    assert not store.wary_until, "Someone waited for a lock"
    cancel_execution(store, second, None)
    sweep_limits(store)
    assert standing(store, "open") == ["held" if commits else None]


@with_row_locks
def test_a_holder_keeps_its_permit_until_its_cancel_commits_and_holds_up_no_other(store):
    limit = demand(concurrency=2)
    cancelled, other = queue(store, limit), holding(store, limit)
    waiters = [queue(store, limit) for _ in "ab"]
    with open_transaction(store, partial(cancel_execution, store, cancelled, None)) as caller:
        store.record(other, step("call"))
        sweep_limits(store)
        assert standing(store, *waiters) == ["held", "waiting"]
        caller.commit()
    assert not store.wary_until, "Someone waited for a lock"
    sweep_limits(store)
    assert standing(store, *waiters) == ["held", "held"]


@with_row_locks
@pytest.mark.parametrize("commits", [True, False])
def test_waiters_whose_cancel_is_not_committed_are_passed_over_and_keep_their_places(
    store, monkeypatch, commits
):
    monkeypatch.setattr(desk, "_MOST_LOOKS", 3)
    limit = demand()
    first = holding(store, limit)
    *locked, behind, last = (queue(store, limit) for _ in range(6))
    cancels = (partial(cancel_execution, store, each, None) for each in locked)
    with open_transaction(store, *cancels) as caller:
        store.record(first, step("call"))
        assert standing(store, *locked, behind, last) == [*["waiting"] * 4, "held", "waiting"]
        if commits:
            caller.commit()
    sweep_limits(store)
    cancel_execution(store, behind, None)
    assert standing(store, locked[0], last) == ([None, "held"] if commits else ["held", "waiting"])


@with_row_locks
def test_a_waiter_that_was_passed_over_is_admitted_once_its_cancel_is_rolled_back(store):
    limit = demand()
    first, waiter = holding(store, limit), queue(store, limit)
    with open_transaction(store, partial(cancel_execution, store, waiter, None)):
        store.record(first, step("call"))
    store.skew += 2 * SECOND
    sweep_limits(store)
    assert standing(store, waiter) == ["held"]
