"""Log records and messages, with and without keys. `tests/e2e` has a real worker's."""

import asyncio
import contextlib
import gc
import logging

import pytest
from celery import states
from celery.signals import task_success

from celery_durable import executions, send_event
from celery_durable.core import concealing
from celery_durable.core.logs import Troubles, logger
from celery_durable.errors import MissingKeyError, SerializationError
from celery_durable.runtime.transport.states import restate
from tests.support import private_tasks
from tests.support.private_tasks import KEY_A, MARK
from tests.support.rig import RiggedHarness


def rig_with(keys):
    rig = RiggedHarness("memory://", durable_encryption_keys=keys)
    rig.store.open()
    return contextlib.closing(rig)


@pytest.fixture
def rig(caplog):
    caplog.set_level(logging.DEBUG, "celery")
    caplog.set_level(logging.DEBUG, "celery_durable")
    with rig_with([KEY_A]) as rig:
        yield rig


def logged(caplog):
    """With the fields that a JSON formatter or an error tracker would add."""
    return caplog.text + repr([vars(record) for record in caplog.records])


@pytest.mark.parametrize("keys", [None, [KEY_A], ["plain", KEY_A]], ids=["none", "key", "plain"])
def test_values_are_in_records_and_messages_only_without_keys(keys, caplog):
    caplog.set_level(logging.DEBUG, "celery")
    sent = []

    def reach(execution_id, status, key=None):
        while rig.queue or rig.sweeper.sweep() == 0 or rig.queue:
            for message in rig.take():
                sent.append(repr((message.headers, message.body)))
                rig.deliver(message)
        rig.advance("1s")
        assert executions.get(execution_id).status == status

    with rig_with(keys) as rig:
        private_tasks.run_all(private_tasks.define(rig.app), reach)
    in_logs = ("payload", "note", "dict-key", "child", "child-error", "error", "hook", "card")
    if keys is None:
        assert [place for place in in_logs if f"{MARK}-{place}" not in logged(caplog)] == []
        assert f"{MARK}-payload" in "".join(sent)
    else:
        assert MARK not in logged(caplog) + "".join(sent)
        assert "'private.paid', <encrypted>" in "".join(sent).replace("\\", "")
        assert "retry: Retry in 0s: ValueError(<encrypted>)" in caplog.text


def test_a_payload_that_a_wait_skips(rig, caplog):
    task = rig.task(lambda ctx: ctx.wait_for_event("card", private_tasks.CARD))
    rig.run(task)
    unchecked = private_tasks.unchecked(f'{{"number":"{MARK}"}}')._replace(checked=True)
    rig.app.tasks[send_event.name].post(unchecked, {})
    rig.drain()
    assert "skips the event 'bad-card'" in caplog.text
    assert MARK not in logged(caplog)


def test_an_error_of_the_result_backend(rig, caplog, monkeypatch):
    def refuse(self, task_id, result, state, *_, **__):
        if state == states.SUCCESS:
            raise ConnectionError(f"Command SET {result} failed")

    monkeypatch.setattr(type(rig.app.backend), "store_result", refuse)
    monkeypatch.setattr("celery_durable.runtime.passes.celery_pass.backend_outage.active", False)
    rig.run(rig.task(lambda ctx: MARK))
    assert "will be retried: ConnectionError(<encrypted>)" in caplog.text
    assert MARK not in logged(caplog)


def test_an_eager_event_that_is_refused(rig, caplog):
    rig.app.tasks[send_event.name].apply(("private.card", {"number": MARK}))
    assert "raised unexpected: EventValidationError(<encrypted>)" in caplog.text
    assert MARK not in logged(caplog)


def test_errors_of_hooks_and_receivers(rig, caplog, recwarn):
    def refuse(*_, **__):
        private_tasks.refuse(MARK)

    task_success.connect(refuse)
    try:
        rig.run(rig.task(lambda ctx: 1))
    finally:
        task_success.disconnect(refuse)
    rig.run(rig.task(lambda ctx: 1, on_success=refuse))
    rig.run(rig.task(lambda ctx: 1, track_started=True, after_return=refuse))
    told = logged(caplog) + "".join(str(each.message) for each in recwarn)
    assert "Signal handler" in told
    assert told.count("ValueError: <encrypted>") >= 3
    assert MARK not in told


def test_an_error_outside_the_body(rig, monkeypatch):
    monkeypatch.setattr(rig.app.loader, "on_task_init", lambda *_: private_tasks.refuse(MARK))
    with pytest.warns(RuntimeWarning, match="outside body") as warned:
        rig.run(rig.task(lambda ctx: 1))
    assert MARK not in "".join(str(each.message) for each in warned)


def test_a_failed_branch_that_is_not_awaited_before_a_park(rig, caplog):
    async def body(ctx):
        branch = asyncio.create_task(ctx.step("refuse", private_tasks.refuse, MARK))
        await ctx.sleep("nap", "1h")
        await branch

    rig.run(rig.task(body))
    gc.collect()
    assert "never retrieved" in caplog.text
    assert MARK not in logged(caplog)


def test_an_ignored_result_gives_the_backend_no_value(rig, monkeypatch):
    stored = []
    monkeypatch.setattr(type(rig.app.backend), "store_result", lambda *a, **_: stored.append(a))
    cancelled = rig.run(rig.task(lambda ctx: ctx.sleep("nap", "1h"), ignore_result=True))
    executions.cancel(cancelled.id, MARK)
    completed = rig.run(rig.task(lambda ctx: MARK, ignore_result=True))
    for each in (cancelled, completed):
        restate(rig.store, rig.app.backend, each.id)  # As after a write that came late.
    assert len(stored) == 3
    assert MARK not in repr(stored)


def test_a_plain_task_is_logged_as_ever(rig, caplog):
    private_tasks.define(rig.app).echo.delay("public")
    rig.drain()
    assert "'public'" in caplog.text


def test_what_helps_to_mend_a_deploy_is_still_told(rig, caplog):
    for cause in (MissingKeyError("Add the key."), OSError(111, MARK, MARK), TimeoutError(MARK)):
        error = SerializationError(MARK)
        error.__cause__ = cause
        logger.error("It failed: %s", error)
    assert [record.message.partition("(<encrypted>)")[2] for record in caplog.records] == [
        ", from Add the key.",
        ", from ConnectionRefusedError(Connection refused)",
        "",
    ]


def test_what_a_worker_says_of_its_health(rig):
    troubles = Troubles("sweeper")
    troubles.began("dispatch", SerializationError(MARK))
    assert troubles.current["dispatch"].cause == "SerializationError(<encrypted>)"


def test_one_apps_keys_do_not_reach_another_apps_passes_or_outlast_it(caplog):
    caplog.set_level(logging.INFO, "celery")
    with rig_with([KEY_A]), rig_with(None) as plain:
        assert concealing.is_on()
        plain.run(plain.task(lambda ctx: "public"))
    assert "'public'" in caplog.text
    assert not concealing.is_on()
