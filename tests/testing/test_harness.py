import gc
import os
import subprocess
import sys
import weakref
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from celery import Celery, chord, current_app, exceptions, group
from celery.backends.redis import RedisBackend

from celery_durable import UsageError, WaitTimeoutError, durable_task, executions, send_event
from celery_durable.runtime.runtime import runtime_of
from celery_durable.testing import Harness, worker

pytest_plugins = ["pytest_celery_durable"]


@pytest.fixture
def approve(celery_app):
    @durable_task(app=celery_app)
    def approve(ctx, n=1):
        try:
            return ctx.wait_for_event("decision", "decided", timeout="7d").payload + n
        except WaitTimeoutError:
            return "expired"

    return approve


@pytest.fixture
def total(celery_app):
    @celery_app.task(name="total", shared=False)
    def total(numbers):
        return sum(numbers)

    return total


def noting(app, seen):
    @app.task(shared=False)
    def note(what):
        seen.append(what)

    return note


def test_nothing_runs_until_a_drain_and_an_event_resumes_it(durable, approve):
    result = approve.delay()
    assert executions.get(result).status == "pending"
    durable.drain()
    assert result.state == "WAITING"
    receipt = send_event.delay("decided", 2)
    assert (result.get(), receipt.get()["matched"]) == (3, 1)


def test_a_timeout_fires_on_time_and_not_before(durable, approve):
    result = approve.delay()
    durable.advance("6d23h")
    assert not result.ready()
    durable.advance("1h")
    assert executions.get(result).result == "expired"
    durable.advance("365d")
    assert executions.get(result).status == "completed"


def test_timers_fire_in_order_up_to_the_very_end(durable, celery_app):
    seen = []
    note = noting(celery_app, seen)

    @durable_task(app=celery_app)
    def daily(ctx):
        began = ctx.now("began")
        for day in range(1, 8):
            ctx.sleep(f"sleep-{day}", "1d")
            ctx.step(f"note-{day}", seen.append, day)
        return ctx.now("ended") - began < timedelta(days=7, minutes=5)

    result = daily.delay()
    note.apply_async(("plain",), countdown=2.5 * 86400)
    durable.advance("7d")
    assert seen == [1, 2, "plain", 3, 4, 5, 6, 7]
    assert result.get() is True


def test_get_says_what_it_waits_for(durable, approve, total):
    with pytest.raises(UsageError, match="'decided'"):
        approve.delay().get()
    with pytest.raises(exceptions.TimeoutError, match="'decided'"):
        approve.delay().get(timeout=3600)
    with pytest.raises(UsageError, match="'decided'"):
        chord([approve.s(), approve.s()], total.s())().get()
    with pytest.raises(UsageError, match="total is due in"):
        group(total.s([1]), total.s([2]).set(countdown=600))().get()


def test_canvases_and_links_span_a_wait(durable, celery_app, approve, total):
    seen = []
    note = noting(celery_app, seen)
    summed = chord([approve.s(1), total.s([1, 1]) | approve.s()], total.s())()
    approve.apply_async(link=note.s())
    durable.drain()
    send_event("decided", 10)
    assert (summed.get(), seen) == (23, [11])
    assert celery_app.send_task("total", [[1, 2]]).get() == 3
    with pytest.raises(TypeError):
        (total.s(None) | total.s()).delay().get()


def test_a_plain_tasks_retry_waits_for_the_clock(durable, celery_app):
    @celery_app.task(bind=True, shared=False)
    def flaky(self):
        if not self.request.retries:
            raise self.retry(countdown=3600)
        return "done"

    result = flaky.delay()
    durable.advance("59m")
    assert result.state == "RETRY"
    durable.advance("1m")
    assert result.result == "done"


@pytest.mark.parametrize("send", [send_event, send_event.delay], ids=["direct", "delay"])
def test_a_trigger_defined_in_the_test_works(durable, celery_app, send):
    @durable_task(app=celery_app, on="signed-up")
    def greet(ctx, who):
        return who

    send("signed-up", "a")
    durable.drain()
    assert [run.result for run in executions.list(task=greet)] == ["a"]


