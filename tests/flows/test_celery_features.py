"""Celery's options, hooks and signals, across a park."""

import contextlib
from datetime import datetime, timedelta, timezone

import celery
import pytest
from celery import Task, chain, current_app, signals
from celery.exceptions import Ignore, SoftTimeLimitExceeded
from celery.result import result_from_tuple
from celery.worker.request import Request
from kombu.exceptions import OperationalError

from celery_durable import StoreUnavailableError, UsageError, send_event
from celery_durable.backends.executions import scheduling
from celery_durable.runtime.client import sender
from celery_durable.runtime.compat.requests import Requeue
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport import result_backend
from tests.support.rig import RiggedHarness, plain_message


@pytest.fixture
def rig(memory_rig):
    return memory_rig


def nap(ctx, value=1):
    ctx.sleep("nap", "1h")
    return 1 / value


def wait(ctx):
    ctx.wait_for_event("go", "go")


@contextlib.contextmanager
def receiving(signal, receiver):
    signal.connect(receiver, weak=False)
    try:
        yield
    finally:
        signal.disconnect(receiver)


@pytest.fixture
def heard():
    heard = []
    with contextlib.ExitStack() as stack:
        for name in ("prerun", "postrun", "success", "failure", "retry", "revoked"):
            signal = getattr(signals, f"task_{name}")
            stack.enter_context(receiving(signal, lambda name=name, **_: heard.append(name)))
        yield heard


@pytest.fixture
def hooked(heard):
    def hook(name):
        return lambda *_: heard.append(name)

    def call(self, *args, **kwargs):
        heard.append("call")
        return Task.__call__(self, *args, **kwargs)

    names = ("before_start", "on_success", "on_failure", "on_retry", "after_return")
    return type("Hooked", (Task,), {"__call__": call, **{name: hook(name) for name in names}})


BEGIN = ["prerun", "before_start", "call"]


@pytest.mark.parametrize(("value", "end"), [(1, "success"), (0, "failure")])
def test_a_pass_has_its_hooks_each_time_and_an_end_once(rig, hooked, heard, value, end):
    rig.run(rig.task(nap, base=hooked), value)
    assert heard == [*BEGIN, "postrun"]
    heard.clear()

    rig.advance("1h")

    assert heard == [*BEGIN, f"on_{end}", end, "after_return", "postrun"]


def test_a_cancel_calls_no_body_and_no_ending_hook(rig, hooked, heard):
    result = rig.run(rig.task(nap, base=hooked))
    heard.clear()

    result.revoke()
    rig.drain()

    assert heard == ["prerun", "before_start", "revoked", "postrun"]


def test_autoretry_backs_off_in_the_store_and_calls_on_retry(rig, hooked, heard):
    options = {"retry_backoff": 100, "retry_jitter": False, "max_retries": 2}
    result = rig.run(rig.task(nap, base=hooked, autoretry_for=(ZeroDivisionError,), **options), 0)
    heard.clear()
    rig.advance("1h")
    assert heard == [*BEGIN, "on_retry", "retry", "postrun"]

    rig.advance(101)
    rig.advance(150)
    assert (result.state, heard.count("on_retry")) == ("RETRY", 2)
    rig.advance(51)
    assert isinstance(result.result, ZeroDivisionError)


def test_a_retry_at_an_eta_shows_its_cause_until_then(rig):
    @rig.task(bind=True)
    def later(self, ctx):
        if not self.request.retries:
            raise self.retry(exc=KeyError("busy"), eta=datetime.now(timezone.utc) + timedelta(1))
        return "done"

    result = rig.run(later)
    rig.advance("23h")
    assert (result.state, repr(result.info)) == ("RETRY", "KeyError('busy')")
    rig.advance("2h")
    assert result.result == "done"


def test_an_error_in_before_start_fails_the_execution(rig):
    class Guarded(Task):
        def before_start(self, *_):
            raise KeyError

    result = rig.run(rig.task(nap, base=Guarded))

    assert rig.get(result).status == "failed"
    assert isinstance(rig.app.AsyncResult(result.id).result, KeyError)


