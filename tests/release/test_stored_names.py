"""A task may store the library's own objects, so their classes keep the released names."""

import pickle
import re
from contextlib import closing

import pytest

from celery_durable import errors, executions, send_event
from celery_durable.backends.reads.executions import get_execution
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig():
    with closing(RiggedHarness("memory://")) as rig:
        yield rig


def test_objects_in_a_result_are_stored_under_their_released_names_and_come_back(rig):
    failed = rig.run(rig.task(lambda ctx: ctx.step("divide", divmod, 1, 0)))
    waiting = rig.run(rig.task(lambda ctx: ctx.wait_for_event("never", "never")))
    given = [rig.get(failed).steps, rig.get(waiting).waiting_for, executions.explain(failed)]
    result = rig.run(rig.task(lambda ctx: [ctx.wait_for_event("go", "go"), *given]))
    send_event("go")
    rig.drain()

    stored = get_execution(rig.store, result.id).result
    assert set(re.findall(r'"class":"celery_durable\.(.+?)"', stored)) == {
        "core.events:Event",
        "core.failures:ErrorInfo",
        "core.states:Status",
        "core.states:StepStatus",
        "insight.findings:Explanation",
        "insight.findings:Finding",
        "runtime.views:Step",
        "runtime.views:Wait",
    }
    event, *others = rig.get(result).result
    assert (event.name, others) == ("go", given)


def test_errors_are_stored_under_their_released_module():
    modules = {getattr(errors, name).__module__ for name in errors.__all__}
    assert modules == {"celery_durable.errors"}


def test_a_result_that_an_application_pickled_is_found_under_its_released_name(rig):
    for result in (rig.task(lambda ctx: None).delay(), send_event.delay("go")):
        released = f"ccelery_durable.runtime.results\n{type(result).__name__}\n."
        assert pickle.loads(released.encode()) is type(result)


def test_a_pickled_error_names_no_class_that_the_release_lacks(rig):
    values = rig.store.values
    replayed = values.load_failure(values.dump_failure(ValueError("declined", object())))
    for error, classes in [
        (replayed, {b"celery_durable.core.failures\nUnstored"}),
        (rig.store.diagnose(OSError()), {b"celery_durable.errors\nStoreUnavailableError"}),
    ]:
        pickled = pickle.dumps(error, protocol=0)
        assert set(re.findall(rb"celery_durable[\w.]+\n\w+", pickled)) == classes
        assert repr(pickle.loads(pickled)) == repr(error)
