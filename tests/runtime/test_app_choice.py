"""A call that names no app reaches the store and the broker that the user chose, or raises."""

import asyncio
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from celery import Celery, _state, chain, current_app, group, signature

from celery_durable import (
    ConfigurationError,
    durable_task,
    executions,
    migrations,
    send_event,
    using,
)
from celery_durable.runtime import framework
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.settings import DEFAULT_FILE, URL_VARIABLE
from celery_durable.testing import Harness
from tests.support.nodes import RedisBroker

SHOP, OTHER = "sqlite:///shop.db", "sqlite:///other.db"


@pytest.fixture(autouse=True)
def new_process(monkeypatch, tmp_path):
    """Celery as it is before any app is made, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    for name in (URL_VARIABLE, "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(framework, "current", framework.Framework())
    monkeypatch.setattr(_state, "_apps", weakref.WeakSet())
    monkeypatch.setattr(_state, "_on_app_finalizers", set(_state._on_app_finalizers))
    monkeypatch.setattr(_state, "default_app", None)
    monkeypatch.setattr(_state._tls, "current_app", None)
    # An app with no broker would try RabbitMQ on this host.
    connect = Celery._connection
    monkeypatch.setattr(
        Celery, "_connection", lambda app, url, *a, **k: connect(app, url or "memory://", *a, **k)
    )


@pytest.fixture
def make(redis_server):
    """Makes an app with a broker of its own."""

    def make(name, url=None, **options):
        broker = RedisBroker(redis_server)
        app = Celery(name, **options)
        app.conf.update(broker.settings(), durable_database_url=url)
        app.queued = broker.depth
        return app

    return make


@pytest.fixture
def refund(new_process):
    @durable_task(name="refund")
    def refund(ctx):
        return "refunded"

    return refund


def do_nothing(ctx):
    pass


def start(task):
    """The task is a proxy, which finds its app in the thread that reads `delay`."""
    return task.delay()


def here(call, *args):
    return call(*args)


def in_thread(call, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call, *args).result()


def stores():
    return sorted(path.name for path in Path().iterdir() if path.suffix in (".db", ".sqlite3"))


def send_in_a_transaction(refund):
    engine = sa.create_engine(SHOP, poolclass=sa.NullPool)
    migrations.migrate()
    with engine.begin() as connection, using(connection):
        send_event.delay("paid")


PUBLISHING = {
    "delay": start,
    "signature": lambda refund: refund.s().delay(),
    "signature by name": lambda refund: signature("refund").delay(),
    "chain": lambda refund: chain(refund.si(), refund.si()).delay(),
    "group": lambda refund: group(refund.s()).delay(),
    "send": lambda refund: send_event.delay("paid"),
    "send's signature": lambda refund: send_event.s("paid").delay(),
    "send by name": lambda refund: signature(send_event.name, ("paid",)).delay(),
    "to_thread": lambda refund: asyncio.run(asyncio.to_thread(send_event.delay, "paid")),
    "using": send_in_a_transaction,
}
SILENT = {
    "apply": lambda refund: refund.apply(),
    "apply by name": lambda refund: signature("refund").apply(),
    "direct send": lambda refund: send_event("paid"),
    "direct send by name": lambda refund: signature(send_event.name, ("paid",))(),
    "result by name": lambda refund: signature("refund").freeze().state,
    "list": lambda refund: executions.list(),
    "migrate": lambda refund: migrations.migrate(),
}
CALLS = PUBLISHING | SILENT


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("where", ["another thread", "after a later app"])
def test_a_call_uses_the_one_app_that_has_a_store(make, refund, name, where):
    shop = make("shop", SHOP)
    if where == "another thread":
        in_thread(CALLS[name], refund)
    else:
        later = make("later")
        CALLS[name](refund)
        assert later.queued() == 0
    assert (stores(), shop.queued()) == (["shop.db"], int(name in PUBLISHING))


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_could_mean_either_of_two_stores_names_both(make, refund, name):
    apps = make("shop", SHOP), make("other", OTHER)
    with pytest.raises(ConfigurationError, match=r"'other'.*'shop'.*app=.*set_default"):
        in_thread(CALLS[name], refund)
    assert (stores(), [app.queued() for app in apps]) == ([], [0, 0])
    assert in_thread(lambda: refund.name) == "refund"


def test_passing_over_the_current_app_is_logged_once(make, refund, caplog):
    apps = make("shop", SHOP), make("later")
    refund.delay()
    send_event.delay("paid")
    [warning] = [record.message for record in caplog.records if "'later'" in record.message]
    assert "'shop'" in warning
    assert apps[0].queued() == 2


def test_a_current_or_default_app_with_its_own_store_is_obeyed(make, refund):
    shop, other = make("shop", SHOP), make("other", OTHER)
    shop.set_default()
    assert (refund.delay().app, in_thread(start, refund).app) == (other, shop)
    make("later")
    assert refund.delay().app is shop


def test_an_app_that_is_named_is_obeyed_though_it_has_no_store(make, refund):
    shop, later = make("shop", SHOP), make("later")

    @durable_task(app=later)
    def relay(ctx):
        ctx.step("send", send_event, "inner")
        ctx.step("start", lambda: refund.delay().id)

    relay.apply().get()
    send_event.delay("paid", app=later)
    assert len(executions.list(app=later)) == 2
    assert (stores(), shop.queued(), later.queued()) == ([DEFAULT_FILE], 0, 1)


def test_a_task_that_is_taken_from_an_app_stays_with_it(make, refund):
    shop, other = make("shop", SHOP), make("other", OTHER)

    @shop.task(shared=False)
    def relay():
        other.tasks["refund"].delay()

    relay()
    assert (stores(), other.queued()) == (["other.db"], 1)


@pytest.mark.parametrize(
    "choose",
    [
        lambda app: app.set_default(),
        lambda app: app.conf.update(task_always_eager=True),
        lambda app: durable_task(app=app, name="own")(do_nothing),
    ],
    ids=["default", "eager", "has tasks"],
)
def test_an_app_that_was_set_up_on_purpose_is_not_swapped_for_another(make, refund, choose):
    shop, trial = make("shop", SHOP), make("trial")
    choose(trial)
    with pytest.raises(ConfigurationError, match=r"'shop'.*'trial'"):
        refund.delay()
    assert (stores(), shop.queued()) == ([], 0)
    with Harness():
        assert refund.delay().app is trial


def test_a_workers_app_is_not_swapped_in_a_thread_of_its_pool(make, refund):
    shop, reports = make("shop", SHOP), make("reports")
    reports.set_default()
    relay = reports.task(start, name="relay", shared=False)
    with pytest.raises(ConfigurationError, match=r"'reports'.*'shop'"):
        in_thread(relay, refund)
    assert (stores(), shop.queued()) == ([], 0)


@pytest.mark.parametrize("store", [DEFAULT_FILE, "shop.db"], ids=["default file", "variable"])
@pytest.mark.parametrize("run", [here, in_thread])
def test_where_no_app_names_the_store_the_one_with_a_broker_is_used(
    make, refund, monkeypatch, store, run
):
    if store != DEFAULT_FILE:
        monkeypatch.setenv(URL_VARIABLE, SHOP)
    shop, client = make("shop"), make("client", set_as_current=False)
    run(start, refund)
    later = Celery("later")
    run(send_event.delay, "paid")
    assert (stores(), shop.queued(), client.queued()) == ([store], 2, 0)
    assert current_app.main == later.main


def test_two_brokers_on_one_store_need_a_current_app(make, refund, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, SHOP)
    apps = make("shop"), make("other")
    assert refund.delay().app is apps[1]
    with pytest.raises(ConfigurationError, match=r"'other'.*'shop'"):
        in_thread(send_event.delay, "paid")


def test_a_current_app_keeps_the_store_that_the_variable_names(make, refund, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, OTHER)
    shop, other = make("shop", SHOP), make("other")
    refund.delay()
    assert (stores(), shop.queued(), other.queued()) == (["other.db"], 0, 1)


def test_apps_from_one_factory_are_no_dilemma(make, refund):
    first, second = make("shop", SHOP), Celery("shop")
    second.conf.update(first.conf.changes)
    in_thread(start, refund)
    assert (stores(), first.queued()) == (["shop.db"], 1)


@pytest.mark.parametrize("run", [here, in_thread])
def test_a_closed_app_gives_way_to_an_open_one(make, refund, run):
    shop = make("shop", SHOP)
    with make("other", OTHER):
        pass
    assert run(start, refund).app is shop


def test_a_closed_app_keeps_its_store_if_no_other_has_one(make, refund):
    spare, shop = make("spare"), make("shop", SHOP)
    shop.close()
    refund.delay()
    assert (stores(), shop.queued(), spare.queued()) == (["shop.db"], 1, 0)


@pytest.mark.parametrize("url", [SHOP, None])
def test_an_app_that_nothing_refers_to_does_not_count(make, refund, url):
    gc.disable()
    try:
        make("dropped", OTHER)
        shop = make("shop", url)
        assert in_thread(start, refund).app is shop
    finally:
        gc.enable()


def test_celerys_own_app_serves_a_program_that_makes_none(refund):
    current_app.conf.update(task_always_eager=True, durable_database_url=SHOP)
    assert in_thread(start, refund).get() == "refunded"
    later = Celery("later")
    assert refund.delay().app is not later
    assert stores() == ["shop.db"]


def test_a_signature_made_before_the_app_starts_on_it(make):
    def early(ctx):
        pass

    early.__module__ = "__main__"  # So each app gives it another name.
    made = durable_task(early).s()
    shop = make("shop", SHOP)
    made.delay()
    assert [each.task for each in executions.list()] == ["shop.early"]
    assert (stores(), shop.queued()) == (["shop.db"], 1)


def test_celerys_proxy_for_the_current_app_names_none(make):
    shop = make("shop", SHOP)
    in_thread(lambda: send_event.delay("paid", app=current_app))
    assert (stores(), shop.queued()) == (["shop.db"], 1)


def test_an_unpickled_result_asks_the_same_store(make, refund):
    shop = make("shop", SHOP)
    pickled = pickle.dumps(refund.delay())
    executions.cancel(pickle.loads(pickled), app=shop)
    assert in_thread(lambda: pickle.loads(pickled).state) == "REVOKED"
    assert stores() == ["shop.db"]


def test_a_harness_covers_the_app_that_calls_would_use(make, refund, monkeypatch):
    shop, later = make("shop", SHOP), make("later")
    with Harness():
        monkeypatch.setenv(URL_VARIABLE, OTHER)
        later.set_current()
        assert refund.delay().get() == "refunded"
        assert in_thread(lambda: refund.app) is shop
    assert (stores(), shop.queued(), later.queued()) == ([], 0, 0)


def test_settings_that_are_not_loaded_yet_are_found(refund):
    shop, later = Celery("shop"), Celery("later")
    shop.config_from_object(SimpleNamespace(CELERY_DURABLE_DATABASE_URL=SHOP), namespace="CELERY")
    assert refund.delay().app is not later
    assert stores() == ["shop.db"]


def test_settings_that_cannot_be_loaded_are_not_taken_for_none(make, refund):
    apps = Celery("shop", config_source="no_such_module"), make("later")
    with pytest.raises(ConfigurationError, match=r"'shop'.*no_such_module"):
        refund.delay()
    assert (stores(), apps[1].queued()) == ([], 0)


@pytest.mark.parametrize(
    "name_it",
    [
        lambda app, patch: app.config_from_object({"durable_database_url": SHOP}),
        lambda app, patch: app.add_defaults({"durable_database_url": SHOP}),
        lambda app, patch: app.conf.update(DURABLE_DATABASE_URL=SHOP),
        lambda app, patch: patch.setenv(URL_VARIABLE, SHOP),
    ],
    ids=["object", "defaults", "capitals", "variable"],
)
def test_a_store_that_is_named_after_the_first_use_is_followed(refund, monkeypatch, name_it):
    shop = Celery("shop")
    assert runtime_of(shop).store
    name_it(shop, monkeypatch)
    refund.delay()
    assert stores() == ["shop.db"]
