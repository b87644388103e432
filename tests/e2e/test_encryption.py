"""All that a real worker logs, and all that passes through Redis, with encryption keys set."""

import base64
import json
import re
import threading
from functools import partial

import pytest
import redis
from celery.events.state import State

from celery_durable import executions, send_event
from celery_durable.cli import worker_keys
from tests.cli.conftest import Cli
from tests.support import private_tasks
from tests.support.encryption import id_of
from tests.support.private_tasks import KEY_A, KEY_B, MARK
from tests.support.statuses import step_statuses, until_broker_is_empty, until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")

STRANGE_KEY = "C" * 43
TASKS = "--include=tests.e2e.private_tasks"


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def backend_kind():
    return "none"


@pytest.fixture(scope="module")
def task_modules():
    return []


@pytest.fixture(scope="module")
def celery_settings():
    return {
        "durable_encryption_keys": [KEY_A, KEY_B],
        "durable_redeliver_after": "2s",
        "worker_send_task_events": True,
        "task_send_sent_event": True,
    }


@pytest.fixture(scope="module")
def worker_options():
    return {"args": ["--loglevel=DEBUG", TASKS]}


@pytest.fixture(scope="module")
def tasks(shared_deployment):
    return private_tasks.define(shared_deployment.app)


class Traffic:
    """Each command that Redis is given."""

    def __init__(self):
        self.commands = []

    def bodies(self):
        found = re.findall(r'"body": "([\w+/=]+)"', "\n".join(self.commands))
        return [base64.b64decode(body).decode() for body in found]

    def text(self):
        return "\n".join([*self.commands, *self.bodies()])

    def tasks(self):
        """As Flower has them."""
        state = State()
        for body in map(json.loads, self.bodies()):
            for event in body if isinstance(body, list) else [body]:
                if isinstance(event, dict) and event.get("type", "").startswith("task-"):
                    state.event({"clock": 0, **event, "local_received": event["timestamp"]})
        return state.tasks


@pytest.fixture
def traffic(celery_broker):
    seen = Traffic()

    def listen():
        while (command := monitor.next_command()["command"]) != "ECHO end":
            seen.commands.append(command)

    with redis.Redis.from_url(celery_broker.url) as client, client.monitor() as monitor:
        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        yield seen
        client.echo("end")
        listener.join(30)


def reach(execution_id, status, key=None):
    if key:
        until(lambda: key in step_statuses(execution_id), f"{execution_id} to reach {key}")
    until_status(execution_id, status)


def around(text, word):
    return re.findall(f".{{0,200}}{re.escape(word)}.{{0,40}}", text)


def test_no_value_is_in_a_message_or_a_log_line(celery_worker, deployment, tasks, traffic):
    private_tasks.run_all(tasks, reach)
    ends = {"paid": "SUCCESS", "failed": "FAILURE", "cancelled": "REVOKED", "bad-card": "FAILURE"}

    def monitors_have_the_ends():
        seen = traffic.tasks()
        return all(id_ in seen and seen[id_].state == state for id_, state in ends.items())

    until(monitors_have_the_ends, "monitors to hear of each end")
    until(lambda: executions.list(task=tasks.triggered, status="completed"), "a trigger")
    inspect = deployment.app.control.inspect(timeout=30, limit=1)
    assert "durable_encryption_keys" in str(inspect.conf())
    assert all([inspect.report(), inspect.stats(), inspect.active()])

    logs = celery_worker.logs()
    for secret in (MARK, KEY_A.rstrip("=")):
        assert around(traffic.text(), secret) == []
        assert around(logs, secret) == []
    shown = traffic.tasks()["failed"]
    assert (shown.name, shown.args) == (tasks.failing.name, "(<encrypted>)")
    assert shown.exception == "ValueError(<encrypted>)"
    assert "[failed] raised unexpected: ValueError(<encrypted>)" in logs
    assert re.search(r'private_tasks.py", line \d+, in refuse\nValueError: <encrypted>', logs)
    assert executions.get("paid").result["card"] == f"{MARK}-payload"


def test_a_plain_producers_arguments_go_no_further(deployment, tasks, traffic):
    app = deployment.app
    app.send_task(tasks.retrying.name, (f"{MARK}-bare",), task_id="bare")
    app.send_task(send_event.name, ("private.card", {"number": MARK}), task_id="bare-event")

    def have_ended():
        seen = traffic.tasks()
        return all(id_ in seen and seen[id_].ready for id_ in ("bare", "bare-event"))

    until(have_ended, "monitors to hear of both ends")
    assert executions.get("bare").result == f"{MARK}-bare-again"
    by_the_worker = [body for body in traffic.bodies() if '"task-sent"' not in body]
    assert [body for body in by_the_worker if '"task-' in body and MARK in body] == []
    lines = deployment.workers[0].logs().splitlines()
    assert [line for line in lines if MARK in line and "TaskPool: Apply" not in line] == []


def test_messages_outlast_a_worker_with_the_wrong_key(celery_worker, deployment, tasks):
    tasks.order.apply_async(("early",), task_id="parked")
    reach("parked", "waiting", "paid")
    celery_worker.stop()
    tasks.retrying.apply_async(("hinted",), task_id="hinted")
    deployment.app.send_task(tasks.retrying.name, ("bare",), task_id="only-copy")
    send_event.delay("private.paid", {"who": "early"})

    wrong = deployment.add_worker(args=[TASKS], settings={"durable_encryption_keys": [STRANGE_KEY]})
    wrong.start(wait=False)
    until(lambda: "durable_encryption_keys has only" in wrong.logs(), "it to name the setting")
    wrong.stop()
    assert executions.get("hinted").status == "pending"

    celery_worker.start()
    assert until_status("hinted", "completed").result == "hinted-again"
    assert until_status("only-copy", "completed").result == "bare-again"
    assert until_status("parked", "completed").result == {"who": "early"}
    until_broker_is_empty(deployment.broker)


def test_rekey_beside_a_live_worker(celery_worker, deployment, tasks, monkeypatch):
    app, cli = deployment.app, Cli(deployment.app)
    # With one answer in, no time need pass for others.
    monkeypatch.setattr(app.control, "inspect", partial(app.control.inspect, limit=1))
    monkeypatch.setattr(worker_keys, "REPLY_SECONDS", 30)
    monkeypatch.setitem(app.conf, "durable_encryption_keys", [STRANGE_KEY, KEY_A])
    assert f"in {celery_worker.hostname()}. Deploy it" in cli("rekey", code=1).stderr

    app.conf.durable_encryption_keys = [KEY_B, KEY_A]
    ids = {who: tasks.order.delay(who).id for who in map("rotated-{}".format, range(10))}
    app.conf.durable_encryption_keys = [KEY_A, KEY_B]
    done = cli.json("rekey")
    assert (list(done["rewritten"]), done["droppable"]) == ([id_of(KEY_B)], [id_of(KEY_B)])

    app.conf.durable_encryption_keys = [KEY_A]
    for who, id_ in ids.items():
        send_event("private.paid", {"who": who}, to=id_)
    assert [until_status(id_, "completed").result["who"] for id_ in ids.values()] == list(ids)
