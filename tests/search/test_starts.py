"""Every way of starting an execution labels it from its arguments."""

import asyncio
import contextlib
import dataclasses
from decimal import Decimal
from uuid import UUID

import pytest
import sqlalchemy as sa
from celery import chain, group

from celery_durable import (
    Batch,
    Debounce,
    IdempotencyConflictError,
    Limit,
    Unique,
    UsageError,
    aio,
    executions,
    send_event,
    using,
)
from celery_durable.backends import schema
from celery_durable.backends.retention import prune_in_batches
from tests.support.rig import RiggedHarness, plain_message
from tests.support.searches import ids, labels_of
from tests.support.statements import intercepted


@dataclasses.dataclass
class Cart:
    user: object


def order(rig, **options):
    return rig.task(lambda ctx, order_id, note=None: order_id, labels=["order_id"], **options)


def test_a_start_is_found_at_once_by_values_that_compare_as_in_filters(rig):
    job = rig.task(
        lambda ctx, order_id, cart, region="eu": None, labels=["order_id", " cart.user", "region"]
    )
    user = UUID(int=0xAB)
    first, second = job.delay(1017, Cart(user)), job.delay(cart={"user": 19.99}, order_id="1017")
    job.delay(1018, Cart(1017), "us")

    assert rig.get(first).labels == {"order_id": 1017, "cart.user": user, "region": "eu"}
    for value in (1017, "1017", 1017.0, [5, 1017]):
        assert ids(rig, labels={"order_id": value}) == [second.id, first.id]
    assert ids(rig, labels={"cart.user": str(user).upper(), "region": "eu"}) == [first.id]
    assert ids(rig, "pending", job, labels={"cart.user": Decimal("19.990")}) == [second.id]
    assert ids(rig, labels={"order_id": 1017}, before=second.id) == [first.id]
    assert ids(rig, labels={"order_id": 1017, "region": "us"}) == []
    assert ids(rig, labels={"region": "EU"}) == ids(rig, "failed", labels={"region": "eu"}) == []


def test_no_value_fails_a_start(rig, caplog):
    job = rig.task(lambda ctx, cart: "done", labels=["cart.user"])
    long = "x" * 100_000
    kept = {"a\0'%\ud800": "a\0'%\ud800", long: "x" * 255 + "...", None: None, b"\xff": b"\xff"}
    for value, shown in kept.items():
        started = rig.run(job, {"user": value})
        assert rig.get(started).labels == {"cart.user": shown}
        assert ids(rig, labels={"cart.user": value}) == [started.id]
    assert ids(rig, labels={"cart.user": long + "y"}) == []
    for cart in (None, {}, {"user": {"id": 1}}, {"user": [[1]]}):
        execution = rig.get(rig.run(job, cart))
        assert (execution.result, execution.labels) == ("done", {})
    assert caplog.text.count("is not indexed") == 1
    several = rig.run(job, {"user": ["b", "a", "b"]})
    assert rig.get(several).labels == {"cart.user": ["a", "b"]}
    assert ids(rig, labels={"cart.user": "b"}) == [several.id]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["orderid"], "labels='orderid'.*Did you mean 'order_id'"),
        (["order_id..x"], "labels=.*is no path"),
        (["order_id,note"], "is no path"),
        ([f"order_id.{n}" for n in range(101)], "over 100 labels"),
    ],
)
def test_a_bad_path_is_refused_at_definition(memory_rig, labels, message):
    with pytest.raises(UsageError, match=message):
        memory_rig.task(lambda ctx, order_id, note: None, labels=labels)


@pytest.mark.parametrize("own", [{"team": "billing"}, "billing", "a, b", "", 7, [1, 2]])
def test_labels_of_another_type_stay_an_attribute(memory_rig, own):
    job = memory_rig.task(lambda ctx, order_id: None, labels=own)
    assert (job.labels, memory_rig.get(memory_rig.run(job, 1)).labels) == (own, {})


@pytest.mark.parametrize("given", ["order_id", {"order_id"}, ("order_id",)], ids=repr)
def test_a_path_need_not_be_in_a_list(memory_rig, given):
    job = memory_rig.task(lambda ctx, order_id: None, labels=given)
    assert memory_rig.get(job.delay(1)).labels == {"order_id": 1}


