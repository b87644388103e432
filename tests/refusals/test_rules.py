"""A missing grant, a constraint or a trigger undoes no work, and repeats no side effect."""

import contextlib
import threading

import pytest
import sqlalchemy as sa

from celery_durable import (
    RetryPolicy,
    StoreUnavailableError,
    executions,
    send_event,
    using,
)
from celery_durable.backends.retention import prune_in_batches
from tests.support.marks import on_sqlite
from tests.support.waiting import until

with_grants = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def booking(rig, then):
    @rig.task(autoretry_for=(Exception,))
    def task(ctx):
        steps = ctx.options(retry=RetryPolicy(), undo=lambda name: rig.effect(f"undo {name}"))
        steps.step("pay", rig.effect, "pay", "pay")
        try:
            return then(ctx, steps)
        except Exception:
            rig.effect("handler")
            raise

    return task


def ship(rig):
    return lambda ctx, steps: steps.step("ship", rig.effect, "ship", "ship")


def stopped(rig, result):
    rig.advance("1h")
    execution = rig.get(result)
    assert execution.status == "failed"
    assert "unavailable" not in execution.error.message
    return execution.error.message


@with_grants
def test_the_listed_grants_are_enough(admin, caplog):
    rig = admin.rig(admin.add_user(), durable_auto_migrate=False)
    child = rig.task(lambda ctx: ctx.sleep("nap", "1s"))
    rig.task(lambda ctx, payload: rig.effect("triggered"), on="done")

    @rig.task
    def task(ctx):
        ctx.transaction("own", lambda _: send_event.delay("item", 1, to=ctx.execution_id).id)
        ctx.call("child", child.s())
        ctx.listen("items", "item").next()
        ctx.wait_for_event("go", "go", lookback="1h")
        ctx.send_event("done", "done")

    result, cancelled = rig.run(task), rig.run(task)
    rig.advance("2s")
    executions.cancel(cancelled.id)
    send_event.delay("go")
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("completed", {"triggered": 1})
    rig.skip("60d")
    assert sum(batch.executions for batch in prune_in_batches(rig.store, 1, 1)) == 5
    assert "refused" not in caplog.text


@pytest.mark.parametrize("then", ["retry", "cancel"])
def test_a_refused_result_stops_it_by_name_and_is_not_lost(admin, then):
    rig, mend = admin.rig(), admin.forbid("durable_steps", "NEW.result = '\"ship\"'")
    result = rig.run(booking(rig, ship(rig)))
    assert "against house rules" in stopped(rig, result)
    assert "database refused" in executions.explain(result.id).findings[0].message

    executions.retry(result.id)  # Too soon.
    assert "'ship' has run" in stopped(rig, result)
    assert rig.ran == {"pay": 1, "ship": 1}

    mend()
    getattr(executions, then)(result.id)
    rig.drain()
    undos = {"undo pay": 1, "undo ship": 1} if then == "cancel" else {}
    assert rig.ran == {"pay": 1, "ship": 1, **undos}
    assert rig.get(result).status == ("cancelled" if undos else "completed")


def test_a_cancel_undoes_a_refused_result_that_is_the_only_one_with_an_undo(admin):
    rig, mend = admin.rig(), admin.forbid("durable_steps", "NEW.result = '\"pay\"'")
    result = rig.run(booking(rig, ship(rig)))
    assert "is kept" in stopped(rig, result)
    mend()
    executions.cancel(result.id)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("cancelled", {"pay": 1, "undo pay": 1})


@on_postgresql
def test_a_kept_result_outlasts_a_retry_that_cannot_read_the_steps(admin):
    rig = admin.rig(admin.add_user())
    rig.sweeper.for_tests()  # Pruning would be refused too.

    def revoke():
        if not rig.ran["ship"]:
            admin(f"REVOKE ALL ON durable_steps FROM {admin.user}")
        return rig.effect("ship", "ship")

    result = rig.run(booking(rig, lambda ctx, steps: steps.step("ship", revoke)))
    admin(f"GRANT ALL ON durable_steps TO {admin.user}")
    executions.retry(result.id)
    admin(f"REVOKE ALL ON durable_steps FROM {admin.user}")
    rig.drain()
    admin(f"GRANT ALL ON durable_steps TO {admin.user}")
    executions.retry(result.id)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("ship", {"pay": 1, "ship": 1})


