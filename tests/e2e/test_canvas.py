"""Canvases on each broker and result backend, started by one worker and resumed by another."""

import uuid

import pytest
from celery import chain, chord, group
from celery.exceptions import ChordError, TaskRevokedError

from celery_durable import executions, send_event
from tests.e2e.celery_tasks import gated, gated_late, note, note_error, replaced
from tests.support.statuses import until_status
from tests.support.waiting import until

MATRIX = [
    (broker, backend)
    for broker in ("redis", "rabbitmq")
    for backend in ("redis", "database", "rpc", "none")
]


@pytest.fixture(scope="module", params=MATRIX, ids="-".join)
def kinds(request):
    return request.param


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def broker_kind(kinds):
    return kinds[0]


@pytest.fixture(scope="module")
def backend_kind(kinds):
    return kinds[1]


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.celery_tasks"]


@pytest.fixture(scope="module")
def worker_options():
    return {"pool": "solo"}


def test_every_canvas_continues_once_on_another_worker(celery_setup, backend_kind, effects, ref):
    parked = []

    def member(*args, task=gated, **options):
        parked.append(str(uuid.uuid4()))
        return task.s(*args, ref).set(task_id=parked[-1], **options)

    def noting(name):
        return note.s(ref, name)

    alone = member(1, link=noting("link")).delay()
    failing = gated.apply_async((1, f"{ref}-fails"), link_error=note_error.s(ref))
    chained = chain(note.s(1, ref, "head"), member(task=gated_late), noting("tail")).delay()
    ending = chain(member(1), gated.s(ref, waits=0)).delay()
    grouped = group(member(10), note.s(5, ref, "sibling")).delay()
    giving_way = chain(replaced.s(ref), noting("after its replacement")).delay()
    cancelled = chain(gated.s(1, "never").set(task_id=ref), noting("never")).delay()
    chords = backend_kind in ("redis", "database")
    if chords:
        header = [member(20), note.s(7, ref, "part"), member(30) | gated.s(ref, waits=0)]
        joined = chord(header, noting("body")).delay()
        broken = chord([gated.s(1, f"{ref}-fails"), member(1)], noting("never")).delay()
        parked.append(broken.parent.results[0].id)
    for execution_id in (*parked, failing.id, ref):
        until_status(execution_id, "waiting")
    assert alone.state == "WAITING"
    until(
        lambda: any(each.args == [40, ref] for each in executions.list("waiting", gated)),
        "the replacement to wait",
    )

    if backend_kind == "database":
        celery_setup.worker.wait_for_log("gated is in a chord")

    celery_setup.worker.stop()
    send_event("go", {"ref": ref})
    send_event("go", {"ref": f"{ref}-fails", "fail": True})
    celery_setup.app.control.revoke(ref)
    celery_setup.worker.start()

    assert alone.get(timeout=30) == 2
    assert len({entry["pid"] for entry in effects.entries(alone.id, "pass")}) == 2
    with pytest.raises(ValueError, match="told to fail"):
        failing.get(timeout=30)
    assert ending.get(timeout=30) == 3
    expected = {"link": 2, "head": 1, "tail": 2, "sibling": 5}
    expected |= {"in its place": 3, "after its replacement": [3, 41]}
    expected["errback"] = ["ValueError('told to fail')", [1, f"{ref}-fails"]]
    if backend_kind != "none":
        assert chained.get(timeout=30) == 2
        assert giving_way.get(timeout=30) == [3, 41]
        assert [result.get(timeout=30) for result in grouped.results] == [11, 5]
        with pytest.raises(TaskRevokedError):
            # Not through the handle, which would raise its parent's error anyway.
            celery_setup.app.AsyncResult(cancelled.id).get(timeout=30)
    if chords:
        assert joined.get(timeout=30) == [21, 7, 32]
        with pytest.raises((ChordError, ValueError), match="told to fail"):
            broken.get(timeout=30)
        expected |= {"part": 7, "body": [21, 7, 32]}
    for name in expected:
        effects.wait_for(ref, name)
    # The one process takes messages in order, so any repeat has run before this does.
    note.delay(None, f"{ref}-last", "last")
    effects.wait_for(f"{ref}-last", "last")
    noted = [(entry["name"], entry["value"]) for entry in effects.entries(ref)]
    own = ("pass", "task_revoked")
    assert sorted(item for item in noted if item[0] not in own) == sorted(expected.items())
