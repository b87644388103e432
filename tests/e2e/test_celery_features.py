"""Revoking, options, plain producers, beat, routing and old chords, on real workers."""

import json
import subprocess
import sys
import time

import pytest
from celery import beat, chord
from celery.backends.base import KeyValueStoreBackend
from celery.exceptions import ChordError, SoftTimeLimitExceeded, TaskRevokedError

from celery_durable import executions, send_event
from celery_durable.backends.schema import executions as table
from celery_durable.runtime.runtime import runtime_of
from tests.e2e.celery_tasks import busy, gated, limited, note, widening
from tests.support.statuses import until_status
from tests.support.waiting import until, until_past

RESULT_EXPIRES = 2


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.celery_tasks"]


@pytest.fixture(scope="module")
def celery_settings():
    return {"result_expires": RESULT_EXPIRES}


@pytest.fixture
def plain_producer(deployment):
    """Runs code with an `app`, in a process that never imports this library."""

    def run(code):
        script = (
            "import json, sys; from celery import Celery; app = Celery()\n"
            f"app.conf.update(json.load(sys.stdin), imports=[])\n{code}\n"
            "assert 'celery_durable' not in sys.modules"
        )
        settings = json.dumps(deployment.settings)
        subprocess.run([sys.executable, "-c", script], input=settings, text=True, check=True)

    return run


def park(ref, **options):
    result = gated.apply_async((1, ref), task_id=ref, **options)
    until_status(ref, "waiting")
    return result


def test_add_to_chord_adds_once_across_replays_and_a_death(celery_setup, effects, ref):
    chord([widening.s(ref), note.s(4, ref, "sibling")], note.s(ref, "body")).delay()

    assert sorted(effects.wait_for(ref, "body")["value"]) == [0, 1, 2, 3, 4]
    assert sorted(effects.names(ref)) == ["added", "body", "died", "head", "lazy", "sibling"]


def test_inspect_shows_arguments_and_revoked_ids(celery_setup, effects, ref):
    inspect = celery_setup.app.control.inspect(timeout=30, limit=1)
    park(ref).revoke()
    simple, rich = busy.delay(7, "a", size=[1]).id, busy.delay("long " * 300, size={1}).id
    for execution_id in (simple, rich):
        effects.wait_for(execution_id, "work")

    [active], [revoked] = inspect.active().values(), inspect.revoked().values()
    for execution_id in (simple, rich):
        effects.open_gate(execution_id, "work")

    shown = {each["id"]: (each["args"], each["kwargs"]) for each in active}
    assert shown[simple] == ([7, "a"], {"size": [1]})
    assert shown[rich][0].startswith("('long long")
    assert shown[rich][1] == "{'size': {1}}"
    assert ref in revoked


def test_the_app_id_is_on_every_pass(celery_setup, effects, ref):
    result = park(ref, app_id="shop")
    send_event("go", {"ref": ref})
    result.get(timeout=30)

    assert [each["value"]["app_id"] for each in effects.entries(ref, "pass")] == ["shop"] * 2


def test_a_revoke_with_every_worker_offline_is_not_forgotten(celery_setup, effects, ref):
    result = park(ref)
    celery_setup.worker.stop()

    celery_setup.app.AsyncResult(ref).revoke()

    assert executions.get(ref).status == "cancelled"
    celery_setup.worker.start()
    effects.wait_for(ref, "task_revoked")
    assert send_event("go", {"ref": ref})["status"] == "unmatched"
    with pytest.raises(TaskRevokedError):
        result.get(timeout=30)
    assert effects.names(ref) == ["pass", "task_revoked"]


def test_a_caller_without_the_library_revokes_and_a_retry_gets_past_it(
    celery_setup, plain_producer, effects, ref
):
    park(ref)
    working = [busy.delay().id for _ in range(2)]
    for execution_id in working:
        effects.wait_for(execution_id, "work")

    plain_producer(
        f"app.control.revoke([{ref!r}, 'plain'])\n"
        f"app.control.revoke({working[0]!r}, terminate=True, signal='KILL')\n"
        f"app.control.broadcast('terminate', dict(signal='KILL', task_id={working[1]!r}))"
    )

    for execution_id in (ref, *working):
        effects.wait_for(execution_id, "task_revoked")
        assert executions.get(execution_id).status == "cancelled"
    assert [effects.names(one) for one in working] == [["work", "task_revoked"]] * 2
    executions.retry(ref)
    until_status(ref, "waiting")
    send_event("go", {"ref": ref})
    assert until_status(ref, "completed").result == 2


def test_a_retry_straight_after_a_revoke_is_not_cancelled_by_its_broadcast(celery_setup, ref):
    result = park(ref)
    celery_setup.worker.freeze()
    result.revoke()
    executions.retry(ref)
    celery_setup.worker.thaw()

    assert celery_setup.app.control.ping(timeout=30, limit=1)
    until_status(ref, "waiting")
    send_event("go", {"ref": ref})
    assert until_status(ref, "completed").result == 2


def test_a_producer_without_the_library_starts_later_and_sends(
    celery_setup, plain_producer, effects, ref
):
    before = time.time()
    plain_producer(
        f"app.send_task('gated', [1, {ref!r}], task_id={ref!r}, countdown=2, headers={{'a': 1}})\n"
        f"app.send_task('celery_durable.send_event', ['go', dict(ref={ref!r})], dict(to={ref!r}))"
    )

    assert until_status(ref, "completed").result == 2
    first = effects.wait_for(ref, "pass")
    assert first["time"] >= before + 2
    assert first["value"]["headers"]["a"] == 1