@on_sqlite
def test_a_cancel_does_not_wait_for_a_refused_result_that_has_no_undo(admin):
    rig = admin.rig()
    admin.forbid("durable_steps", "NEW.result = '7'")
    result = rig.run(booking(rig, lambda ctx, steps: ctx.step("read", rig.effect, "read", 7)))
    executions.cancel(result.id)
    rig.drain()
    assert (rig.get(result).status, rig.ran["undo pay"]) == ("cancelled", 1)


@on_sqlite
def test_each_parallel_step_runs_once(admin):
    rig, mend = admin.rig(), admin.forbid("durable_steps", "NEW.result IN ('1', '2')")
    calls = {str(n): lambda n=n: rig.effect(n, n) for n in range(4)}
    result = rig.run(booking(rig, lambda ctx, steps: sum(steps.parallel(calls).values())))
    stopped(rig, result)
    mend()
    executions.retry(result.id)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == (6, dict.fromkeys(("pay", 0, 1, 2, 3), 1))


@with_grants
@pytest.mark.parametrize("kind", ["step", "transaction"])
def test_a_send_that_is_refused_inside_a_step_does_not_run_it_again(admin, kind):
    rig = admin.rig(admin.add_user())
    admin(*(f"REVOKE INSERT ON durable_{name} FROM {admin.user}" for name in ("events", "outbox")))

    def tell(*connection):
        rig.effect("tell")
        send_event.delay("told")

    result = rig.run(booking(rig, lambda ctx, steps: getattr(steps, kind)("tell", tell)))
    message = stopped(rig, result)
    assert all(part in message for part in ("denied", "Grant its user", "cut short"))
    assert "hunter2" not in message
    assert rig.ran == {"pay": 1, "tell": 1}


def test_an_undo_whose_record_is_refused_runs_once_and_the_rest_follow_the_fix(admin):
    rig, mend = admin.rig(), admin.forbid("durable_steps", "NEW.kind = 'undo'")
    task = booking(rig, lambda ctx, steps: (ship(rig)(ctx, steps), ctx.sleep("nap", "9d")))
    result = rig.run(task)
    executions.cancel(result.id)
    for _ in range(7):
        rig.advance("1m")
    assert rig.ran == {"pay": 1, "ship": 1, "undo ship": 1}
    mend()
    rig.advance("1m")
    assert rig.get(result).status == "cancelled"
    assert rig.ran == {"pay": 1, "ship": 1, "undo ship": 1, "undo pay": 1}


@on_sqlite
def test_an_undo_whose_send_is_refused_is_held_for_a_cancel(admin):
    rig, mend = admin.rig(), admin.forbid("durable_events", "1 = 1")

    def refund(_):
        rig.effect("refund")
        send_event.delay("refunded")

    @rig.task
    def task(ctx):
        ctx.options(retry=RetryPolicy(), undo=refund).step("pay", rig.effect, "pay")
        raise ValueError

    result = rig.run(task)
    stopped(rig, result)
    assert (executions.explain(result.id).findings[0].kind, rig.ran["refund"]) == ("undos_held", 1)
    mend()
    executions.cancel(result.id)
    rig.drain()
    assert admin("SELECT name FROM durable_events") == "refunded"


@on_sqlite
def test_a_child_whose_end_cannot_be_told_is_not_undone(admin):
    rig, mend = admin.rig(), admin.forbid("durable_events", "1 = 1")
    child = booking(rig, ship(rig))
    result = rig.run(rig.task(lambda ctx: ctx.call("child", child.s())))
    for _ in range(7):
        rig.advance("1m")
    mend()
    rig.advance("1m")
    assert "stopped by" in stopped(rig, result)
    executions.retry(result.id)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("ship", {"pay": 1, "ship": 1})


def plain_child(rig):
    @rig.app.task(name="plain", shared=False)
    def plain():
        return rig.effect("plain", "done")

    return rig.task(lambda ctx: ctx.call("child", plain.s()))


def test_a_plain_child_whose_end_is_refused_runs_once(admin):
    rig, mend = admin.rig(), admin.forbid("durable_events", "1 = 1")
    result = rig.run(plain_child(rig))
    mend()
    assert "stopped by" in stopped(rig, result)
    executions.retry(result.id)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("done", {"plain": 1})