def test_per_values_are_labels_without_asking(memory_rig):
    rig = memory_rig

    @rig.task(limit=Limit("own", concurrency=1, per="tenant"), merge=Unique(per=["cart.user"]))
    def job(ctx, tenant, cart, region, account):
        ctx.options(limit=Limit("calls", concurrency=1, per="region")).step("call", int)
        ctx.acquire("lock", Limit("lock", concurrency=1, per="account"))

    started = job.delay("acme", {"user": 7}, "eu", 3)
    assert rig.get(started).labels == {"tenant": "acme", "cart.user": 7}
    rig.drain()
    assert rig.get(started).labels == {
        "tenant": "acme",
        "cart.user": 7,
        "region": "eu",
        "account": 3,
    }


@pytest.mark.parametrize("commits", [True, False])
def test_labels_share_the_callers_transaction(rig, database_url, commits):
    job, engine = order(rig), sa.create_engine(database_url)
    rig.store.open()
    with engine.connect() as connection, using(connection):
        connection.begin()
        job.delay(1), job.apply_async((2,), task_id="two"), job.apply_async((2,), task_id="two")
        connection.commit() if commits else connection.rollback()
    engine.dispose()
    assert labels_of(rig, job) == [{"order_id": 1}, {"order_id": 2}] * commits
    assert rows_left(rig) == 2 * commits


@pytest.mark.parametrize(
    ("database_url", "level"),
    [("mysql", "REPEATABLE READ"), ("postgresql", "SERIALIZABLE")],
    indirect=["database_url"],
)
def test_two_open_transactions_do_not_meet_over_labels(rig, database_url, level):
    job, engine = order(rig), sa.create_engine(database_url, isolation_level=level)
    debounced = order(rig, merge=Debounce("1h"))
    debounced.delay(0)
    with engine.begin() as first, engine.begin() as second:
        if level == "REPEATABLE READ":
            second.exec_driver_sql("SET innodb_lock_wait_timeout = 1")
            with using(first):
                debounced.delay(1)
        # InnoDB would lock the gap before an id that it has searched for.
        for connection, name in zip((first, second) * 2, ("z", "y", "0-b", "0-a"), strict=True):
            with using(connection):
                job.apply_async((1,), task_id=name)
    engine.dispose()
    assert labels_of(rig, job) == [{"order_id": 1}] * 4


def test_a_start_that_dies_halfway_leaves_no_execution_without_its_labels(rig):
    job = order(rig)
    job.delay(0), job.delay(0)  # A statement joins the pipeline when it comes again.

    def die(trip):
        for index, sql in enumerate(trip.statements):
            if "INTO" in sql and "durable_labels" in sql:
                trip.send(up_to=index)
                raise KeyboardInterrupt

    with intercepted(die), pytest.raises(KeyboardInterrupt):
        job.delay(1)
    assert labels_of(rig, job) == [{"order_id": 0}] * 2


def test_a_repeated_start_changes_no_label(rig):
    job = rig.task(lambda ctx, order_id: ctx.label(order_id="new"), labels=["order_id"])
    job.apply_async((1,), task_id="same")
    with pytest.raises(IdempotencyConflictError):
        job.apply_async((2,), task_id="same")
    assert rig.get("same").labels == {"order_id": 1}
    rig.drain()
    job.apply_async((1,), task_id="same")
    assert rig.get("same").labels == {"order_id": "new"}


def test_children_canvases_and_bare_messages_are_labelled(memory_rig):
    rig = memory_rig
    job = order(rig)

    @rig.task
    def parent(ctx):
        ctx.call("child", job.s(1))
        ctx.map("map", [job.s(2), job.s(3)], concurrency=1)

    assert rig.get(rig.run(parent)).labels == {}
    rig.deliver(plain_message(job.name, 4))
    rig.app.send_task(job.name, (5,))
    rig.drain()
    chain(job.s(6), job.s()).delay()
    rig.drain()
    group(job.s(7)).delay()
    rig.drain()
    job.apply((8,))
    assert labels_of(rig, job) == [{"order_id": n} for n in (1, 2, 3, 4, 5, 6, 6, 7, 8)]


def test_a_child_is_labelled_though_its_parent_lacks_its_task(memory_rig):
    rig = memory_rig
    parent = rig.task(lambda ctx: ctx.call("child", rig.app.signature("elsewhere", (1,))))
    parent.delay()
    rig.deliver(*rig.take())
    job = order(rig, name="elsewhere")
    rig.drain()
    assert labels_of(rig, job) == [{"order_id": 1}]


