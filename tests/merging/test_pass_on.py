"""The way out for the events that an execution which has ended still holds."""

import pytest

from celery_durable import Unique, UsageError, executions, send_event
from celery_durable.backends.merges import mail
from celery_durable.testing.faults import Crash
from tests.support.merging import runs_of


def consumer(rig, booked, reads="stream"):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        stream = ctx.listen("items", "add") if reads == "stream" else None
        for turn in range(99):
            event = stream.next() if stream else ctx.wait_for_event(f"item-{turn}", "add")
            if event.payload == "bad":
                raise ValueError("bad")
            ctx.step(f"book-{turn}", booked.append, event.payload)

    return task


def add(rig, task, *items):
    sent = [send_event("add", it, to=task.s(1), event_id=it, app=rig.app) for it in items]
    rig.drain()
    return sent[0]["execution_id"]


def explained(rig, execution_id):
    return str(executions.explain(execution_id, app=rig.app))


@pytest.mark.parametrize(("reads", "few"), [("stream", mail.FEW), ("waits", 1)])
def test_what_a_failure_stranded_goes_to_the_successor_once(rig, monkeypatch, reads, few):
    monkeypatch.setattr(mail, "FEW", few)
    task = consumer(rig, booked := [], reads)
    failed = add(rig, task, "a", "bad", "b", "c")
    assert "retry` resumes it" in explained(rig, failed)
    successor = add(rig, task, "d")
    with pytest.raises(UsageError, match=rf"{successor}.*executions\.pass_on"):
        executions.retry(failed, app=rig.app)
    said = explained(rig, failed)
    assert (successor in said, "celery durable pass-on" in said) == (True, True)
    assert not any(it in said for it in ("Retry it", "resumes it", "a retry can"))

    assert [executions.pass_on(failed, app=rig.app) for _ in range(2)] == [2, 0]
    assert add(rig, task, "b") == successor
    add(rig, task, "e")
    assert booked == ["a", "d", "b", "c", "e"]
    assert "unread" not in explained(rig, failed)


@pytest.mark.parametrize("reads", ["stream", "waits"])
def test_no_retry_reads_what_was_passed_on(memory_rig, monkeypatch, reads):
    monkeypatch.setattr(mail, "FEW", 1)
    rig, booked = memory_rig, []
    task = consumer(rig, booked, reads)
    first = add(rig, task, "bad", "a", "b")
    assert executions.pass_on(first, app=rig.app) == 2
    rig.drain()
    [heir] = [run.id for run in runs_of(rig, task) if run.id != first]
    executions.cancel(heir, app=rig.app)
    rig.drain()
    if reads == "stream":  # Its turns still have their copies.
        with pytest.raises(UsageError, match="passed on"):
            executions.retry(first, app=rig.app)
        assert "cannot be retried" in explained(rig, first)
    else:
        executions.retry(first, app=rig.app)
        rig.drain()
    assert booked == ["a", "b"]


def test_only_a_unique_execution_that_has_ended_passes_events_on(memory_rig):
    rig = memory_rig
    with pytest.raises(UsageError, match="is waiting"):
        executions.pass_on(add(rig, consumer(rig, []), "a"), app=rig.app)
    plain = rig.task(lambda ctx: None).delay()
    rig.drain()
    with pytest.raises(UsageError, match="not Unique"):
        executions.pass_on(plain.id, app=rig.app)


def test_what_a_dead_worker_has_read_is_not_passed_on(memory_rig):
    class Fatal(list):
        def append(self, item):
            super().append(item)
            if item == "b":
                raise Crash

    rig, booked = memory_rig, Fatal()
    task = consumer(rig, booked)
    first = add(rig, task, "a")
    with pytest.raises(Crash):
        add(rig, task, "b")
    executions.cancel(first, app=rig.app)
    rig.advance("10m")
    assert (rig.get(first).status, booked) == ("cancelled", ["a", "b"])
    assert executions.pass_on(first, app=rig.app) == 0