def test_beat_starts_one_execution_for_each_tick(celery_setup, ref):
    app = celery_setup.app
    app.conf.beat_schedule = {"often": {"task": "gated", "schedule": 0.05, "args": (1, ref)}}
    scheduler = beat.Scheduler(app)

    def ticked_twice():
        scheduler.tick()
        return scheduler.schedule["often"].total_run_count == 2

    until(ticked_twice, "beat to tick twice")

    started = [
        one.id for one in executions.list(task="gated") if ref in executions.get(one.id).args
    ]
    assert len(started) == 2
    for execution_id in started:
        until_status(execution_id, "waiting")


def test_a_chord_outlives_result_expires_or_warns_and_fails(celery_setup, effects, ref):
    result = chord([note.s(7, ref, "part"), gated.s(1, ref).set(task_id=ref)])(note.s(ref, "body"))
    until_status(ref, "waiting")
    effects.wait_for(ref, "part")
    until_past(time.time() + RESULT_EXPIRES + 0.5)

    send_event("go", {"ref": ref})

    if hasattr(KeyValueStoreBackend, "chord_expires"):
        assert result.get(timeout=30) == [7, 2]
    else:
        celery_setup.worker.wait_for_log("gated is in a chord")
        with pytest.raises(ChordError, match="has expired"):
            result.get(timeout=30)


def test_a_chord_that_has_expired_fails_and_says_why(celery_setup, ref):
    backend = celery_setup.app.backend
    result = chord([gated.s(1, ref).set(task_id=ref)])(note.s(ref, "body"))
    until_status(ref, "waiting")
    # As a month later: the execution is old, and Redis has let the chord go.
    store = runtime_of(celery_setup.app).store
    month = 31 * 24 * 3600 * 10**6
    aged = table.update().where(table.c.id == ref).values(created_at=table.c.created_at - month)
    store.work(lambda tx: tx.run(aged))
    backend.delete(backend.get_key_for_group(result.parent.id, ".s"))

    send_event("go", {"ref": ref})

    with pytest.raises(ChordError, match=r"has expired.*Raise result_"):
        result.get(timeout=30)
    assert executions.get(ref).status == "completed"


def test_a_revoked_member_fails_its_chord(celery_setup, ref):
    result = chord([note.s(7, ref, "part"), gated.s(1, ref).set(task_id=ref)])(note.s(ref, "body"))
    until_status(ref, "waiting")

    celery_setup.app.control.revoke(ref)

    with pytest.raises((ChordError, TaskRevokedError), match="revoked"):
        result.get(timeout=30)


def test_a_time_limit_applies_to_each_pass(celery_setup, effects):
    result = limited.delay()

    with pytest.raises(SoftTimeLimitExceeded):
        result.get(timeout=30)
    assert effects.names(result.id) == ["woke"]


def test_options_last_through_a_dispatcher_without_the_code_to_another_worker(
    celery_setup, deployment, effects, ref
):
    first, second, dispatcher = (
        deployment.add_worker(pool="solo", queues=["money"]),
        deployment.add_worker(pool="solo", queues=["money"]),
        deployment.add_worker(pool="solo", queues=["events"], settings={"imports": []}),
    )
    first.start(wait=False)
    dispatcher.start()
    signature = gated.s(1, ref, waits=2).set(queue="money", priority=3, task_id=ref)
    signature.stamp(batch="b-1")
    lineage = {"root_id": "root", "parent_id": "parent"}
    result = signature.apply_async(headers={"tenant": "acme"}, time_limit=50, **lineage)
    until_status(ref, "waiting")
    first.wait_for_log(f"gated[{ref}] is parked: waiting at 'go-0'")
    first.stop()
    second.start()

    for number in (2, 3):
        until_status(ref, "waiting")
        sent = send_event.apply_async(("go", {"ref": ref}), queue="events")
        assert sent.get(timeout=30)["matched"] == 1
        effects.wait_for(ref, "pass", number)

    assert result.get(timeout=30) == 2
    dispatcher.wait_for_log(f"send_event[{sent.id}] succeeded")
    passes = [entry["value"] for entry in effects.entries(ref, "pass")]
    assert [seen["hostname"] for seen in passes] == [first.hostname(), *[second.hostname()] * 2]
    expected = {**lineage, "routing_key": "money", "priority": 3, "timelimit": [50, None]}
    expected |= {"stamps": {"batch": "b-1"}, "args": [1, ref]}
    for seen in passes:
        assert {name: seen[name] for name in expected} == expected
        assert seen["headers"]["tenant"] == "acme"


def test_an_event_on_a_queue_that_nobody_consumes_is_delivered_with_a_warning(
    celery_setup, deployment, ref, monkeypatch
):
    result = park(ref)
    monkeypatch.setitem(deployment.app.conf, "durable_redeliver_after", "500ms")

    send_event.apply_async(("go", {"ref": ref}), queue="deserted")

    assert result.get(timeout=30) == 2
    celery_setup.worker.wait_for_log("No worker ran the task celery_durable.send_event")
