"""What the library relies on in the `Request` of a worker's main process."""

import contextlib
from types import SimpleNamespace

import pytest
from billiard.einfo import ExceptionInfo
from celery.exceptions import WorkerLostError
from celery.worker import state
from celery.worker.request import create_request_cls

from celery_durable.runtime.compat.requests import Requeue
from celery_durable.runtime.transport.messages import HEADER, MONITORED, REVOKED
from tests.support.rig import RiggedHarness

GIVEN_BACK = [("rejected", True)]


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness("memory://", result_backend="cache+memory://")) as rig:
        yield rig


def receive(rig, task=None, eventer=None, **headers):
    """A request as a worker builds it. Its `answers` are what the broker is told."""
    task, answers = task or rig.task(lambda ctx: 1), []
    pool = SimpleNamespace(apply_async=None)
    request = create_request_cls(task.Request, task, pool, "host", eventer, app=rig.app)(
        SimpleNamespace(delivery_info={}, properties={}),
        headers={"id": "one", "task": task.name, **headers},
        body=((), {}, {}),
        decoded=True,
        app=rig.app,
        eventer=eventer,
        on_ack=lambda *_: answers.append("acknowledged"),
        on_reject=lambda logger, errors, requeue: answers.append(("rejected", requeue)),
    )
    request.answers = answers
    return request


def raised(error):
    try:
        raise error
    except BaseException:
        return ExceptionInfo()


def test_a_hint_is_acknowledged_when_accepted_and_an_only_copy_when_done(rig):
    hint, only_copy = receive(rig, **{HEADER: {}}), receive(rig)
    for request in (hint, only_copy):
        request.on_accepted(1, 0)
    assert (hint.answers, only_copy.answers) == (["acknowledged"], [])

    only_copy.on_success((False, "1", 0.1))

    assert only_copy.answers == ["acknowledged"]


@pytest.mark.parametrize("kind", ["start", "event"])
@pytest.mark.parametrize(
    "end",
    [
        lambda request: request.on_success((False, None, None)),
        lambda request: request.on_success((True, raised(Requeue()), 0.1)),
        lambda request: request.on_failure(raised(WorkerLostError())),
        lambda request: request.on_timeout(False, 5),
    ],
    ids=["a killed greenlet", "a requeue", "a dead child", "a hard time limit"],
)
def test_the_only_copy_goes_back_to_the_broker_and_no_failure_is_stored_after(rig, kind, end):
    request = receive(rig, rig.app.tasks["celery_durable.send_event"] if kind == "event" else None)
    request.on_accepted(1, 0)

    end(request)

    assert (request.answers, request in state.active_requests) == (GIVEN_BACK, False)
    assert rig.app.backend.get_state("one") == "PENDING"


def test_an_eta_and_an_expiry_can_be_taken_off_a_request(rig):
    request = receive(rig, eta="2100-01-01T00:00:00+00:00", expires="2000-01-01T00:00:00+00:00")
    assert (request.eta, request.expires) == (None, None)


@pytest.mark.parametrize("by", ["id", "stamp", None])
def test_a_worker_keeps_its_revokes_in_its_state(rig, monkeypatch, by):
    monkeypatch.setattr(state, "revoked", {"one"} if by == "id" else set())
    monkeypatch.setattr(state, "revoked_stamps", {"batch": ["7"]} if by == "stamp" else {})
    request = receive(rig, stamped_headers=["batch"], stamps={"batch": "7"})
    assert (request.revoked(), request.request_dict[REVOKED]) == (False, by is not None)


def test_terminating_a_request_can_be_made_to_stop_only_its_process(rig):
    request, stopped = receive(rig), []
    request.on_accepted(41, 0)

    request.terminate(SimpleNamespace(terminate_job=lambda *job: stopped.append(job)), "KILL")

    assert (stopped, rig.app.backend.get_state("one")) == ([(41, 9)], "PENDING")


@pytest.mark.parametrize(("groups", "wanted"), [(None, True), (["worker"], False)])
def test_a_request_knows_whether_its_worker_sends_task_events(rig, groups, wanted):
    eventer = rig.app.events.Dispatcher(rig.app.connection(), groups=groups)
    assert receive(rig, eventer=eventer).request_dict[MONITORED] is wanted
