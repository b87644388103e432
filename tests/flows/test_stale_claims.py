"""A pass that only seems to be the first, or to hold its claim, repeats no recorded step."""

import itertools

import pytest

from celery_durable.backends.db.database import Tx
from celery_durable.core.engine import replay
from celery_durable.runtime.transport.messages import TOKEN_FIELD


@pytest.fixture
def order(rig):
    @rig.task
    def order(ctx):
        for key in ("reserve", "pay"):
            ctx.step(key, rig.effect, key)

    return order


# Elsewhere a checkpoint's reply comes while the row is still locked.
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize("late", [[1], [2], [1, 2]], ids=["claim", "checkpoint", "confirmation"])
def test_a_worker_frozen_while_a_reply_is_on_its_way_starts_no_step(rig, order, late, monkeypatch):
    result, run, replies = order.delay(), Tx.run, itertools.count(1)
    monkeypatch.setattr(replay, "FRESH_SECONDS", 30)  # Only a freeze takes so long.

    def freezing(*args, **values):
        rows, number = run(*args, **values), next(replies)
        if number in late:
            rig.skip("1m")
        if number == late[-1]:
            rig.drain()  # Another worker takes over, and finishes.
        return rows

    monkeypatch.setattr(Tx, "run", freezing)
    rig.deliver(rig.queue.popleft())

    assert rig.get(result).status == "completed"
    assert rig.ran == {"reserve": 1, "pay": 1}


def test_a_message_that_the_pool_gives_to_a_second_child_replays_the_first_ones_steps(
    rig, order, monkeypatch
):
    """The pool does that when a child dies before its acceptance has been read."""

    def die(*_):
        raise SystemExit

    result = order.delay()
    message = rig.queue.popleft()
    message.headers[TOKEN_FIELD] = 7
    with monkeypatch.context() as patch:
        patch.setattr(rig.store, "finish", die)
        with pytest.raises(SystemExit):
            rig.deliver(message)

    rig.deliver(message)

    assert rig.get(result).status == "completed"
    assert rig.ran == {"reserve": 1, "pay": 1}