@pytest.mark.parametrize(
    ("value", "errors", "state"),
    [(1, True, "PENDING"), (0, False, "PENDING"), (0, True, "FAILURE")],
)
def test_an_ignored_result_stays_out_of_the_backend(rig, value, errors, state):
    task = rig.task(nap, ignore_result=True, store_errors_even_if_ignored=errors)
    result = rig.run(task, value)
    rig.advance("1h")

    assert rig.get(result).ended_at
    assert rig.app.AsyncResult(result.id).state == state


@pytest.mark.parametrize(("tracked", "first"), [(True, "STARTED"), (False, "PENDING")])
def test_track_started_decides_what_the_backend_shows_in_the_first_pass(rig, tracked, first):
    seen = []

    @rig.task(track_started=tracked)
    def look(ctx):
        seen.append(rig.app.AsyncResult(ctx.execution_id).state)
        nap(ctx)

    rig.run(look)
    rig.advance("1h")

    assert seen == [first, "STARTED"]


def test_a_base_class_keeps_its_apply_async_and_its_request(rig):
    class OwnRequest(Request):
        pass

    class Tenanted(Task):
        Request = OwnRequest

        def apply_async(self, *args, **options):
            return super().apply_async(*args, headers={"tenant": "acme"}, **options)

    @rig.task(base=Tenanted, bind=True)
    def tenant(self, ctx):
        nap(ctx)
        return self.request.headers["tenant"]

    result = rig.run(tenant)
    rig.advance("1h")

    assert result.result == "acme"
    assert issubclass(tenant.Request, OwnRequest)


def test_task_routes_place_every_pass_and_the_dispatcher():
    routes = {"waits": {"queue": "slow"}, "celery_durable.send_event": {"queue": "events"}}
    with contextlib.closing(RiggedHarness("memory://", task_routes=routes)) as rig:
        rig.task(wait, name="waits").delay()
        queues = []
        for _ in range(3):
            if not rig.queue:
                send_event.delay("go", app=rig.app)
            queues.append(rig.queue[0].delivery_info["routing_key"])
            rig.deliver(rig.queue.popleft())

    assert queues == ["slow", "events", "slow"]


def test_a_hint_has_the_headers_that_the_task_sent_signal_needs(rig):
    sent = []
    with receiving(signals.task_sent, lambda task_id, **_: sent.append(task_id)):
        result = rig.task(nap).delay()

    assert sent == [result.id]


def test_an_eager_chain_runs_through_a_sleep_and_names_a_wait_that_would_block(rig):
    rig.app.conf.task_always_eager = True

    @rig.task
    def double(ctx, value):
        ctx.sleep("nap", "10ms")
        return value * 2

    waits = rig.task(wait)

    assert chain(double.s(1), double.s()).delay().get(timeout=10) == 4
    with pytest.raises(UsageError, match="waits for an event"):
        chain(waits.s(), double.s()).delay()


@pytest.mark.parametrize("store", ["memory://", "sqlite:////dev/null/unreachable"])
def test_plain_tasks_are_revoked_whatever_the_store_says(store):
    with contextlib.closing(RiggedHarness(store)) as rig:
        sent = []
        rig.app.control.mailbox._broadcast = lambda *message, **_: sent.append(message[:2])

        rig.app.control.revoke(["plain", "x" * 300])

    [(command, arguments)] = sent
    assert (command, arguments["task_id"]) == ("revoke", ["plain", "x" * 300])


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [({}, 30 * 86400), ({"result_chord_expires": 5}, 5), ({"result_expires": 10**7}, 10**7)],
)
def test_the_default_lifetime_of_a_chord_yields_to_settings(settings, seconds):
    with contextlib.closing(RiggedHarness("memory://", **settings)) as rig:
        # An older Celery has no such setting.
        assert getattr(rig.app.backend, "chord_expires", seconds) == seconds


def failing(patch, target, name, error):
    def fail(*_, **__):
        raise error

    patch.setattr(target, name, fail)


@pytest.fixture
def rested(monkeypatch):
    """A failed backend is left alone for a while, which must not outlast the test."""
    monkeypatch.setattr(result_backend, "_resting_until", 0.0)