def test_eager_and_async_starts_are_labelled(new_database):
    with contextlib.closing(RiggedHarness(new_database("sqlite"))) as rig:
        job = order(rig)
        asyncio.run(aio.start(job.s(1)))
        rig.app.conf.task_always_eager = True
        job.delay(2)
        assert labels_of(rig, job) == [{"order_id": 1}, {"order_id": 2}]


def test_a_trigger_labels_its_starts(rig):
    options = {"on": "placed", "labels": ["order.id", "shop"]}
    plain = rig.task(lambda ctx, order, shop="main": None, **options)
    debounced = rig.task(lambda ctx, order, shop="main": None, merge=Debounce("1h"), **options)
    batched = rig.task(lambda ctx, orders: None, on="placed", labels=["id"], merge=Batch(9, "1h"))
    rig.drain()
    for payload in ("odd", {"id": 1}, {"id": 2}):
        send_event.delay("placed", payload)
        rig.drain()
    first, second = ({"order.id": n, "shop": "main"} for n in (1, 2))
    assert labels_of(rig, plain) == [{"shop": "main"}, first, second]
    assert (labels_of(rig, debounced), labels_of(rig, batched)) == ([second], [{"id": [1, 2]}])


@pytest.mark.parametrize("in_transaction", [False, True])
def test_merged_starts_label_the_execution_that_takes_them(rig, database_url, in_transaction):
    debounced = rig.task(lambda ctx, doc: None, labels=["doc.a", "doc.b"], merge=Debounce("1h"))
    batched = rig.task(lambda ctx, items: None, labels=["id"], merge=Batch(9, "1h", per="shop"))
    unique, engine = order(rig, merge=Unique()), sa.create_engine(database_url)
    rig.store.open()
    for n, doc in enumerate([{"a": 1, "b": 1}, {"a": 2}]):
        with engine.begin() as own, using(own) if in_transaction else contextlib.nullcontext():
            debounced.delay(doc), batched.delay({"id": n, "shop": "x"}), unique.delay(n)
    engine.dispose()
    assert labels_of(rig, debounced) == [{"doc.a": 2}]
    assert labels_of(rig, batched) == [{"id": [0, 1], "shop": "x"}]
    assert labels_of(rig, unique) == [{"order_id": 0}]
    assert [len(ids(rig, labels={"doc.a": n})) for n in (1, 2)] == [0, 1]


def test_send_or_start_labels_each_execution(memory_rig):
    rig = memory_rig
    cart = rig.task(lambda ctx, user: ctx.wait_for_event("a", "add"), merge=Unique(per="user"))
    for item in (1, 2):
        send_event.delay("add", item, to=cart.s(7))
    rig.drain()
    assert labels_of(rig, cart) == [{"user": 7}] * 2


@pytest.mark.parametrize("how", ["continue", "retry", "replace"])
def test_labels_follow_new_arguments(rig, how):
    successor = rig.task(lambda ctx, page, tenant=None: None, labels=["page", "tenant.id"])

    @rig.task(bind=True, labels=["page", "tenant.id"])
    def job(self, ctx, page, tenant=None):
        if page == 1:
            ctx.label(own="kept")
            if how == "continue":
                ctx.continue_as_new(2)
            raise self.retry((2,), countdown=0) if how == "retry" else self.replace(successor.s(2))

    kept = {"tenant.id": 5} if how == "replace" else {}
    assert rig.get(rig.run(job, 1, {"id": 5})).labels == {"page": 2, "own": "kept", **kept}
    assert ids(rig, labels={"page": 1}) == []


def rows_left(rig):
    count = sa.select(sa.func.count()).select_from(schema.labels)
    return rig.store.work(lambda tx: tx.run(count).scalar())


def test_pruning_removes_labels(rig):
    job = order(rig)
    rig.run(job, 1)
    rig.skip("400d")
    job.delay(2)
    list(prune_in_batches(rig.store, 86400, None))
    assert (labels_of(rig, job), rows_left(rig)) == ([{"order_id": 2}], 1)


def test_a_namesake_inherits_no_label_that_the_first_release_left(rig):
    job = rig.task(lambda ctx, a, b: None, labels=["a", "b"])
    job.apply_async((1, 1), task_id="same")
    rig.store.work(lambda tx: tx.run(schema.executions.delete()))
    rig.skip("1m")
    job.apply_async((1, 2), task_id="same")  # On SQLite it gets the same `seq` too.
    assert executions.get("same", app=rig.app).labels == {"a": 1, "b": 2}
    assert (ids(rig, labels={"a": 1}), ids(rig, labels={"b": 1})) == (["same"], [])
