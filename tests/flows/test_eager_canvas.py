"""Canvases in eager mode, where no worker writes to the result backend."""

import pytest
from celery import Celery, chain, chord, group

from celery_durable import durable_task


def eager_app(backend):
    app = Celery("eager", broker="memory://", backend=backend, fixups=[], set_as_current=False)
    app.conf.update(task_always_eager=True, durable_database_url="memory://")
    return app


@pytest.fixture
def app():
    with eager_app("cache+memory://") as app:
        yield app


def double(ctx, value):
    ctx.sleep("nap", "10ms")
    return value * 2


def total(ctx, values):
    return sum(values)


@pytest.mark.timeout(60)
@pytest.mark.parametrize("backend", ["cache", "redis"])
def test_a_group_a_chord_and_a_map_end(backend, request):
    url = request.getfixturevalue("redis_server").url if backend == "redis" else "cache+memory://"
    with eager_app(url) as app:
        twice, add = durable_task(app=app)(double), durable_task(app=app)(total)

        assert group(twice.s(1), twice.s(2)).delay().get(timeout=10) == [2, 4]
        assert chord([twice.s(1), twice.s(2)], add.s()).delay().get(timeout=10) == 6
        assert twice.chunks([(1,), (2,), (3,)], 2).delay().get(timeout=10) == [[2, 4], [6]]


@pytest.mark.timeout(60)
def test_a_step_can_run_a_chain_that_sleeps(app):
    twice = durable_task(app=app)(double)

    @durable_task(app=app)
    def outer(ctx):
        ctx.sleep("nap", "10ms")
        return ctx.step("chain", lambda: chain(twice.s(1), twice.s(), twice.s()).delay().id)

    last = outer.delay().get(timeout=10)

    assert twice.apply((4,), task_id=last).get(timeout=10) == 8


def frozen(canvas):
    canvas.freeze("given")
    return canvas


#: Each ends in a task that has the id "given", and runs that many tasks.
WITH_AN_ID = {
    "chain": (lambda t, _: (t.s(0) | t.s() | t.s()).apply_async(task_id="given"), 3),
    "equal tasks": (lambda t, _: (t.si(0) | t.si(0) | t.si(0)).apply_async(task_id="given"), 3),
    "set": (lambda t, _: (t.s(0) | t.s()).set(task_id="given").apply(), 2),
    "frozen": (lambda t, _: frozen(t.s(0) | t.s()).delay(), 2),
    "own id first": (lambda t, _: (t.s(0) | t.s().set(task_id="given")).apply(task_id="x"), 2),
    "replacement": (lambda t, by: by.apply((t.s(0) | t.s(),), task_id="given"), 2),
    "chord": (lambda t, _: chord([t.si(0), t.si(0)], t.s()).apply_async(task_id="given"), 3),
    "frozen chord": (lambda t, _: frozen(chord([t.s(0) | t.s(), t.s(0)], t.s())).delay(), 4),
    "chord in a chain": (
        lambda t, _: (t.s(0) | group(t.s(), t.s()) | t.s() | t.s()).apply_async(task_id="given"),
        5,
    ),
}


@pytest.fixture
def ran():
    return []


@pytest.fixture
def note(app, ran):
    @durable_task(app=app)
    def note(ctx, value):
        ctx.step("note", ran.append, ctx.execution_id)
        return len(ran)

    return note


@pytest.mark.filterwarnings("ignore:Results are not stored")  # Celery's, on freezing a chord.
@pytest.mark.parametrize(("start", "count"), WITH_AN_ID.values(), ids=WITH_AN_ID)
def test_as_on_a_worker_only_the_last_task_has_the_id_of_a_canvas(app, note, ran, start, count):
    @app.task(bind=True, shared=False)
    def replaced(self, signature):
        return self.replace(signature)

    result = start(note, replaced)

    assert (result.id, result.get(timeout=10)) == ("given", count)
    assert (len(set(ran)), len(ran), ran[-1]) == (count, count, "given")


def test_a_group_keeps_its_id_from_its_members(note, ran):
    members = group(note.si(0) | note.si(0), note.si(0) | note.si(0))
    alone = members.apply_async(task_id="alone")
    last = (note.si(0) | members).apply_async(task_id="last")

    assert (alone.id, alone.get(timeout=10)) == ("alone", [2, 4])
    assert (last.id, last.get(timeout=10)) == ("last", [7, 9])


def test_only_a_repeated_id_makes_a_repeat(note, ran):
    both = note.si(0) | note.si(0)
    results = [both.apply_async(task_id=each).get() for each in ("first", "second", "first")]

    assert results == [2, 4, 2]
    assert note.apply_async((0,), task_id="second").get() == 4
    assert len(ran) == 5


def test_as_in_celery_a_task_may_wait_for_another_only_under_apply(app):
    twice = durable_task(app=app)(double)

    @durable_task(app=app)
    def outer(ctx):
        return ctx.step("inner", lambda: twice.apply((1,)).get(timeout=10))

    assert "Never call result.get()" in str(outer.delay().result)
    app.conf.task_always_eager = False
    assert outer.apply().get(timeout=10) == 2
