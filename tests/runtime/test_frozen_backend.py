"""A result backend that does not answer holds up no start, cancel, park or report."""

import signal
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from celery.backends.cache import CacheBackend
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable import executions
from celery_durable.runtime.transport import couriers, result_backend
from tests.support.nodes import RedisBackend
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(couriers, "WAIT_SECONDS", 0.3)
    monkeypatch.setattr(result_backend, "_resting_until", 0.0)


@pytest.fixture
def frozen(redis_server, monkeypatch):
    monkeypatch.setattr(couriers, "_IDLE_SECONDS", 0.1)
    node, others = RedisBackend(redis_server), set(threading.enumerate())

    def is_quiet():
        return all(
            each in others for each in threading.enumerate() if each.name.endswith("-backend")
        )

    with Proxy(node.url) as proxy:
        proxy.freeze()
        yield {**node.settings(), "result_backend": proxy.url}
        proxy.resume()
        # Or they would go on trying the closed proxy, in the middle of later tests.
        until(is_quiet, "the late writes to end")
    node.teardown()


@pytest.fixture
def rig(tmp_path):
    url = f"sqlite:///{tmp_path}/store.sqlite3"
    with closing(RiggedHarness(url, durable_database_timeout=2)) as rig:
        yield rig


@pytest.fixture
def held(rig, monkeypatch):
    """The first write of `state` hangs on its way, until `over` is set."""
    held = SimpleNamespace(state=None, over=threading.Event(), landed=[], meanwhile=lambda: None)
    backend = rig.app.backend
    write = backend.set

    def hold(key, value):
        state = backend.decode(value)["status"]
        if state == held.state:
            held.state = None
            held.meanwhile()
            held.over.wait(30)
        write(key, value)
        held.landed.append(state)

    monkeypatch.setattr(backend, "set", hold)
    yield held
    held.over.set()


def nap(ctx):
    ctx.sleep("nap", "1h")
    return "rested"


def test_a_start_a_cancel_and_a_retry_return(make_app, returns, frozen):
    app, pay = make_app(**frozen, durable_retention="1h")

    returns(lambda: pay.apply_async(task_id="one"))
    returns(lambda: executions.cancel("one", app=app))
    returns(lambda: executions.retry("one", app=app))

    assert executions.get("one", app=app).status == "pending"


@pytest.mark.parametrize("state", ["STARTED", "SLEEPING"])
def test_a_pass_goes_on_to_park(rig, returns, held, state):
    held.state = state
    result = rig.task(nap, track_started=True).delay()

    returns(rig.drain)

    assert (rig.get(result).status, state in held.landed) == ("sleeping", False)


def test_a_state_that_lands_late_does_not_hide_the_end(rig, returns, held, monkeypatch):
    # As if the end were reported by another process, which knows of nothing that is stuck.
    monkeypatch.setattr(couriers, "_STUCK_SECONDS", float("inf"))
    held.state = "SLEEPING"
    result = rig.task(nap).delay()
    returns(rig.drain)
    rig.advance("1h")
    assert held.landed[-1] == "SUCCESS"

    held.over.set()

    until(lambda: held.landed[-2:] == ["SLEEPING", "SUCCESS"], "the end to be stored again")
    assert rig.app.backend.get_task_meta(result.id, cache=False)["result"] == "rested"


def test_a_report_that_hangs_is_made_later(rig, returns, held):
    held.state = "SUCCESS"
    task = rig.task(lambda ctx: 1, on_success=lambda *_: rig.effect("hook"))
    task.apply_async(link=rig.task(lambda ctx: rig.effect("link")).si().set(ignore_result=True))

    returns(rig.drain)
    assert rig.ran == {"link": 1}

    held.over.set()
    until(lambda: rig.advance("1m") or rig.ran["hook"], "the report")
    assert rig.ran == {"link": 1, "hook": 1}


def test_a_backend_that_is_only_slow_gets_the_report(rig, held, monkeypatch):
    monkeypatch.setattr(couriers, "_STUCK_SECONDS", 0.2)
    held.state, held.meanwhile = "STARTED", threading.Timer(0.6, held.over.set).start

    rig.run(rig.task(lambda ctx: 1, track_started=True, on_success=lambda *_: rig.effect("hook")))

    assert rig.ran == {"hook": 1}


def test_a_soft_time_limit_during_an_announcement_reaches_the_body(rig, held):
    def overrun(*_):
        raise SoftTimeLimitExceeded

    result = rig.run(rig.task(nap))
    held.state = "STARTED"
    held.meanwhile = lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
    previous = signal.signal(signal.SIGUSR1, overrun)
    try:
        rig.advance("1h")
    finally:
        signal.signal(signal.SIGUSR1, previous)

    assert rig.get(result).error.type.endswith("SoftTimeLimitExceeded")


def test_a_django_backend_is_used_on_the_callers_thread(rig):
    """Django keeps a connection, with its transaction and tenant, for each thread."""
    kind = type("Backend", (CacheBackend,), {"__module__": "django_celery_results.backends"})

    used = result_backend.bounded(kind(rig.app, backend="memory"), threading.current_thread)

    assert used is threading.current_thread()
