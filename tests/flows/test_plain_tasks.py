"""A plain task that runs inside an execution keeps the ways that it has in Celery."""

import contextlib

import pytest
from celery import chord, group
from celery.exceptions import Reject, WorkerLostError
from celery.signals import task_failure, task_retry, task_success

from celery_durable import StoreUnavailableError, executions
from celery_durable.testing.faults import Crash


@pytest.fixture
def rig(memory_rig):
    return memory_rig


def replaced_by(rig, sig):
    return rig.task(lambda self, ctx: self.replace(sig), bind=True).s()


def called(rig, sig):
    return rig.task(lambda ctx: ctx.call("child", sig)).s()


def same(value=None):
    return value


def echo(rig):
    return rig.app.task(same, name="echo", shared=False)


def dying_once(rig, **options):
    @rig.app.task(name="charge", shared=False, **options)
    def charge(*_):
        rig.effect("charge")
        if rig.ran["charge"] == 1:
            raise Crash

    return charge


def die(rig):
    with pytest.raises(Crash):
        rig.drain()


PLACES = {
    "replacement": replaced_by,
    "first of a chain": lambda rig, sig: replaced_by(rig, sig | echo(rig).s()),
    "last of a chain": lambda rig, sig: replaced_by(rig, echo(rig).s() | sig.set(immutable=True)),
    "in a chord": lambda rig, sig: replaced_by(rig, chord([echo(rig).s(), sig], echo(rig).s())),
    "nested": lambda rig, sig: replaced_by(rig, group(echo(rig).s(), sig | echo(rig).s())),
}


@pytest.mark.parametrize("place", PLACES)
def test_after_a_death_only_a_retry_runs_a_replacement_again(rig, place):
    result = PLACES[place](rig, dying_once(rig).s()).delay()
    die(rig)
    rig.advance("1h")
    assert (rig.get(result).status, rig.ran) == ("failed", {"charge": 1})
    assert "WorkerLostError" in repr(result.result)

    executions.retry(result.id, app=rig.app)
    rig.drain()

    assert (rig.get(result).status, rig.ran) == ("completed", {"charge": 2})


@pytest.mark.parametrize("acks_late", [False, True])
def test_a_death_runs_a_child_again_and_a_replacement_with_acks_late(rig, acks_late):
    charge = dying_once(rig, acks_late=acks_late).s()
    result = replaced_by(rig, charge if acks_late else called(rig, charge)).delay()
    die(rig)
    rig.advance("1h")

    assert (rig.get(result).status, rig.ran) == ("completed", {"charge": 2})


def test_a_store_that_refuses_the_failure_does_not_forget_the_death(rig):
    def refuse(*_):
        raise StoreUnavailableError("full", fault="refusal")

    result = replaced_by(rig, dying_once(rig).s()).delay()
    die(rig)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rig.store, "mark_failing", refuse)
        rig.advance("1h")
    rig.advance("1h")

    assert (type(result.result), rig.ran) == (WorkerLostError, {"charge": 1})


@pytest.fixture
def heard():
    """Each ending signal, with its sender's name and any arguments."""
    heard = []

    def note(signal, sender, args=None, kwargs=None, **_):
        heard.append((signal.name, sender.name, *([list(args), kwargs] if kwargs else [])))

    for signal in (task_success, task_failure, task_retry):
        signal.connect(note)
    yield heard
    for signal in (task_success, task_failure, task_retry):
        signal.disconnect(note)


def run_with_errback(rig, sig):
    """Gives the calls that its errback has been told of."""
    calls = []

    @rig.app.task(name="errback", shared=False)
    def errback(request, exc, traceback):
        calls.append((request.task, list(request.args), request.kwargs))

    sig.apply_async(link_error=errback.s())
    with contextlib.suppress(Crash):
        rig.drain()
    rig.advance("1h")
    return calls


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("error", [LookupError, Reject, Crash])
def test_a_failure_is_told_once_and_as_the_plain_tasks(rig, heard, place, error):
    @rig.app.task(name="charge", shared=False)
    def charge(order, cents):
        raise error

    calls = run_with_errback(rig, PLACES[place](rig, charge.s(7, cents=5)))

    assert calls == [("charge", [7], {"cents": 5})]
    assert [it for it in heard if it[1] != "echo"] == [("task_failure", *calls[0])]


def test_a_maps_failure_is_told_once_and_as_its_items(rig, heard):
    invert = rig.task(lambda ctx, x: 1 / x, name="invert")

    assert run_with_errback(rig, invert.map([1, 0])) == [("invert", [0], {})]
    assert heard == [("task_success", "invert"), ("task_failure", "invert")]


def test_a_canvas_that_fails_by_itself_says_so(rig, heard):
    taken = echo(rig).s().set(task_id=rig.run(rig.task(lambda ctx: None, name="other")).id)
    [call] = run_with_errback(rig, replaced_by(rig, group([taken])))

    assert heard == [("task_success", "other"), ("task_failure", *call)]
    assert call[0] == "celery_durable.group"


def test_a_retry_and_a_success_are_told_once(rig, heard):
    @rig.app.task(name="charge", bind=True, shared=False)
    def charge(self):
        if not self.request.retries:
            raise self.retry(countdown=0)

    replaced_by(rig, group([charge.s()])).delay()
    rig.drain()

    assert heard == [("task_retry", "charge"), ("task_success", "charge")]
