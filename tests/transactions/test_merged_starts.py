"""Merging in a caller's transaction, whose snapshot may be old, and which may stay open."""

import contextlib
from unittest import mock

import pytest

from celery_durable import (
    Batch,
    Debounce,
    StoreUnavailableError,
    Unique,
    executions,
    send_event,
    using,
)
from celery_durable.backends.db.outer_transactions import OuterConnection
from tests.support.merging import cart, echo, leftover_rows, results_of, runs_of, waiter

at_each_level = pytest.mark.parametrize(
    ("database_url", "level"),
    [
        (database, level)
        for database in ("postgresql", "mysql")
        for level in ("READ COMMITTED", "REPEATABLE READ")
    ],
    indirect=["database_url"],
)
RULES = [Unique(), Unique(replace=True), Debounce("1m"), Batch(3, "1m")]


@pytest.fixture
def begin(rig, engine, level):
    """Gives a connection whose snapshot is taken."""
    rig.store.open()

    @contextlib.contextmanager
    def begin():
        with engine.execution_options(isolation_level=level).begin() as connection:
            connection.exec_driver_sql("SELECT * FROM orders")
            yield connection

    return begin


def add(rig, task, item, user=1, **options):
    return send_event("add", item, to=task.s(user), app=rig.app, **options)


@pytest.mark.parametrize(
    ("merge", "expected"), [*zip(RULES, [[0], [4], [4], [[0, 2, 3], [4]]], strict=True)], ids=repr
)
def test_merging_commits_or_rolls_back_with_the_caller(rig, engine, merge, expected):
    task = echo(rig, merge)
    task.delay(0)
    with engine.connect() as connection, using(connection, app=rig.app):
        task.delay(1)
        connection.rollback()
        last = [task.delay(number) for number in (2, 3, 4)][-1]
        connection.commit()
    rig.advance("61s")
    assert (results_of(rig, task), last.get(), leftover_rows(rig)) == (expected, expected[-1], {})


def test_an_event_and_its_start_commit_or_roll_back_together(rig, engine):
    task = cart(rig)
    with engine.connect() as connection, using(connection, app=rig.app):
        add(rig, task, "undone", user=2)
        connection.rollback()
        receipts = [add(rig, task, item, event_id=item) for item in "aba"]
        connection.commit()
    rig.drain()
    rig.advance("61s")
    with engine.begin() as connection, using(connection, app=rig.app):
        receipts.append(add(rig, task, "a", event_id="a"))
    rig.drain()
    [run] = runs_of(rig, task)
    assert {(each["status"], each["execution_id"]) for each in receipts} == {("queued", run.id)}
    assert (run.result, leftover_rows(rig)) == (["a", "b"], {})


def test_merging_commits_with_a_steps_transaction(rig):
    batch, basket = echo(rig, Batch(5, "1m")), cart(rig)

    def work(connection, item):
        batch.delay(item)
        add(rig, basket, item)
        if item == "b":
            raise ValueError("undone")

    @rig.task
    def parent(ctx):
        for item in "abc":
            with contextlib.suppress(ValueError):
                ctx.transaction(item, work, item)

    rig.run(parent)
    rig.advance("61s")
    assert results_of(rig, batch) == results_of(rig, basket) == [["a", "c"]]


@at_each_level
@pytest.mark.parametrize("merge", RULES, ids=repr)
def test_an_execution_that_ended_after_the_snapshot_takes_no_start(rig, begin, merge):
    task = echo(rig, merge)
    first = task.delay(1)
    with begin() as connection:
        rig.advance("61s")
        with using(connection, app=rig.app):
            second, third = task.delay(2), task.delay(3)
    rig.advance("61s")
    assert first.id != second.id
    assert (third.id == second.id) != getattr(merge, "replace", False)
    assert (len(results_of(rig, task)), leftover_rows(rig)) == (2, {})


