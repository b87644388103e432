"""What a worker's main process does with the pool's answers and with remote commands."""

import contextlib
from types import SimpleNamespace

import pytest
from celery.exceptions import WorkerShutdown
from celery.worker.control import Panel
from celery.worker.request import create_request_cls

from celery_durable.runtime import shutdown
from tests.support.rig import Rig


@pytest.mark.parametrize("kind", ["start", "event"])
def test_the_only_copy_goes_back_to_the_broker_when_its_greenlet_is_killed(kind):
    with contextlib.closing(Rig("memory://")) as rig:
        tasks = {
            "start": rig.task(lambda ctx: 1),
            "event": rig.app.tasks["celery_durable.send_event"],
        }
        task, answers = tasks[kind], []
        pool = SimpleNamespace(apply_async=None)
        request = create_request_cls(task.Request, task, pool, "host", None, app=rig.app)(
            SimpleNamespace(delivery_info={}, properties={}),
            headers={"id": "plain", "task": task.name},
            body=((), {}, {}),
            decoded=True,
            app=rig.app,
            on_ack=lambda *_: answers.append("acknowledged"),
            on_reject=lambda logger, errors, requeue: answers.append(("rejected", requeue)),
        )
        request.on_accepted(1, 0)

        request.on_success((False, None, None))  # As the gevent and eventlet pools report it.

    assert answers == [("rejected", True)]


def test_the_shutdown_command_makes_passes_hand_over(monkeypatch):
    monkeypatch.setattr(shutdown, "_flag", None)
    shutdown.prepare()

    with pytest.raises(WorkerShutdown):
        Panel.data["shutdown"](None)

    assert shutdown.is_draining()
