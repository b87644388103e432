"""What the library relies on in Celery's tasks, tracer and results."""

from types import SimpleNamespace

import pytest
from celery import states
from celery.app.task import Context
from celery.exceptions import Ignore, Retry
from celery.worker.consumer import Consumer

from celery_durable.runtime.compat.results import ResultWithFallback
from celery_durable.runtime.compat.tasks import (
    PatchedTask,
    check_arguments,
    never_call_inline,
    running,
    task_options,
)
from celery_durable.runtime.compat.tracers import (
    Traced,
    eager_tracer,
    traced_error,
    traced_result,
    untraced,
    worker_tracer,
)


def test_a_tasks_options_and_signature_can_be_read(app):
    @app.task(shared=False, time_limit=5)
    def add(x, y):
        pass

    assert task_options(add)["time_limit"] == 5
    with pytest.raises(TypeError, match="'y'"):
        check_arguments(add, (1,), {})


def test_a_tracer_gives_its_result_and_its_error(app):
    @app.task(shared=False)
    def invert(x):
        return 1 / x

    tracer = eager_tracer(invert)
    assert traced_result(tracer("id", (2,), {}, {"id": "id"})) == "0.5"
    failed = tracer("id", (0,), {}, {"id": "id"})
    assert isinstance(traced_error(failed), ZeroDivisionError)


def test_an_untraced_message_looks_like_an_ignored_one(app):
    @app.task(shared=False)
    def ignored():
        raise Ignore

    real, ours = eager_tracer(ignored)("id", (), {}, {}), untraced()
    assert real.info.state == ours.info.state == states.IGNORED
    assert (real.retval.type, real.retval.internal) == (ours.retval.type, ours.retval.internal)


def test_a_result_takes_its_state_from_read_meta(app):
    class Known(ResultWithFallback):
        def read_meta(self):
            return {"status": states.SUCCESS, "result": 7}

    result = Known("id", app=app)
    assert (result.settled, result.state, result.settled) == (False, states.SUCCESS, True)
    assert result.get() == 7


def test_a_task_and_its_request_can_be_made_the_current_ones(app):
    task = app.task(shared=False, name="task")(_nothing)
    with running(task, Context(id="mine")):
        assert (app.current_task.name, task.request.id) == ("task", "mine")
    assert (app.current_task, task.request.id) == (None, None)


def test_calling_a_task_keeps_its_request(app):
    @app.task(shared=False, bind=True, base=PatchedTask)
    def own_id(self):
        return self.request.id

    with running(own_id, Context(id="mine")):
        assert own_id() == "mine"


def test_a_retry_of_an_eager_request_is_counted_but_not_published(app):
    sent = []

    class Recording(PatchedTask):
        def apply_async(self, *args, **options):
            sent.append(options)

        apply = apply_async

    task = app.task(shared=False, base=Recording)(_nothing)
    request = Context(id="mine", args=(), kwargs={}, retries=1, called_directly=False)
    with running(task, request), pytest.raises(Retry) as raised:
        task.retry(countdown=7)
    options = raised.value.sig.options
    assert (options["retries"], options["countdown"], sent) == (2, 7, [])
    assert not request.is_eager


@pytest.mark.parametrize("inline", [True, False])
def test_an_errback_is_sent_and_not_called_if_its_checker_is_a_partial(app, inline):
    seen = []

    @app.task(shared=False, apply_async=lambda *args, **options: seen.append("sent"))
    def errback(request, error, traceback):
        seen.append("called")

    if not inline:
        never_call_inline(type(errback._get_current_object()))
    request = Context(id="failed", errbacks=[errback.s()], delivery_info={})
    app.backend.mark_as_failure("failed", ValueError(), request=request)
    assert seen == ["called" if inline else "sent"]


def test_a_worker_assigns_each_tasks_tracer_to_it(app):
    class Wrapping(Traced, app.Task):
        def wrap_tracer(self, tracer):
            return lambda *message: ("wrapped", traced_result(tracer(*message)))

    task = app.task(shared=False, base=Wrapping)(_nothing)
    consumer = SimpleNamespace(app=app, strategies={}, hostname="host")
    for each in app.tasks.values():
        each.start_strategy = lambda *_: None
    Consumer.update_strategies(consumer)
    assert task.__trace__("id", (), {}, {"id": "id"}) == ("wrapped", "None")


def test_the_tracer_asks_for_the_backend_after_the_body_and_stores_after_the_links(app):
    order = []

    class Recording:
        def __getattr__(self, name):
            return getattr(app.backend, name)

        def mark_as_done(self, *args, **options):
            order.append("stored")

    @app.task(shared=False, bind=True)
    def first(self):
        self.backend = Recording()

    link = app.task(shared=False, apply_async=lambda *args, **options: order.append("linked"))(
        _nothing
    )
    worker_tracer(first, "host")("id", (), {}, {"id": "id", "callbacks": [link.s()]})
    assert order == ["linked", "stored"]


def _nothing(*args):
    pass
