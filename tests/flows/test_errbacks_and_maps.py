"""Where Celery would call a task like a function, a durable one is started."""

import contextlib

import pytest
from celery import chain, chord, group

from celery_durable import StoreUnavailableError, executions
from celery_durable.backends.executions import scheduling
from celery_durable.runtime.passes import maps
from celery_durable.runtime.transport import messages
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(memory_rig):
    return memory_rig


class DeclinedError(Exception):
    pass


def decline(ctx, order):
    raise DeclinedError("no funds", 51)


def errback_of(rig, seen):
    @rig.task(bind=True)
    def errback(self, ctx, request, exc, traceback, note=None):
        ctx.sleep("nap", "1h")
        if not self.request.retries:
            raise self.retry(countdown=0)
        seen.append((request, exc, traceback, note))

    return errback


@pytest.mark.parametrize("is_durable", [True, False])
def test_an_errback_has_the_request_and_the_error_after_a_park_and_a_retry(rig, is_durable):
    def plain(order):
        decline(None, order)

    seen, task = [], rig.task(decline) if is_durable else rig.app.task(plain, shared=False)
    errback = errback_of(rig, seen).s("refund").set(task_id="errback")
    result = task.apply_async((7,), link_error=errback, headers={"tenant": "acme"})
    rig.drain()
    rig.advance("1h")

    [(request, exc, traceback, note)] = seen
    assert (request.id, request.task, list(request.args)) == (result.id, task.name, [7])
    assert request.headers["tenant"] == "acme"
    assert (type(exc), exc.args, note) == (DeclinedError, ("no funds", 51), "refund")
    assert "no funds" in traceback
    assert rig.get("errback").status == "completed"


def test_the_errback_of_a_chord_has_its_error(rig):
    seen, body = [], rig.task(lambda ctx, results: None).s()
    chord([rig.task(decline).s(7)], body.on_error(errback_of(rig, seen).s())).delay()
    rig.drain()
    rig.advance("1h")

    [(_, exc, _, _)] = seen
    assert "no funds" in str(exc)


def test_an_errback_that_can_do_with_the_id_gets_that(rig):
    errback = rig.task(lambda ctx, failed_id, a=None, b=None: rig.effect((failed_id, a, b)))
    result = rig.task(decline).apply_async((7,), link_error=errback.s())
    rig.drain()

    assert rig.ran == {(result.id, None, None): 1}


def test_an_errback_outlasts_an_outage_and_large_arguments(caplog):
    with contextlib.closing(RiggedHarness("memory://", durable_max_value_bytes=20_000)) as rig:
        seen = []
        rig.task(decline).apply_async(("x" * 19_900,), link_error=errback_of(rig, seen).s())

        def down(*_, **__):
            raise StoreUnavailableError("down")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(scheduling, "start", down)
            rig.drain()
        rig.advance("1h")
        rig.advance("1h")

    [(request, exc, _, _)] = seen
    assert (request.args, type(exc)) == (None, DeclinedError)
    assert "None as request.args" in caplog.text


@pytest.fixture
def times(rig):
    @rig.task
    def times(ctx, x, y=2):
        ctx.step("note", rig.effect, x)
        ctx.sleep("nap", "1h")
        return x * y

    return times


def test_a_map_runs_its_items_in_turn_and_each_once(rig, times, monkeypatch):
    monkeypatch.setattr(maps, "_ROUND", 2)
    result = times.map(x for x in range(5)).delay()
    for done in range(5):
        rig.drain()
        assert rig.ran == dict.fromkeys(range(done + 1), 1)
        rig.advance("1h")

    assert result.result == [0, 2, 4, 6, 8]


def test_a_starmap_and_chunks_work_in_a_chain_and_as_a_child(rig, times):
    pairs, first = [(1, 10), (2, 10), (3, 10)], rig.task(lambda ctx: None)
    chained = chain(first.s(), times.starmap(pairs), rig.task(lambda ctx, xs: sum(xs)).s()).delay()
    chunked = times.chunks(iter(pairs), 2).delay()
    parent = rig.run(rig.task(lambda ctx: ctx.call("all", times.starmap(pairs))))
    for _ in pairs:
        rig.advance("1h")

    assert (chained.result, parent.result) == (60, [10, 20, 30])
    assert [part.result for part in chunked.results] == [[10, 20], [30]]


def test_a_map_stops_at_a_failure_and_is_retried_from_there(rig):
    @rig.task
    def pay(ctx, order):
        rig.effect(order)
        return 1 / (order != 2 or rig.ran[2] > 1)

    result = pay.map([1, 2, 3]).delay()
    rig.drain()
    assert (type(result.result), rig.ran) == (ZeroDivisionError, {1: 1, 2: 1})

    executions.retry(result.id, app=rig.app)
    rig.drain()

    assert (rig.get(result).result, rig.ran) == ([1, 1, 1], {1: 1, 2: 2, 3: 1})


@pytest.mark.parametrize(
    ("options", "destination"),
    [
        ({"queue": "bulk", "priority": 7}, ("bulk", 7)),
        ({"queue": "celery"}, ("celery", 2)),
        ({"priority": 0}, ("own", 0)),
        ({}, ("own", 2)),
    ],
)
def test_the_routing_options_of_a_map_are_for_its_items_too(rig, monkeypatch, options, destination):
    monkeypatch.setattr(maps, "_ROUND", 1)
    rig.app.conf.task_routes = {"where": {"queue": "own", "priority": 2}}

    @rig.task(name="where")
    def where(ctx, x):
        rig.effect(messages.destination(ctx._pass.claim.route))

    where.map([1, 2]).apply_async(**options)
    where.chunks([(1,), (2,), (3,)], 2).apply_async(**options)
    chain(rig.task(lambda ctx: None).s(), where.starmap([(1,)]).set(**options)).delay()
    rig.run(rig.task(lambda ctx: ctx.call("all", where.map([1]).set(**options))))

    assert rig.ran == {destination: 7}


def test_a_signature_in_arguments_arrives_as_a_dict_without_a_warning(rig, caplog):
    echo = rig.task(lambda ctx, x: rig.effect(x))

    @rig.task
    def start(ctx, given):
        rig.effect(type(given))
        ctx.step("start", lambda: rig.app.signature(given).delay().id)

    for given in (echo.s(1), echo.map([1]), echo.starmap([(1,)]), echo.chunks([(1,)], 1)):
        rig.run(start, given)
    rig.run(start, group(echo.si(1) | echo.si(1) for _ in range(2)))

    assert rig.ran == {dict: 5, 1: 8}
    assert "stored without" not in caplog.text

    rig.run(rig.task(lambda ctx: ctx.step("make", echo.s, 1)))

    assert "is a Signature, which is stored without its class" in caplog.text


def test_a_map_of_a_plain_task_is_left_to_celery(rig):
    @rig.app.task(shared=False)
    def plain(x):
        return x

    assert plain.map([1]).task == "celery.map"
