"""`start_many` does for each item what `.delay()` does, in one transaction."""

import asyncio
import contextvars
import functools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress

import pytest
import sqlalchemy as sa
from celery import Task, signals

from celery_durable import (
    Batch,
    Debounce,
    IdempotencyConflictError,
    Limit,
    SerializationError,
    StoreUnavailableError,
    Unique,
    UsageError,
    aio,
    durable_task,
    executions,
    send_event,
    send_many,
    start_many,
    using,
)
from tests.support.rig import RiggedHarness, app_on
from tests.support.statements import drop, intercepted, round_trips


def stored(rig, **filters):
    """Their ids, oldest first."""
    return [each.id for each in executions.list(app=rig.app, limit=1000, **filters)][::-1]


def ids(results):
    return [each.id for each in results]


def echo(ctx, n):
    return n


def test_they_start_in_order_with_their_own_options(rig):
    task = rig.task(echo, labels=["n"])
    linked = rig.task(lambda ctx, n: rig.effect(f"after {n}"))
    options = {3: {"countdown": 60}, 4: {"link": linked.s()}, 5: {"task_id": "é'\"😀"}}

    results = start_many(task.s(n).set(**options.get(n, {})) for n in range(70))

    assert stored(rig) == ids(results)
    assert [each.headers["id"] for each in rig.queue] == ids(results[:3] + results[4:])
    assert stored(rig, labels={"n": 5}) == ["é'\"😀"]
    rig.drain()
    assert rig.get(results[3]).status == "pending"
    rig.advance(60)
    assert [each.get() for each in results] == list(range(70))
    assert rig.ran == {"after 4": 1}


@pytest.mark.parametrize("is_callers", [False, True])
def test_a_repeat_starts_nothing_and_a_conflict_stores_nothing(rig, engine, is_callers):
    task = rig.task(lambda ctx, n: rig.effect(n, n))

    def start(*pairs):
        with engine.begin() as connection, using(connection) if is_callers else nullcontext():
            try:
                return start_many(task.s(n).set(task_id=name) for name, n in pairs)
            except IdempotencyConflictError as error:  # So the caller commits.
                return str(error)

    start(("old", 0))
    assert start(("a", 1), ("b", 2), ("old", 9)).startswith("signatures[2]: The execution 'old'")
    assert "signatures[1]: The task_id 'a' is also that of signatures[0]" in start(
        ("a", 1), ("a", 2)
    )
    assert stored(rig) == ["old"]

    results = start(("b", 2), ("old", 0), ("a", 1), ("b", 2))
    assert len(rig.queue) == 3
    rig.drain()
    assert stored(rig) == ["old", "b", "a"]
    assert [each.get() for each in results] == [2, 0, 1, 2]
    assert rig.ran == {0: 1, 1: 1, 2: 1}


def test_they_go_with_the_callers_transaction(rig, engine):
    task = rig.task(echo)
    rig.store.open()
    for end in ("rollback", "commit"):
        with engine.connect() as connection, using(connection):
            results = start_many([task.s(1), task.s(2)])
            assert not rig.queue
            getattr(connection, end)()

    assert stored(rig) == ids(results) == [each.headers["id"] for each in rig.queue]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_repeat_that_has_run_since_the_callers_snapshot_does_not_fail_it(rig, engine):
    task = rig.task(echo)
    old = task.s(0).set(task_id="old")
    old.delay()
    with engine.execution_options(isolation_level="REPEATABLE READ").begin() as connection:
        connection.execute(sa.select(1))
        rig.drain()
        with using(connection):
            results = start_many([task.s(1), old, task.s(2)])

    assert stored(rig) == ["old", results[0].id, results[2].id]


def test_a_bad_item_is_named_and_nothing_starts(memory_rig):
    rig = memory_rig
    task, plain = rig.task(echo), rig.app.task(name="plain", shared=False)(echo)
    unique = rig.task(echo, merge=Unique())
    bad = [
        (task, UsageError, r"must be a signature, echo-\w+\.s"),
        (plain.s(), UsageError, "plain is not a durable task"),
        (rig.app.signature("unknown"), UsageError, "unknown is not a durable task"),
        (task.s(1) | task.s(), UsageError, "not a chain"),
        (send_event.s("paid"), UsageError, "send_many"),
        (task.s(), TypeError, "missing 1 required"),
        (task.s(object()), SerializationError, "object"),
        (task.s(1).set(countdown="soon"), UsageError, "countdown"),
        (unique.s(1).set(task_id="mine"), UsageError, "task_id"),
    ]
    for item, kind, words in bad:
        with pytest.raises(kind, match=rf"^signatures\[1\]: .*{words}"):
            start_many([task.s(0), item])
    with closing(RiggedHarness("memory://")) as other, pytest.raises(UsageError, match="another"):
        start_many([task.s(0), other.task(echo).s(1)])
    with pytest.raises(UsageError, match="must be a list"):
        start_many(task.s(1))

    async def rows():
        yield task.s(1)

    with pytest.raises(UsageError, match="async for"):
        start_many(rows())

    assert start_many([]) == stored(rig) == list(rig.queue) == []