@with_grants
def test_an_end_that_lacks_only_a_grant_follows_it_by_itself(admin):
    rig = admin.rig(admin.add_user())
    admin(f"REVOKE INSERT ON durable_events FROM {admin.user}")
    result = rig.run(plain_child(rig))
    rig.advance("2m")
    admin(f"GRANT INSERT ON durable_events TO {admin.user}")
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran) == ("done", {"plain": 1})


@with_grants
def test_where_nothing_can_be_written_the_worker_holds_the_result(admin, caplog):
    rig = admin.rig(admin.add_user())

    def grant_once_it_holds():
        with contextlib.suppress(AssertionError):
            until(lambda: "holds it" in caplog.text, "the worker to hold", timeout=10)
        admin(f"GRANT UPDATE ON durable_executions TO {admin.user}")

    granter = threading.Thread(target=grant_once_it_holds)

    def revoke():
        if not rig.ran["ship"]:
            admin(f"REVOKE UPDATE ON durable_executions FROM {admin.user}")
            granter.start()
        return rig.effect("ship", "ship")

    result = rig.run(booking(rig, lambda ctx, steps: steps.step("ship", revoke)))
    granter.join()
    assert (rig.get(result).result, rig.ran) == ("ship", {"pay": 1, "ship": 1})
    assert "denied" in caplog.text


def test_a_start_or_an_event_that_breaks_a_constraint_is_not_taken_for_a_repeat(admin):
    rig = admin.rig()
    for table, column in {"durable_executions": "task", "durable_events": "name"}.items():
        if admin.kind == "sqlite":
            admin.forbid(table, f"NEW.{column} = 'banned'")
        else:
            admin(f"ALTER TABLE {table} ADD CONSTRAINT house_{column} CHECK ({column} <> 'banned')")
    task = rig.task(lambda ctx: None, name="banned")
    for send in (task.delay, lambda: send_event.delay("banned")):
        with pytest.raises(StoreUnavailableError, match=r"house.*Look for a constraint"):
            send()


@pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
def test_a_value_is_never_stored_cut_short(admin):
    admin("ALTER TABLE durable_events MODIFY payload TINYTEXT NOT NULL")
    admin.rig()
    with pytest.raises(StoreUnavailableError, match="too long"):
        send_event.delay("go", "x" * 300)


@pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
def test_a_statement_that_the_server_timed_out_is_no_refusal(admin):
    admin(
        "CREATE SEQUENCE tries",
        "CREATE TRIGGER slow BEFORE INSERT ON durable_steps FOR EACH ROW "
        "IF NEXTVAL(tries) = 1 THEN DO SLEEP(5); END IF",
    )
    url = admin.add_user()
    admin(f"ALTER USER {admin.user} WITH MAX_STATEMENT_TIME 0.3")
    rig = admin.rig(url)
    result = rig.run(booking(rig, ship(rig)))
    assert (rig.get(result).status, rig.ran) == ("completed", {"pay": 1, "ship": 1})


@on_postgresql
def test_an_insert_that_a_trigger_drops_is_named(admin):
    body = "$$BEGIN RETURN NULL; END$$"
    admin(
        f"CREATE FUNCTION drop_() RETURNS trigger LANGUAGE plpgsql AS {body}",
        "CREATE TRIGGER t BEFORE INSERT ON durable_executions FOR EACH ROW "
        "EXECUTE FUNCTION drop_()",
    )
    with pytest.raises(StoreUnavailableError, match="stored nothing"):
        admin.rig().task(lambda ctx: None).delay()


@pytest.mark.parametrize("where", ["outbox", "dispatch"])
def test_one_refused_event_holds_up_no_other_and_is_not_lost(admin, caplog, where):
    rig = admin.rig()
    table, column = (
        ("durable_events", "payload") if where == "outbox" else ("durable_steps", "result")
    )
    mend = admin.forbid(table, f"NEW.{column} = '\"b\"'")
    task = rig.task(lambda ctx, name: ctx.wait_for_event("wait", name).payload)
    results = {name: rig.run(task, name) for name in "abc"}
    engine = sa.create_engine(admin.url, poolclass=sa.NullPool)
    with engine.begin() as connection, using(connection):
        for name in "abc":
            send_event.delay(name, name)
    results["d"] = rig.run(task, "d")
    assert send_event("d", "d")["matched"] == 1
    rig.advance("1m")
    assert [rig.get(each).result for each in results.values()] == ["a", None, "c", "d"]
    assert "An event 'b' is held back" in caplog.text

    mend()
    rig.advance("1m")
    assert rig.get(results["b"]).result == "b"
