"""Reading the values that a history leaves out: what it costs, and that the task cannot tell."""

import contextlib
import copy
import pickle
import random
from dataclasses import replace

import pytest
import sqlalchemy as sa
from kombu.utils import json as kombu_json

from celery_durable import ExecutionNotFoundError, executions, send_event
from celery_durable.backends import schema
from tests.support.memory import shrink_budget
from tests.support.statements import drop, intercepted, statements

SIZE, BUDGET = 1000, 20_000


@pytest.fixture(autouse=True)
def _budget(monkeypatch):
    shrink_budget(monkeypatch, BUDGET)


def page(n, size=SIZE):
    return f"{n:04}é".ljust(size - 3, "x")


@pytest.fixture
def watch(monkeypatch):
    """`watch(rig)` gives a list, with the number of values that each later read fetches."""

    def watch(rig):
        reads, texts = [], rig.store.texts

        def counting(claim, keys):
            reads.append(len(found := texts(claim, keys)))
            return found

        monkeypatch.setattr(rig.store, "texts", counting)
        return reads

    return watch


def pages(rig, size=SIZE):
    @rig.task
    def flow(ctx, count):
        for n in range(count):
            steps = ctx.options(undo=lambda text: rig.effect(("undo", text)))
            assert steps.step(f"page-{n}", page, n, size) == page(n, size)
        ctx.sleep("nap", "1h")
        ctx.sleep("long", "1d")

    return flow


@pytest.mark.parametrize(("count", "size"), [(20, SIZE), (1, BUDGET), (60, 500)])
def test_a_history_that_fits_the_budget_or_has_only_tiny_values_is_one_statement(rig, count, size):
    rig.run(pages(rig, size), count)
    with statements() as seen:
        rig.advance("1h")
    assert sum("durable_steps.result" in sql for sql in seen if "CASE" in sql) == 1
    assert not [sql for sql in seen if "durable_executions.restarts =" in sql]


