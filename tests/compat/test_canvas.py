"""What the library relies on in Celery's errbacks and maps."""

from celery import canvas
from celery.app.task import Context
from celery.backends.base import Backend

from celery_durable.runtime.compat.canvas import after_map, before_errback


def test_an_errback_can_be_exchanged_as_a_failure_is_stored(app, monkeypatch):
    monkeypatch.setattr(Backend, "_call_task_errbacks", Backend._call_task_errbacks)
    sent, error = [], ValueError()

    @app.task(shared=False, apply_async=lambda _, args, *more, **options: sent.append(tuple(args)))
    def errback(*args):
        pass

    errback.__header__ = lambda failed_id: None
    before_errback(lambda _, old, request, *failure: errback.si(request.id, *map(repr, failure)))
    request = Context(id="failed", errbacks=[errback.s()], delivery_info={})
    app.backend.mark_as_failure("failed", error, "lines", request=request)

    assert sent == [("failed", "ValueError()", "'lines'")]


def test_a_map_a_starmap_and_each_chunk_can_go_to_another_task(app, monkeypatch):
    monkeypatch.setattr(canvas._basemap, "__init__", canvas._basemap.__init__)

    @app.task(shared=False)
    def other(task, it):
        return task["task"], list(it)

    after_map(lambda signature: signature.update(task=other.name))
    [chunk] = other.chunks([(1,)], 5).group().tasks

    for signature in (other.map([(1,)]), other.starmap([(1,)]), chunk):
        assert signature.apply().get() == (other.name, [(1,)])
