import uuid

import pytest
import sqlalchemy as sa

from celery_durable import RetryPolicy, UsageError, durable_task, executions, send_event, signals
from celery_durable.testing import explore


def scenario_of(app, body):
    """A task whose one effect must happen once."""
    effects = []

    @durable_task(app=app, name="pay")
    def task(ctx):
        body(ctx, effects)

    def scenario(durable):
        effects.clear()
        task.delay().get()
        assert len(effects) == 1

    return scenario


def once(effects, key):
    if key not in effects:
        effects.append(key)


def test_it_finds_a_side_effect_outside_a_step(celery_app):
    def body(ctx, effects):
        ctx.step("look", int)
        effects.append("mail")

    with pytest.raises(AssertionError, match=r"(?s)before pay recorded its end.*outside a step"):
        explore(scenario_of(celery_app, body))


@pytest.mark.parametrize("parallel", [False, True])
def test_it_finds_a_charge_with_no_idempotency_key(celery_app, parallel):
    def body(ctx, effects):
        def charge():
            once(effects, uuid.uuid4())

        if parallel:
            return ctx.parallel({"charge": charge})
        return ctx.step("look", int), ctx.step("charge", charge)

    with pytest.raises(AssertionError, match=r"(?s)before pay recorded step 'charge'.*idempotency"):
        explore(scenario_of(celery_app, body))


def test_it_passes_the_fixed_task_under_every_fault(celery_app):
    def body(ctx, effects):
        ctx.step("charge", once, effects, ctx.idempotency_key("charge"))

    # A hint lost and doubled, and a crash on each side of the step's record and of the end.
    assert explore(scenario_of(celery_app, body)) == 6


def test_no_fault_moves_the_clock_or_harms_any_kind_of_checkpoint(celery_app):
    @durable_task(app=celery_app)
    def child(ctx):
        ctx.send_event("hi", "hi", 1)

    def insert(connection):
        connection.execute(sa.text("CREATE TABLE IF NOT EXISTS paid (n INTEGER)"))
        connection.execute(sa.text("INSERT INTO paid VALUES (1)"))
        return connection.execute(sa.text("SELECT COUNT(*) FROM paid")).scalar()

    @durable_task(app=celery_app, bind=True)
    def parent(self, ctx, fresh=False):
        if not fresh:
            ctx.continue_as_new(True)
        if not self.request.retries:
            raise ctx.retry(countdown=0)
        hello = ctx.subscribe("hello", "hi")
        ctx.call("child", child.s())
        rows = ctx.options(retry=RetryPolicy()).transaction("insert", insert)
        return rows, hello.wait().payload, ctx.wait_for_event("go", "go", timeout="25s").payload

    def scenario(durable):
        result = parent.delay()
        durable.drain()
        send_event.delay("go", 2)
        durable.drain()
        assert list(executions.get(result).result) == [1, 1, 2]

    assert explore(scenario, celery_app) > 30


def test_it_finds_a_reliance_on_the_order_of_messages(celery_app):
    @durable_task(app=celery_app, name="waiter")
    def waiter(ctx):
        ctx.wait_for_event("w", "e")

    @celery_app.task(shared=False)
    def sender():
        send_event("e")

    def scenario(durable):
        result = waiter.delay()
        sender.delay()
        result.get()

    with pytest.raises(AssertionError, match="the broker loses the message to run waiter"):
        explore(scenario)


def test_it_tells_a_broken_scenario_from_a_broken_task(celery_app):
    runs = []

    def stale(durable):
        runs.append(durable)
        assert len(runs) == 1

    with pytest.raises(AssertionError, match="run again with no fault"):
        explore(stale)
    with pytest.raises(AssertionError, match="no fault at all"):
        explore(lambda durable: pytest.fail("wrong"))
    with pytest.raises(UsageError, match="nothing to explore"):
        explore(lambda durable: None)


def test_a_crash_after_a_step_is_recorded_comes_after_its_signal(celery_app):
    task = durable_task(app=celery_app, name="signalled")(_one_step)

    def scenario(durable):
        keys = []

        def note(key, **_):
            keys.append(key)

        signals.step_recorded.connect(note)
        try:
            task.delay()
            durable.drain()
        finally:
            signals.step_recorded.disconnect(note)
        assert keys == ["only"]

    assert explore(scenario, celery_app)


def _one_step(ctx):
    ctx.step("only", int)