@at_each_level
@pytest.mark.parametrize("merge", RULES[2:], ids=repr)
def test_one_that_began_after_the_snapshot_takes_none_and_is_not_held_up(rig, begin, merge):
    @rig.task(merge=merge)
    def task(ctx, value):
        ctx.sleep("nap", "1m")
        return value

    first = task.delay(1)
    with begin() as connection:
        rig.advance("61s")
        with using(connection, app=rig.app):
            second = task.delay(2)
        rig.advance("61s")
        assert rig.get(first).result in (1, [1])
    rig.advance("2s")
    rig.advance("61s")
    assert (rig.get(second).result in (2, [2]), leftover_rows(rig)) == (True, {})


@at_each_level
def test_joining_one_that_started_after_the_snapshot_locks_nothing(rig, begin):
    task = cart(rig, most=1)
    with begin() as connection:
        first = rig.run(task, 1)
        with using(connection, app=rig.app):
            assert task.delay(1).id == add(rig, task, "late")["execution_id"] == first.id
        add(rig, task, "prompt")
        rig.drain()
        assert (first.get(), leftover_rows(rig)) == (["prompt"], {})
    rig.drain()
    assert (results_of(rig, task), leftover_rows(rig)) == ([["prompt"], ["late"]], {})


@at_each_level
@pytest.mark.parametrize("is_sender_lost", [False, True])
def test_an_event_that_commits_after_a_cancel_goes_to_a_successor(rig, begin, is_sender_lost):
    task = cart(rig, most=1)
    first = rig.run(task, 1)
    follows = (lambda outer: None) if is_sender_lost else OuterConnection.committed
    with mock.patch.object(OuterConnection, "committed", follows), begin() as connection:
        with using(connection, app=rig.app):
            add(rig, task, "late")
        executions.cancel(first.id, app=rig.app)
    rig.drain()
    assert (results_of(rig, task), leftover_rows(rig)) == ([["late"]], {})


@at_each_level
def test_a_start_after_the_callers_own_cancel_is_a_new_execution(rig, begin):
    task = waiter(rig, Unique())
    first = rig.run(task, 1)
    with begin() as connection, using(connection, app=rig.app):
        executions.cancel(first.id, app=rig.app)
        assert first.id != task.delay(1, "new").id == task.delay(1).id
    rig.drain()
    assert rig.ran["begin new"] == 1


@at_each_level
def test_an_item_that_came_after_the_snapshot_is_never_overwritten(rig, begin, level):
    task = echo(rig, Batch(3, "1m"))
    task.delay(1)
    fails = (rig.store.dialect.name, level) == ("postgresql", "REPEATABLE READ")
    outcome = pytest.raises(StoreUnavailableError) if fails else contextlib.nullcontext()
    with outcome, begin() as connection:
        task.delay(2)
        with using(connection, app=rig.app):
            task.delay(3)
    if fails:  # As for any row that two such transactions write, the second is to run again.
        with begin() as connection, using(connection, app=rig.app):
            task.delay(3)
    rig.drain()
    assert results_of(rig, task) == [[1, 2, 3]]


@at_each_level
def test_an_open_transaction_holds_up_only_the_values_that_it_has_changed(rig, begin):
    rig.app.conf.durable_database_timeout = 2
    rules = [Batch(2, "1m", per="0"), Debounce("1m", per="value.0"), Unique("value.0", True)]
    tasks = [echo(rig, merge, on="click") for merge in rules]
    rig.drain()
    for task in tasks:
        task.delay(["held", 1])
    with begin() as connection:
        with using(connection, app=rig.app):
            for task, value in ((task, [key, 2]) for task in tasks for key in ("held", "new")):
                task.delay(value)
        assert send_event("click", ["held", 3], app=rig.app)["matched"] == 3
        others = [task.delay([key, 1]) for task in tasks for key in range(8)]
        rig.advance("61s")
        assert {rig.get(each).status for each in others} == {"completed"}
    rig.advance("2s")
    rig.advance("61s")
    batches = [batch for batch in results_of(rig, tasks[0]) if batch[0][0] == "held"]
    assert batches == [[["held", 1], ["held", 2]], [["held", 3]]]
    assert leftover_rows(rig) == {}