def test_each_passes_through_overrides_and_signals(memory_rig):
    rig, heard = memory_rig, []

    class Choosy(Task):
        def apply_async(self, args=None, kwargs=None, **options):
            if args[0] < 0:
                return "held back"
            return super().apply_async(args, kwargs, headers={"base": args[0]}, **options)

    def before(headers, body, **_):
        headers["signal"] = body[0][0]

    def after(headers, **_):
        heard.append(headers["id"])

    @rig.task(base=Choosy, bind=True)
    def task(self, ctx, n):
        return [self.request.headers["base"], self.request.headers["signal"]]

    signals.before_task_publish.connect(before)
    signals.after_task_publish.connect(after)
    try:
        first, held, last = start_many([task.s(1), task.s(-1), task.s(2)])
    finally:
        signals.before_task_publish.disconnect(before)
        signals.after_task_publish.disconnect(after)
    rig.drain()

    assert (first.get(), held, last.get()) == ([1, 1], "held back", [2, 2])
    assert heard == [first.id, last.id]


def test_an_override_may_supply_an_argument(memory_rig):
    class ForTenant(Task):
        def apply_async(self, args=None, kwargs=None, **options):
            return super().apply_async(args, {**(kwargs or {}), "tenant": "acme"}, **options)

    task = memory_rig.task(lambda ctx, n, tenant: [n, tenant], base=ForTenant)
    results = start_many([task.s(1), task.s(2)])
    memory_rig.drain()

    assert [each.get() for each in results] == [[1, "acme"], [2, "acme"]]


def test_a_call_that_an_override_makes_later_in_its_context_is_not_lost(memory_rig):
    later = []

    class Deferring(Task):
        def apply_async(self, *args, **options):
            """As `loop.call_soon` and `asyncio.to_thread` would."""
            call = functools.partial(super().apply_async, *args, **options)
            later.append(functools.partial(contextvars.copy_context().run, call))

    task = memory_rig.task(echo, base=Deferring)
    start_many([task.s(1), task.s(2)])

    assert ids([call() for call in later]) == stored(memory_rig)


def test_what_an_override_runs_in_this_process_decides_nothing_for_the_rest(memory_rig):
    class SmallOnesHere(Task):
        def apply_async(self, args=None, kwargs=None, **options):
            start = self.apply if args[0] < 10 else super().apply_async
            return start(args, kwargs, **options)

    task = memory_rig.task(echo, base=SmallOnesHere)
    results = start_many(map(task.s, [1, 10, 2]))

    assert [each.result for each in results] == [1, None, 2]
    assert [each.headers["id"] for each in memory_rig.queue] == [results[1].id]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_list_never_escapes_a_transaction_that_an_override_joins(rig, engine):
    class Joining(Task):
        def apply_async(self, *args, **options):
            with using(connection):
                return super().apply_async(*args, **options)

    task = rig.task(echo, base=Joining)
    with engine.connect() as connection:
        with pytest.raises(UsageError, match=r"^signatures\[0\]: .*inside that using"):
            start_many([task.s(1), task.s(2)])
        with using(connection):
            results = start_many([task.s(3), task.s(4)])
        assert not stored(rig)
        connection.commit()

    assert stored(rig) == ids(results)


def test_they_get_in_line_in_order(memory_rig):
    rig = memory_rig
    task = rig.task(lambda ctx, n: rig.effect(n), limit=Limit("one", concurrency=1))

    start_many(task.s(n) for n in range(55))

    assert len(rig.queue) == 1
    rig.drain()
    assert list(rig.ran) == list(range(55))


