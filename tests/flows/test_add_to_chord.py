"""`self.add_to_chord`: the chord waits for just those members that were started."""

import contextlib
import uuid
from unittest import mock

import pytest
from celery import chord
from celery.backends.redis import RedisBackend

from celery_durable import IdempotencyConflictError, executions
from celery_durable.runtime.compat.replacing import Additions
from celery_durable.runtime.transport.couriers import NoAnswerError
from celery_durable.testing import harness
from celery_durable.testing.faults import Crash
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(redis_server, monkeypatch):
    monkeypatch.setattr(RedisBackend, "ResultConsumer", mock.Mock())  # Nobody waits for a result.
    monkeypatch.setattr(harness, "Results", lambda app: RedisBackend(app=app, url=redis_server.url))
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


@pytest.fixture
def member(rig):
    return rig.task(lambda ctx, n: ctx.sleep("nap", "1h") or n)


def ends_of(rig, adder, member):
    """What the body, or its errback, hears from a chord of `adder` and one other member."""
    heard = []
    note = rig.task(lambda ctx, value: heard.append(value))
    chord([adder.s(), member.s(0)], note.s().on_error(note.si("failed"))).delay()
    rig.drain()
    assert heard == []
    rig.advance("1h")
    return heard


def after_count(monkeypatch, action):
    count = Additions.count
    monkeypatch.setattr(Additions, "count", lambda *args: (count(*args), action()))


@pytest.mark.parametrize("cause", ["cancel", "failure"])
def test_the_chord_fails_if_a_counted_member_is_never_started(rig, member, monkeypatch, cause):
    @rig.task(bind=True)
    def adder(self, ctx):
        own_id = ctx.execution_id
        self.add_to_chord(member.s(1))
        if cause == "cancel":
            after_count(monkeypatch, lambda: executions.cancel(own_id, app=rig.app))
        self.add_to_chord(member.s(2).set(countdown="never" if cause == "failure" else None))

    assert ends_of(rig, adder, member) == ["failed"]


def test_a_member_whose_id_is_taken_is_not_waited_for(rig, member):
    taken = member.delay(9).id

    @rig.task(bind=True)
    def adder(self, ctx):
        for task_id in ("new", "new", taken):
            with contextlib.suppress(IdempotencyConflictError):
                self.add_to_chord(member.s(1).set(task_id=task_id))
        ctx.sleep("nap", "1h")
        return 2

    assert [sorted(each) for each in ends_of(rig, adder, member)] == [[0, 1, 2]]


def test_a_member_with_a_random_id_is_counted_once_and_keeps_that_id(rig, member, monkeypatch):
    def lose_the_first_reply():
        if not rig.effect("count") and rig.ran["count"] == 1:
            raise NoAnswerError

    after_count(monkeypatch, lose_the_first_reply)

    @rig.task(bind=True)
    def adder(self, ctx):
        added = self.add_to_chord(member.s(1).set(task_id=str(uuid.uuid4())))
        ctx.sleep("nap", "2h")
        return rig.get(added.id).result

    heard = ends_of(rig, adder, member)
    rig.advance("2h")

    assert [sorted(each) for each in heard] == [[0, 1, 1]]


def test_a_retry_adds_new_members_and_not_those_of_earlier_tries(rig, member):
    @rig.task(bind=True)
    def adder(self, ctx):
        self.add_to_chord(member.s(10 + self.request.retries))
        self.add_to_chord(member.s(1))
        ctx.step("after", rig.effect, "after")
        if self.request.retries < 2:
            raise self.retry(countdown=0)
        rig.effect("pass")
        self.add_to_chord(member.s(20 + rig.ran["pass"]))  # A replay would make it another.
        ctx.sleep("nap", "1h")
        return 2

    assert [sorted(each) for each in ends_of(rig, adder, member)] == [[0, 1, 2, 10, 11, 12, 21]]
    assert rig.ran["after"] == 1


@pytest.mark.parametrize("in_chain", [False, True])
def test_a_plain_member_runs_at_most_once_as_in_celery(rig, member, in_chain):
    @rig.app.task(shared=False)
    def charge():
        if not rig.effect("charge") and rig.ran["charge"] == 1:
            raise Crash

    @rig.task(bind=True)
    def adder(self, ctx):
        self.add_to_chord(charge.s() | member.si(1) if in_chain else charge.s())

    result = chord([adder.s()], member.s()).delay()
    with pytest.raises(Crash):
        rig.drain()
    for _ in range(2):
        rig.advance("1h")

    assert (rig.ran["charge"], result.state) == (1, "FAILURE")