@pytest.mark.usefixtures("rested")
def test_track_started_lets_a_pass_run_while_the_backend_is_down(rig):
    result = rig.run(rig.task(nap, track_started=True))
    with pytest.MonkeyPatch.context() as patch:
        failing(patch, rig.app.backend, "store_result", ConnectionError("down"))
        rig.advance("1h")
    assert rig.get(result).status == "completed"

    rig.advance("1h")
    assert rig.app.AsyncResult(result.id).result == 1


@pytest.mark.filterwarnings("ignore:Exception raised outside body")
@pytest.mark.parametrize("error", [OperationalError, ConnectionError, StoreUnavailableError])
def test_a_chain_continues_after_its_next_task_could_not_be_started(rig, error):
    first, second = rig.task(nap), rig.task(lambda ctx, value: value + 1)
    result = chain(first.s(), second.s()).delay()
    rig.drain()
    with pytest.MonkeyPatch.context() as patch:
        failing(patch, scheduling, "start", error("down"))
        rig.advance("1h")

    rig.advance("1h")

    assert (result.parent.result, result.result) == (1, 2)


def test_a_durable_errback_is_started_whatever_its_parameters(rig):
    @rig.task
    def refund(ctx, failed_id, order):
        rig.effect((failed_id, order))

    result = rig.task(nap).apply_async((0,), link_error=refund.s(7))
    rig.drain()
    rig.advance("1h")

    assert rig.ran == {(result.id, 7): 1}


def test_a_broken_errback_does_not_repeat_the_report(rig, hooked, heard):
    @rig.app.task(shared=False)
    def raises(request, exc, traceback):
        rig.effect("errback")
        raise ConnectionError

    @rig.app.task(shared=False)
    def takes_no_id():
        pass

    rig.task(nap, base=hooked).apply_async((0,), link_error=[raises.s(), takes_no_id.s()])
    for _ in range(3):
        rig.advance("1h")

    assert (rig.ran["errback"], heard.count("on_failure")) == (1, 1)


def test_an_errback_that_could_not_be_sent_is_sent_later(rig):
    errback = rig.task(lambda ctx, failed_id: rig.effect("errback"))
    rig.task(nap).apply_async((0,), link_error=errback.s())
    rig.drain()
    with pytest.MonkeyPatch.context() as patch:
        failing(patch, scheduling, "start", StoreUnavailableError("down"))
        rig.advance("1h")

    rig.advance("1h")

    assert rig.ran["errback"] == 1


@pytest.mark.parametrize(("value", "state"), [(1, "SUCCESS"), (0, "FAILURE")])
def test_an_extended_result_takes_arguments_that_json_lacks(value, state):
    with contextlib.closing(RiggedHarness("memory://", result_extended=True)) as rig:

        @rig.task(bind=True, track_started=True)
        def rich(self, ctx, tags, *, within):
            self.update_state(state="BUSY")
            return 1 / value

        result = rig.app.AsyncResult(rig.run(rich, {"a"}, within=timedelta(seconds=5)).id)

        assert (result.state, result.args, result.kwargs) == (state, [["a"]], {"within": 5})


def test_options_can_be_passed_in_celerys_positions(rig):
    task, linked = rig.task(lambda ctx: 1), rig.task(lambda ctx, value: rig.effect("linked"))

    started = task.apply_async((), {}, "started", None, linked.s(), None, "shown")
    assert rig.queue[0].headers["shadow"] == "shown"
    rig.drain()
    applied = task.apply((), {}, linked.s(), None, "applied")

    assert (started.id, applied.id, rig.ran["linked"]) == ("started", "applied", 2)


def test_a_message_that_says_nothing_leaves_ignore_result_to_the_task(rig):
    task = rig.task(nap, ignore_result=True)
    rig.deliver(plain_message(task.name))
    rig.advance("1h")

    assert (rig.get("plain").status, rig.app.AsyncResult("plain").state) == ("completed", "PENDING")


