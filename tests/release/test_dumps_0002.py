"""A store and a broker that the second release left, with every feature in use, still work."""

import contextlib
import subprocess
import sys

import pytest

from celery_durable import executions, migrations, send_event
from tests.release import dumps
from tests.release.test_dumps import finish_the_shop
from tests.release.workload_0002 import MANY, VALUES, DeclinedError, Mall
from tests.support.databases import DATABASES
from tests.support.nodes import ROOT

FOLDER = dumps.folder_of("0002")
RESULTS = {
    **dict.fromkeys(("export-1", "export-2", "export-3", "lock-1", "lock-2"), "proceed"),
    **dict.fromkeys(("call-1", "call-2"), "called"),
    "mapper": ["member"] * 5,
    "branches": ["second", "third", "first"],
    "replaced": ["heir"],
    "replaced_by_canvas": [["heir"], "plain"],
    "sorter": [MANY - 1, 5, 0],
    "held": "held",
    "labelled": True,
    "payer": True,
    "values": [VALUES, 51, "KeyError('card')"],
    "by-link": "link",
}


@pytest.fixture(params=[f"{kind}-{variant}" for kind in DATABASES for variant in dumps.KEYS])
def mall(request, new_database):
    kind, variant = request.param.split("-")
    url = new_database(kind)
    dumps.load(url, (FOLDER / f"{request.param}.sql").read_text(encoding="utf-8"))
    with contextlib.closing(Mall(url, durable_encryption_keys=dumps.KEYS[variant])) as mall:
        migrations.migrate(app=mall.app)
        mall.messages = dumps.read_messages(FOLDER / f"{request.param}.json")
        yield mall


def results_of(task):
    return [each.result for each in reversed(executions.list(task=f"mall.{task}"))]


def test_every_execution_runs_to_its_end_and_repeats_no_step(mall):
    deliver_the_messages(mall)
    assert [each.id for each in executions.list(labels={"order.user": 7, "stage": "packed"})] == [
        "labelled"
    ]
    heard = last_output_of("speaker")
    assert mall.ask("answered") == "the first answer"
    mall.drain()
    held_back = {name: mall.get(name).status for name in ("export-3", "lock-2", "call-2")}
    assert held_back == {"export-3": "pending", "lock-2": "waiting", "call-2": "waiting"}

    mall.tasks["digest"].delay("ada", 3)
    mall.tasks["gather"].delay(3)
    mall.tasks["once"].delay("bob")
    for event_id in ("add-0", "add-last"):  # The first is a repeat.
        send_event("add", MANY, to=mall.tasks["cart"].s("ada"), event_id=event_id)
    for number in range(5):
        send_event("member", {"number": number})
    for name in ("third", "first", "verdict", "proceed"):
        send_event(name)
        mall.drain()
    finish_the_shop(mall)

    assert {name: mall.get(name).result for name in RESULTS} == RESULTS
    assert repr(mall.get("values").result[0][1:]) == repr(VALUES[1:])
    merged = {task: results_of(task) for task in ("digest", "gather", "once", "rebuild")}
    assert merged == {"digest": [3], "gather": [[1, 2, 3]], "once": ["ada"], "rebuild": [None, 2]}
    assert results_of("cart") == ["open", [*range(MANY + 1)], "from the outbox"]
    assert sorted(each for each in results_of("echo") if type(each) is int) == [1, 2, 3, 4, 5]
    assert [each.value for each in executions.follow("speaker", after=heard.cursor)] == ["at last"]
    with pytest.raises(DeclinedError, match="declined with 2"):
        mall.ask("unanswered")
    unsuccessful = [each for each in executions.list(limit=1000) if each.status != "completed"]
    assert sorted((each.task, each.status) for each in unsuccessful if each.task != "work") == [
        ("mall.detour", "failed"),
        ("mall.rebuild", "cancelled"),
    ]
    begun_only_now = ("pending", "running", "delayed", "export-2", "export-3")
    assert mall.ran == dict.fromkeys((*begun_only_now, "released", "detour undone"), 1)


def deliver_the_messages(mall):
    """With no sweep, which would make up for any that are not understood."""
    mall.queue.extend(mall.messages)
    while mall.queue:
        mall.deliver(mall.queue.popleft())
    assert set(results_of("echo")) >= {"start", "bare", "link", 1, 2, 3, 4, 5}
    assert mall.get("undispatched").result == "stored"


def last_output_of(execution_id):
    output = executions.follow(execution_id)
    first, second = next(output), next(output)
    assert (first.value, second.value, second.step) == (VALUES[0], "from a step", "speak")
    return second


def test_the_dumps_are_never_written_over():
    command = [sys.executable, "-m", "tests.release", "--dumps"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, "never change" in done.stderr) == (1, True)
