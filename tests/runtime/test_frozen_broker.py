"""A broker that does not answer holds up no sender, whatever its transport does about it."""

import contextvars
import os
import signal
import socket
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from celery import signals
from celery.exceptions import SoftTimeLimitExceeded
from kombu.exceptions import OperationalError
from kombu.transport import memory

from celery_durable import executions, send_event
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport import couriers
from tests.support.nodes import ROOT, RedisBroker
from tests.support.proxy import Proxy
from tests.support.servers import HOST
from tests.support.waiting import until


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(couriers, "WAIT_SECONDS", 0.3)


@pytest.fixture
def silent():
    """The address of a server that accepts connections, and says nothing."""
    with socket.create_server((HOST, 0)) as server:
        yield f"{HOST}:{server.getsockname()[1]}"


@pytest.fixture
def node(redis_server):
    node = RedisBroker(redis_server)
    yield node
    node.teardown()


@pytest.fixture
def stuck(monkeypatch):
    """A transport with no timeouts. Its first publish hangs until `over` is set."""
    state = SimpleNamespace(over=threading.Event(), began=[], sent=[], meanwhile=lambda: None)

    def put(channel, queue, message, **_):
        state.began.append(message)
        if len(state.began) == 1:
            state.meanwhile()
            state.over.wait(30)
        state.sent.append(message["headers"]["id"])

    monkeypatch.setattr(memory.Channel, "_put", put)
    yield state
    state.over.set()


def couriers_now():
    return {thread for thread in threading.enumerate() if thread.name == "celery-durable-broker"}


@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("url", ["sentinel://{}", "amqps://{}", "redis://{}"])
def test_a_start_and_a_send_return_while_every_server_is_silent(make_app, returns, silent, url):
    options = {"master_name": "main", "sentinel_kwargs": {"password": "secret"}}
    urls = ";".join([url.format(silent)] * 30)
    app, pay = make_app(broker_url=urls, broker_transport_options=options)

    started, sent = returns(pay.delay, lambda: send_event.delay("paid", app=app))

    assert (executions.get(started, app=app).status, sent.seq) == ("pending", 1)


@pytest.mark.usefixtures("brief")
def test_a_slow_name_lookup_holds_up_no_start_and_its_connection_is_used(
    make_app, returns, node, monkeypatch
):
    found, look_up = threading.Event(), socket.getaddrinfo
    _, pay = make_app(**node.settings())
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: found.wait(30) and look_up(*a, **k))

    returns(pay.delay)

    found.set()
    until(lambda: node.depth() == 1, "the hint to be published after all")


@pytest.mark.usefixtures("brief")
def test_threads_do_not_queue_behind_a_publish_that_hangs(make_app, returns, stuck, caplog):
    before, (_, pay) = couriers_now(), make_app()

    returns(*[pay.delay] * 20)

    assert (len(stuck.began), len(couriers_now() - before)) == (1, 1)
    assert "The broker is unavailable, and will be retried: it does not answer" in caplog.text


@pytest.mark.usefixtures("brief")
def test_a_connection_that_stays_silent_is_replaced(make_app, returns, stuck, monkeypatch):
    monkeypatch.setattr(couriers, "_FIRST_PATIENCE_SECONDS", 1)
    _, pay = make_app()

    [first] = returns(pay.delay)

    until(lambda: pay.delay().id in stuck.sent, "a new connection")
    assert first.id not in stuck.sent


@pytest.mark.usefixtures("brief")
def test_a_canvas_that_was_reported_lost_is_not_published_later(
    make_app, returns, node, monkeypatch
):
    found, look_up = threading.Event(), socket.getaddrinfo
    app, pay = make_app(**node.settings())
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: found.wait(30) and look_up(*a, **k))

    with pytest.raises(OperationalError, match="is stored"):
        returns(lambda: app.tasks[send_event.name].apply_async(("paid",), link=pay.si()))

    found.set()
    until(runtime_of(app).broker.is_reachable, "the connection")
    assert node.depth() == 0


def test_a_soft_time_limit_in_mid_publish_reaches_the_task(make_app, stuck):
    def overrun(*_):
        raise SoftTimeLimitExceeded

    _, pay = make_app()
    stuck.meanwhile = lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
    previous = signal.signal(signal.SIGUSR1, overrun)
    try:
        with pytest.raises(SoftTimeLimitExceeded):
            pay.delay()
    finally:
        signal.signal(signal.SIGUSR1, previous)

    stuck.over.set()
    until(lambda: pay.delay().id in stuck.sent, "later hints to be published")


def test_signals_come_in_the_callers_thread_and_a_publish_sees_its_context(make_app, stuck):
    trace, seen = contextvars.ContextVar("trace", default=None), []

    def before(headers, **_):
        headers["trace"] = "one"
        seen.append((threading.current_thread(), trace.set("one")))

    def after(**_):
        trace.reset(seen[0][1])  # As OpenTelemetry does. It raises in any other context.
        seen.append(threading.current_thread())

    _, pay = make_app()
    stuck.over.set()
    stuck.meanwhile = lambda: seen.append(trace.get())
    signals.before_task_publish.connect(before)
    signals.after_task_publish.connect(after)
    try:
        pay.delay()
    finally:
        signals.before_task_publish.disconnect(before)
        signals.after_task_publish.disconnect(after)

    assert [seen[0][0], *seen[1:]] == [threading.main_thread(), "one", threading.main_thread()]
    assert stuck.began[0]["headers"]["trace"] == "one"


@pytest.mark.usefixtures("brief")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_publishes_although_its_parent_is_stuck(make_app, returns, stuck):
    app, pay = make_app()
    returns(pay.delay)

    if (child := os.fork()) == 0:
        try:
            couriers.WAIT_SECONDS = 15
            os._exit(0 if runtime_of(app).broker.is_reachable() else 1)
        finally:
            os._exit(2)

    assert os.waitpid(child, 0)[1] == 0


def test_closing_leaves_no_connection_and_no_thread(make_app, returns, node):
    before = couriers_now()
    with Proxy(node.url) as proxy:
        app, pay = make_app(**{**node.settings(), "broker_url": proxy.url})
        broker = runtime_of(app).broker
        pay.delay()
        assert proxy.links

        returns(*[pay.delay, broker.close] * 5)
        broker.close()

        assert couriers_now() <= before
        until(lambda: not proxy.links, "the connections to close")


def test_closing_in_mid_publish_closes_that_connection_when_it_is_done(make_app, returns, node):
    began, closed = threading.Event(), threading.Event()
    with Proxy(node.url) as proxy:
        broker = runtime_of(make_app(**{**node.settings(), "broker_url": proxy.url})[0]).broker

        returns(
            lambda: broker.use(lambda producer: (producer.channel, began.set(), closed.wait(30))),
            lambda: (began.wait(30), broker.close(), closed.set()),
        )

        until(lambda: not proxy.links, "the connections to close")


GREEN = """
from gevent import monkey; monkey.patch_all()
import sys, gevent
from celery import Celery
from celery_durable import durable_task

app = Celery(broker=";".join([f"redis://{sys.argv[1]}"] * 200))
app.conf.durable_database_url = "memory://"

@durable_task(app=app)
def pay(ctx):
    pass

gevent.joinall([gevent.spawn(pay.delay) for _ in range(20)], raise_error=True)
"""


def test_greenlets_return_too(silent):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", GREEN, silent], env=environment, check=True, timeout=60)