@pytest.mark.filterwarnings("ignore:Exception raised outside body")
@pytest.mark.parametrize(
    ("hook", "value", "given_as"),
    [("on_success", 1, "base"), ("on_failure", 0, "base"), ("on_failure", 0, "option")],
)
def test_a_broken_ending_hook_does_not_repeat_the_report(rig, hook, value, given_as):
    def broken(*_):
        rig.effect("hook")
        raise ConnectionError

    options = {hook: broken}
    if given_as == "base":
        options = {"base": type("Broken", (Task,), options)}
    rig.run(rig.task(nap, **options), value)
    rig.advance("1h")
    assert rig.ran.pop("hook")

    rig.advance("1h")

    assert not rig.ran


@pytest.mark.parametrize("given_as", ["base", "option"])
def test_a_broken_on_retry_calls_no_errback(rig, given_as):
    options = {"on_retry": lambda *_: 1 / 0}
    if given_as == "base":
        options = {"base": type("Broken", (Task,), options)}
    errback = rig.task(lambda ctx, failed_id: rig.effect("errback"))
    task = rig.task(nap, autoretry_for=(ZeroDivisionError,), **options)
    result = task.apply_async((0,), link_error=errback.s())
    rig.drain()
    rig.advance("1h")

    assert (rig.app.AsyncResult(result.id).state, rig.ran) == ("RETRY", {})


@pytest.mark.filterwarnings("ignore:Exception raised outside body")
def test_a_plain_event_is_stored_while_the_backend_is_down(monkeypatch):
    with contextlib.closing(RiggedHarness("memory://", task_track_started=True)) as rig:
        result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("go", "go").payload))
        failing(monkeypatch, rig.app.backend, "store_result", ConnectionError("down"))
        with contextlib.suppress(ConnectionError):
            rig.deliver(plain_message(send_event.name, "go", 7))
        assert rig.step(result, "go").result == 7


def test_a_plain_event_goes_back_to_the_broker_at_a_soft_time_limit(rig, monkeypatch):
    failing(monkeypatch, sender, "store_event", SoftTimeLimitExceeded())
    assert isinstance(rig.deliver(plain_message(send_event.name, "go")).info.retval, Requeue)


@pytest.mark.usefixtures("rested")
def test_a_refused_start_is_dropped_while_the_backend_is_down(rig, monkeypatch, caplog):
    failing(monkeypatch, rig.app.backend, "store_result", ConnectionError("down"))
    traced = rig.deliver(plain_message(rig.task(nap).name, id_="x" * 300))
    assert type(traced.info.retval) is Ignore
    assert "cannot run" in caplog.text


def test_naming_the_app_by_its_proxy_leaves_each_task_its_own_request(rig):
    assert runtime_of(current_app) is rig.runtime
    first, second = rig.task(nap), rig.task(nap)
    assert first.request_stack is not second.request_stack


def test_a_returned_result_is_stored_as_celery_stores_it(rig):
    other = rig.task(lambda ctx: 1)
    one = rig.run(rig.task(lambda ctx: other.AsyncResult("a")))
    many = rig.run(rig.task(lambda ctx: rig.app.GroupResult("g", [other.AsyncResult("a")])))

    assert result_from_tuple(one.result, rig.app).id == "a"
    assert [each.id for each in result_from_tuple(many.result, rig.app)] == ["a"]


def test_a_countdown_shows_as_the_requests_eta(rig):
    before = datetime.now(timezone.utc)
    result = rig.task(lambda self, ctx: self.request.eta, bind=True).apply_async(countdown=3600)
    after = datetime.now(timezone.utc)
    rig.advance("2h")

    assert before <= datetime.fromisoformat(result.result) - timedelta(hours=1) <= after


@pytest.mark.skipif(celery.VERSION < (5, 5), reason="Celery checks this from 5.5")
def test_a_soft_limit_above_the_hard_one_is_refused(rig):
    with pytest.raises(ValueError, match="soft_time_limit"):
        rig.task(nap, soft_time_limit=2, time_limit=1).delay()


def test_a_repeat_warns_of_a_canvas_that_will_never_run(rig, caplog):
    first, then = rig.task(nap).s().set(task_id="once"), rig.task(nap).s()
    for _ in range(2):
        first.apply_async(link=then)
    first.delay()
    assert "never run" not in caplog.text

    chain(first, then).delay()

    assert "['once'] was already started, so the chain of this call will never" in caplog.text