def test_a_revoke_cancels(durable, celery_app, approve):
    del celery_app.conf.changes["durable_database_url"]
    result = approve.delay()
    result.revoke()
    assert executions.get(result).status == "cancelled"


def test_steps_and_undos_are_stubbed_by_key(durable, celery_app):
    real, charge, refund = mock.Mock(return_value="real"), mock.Mock(return_value=5), mock.Mock()

    @durable_task(app=celery_app)
    def pay(ctx):
        ctx.options(undo=real).step("charge-1", real, 9, currency="EUR")
        raise ValueError(ctx.step("other", real))

    durable.stub("charge-1#undo", refund)
    durable.stub("charge-*", charge)
    result = pay.delay()
    with pytest.raises(ValueError, match="real"):
        result.get()
    assert charge.mock_calls == [mock.call(9, currency="EUR")]
    assert (refund.mock_calls, real.call_count) == ([mock.call(5)], 1)
    assert executions.get(result).steps[0].status == "undone"


def test_an_eager_app_under_a_namespace_is_diverted_and_restored(celery_app):
    app = Celery(fixups=[], set_as_current=False)
    app.config_from_object({"CELERY_TASK_ALWAYS_EAGER": True}, namespace="CELERY")
    own = RedisBackend(app=app, url="redis://127.0.0.1:1")

    @app.task(shared=False, backend=own)
    def task():
        return 1

    runtime, backend = runtime_of(app), app.backend
    with Harness(app):
        result = task.delay()
        assert (result.state, current_app.tasks) == ("PENDING", app.tasks)
        assert result.get() == 1
    assert app.conf.task_always_eager is True
    assert (runtime_of(app), app.backend, task.backend) == (runtime, backend, own)
    assert current_app.main == "shop"
    assert app.connection_for_write().transport_cls == "amqp"


def test_two_harnesses_in_a_row_share_nothing(celery_app, approve):
    for n in (1, 2):
        with Harness(celery_app) as durable:
            assert executions.list() == []
            assert celery_app.AsyncResult("same").state == "PENDING"
            result = approve.apply_async((n,), task_id="same")
            durable.drain()
            send_event("decided", 0, event_id="same")
            assert result.get() == n
            approve.delay()


def test_misuse_is_named(durable, celery_app, monkeypatch):
    with pytest.raises(UsageError, match="inside its block"):
        Harness(celery_app).drain()
    with pytest.raises(UsageError, match="takes a Celery app"):
        Harness("proj")
    with pytest.raises(UsageError, match="must be a function"):
        durable.stub("charge", 5)
    celery_app.send_task("elsewhere")
    with pytest.raises(UsageError, match="'elsewhere'"):
        durable.drain()
    monkeypatch.setattr(worker, "MOST_RUNS", 5)

    @durable_task(app=celery_app)
    def spin(ctx):
        ctx.continue_as_new()

    spin.delay()
    with pytest.raises(UsageError, match="spin has run 5 times"):
        durable.drain()


def test_the_plugin_imports_nothing_heavy():
    code = "import sys, pytest_celery_durable; sys.exit('celery' in sys.modules)"
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.run([sys.executable, "-c", code], env=env, check=False).returncode == 0


def test_a_closed_harness_can_be_freed():
    """Or a large suite would spend its time in the garbage collector."""

    def use():
        app = Celery("brief", broker="memory://", set_as_current=False)

        @durable_task(app=app, shared=False)
        def sender(ctx):
            ctx.send_event("send", "go")

        with Harness(app) as durable:
            result = sender.delay()
            durable.drain()
            assert result.successful()
        return weakref.ref(app)

    apps = [use() for _ in range(3)]
    gc.collect()
    assert [app() for app in apps[:-1]] == [None, None]  # Celery may remember the last.
