from datetime import datetime

import pytest

from celery_durable import (
    ConfigurationError,
    DurableError,
    StoreUnavailableError,
    UsageError,
    durable_task,
    executions,
    send_event,
)
from celery_durable.backends.waits.dispatch import dispatch_batch
from tests.support.servers import free_port

BAD_CALLS = {
    "1 month": lambda ctx: ctx.sleep("k", "1 month"),
    "naive": lambda ctx: ctx.sleep("k", datetime(2030, 1, 1)),
    "soon": lambda ctx: ctx.wait_for_event("k", "e", timeout="soon"),
    "lookback": lambda ctx: ctx.subscribe("k", "e", lookback=-1),
    r"\$gte": lambda ctx: ctx.subscribe("k", "e", filter={"n": {"$gtee": 1}}),
    "255": lambda ctx: ctx.step("k" * 256, int),
    "key": lambda ctx: ctx.step(None, int),
    "without calling it": lambda ctx: ctx.step("k", 5),
    "reserved": lambda ctx: ctx.subscribe("k", "celery_durable.x"),
}


@pytest.mark.parametrize("named", BAD_CALLS)
def test_a_bad_call_raises_there_and_stores_nothing(memory_rig, named):
    @memory_rig.task
    def careless(ctx):
        with pytest.raises(DurableError, match=named):
            BAD_CALLS[named](ctx)
        return "went on"

    result = memory_rig.run(careless)
    assert (result.get(), memory_rig.get(result).steps) == ("went on", [])


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda task: task.delay(object()), r"arguments\['args'\]\[0\]"),
        (lambda task: task.apply_async((1,), task_id=""), "task_id"),
        (lambda task: task.apply_async((1,), countdown="1M"), "1M"),
        (lambda task: task.apply_async((1,), eta=5), "countdown"),
        (lambda task: task.apply_async((1,), headers={"a": object()}), "headers"),
        (lambda task: task(1), r"\.delay"),
        (lambda task: send_event.delay("e", {"a": {object()}}), r"payload\['a'\]"),
        (lambda task: send_event("e", to=["x"]), "to="),
        (lambda task: send_event.apply_async(("e",), {"order": 1}), "one payload"),
        (lambda task: executions.list("wating"), "Did you mean 'waiting'"),
        (lambda task: executions.list(limit=-1), "limit"),
    ],
)
def test_a_bad_start_or_send_stores_and_publishes_nothing(memory_rig, call, named):
    @memory_rig.task
    def task(ctx, value):
        pass

    with pytest.raises(DurableError, match=named):
        call(task)
    assert (executions.list(), dispatch_batch(memory_rig.store)) == ([], None)
    assert not memory_rig.queue


def test_a_body_that_cannot_be_replayed_is_refused():
    async def generator(ctx):
        yield

    with pytest.raises(UsageError, match=r"ctx\.emit"):
        durable_task(generator)
    with pytest.raises(UsageError, match="self, ctx"):
        durable_task(bind=True)(lambda ctx: None)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"durable_lease": "1 month"}, "durable_lease"),
        ({"durable_sweep_interval": 0}, "longer than zero"),
        ({"durable_max_keys": "many"}, "whole number"),
        ({"durable_auto_migrate": "perhaps"}, "True or False"),
        ({"durable_leas": 5, "durable_lease": 5}, "Did you mean 'durable_lease'"),
        ({"durable_database_url": "user:hunter2@host"}, "not a URL"),
        ({"durable_database_url": "postgress://u:hunter2@host/db"}, "Did you mean 'postgresql'"),
        ({"durable_database_url": "postgresql://u:x@hunter2@host/db"}, "%40"),
        ({"durable_database_url": "postgresql+asyncpg://u:hunter2@host/db"}, "psycopg"),
        ({"durable_database_url": "sqlite:////no/such/place/x.db"}, "directory"),
    ],
)
def test_a_bad_setting_names_itself_and_no_password(memory_rig, settings, named):
    memory_rig.app.conf.update(settings)
    with pytest.raises(ConfigurationError, match=named) as raised:
        send_event("e")
    assert "hunter2" not in repr(raised.value.args)


def test_settings_may_be_text_from_the_environment(memory_rig):
    memory_rig.app.conf.update(
        durable_max_keys="1,000", durable_strict_events="False", durable_retention="None"
    )
    policy = memory_rig.store.policy
    assert (policy.max_keys, policy.strict_events, policy.retention) == (1000, False, None)


@pytest.mark.parametrize("eager", [False, True])
def test_an_unreachable_store_is_named_without_its_password(memory_rig, eager):
    memory_rig.app.conf.task_always_eager = eager
    url = f"postgres://u:hunter2@127.0.0.1:{free_port()}/db?password=hunter2"
    memory_rig.app.conf.durable_database_url = url
    with pytest.raises(StoreUnavailableError, match=r"127\.0\.0\.1") as raised:
        send_event.delay("e")
    assert "hunter2" not in repr(raised.value.args)


def test_the_default_store_is_a_file_that_a_warning_names(
    memory_rig, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    memory_rig.app.conf.durable_database_url = None
    send_event("e")
    [file] = tmp_path.glob("*.sqlite3")
    assert str(file) in caplog.text
