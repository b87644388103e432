import dataclasses
import logging
from datetime import datetime, timezone
from decimal import Decimal

import pytest
import sqlalchemy as sa

from celery_durable import (
    ReplayMismatchError,
    SerializationError,
    StepError,
    UsageError,
    executions,
    send_event,
)
from tests.support.statements import statements

AWKWARD = "nul \0, emoji \U0001f600, surrogate \ud800, quote ' \" \\ %s %(x)s :x, trailing  "


@dataclasses.dataclass
class Invoice:
    total: Decimal
    due: datetime


class DeclinedError(Exception):
    def __init__(self, code, *, card):
        super().__init__(f"declined: {code}")
        self.code, self.card = code, card


def fail(error):
    raise error


def test_a_wait_parks_through_except_exception(rig):
    @rig.task
    def careless(ctx):
        try:
            return ctx.wait_for_event("go", "go").payload
        except Exception:
            return "swallowed"

    assert rig.run(careless).state == "WAITING"


def test_no_step_runs_after_a_bare_except_and_one_in_finally_runs_at_the_real_exit(rig):
    @rig.task
    def reckless(ctx):
        try:
            try:  # noqa: SIM105
                ctx.wait_for_event("go", "go")
            except BaseException:
                pass
            ctx.step("next", rig.effect, "next")
        finally:
            ctx.step("cleanup", rig.effect, "cleanup")

    result = rig.run(reckless)
    assert (result.state, rig.ran) == ("WAITING", {})
    send_event("go")
    rig.drain()
    assert (result.state, rig.ran) == ("SUCCESS", {"next": 1, "cleanup": 1})


def test_a_swallowed_park_does_not_complete_the_task(rig):
    @rig.task
    def reckless(ctx):
        try:
            ctx.sleep("nap", "1h")
        except BaseException:
            return "swallowed"

    assert rig.run(reckless).state == "SLEEPING"


def test_every_pass_sees_the_same_values(rig):
    invoice = Invoice(Decimal("19.90"), datetime(2030, 1, 1, tzinfo=timezone.utc))
    seen = []

    def bill() -> Invoice:
        return rig.effect("bill", invoice)

    async def fetch():
        return {1: (b"\xff", {2})}

    @rig.task
    def billing(ctx):
        values = [ctx.step("bill", bill), ctx.step("fetch", fetch)]
        seen.append([*values, ctx.now("now"), ctx.idempotency_key("bill")])
        ctx.sleep("nap", "1h")

    rig.run(billing)
    rig.advance("1h")
    assert seen[0] == seen[1]
    assert seen[0][:2] == [invoice, {1: (b"\xff", {2})}]
    assert seen[0][0] is not invoice
    assert rig.ran["bill"] == 1
    rig.run(billing)
    assert seen[2][3] != seen[0][3]


@pytest.mark.parametrize("value", [float("nan"), object()], ids=["nan", "object"])
def test_a_result_that_cannot_be_stored_fails_at_once_with_its_path(rig, value):
    @rig.task
    def unstorable(ctx):
        ctx.step("make", rig.effect, "make", {"rows": [value]})
        rig.effect("went on")

    with pytest.raises(SerializationError) as raised:
        rig.run(unstorable).get()
    assert raised.value.path == "result['rows'][0]"
    assert rig.ran == {"make": 1}


def test_a_caught_failure_is_replayed_not_run_again(rig):
    seen = []

    @rig.task
    def pay(ctx):
        try:
            ctx.step("charge", lambda: fail(rig.effect("charge", DeclinedError(51, card="visa"))))
        except DeclinedError as error:
            seen.append((error.code, error.card, str(error)))
        ctx.sleep("nap", "1h")

    rig.run(pay)
    rig.advance("1h")
    assert seen == [(51, "visa", "declined: 51")] * 2
    assert rig.ran["charge"] == 1


def test_a_failure_whose_class_cannot_be_found_is_a_step_error_from_the_first_pass(rig):
    class LocalError(Exception):
        pass

    @rig.task
    def local(ctx):
        ctx.step("boom", fail, LocalError("oh"))

    with pytest.raises(StepError, match="oh"):
        rig.run(local).get()


def test_a_retry_clears_only_the_failures_behind_it(rig):
    def flaky(name):
        rig.effect(name)
        if rig.ran[name] == 1:
            raise KeyError(name)

    @rig.task(autoretry_for=(RuntimeError,), default_retry_delay=60)
    def two_failures(ctx):
        with pytest.raises(KeyError):
            ctx.step("caught", flaky, "caught")
        try:
            ctx.step("escaping", flaky, "escaping")
        except KeyError as error:
            raise RuntimeError from error

    result = rig.run(two_failures)
    assert result.state == "RETRY"
    rig.advance("1m")
    assert (result.state, rig.ran) == ("SUCCESS", {"caught": 1, "escaping": 2})
    assert rig.step(result, "escaping").attempts == 2