@pytest.mark.parametrize("count", [30, 300])
def test_replay_and_undos_read_each_value_once_and_a_budget_at_a_time(rig, watch, count):
    reads = watch(rig)
    result = rig.run(pages(rig), count)
    assert reads == []

    rig.advance("1h")
    assert (sum(reads), len(reads)) == (count, -(-count * SIZE // BUDGET))

    reads.clear()
    executions.cancel(result, app=rig.app)
    rig.drain()
    assert list(rig.ran.items()) == [(("undo", page(n)), 1) for n in reversed(range(count))]
    assert sum(reads) <= 2 * count
    assert len(reads) <= 2 * count * SIZE / BUDGET + 3


@pytest.mark.parametrize("count", [20, 200])
def test_streams_and_steps_that_take_turns_are_each_read_ahead(memory_rig, watch, count):
    rig = memory_rig

    @rig.task
    def flow(ctx):
        streams = [ctx.listen(name, name) for name in "abc"]
        for n in range(count):
            assert [stream.next().payload for stream in streams] == [page(n)] * 3
            assert ctx.step(f"page-{n}", page, n) == page(n)
        ctx.sleep("nap", "1h")

    result = rig.run(flow)
    for n in range(3 * count):
        send_event("abc"[n % 3], page(n // 3), app=rig.app)
    rig.drain()
    reads = watch(rig)
    rig.advance("1h")
    assert rig.get(result).status == "completed"
    assert (sum(reads), len(reads)) == (4 * count, 4 * count // 10)


@pytest.mark.parametrize("count", [30, 300])
def test_reading_in_any_order_wastes_a_value_at_most_before_and_after_its_use(
    memory_rig, watch, count
):
    rig, order = memory_rig, [*range(count)]

    @rig.task
    def flow(ctx):
        for n in order:
            assert ctx.step(f"page-{n}", page, n) == page(n)
        ctx.sleep("nap", "1h")

    result, reads = rig.run(flow), watch(rig)
    random.Random(1).shuffle(order)
    rig.advance("1h")
    assert rig.get(result).status == "completed"
    assert count <= sum(reads) <= 3 * count


def swallowing(rig, seen, at_page_30):
    @rig.task
    def flow(ctx):
        for n in range(50):
            if n == 30 and ctx._pass.replaying:
                at_page_30()
            try:
                seen.append(ctx.step(f"page-{n}", rig.effect, n, page(n)))
            except Exception as error:
                seen.append(error)
        ctx.sleep("nap", "1h")

    return flow


E, S = schema.executions, schema.steps
OTHERS = {
    "taken over": [E.update().values(claim=1)],
    "retried under the same token": [E.update().values(restarts=1)],
    "continued under the same token": [E.update().values(generation=1)],
    "forgotten": [S.delete().where(S.c.key == "page-40")],
    "cleared": [S.update().values(result=None)],
}


@pytest.mark.parametrize("how", OTHERS)
def test_a_pass_that_was_replaced_stops_at_its_next_read(rig, how, caplog):
    def take_over():
        changes = [S.update().values(result='"of another run"'), *OTHERS[how]]
        rig.store.work(lambda tx: [tx.run(change) for change in changes])

    seen = []
    result = rig.run(swallowing(rig, seen, take_over))
    seen.clear()
    rig.advance("1h")
    assert seen == [page(n) for n in range(40)]
    assert rig.get(result).status == "running"
    assert "another pass takes over" in caplog.text


@pytest.mark.parametrize("is_long", [False, True], ids=["short", "past the lease"])
def test_an_outage_during_a_read_is_no_failure_of_the_task(rig, is_long, monkeypatch):
    seen, drops, outages = [], [], [10**9 if is_long else 4]

    def handler(trip):
        if drops and drops[0] and "durable_executions.restarts =" in trip.statements[0]:
            drops[0] -= 1
            drop(trip.connection)

    def begin():
        drops[:], outages[:] = outages, []
        if is_long and drops:
            monkeypatch.setattr(rig.store, "policy", replace(rig.store.policy, lease=0.01))

    result = rig.run(swallowing(rig, seen, begin))
    seen.clear()
    with intercepted(handler):
        rig.skip("1h")
        rig.sweeper.sweep()
        rig.deliver(rig.queue.popleft())
    assert seen == [page(n) for n in range(40 if is_long else 50)]
    monkeypatch.undo()
    rig.advance("1m")
    assert (rig.get(result).status, set(rig.ran.values())) == ("completed", {1})


def test_an_outage_during_a_read_inside_the_tasks_transaction_cannot_be_caught(rig):
    caught = []

    @rig.task
    def flow(ctx):
        is_replay = ctx._pass.replaying
        with rig.store.step_transaction() if is_replay else contextlib.nullcontext():
            try:
                ctx.step("page", page, 1, 2 * BUDGET)
            except Exception as error:
                caught.append(error)
        ctx.sleep("nap", "1h")

    def handler(trip):
        if "durable_executions.restarts =" in trip.statements[0]:
            raise sa.exc.OperationalError(None, None, OSError("reset"))

    result = rig.run(flow)
    with intercepted(handler):
        rig.advance("1h")
    assert (caught, rig.get(result).status) == ([], "running")
    rig.advance("1m")
    assert rig.get(result).status == "completed"


def test_a_second_wait_gives_the_same_event_or_a_copy_alike_on_every_pass(memory_rig):
    rig, passes = memory_rig, []

    @rig.task
    def flow(ctx):
        handles = [ctx.subscribe(f"scan-{n}", "scan") for n in range(30)]
        ctx.wait_any("first", handles)
        passes.append([handle.wait() is handle.wait() for handle in handles])
        ctx.sleep("nap", "1h")

    rig.run(flow)
    send_event("scan", page(0), app=rig.app)
    rig.advance("1s")
    rig.advance("1h")
    assert passes == [[True] * 20 + [False] * 10] * 2


@pytest.mark.parametrize("size", [SIZE, 2 * BUDGET])
def test_a_carried_stream_that_now_takes_other_events_drops_its_turns(memory_rig, size):
    rig = memory_rig

    @rig.task
    def flow(ctx, name):
        stream = ctx.listen("scans", name)
        if name == "old":
            ctx.sleep("gather", "1h")
            ctx.continue_as_new("new")
        return stream.next().payload

    result = rig.run(flow, "old")
    send_event("old", page(0, size), app=rig.app)
    rig.advance("1h")
    assert rig.get(result).status == "waiting"
    send_event("new", "fresh", app=rig.app)
    rig.drain()
    assert rig.get(result).result == "fresh"


class Row:
    def __init__(self, text):
        self.text = text


def test_an_undo_whose_result_has_become_unreadable_is_held_and_the_rest_run(memory_rig, request):
    rig, gone = memory_rig, []

    def fetch(text):
        if gone:
            raise LookupError("The row is gone.")
        return Row(text)

    kombu_json.register_type(Row, "large_row", lambda row: row.text, fetch)
    request.addfinalizer(lambda: kombu_json._encoders.pop(Row))

    @rig.task
    def flow(ctx):
        ctx.options(undo=rig.effect).step("first", str, "first")
        ctx.options(undo=lambda row: rig.effect("row")).step("row", Row, page(0, 2 * BUDGET))
        ctx.options(undo=lambda _: rig.ran or gone.append(rig.effect("last"))).step("last", int)
        raise KeyError

    result = rig.run(flow)
    assert (rig.get(result).status, list(rig.ran)) == ("failed", ["last", "first"])
    assert f"executions.cancel({result.id!r})" in rig.step(result, "row").error.message
    gone.clear()
    executions.cancel(result, app=rig.app)
    rig.drain()
    assert rig.ran == {"last": 1, "first": 1, "row": 1}


def test_a_recorded_failure_looks_like_any_other_exception(memory_rig):
    @memory_rig.task
    def flow(ctx):
        try:
            ctx.step("open", open, "/no/such/file")
        except OSError as error:
            error.hint = "mine"
            copies = [error, copy.deepcopy(error), pickle.loads(pickle.dumps(error))]
            return [dict(vars(each)) for each in copies], b"celery" in pickle.dumps(error)

    assert memory_rig.get(memory_rig.run(flow)).result == ([{"hint": "mine"}] * 3, False)


def test_a_snapshot_reads_large_values_when_its_steps_are_asked_for(rig):
    def undo(text):
        raise ValueError(text)

    @rig.task
    def flow(ctx):
        for n in range(30):
            ctx.options(undo=undo if n < 8 else None).step(f"page-{n}", page, n)
        raise KeyError

    result = rig.run(flow)
    steps, too_late = rig.get(result).steps, rig.get(result)
    assert [step.result for step in steps[:30]] == [page(n) for n in range(30)]
    assert [step.error.message for step in steps[:8]] == [page(n) for n in range(8)]
    assert [step.error.message for step in steps[30:]] == [page(n) for n in reversed(range(8))]
    rig.store.work(lambda tx: [tx.run(table.delete()) for table in (S, E)])
    with pytest.raises(ExecutionNotFoundError):
        list(too_late.steps)
