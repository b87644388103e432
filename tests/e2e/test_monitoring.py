"""What `AsyncResult` and Celery's event stream, which Flower reads, show of an execution."""

import contextlib
import itertools
from collections import defaultdict

import pytest
from celery.events.state import State

from celery_durable import executions, send_event
from tests.e2e import tasks
from tests.support.statuses import until_state
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module")
def celery_settings():
    return {"worker_send_task_events": True}


class Monitor:
    """Folds events into states with the class that Flower uses."""

    def __init__(self):
        self.connection = None
        self.state = State()
        self.listening = False
        self._seen = defaultdict(list)

    def on_event(self, event):
        self.listening = True
        if event["type"].startswith("task-"):
            self.state.event(event)
            self._seen[event["uuid"]].append(self.state.tasks[event["uuid"]].state)

    def poll(self):
        with contextlib.suppress(TimeoutError):
            while True:
                self.connection.drain_events(timeout=0.05)

    def states(self, task_id):
        self.poll()
        shown = [state for state in self._seen[task_id] if state not in ("PENDING", "RECEIVED")]
        return [state for state, _ in itertools.groupby(shown)]

    def until_shown(self, task_id, state):
        until(lambda: self.states(task_id)[-1:] == [state], f"the event stream to show {state}")


@pytest.fixture
def monitor(celery_setup):
    app, monitor = celery_setup.app, Monitor()
    with app.connection() as connection, app.events.default_dispatcher() as dispatcher:
        receiver = app.events.Receiver(connection, handlers={"*": monitor.on_event})
        with receiver.consumer_context(wakeup=False) as (monitor.connection, _, _):

            def hears_a_probe():
                dispatcher.send("probe")
                monitor.poll()
                return monitor.listening

            until(hears_a_probe, "the monitor to listen")
            yield monitor


def test_async_result_follows_an_execution_through_a_wait_and_a_sleep(effects):
    result = tasks.wait_work_sleep.delay("1h")
    until_state(result, "WAITING")
    assert not result.ready()

    send_event.delay("go", to=result.id)
    effects.wait_for(result.id, "work")
    assert result.state == "STARTED"

    effects.open_gate(result.id, "work")
    until_state(result, "SLEEPING")
    assert not result.ready()


def test_the_event_stream_follows_an_execution_to_its_result(monitor, effects):
    result = tasks.wait_work_sleep.delay("1500ms")
    effects.open_gate(result.id, "work")
    monitor.until_shown(result.id, "WAITING")

    send_event.delay("go", to=result.id)

    monitor.until_shown(result.id, "SUCCESS")
    states = monitor.states(result.id)
    assert states[-5:] == ["WAITING", "STARTED", "SLEEPING", "STARTED", "SUCCESS"]
    row = monitor.state.tasks[result.id]
    assert row.name == tasks.wait_work_sleep.name
    assert "1500ms" in row.args
    assert row.result == "'rested'"


def test_the_event_stream_shows_a_cancelled_execution_as_revoked(monitor):
    result = tasks.wait_work_sleep.delay("1h")
    monitor.until_shown(result.id, "WAITING")

    executions.cancel(result.id)

    monitor.until_shown(result.id, "REVOKED")