def test_any_text_is_stored_whole(rig):
    @rig.task
    def echo(ctx, text):
        with pytest.raises(ValueError, match="nul"):
            ctx.step("fail", fail, ValueError(text))
        return [ctx.step("echo", str, text), ctx.wait_for_event("say", "say").payload]

    result = rig.run(echo, AWKWARD)
    send_event("say", {AWKWARD: AWKWARD})
    rig.drain()
    assert rig.get(result).result == [AWKWARD, {AWKWARD: AWKWARD}]
    assert rig.step(result, "fail").error.message == AWKWARD


def test_steps_may_be_added_and_removed_while_an_execution_is_parked(rig):
    code = ["kept", "removed"]

    @rig.task
    def evolving(ctx):
        for key in code:
            ctx.step(key, rig.effect, key)
        ctx.wait_for_event("go", "go")

    result = rig.run(evolving)
    code[:] = ["added", "kept"]
    send_event("go")
    rig.drain()
    assert (result.state, rig.ran) == ("SUCCESS", {"kept": 1, "removed": 1, "added": 1})


def test_a_key_that_changed_its_kind_fails_visibly_and_can_be_retried(rig):
    broken = False

    @rig.task
    def evolving(ctx):
        try:
            ctx.sleep("first", 0) if broken else ctx.step("first", rig.effect, "first")
        except Exception:
            return "swallowed"
        return ctx.wait_for_event("go", "go").payload

    result = rig.run(evolving)
    broken = True
    send_event("go", "done")
    rig.drain()
    with pytest.raises(ReplayMismatchError, match="'first'"):
        result.get()
    broken = False
    executions.retry(result.id)
    rig.drain()
    assert (evolving.AsyncResult(result.id).get(), rig.ran["first"]) == ("done", 1)


def test_an_agent_loop_uses_storage_linear_in_its_turns(rig):
    @rig.task
    def agent(ctx, turns):
        said = []
        for turn in range(turns):
            said.append(ctx.step(f"turn-{turn}", lambda history: "x" * 200, said))

    def stored():
        with rig.store.connections.borrow() as connection:
            tables = sa.MetaData()
            tables.reflect(connection)
            rows = (row for t in tables.sorted_tables for row in connection.execute(t.select()))
            return sum(len(str(value)) for row in rows for value in row)

    rig.run(agent, 100)
    hundred = stored()
    rig.run(agent, 200)
    assert stored() - hundred < 2.1 * hundred


def test_a_pass_reads_its_history_once(rig):
    @rig.task
    def long(ctx):
        for i in range(50):
            ctx.step(f"step-{i}", int)
        ctx.wait_for_event("go", "go")

    result = rig.run(long)
    send_event("go")
    with statements() as seen:
        rig.deliver(rig.queue.popleft())
    assert sum("durable_steps" in statement for statement in seen) == 1
    assert result.state == "SUCCESS"


def test_the_logger_is_quiet_during_replay(memory_rig, caplog):
    @memory_rig.task
    def chatty(ctx):
        ctx.logger.info("before")
        ctx.step("work", ctx.logger.info, "inside")
        ctx.logger.info("between")
        ctx.sleep("nap", "1h")
        ctx.logger.info("after")

    caplog.set_level(logging.INFO, "celery_durable")
    result = memory_rig.run(chatty)
    memory_rig.advance("1h")
    said = [(r.message, r.execution_id, r.key) for r in caplog.records if ".task." in r.name]
    keys = {"before": None, "inside": "work", "between": None, "after": None}
    assert said == [(message, result.id, key) for message, key in keys.items()]


def test_a_cancel_lets_the_step_in_flight_be_recorded_and_starts_no_other(rig):
    @rig.task
    def doomed(ctx):
        ctx.step("first", executions.cancel, ctx.execution_id)
        ctx.step("second", rig.effect, "second")

    result = rig.run(doomed)
    assert (result.state, rig.ran) == ("REVOKED", {})
    assert [(step.key, step.result) for step in rig.get(result).steps] == [("first", True)]


def test_a_step_cannot_checkpoint(memory_rig):
    @memory_rig.task
    def nested(ctx):
        ctx.step("outer", ctx.sleep, "inner", 1)

    with pytest.raises(UsageError, match="inside the function of step 'outer'"):
        memory_rig.run(nested).get()


def test_a_worker_that_wakes_after_the_end_leaves_that_end_in_the_backend(memory_rig):
    rig = memory_rig

    @rig.task
    def doomed(ctx):
        if rig.effect("pass") or rig.ran["pass"] > 1:
            raise KeyError("failed on the other worker")
        ctx.step("first", int)
        try:
            ctx.sleep("nap", "1h")
        finally:
            rig.advance("1m")  # Frozen past its lease, just before it announces SLEEPING.

    result = rig.run(doomed)
    assert rig.app.AsyncResult(result.id).state == "FAILURE"