@pytest.mark.parametrize("how", ["alone", "caller's", "reply lost"])
def test_they_merge_as_single_starts_do(rig, engine, how):
    plain, unique = rig.task(echo), rig.task(echo, merge=Unique(per="n"))
    latest, batch = rig.task(echo, merge=Debounce("1m")), rig.task(echo, merge=Batch(2, "1m"))
    live, lost = unique.delay("live"), []
    items = [unique.s("live"), latest.s(1), batch.s(1), plain.s(0), unique.s("new"), batch.s(2)]
    items += [latest.s(2), unique.s("new"), batch.s(3), latest.s(3)]

    def lose_reply(trip):
        if how == "reply lost" and "COMMIT" in trip.statements and not lost:
            trip.send()
            lost.append(trip)
            drop(trip.connection)

    with (
        engine.begin() as connection,
        using(connection) if how == "caller's" else nullcontext(),
        intercepted(lose_reply),
    ):
        results = start_many(items)
    rig.advance("1m")

    assert bool(lost) == (how == "reply lost")
    assert results[0].id == live.id
    assert stored(rig) == list(dict.fromkeys(ids(results)))
    expected = ["live", 3, [1, 2], 0, "new", [1, 2], 3, "new", [3], 3]
    assert [each.get() for each in results] == expected


def test_in_eager_mode_all_are_stored_and_then_run():
    with closing(app_on("memory://", task_always_eager=True)) as app:

        @durable_task(app=app, shared=False)
        def count(ctx, n):
            return n, ctx.step("count", lambda: len(executions.list(app=app)))

        results = start_many([count.s(1).set(countdown=60), count.s(2)])

        assert [each.result for each in results] == [[1, 2], [2, 2]]


def test_a_step_starts_them_once_and_verify_starts_none(memory_rig):
    rig = memory_rig
    task = rig.task(echo)

    @rig.task
    def parent(ctx):
        start_many([task.s(0)])
        ctx.step("start", lambda: ids(start_many([task.s(1), task.s(2)])))
        ctx.sleep("nap", 60)

    result = rig.run(parent)

    assert executions.verify(result.id, app=rig.app) == []
    assert len(stored(rig)) == 4


def test_a_steps_transaction_takes_both_kinds_of_list(rig):
    task = rig.task(lambda ctx: ctx.wait_for_event("note", "note").payload)

    def work(connection, name):
        results = start_many([task.s(), task.s()])
        send_many({"event": "note", "payload": name, "to": each.id} for each in results)
        if name == "undone":
            raise ValueError
        return ids(results)

    @rig.task
    def parent(ctx):
        with suppress(ValueError):
            ctx.transaction("undone", work, "undone")
        return ctx.transaction("kept", work, "kept")

    started = rig.run(parent).get()

    assert stored(rig)[1:] == started
    assert [rig.get(each).result for each in started] == ["kept", "kept"]


@pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
def test_a_deadlock_in_the_callers_transaction_is_reported_as_contention(rig, engine):
    task = rig.task(echo)
    rig.store.open()

    def deadlock(trip):
        """As the server answers one."""
        if "INSERT INTO" in trip.statements[0]:
            trip.connection.connection.driver_connection.rollback()
            raise trip.connection.dialect.loaded_dbapi.OperationalError(1213, "Deadlock found")

    with (
        engine.begin() as connection,
        using(connection),
        intercepted(deadlock),
        pytest.raises(StoreUnavailableError) as raised,
    ):
        start_many([task.s(1), task.s(2)])

    assert raised.value.fault == "contention"


def test_async_callers_can_await_the_results(memory_rig):
    task = memory_rig.task(echo)
    results = asyncio.run(aio.start_many(task.s(n) for n in range(2)))
    memory_rig.drain()

    assert [asyncio.run(aio.result(each.id)) for each in results] == [0, 1]


@pytest.mark.parametrize(
    ("database_url", "most"), [("postgresql", 3), ("mysql", 10)], indirect=["database_url"]
)
def test_a_long_list_takes_few_round_trips(rig, most):
    task = rig.task(echo)
    for name in ("warm", "warmer", "counted"):
        with round_trips() as trips:
            start_many(task.s(n).set(task_id=f"{name}{n}") for n in range(128))

    assert len(trips) <= most


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_no_round_trip_grows_with_the_list(rig):
    """Each must be answered within `durable_database_timeout`."""
    task = rig.task(echo, labels=["n"])
    start_many([task.s(0), task.s(1)])
    with round_trips() as trips:
        results = start_many(map(task.s, range(2001)))

    assert max(len(trip.statements) for trip in trips) < 1100
    assert [each.headers["id"] for each in rig.queue][2:] == ids(results)
    assert stored(rig, labels={"n": 1999}) == [results[1999].id]


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_two_lists_with_the_same_ids_in_opposite_orders_both_succeed(rig, engine):
    task, barrier = rig.task(echo), threading.Barrier(2)
    rig.store.open()

    def start(numbers):
        items = [task.s(n).set(task_id=f"run{n}") for n in numbers]
        barrier.wait()
        return ids(start_many(items))

    with ThreadPoolExecutor(2) as pool:
        up, down = pool.map(start, [range(200), range(200)[::-1]])

    assert up == down[::-1]
    assert stored(rig) in (up, down)
