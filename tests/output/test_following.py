"""What a follower is given, and when it stops."""

import asyncio
import threading
from datetime import date
from decimal import Decimal

import pytest
import sqlalchemy as sa

from celery_durable import (
    ExecutionNotFoundError,
    LimitExceededError,
    UsageError,
    WaitTimeoutError,
    aio,
    executions,
    send_event,
)
from celery_durable.backends import schema
from celery_durable.backends.output import pages
from celery_durable.backends.retention import prune_in_batches
from celery_durable.core import output
from celery_durable.core.output import Item
from tests.support import driver
from tests.support.costs import Meter
from tests.support.databases import DATABASES
from tests.support.output import PATIENCE, said, so_far


def test_output_of_the_body_and_of_steps_comes_in_order_with_its_types(rig):
    @rig.task
    def chat(ctx):
        def answer():
            ctx.emit(("é😀\0", Decimal("1.10")))
            ctx.emit(None)

        ctx.emit({"on": date(2030, 1, 2)})
        ctx.step("réponse", answer)
        ctx.wait_for_event("more", "more")
        ctx.emit("bye")

    result = rig.run(chat)
    before = so_far(rig.app, result)
    send_event.delay("more", to=result.id)
    rig.drain()

    assert [(each.value, each.step, each.attempt) for each in before] == [
        ({"on": date(2030, 1, 2)}, None, None),
        (("é😀\0", Decimal("1.10")), "réponse", 1),
        (None, "réponse", 1),
    ]
    rest = executions.follow(result, after=before[-1].cursor, timeout=PATIENCE, app=rig.app)
    assert [each.value for each in rest] == ["bye"]

    async def collect():
        return [each.value async for each in aio.follow(result.id, timeout=PATIENCE)]

    assert asyncio.run(collect()) == said(rig.app, result)


def speaker(rig):
    """A task that emits each payload's values in a step, and ends at an empty one."""

    @rig.task
    def task(ctx):
        stream = ctx.listen("say", "say")
        while values := stream.next().payload:
            ctx.step(f"say-{ctx.history_size}", lambda: any(map(ctx.emit, values)))

    def say(*values, to="speaker"):
        task.apply_async(task_id=to)
        send_event.delay("say", values, to=to)
        rig.drain()

    return say


def prune(rig):
    rig.skip("2d")
    list(prune_in_batches(rig.store, 86400, None))


def test_a_reader_that_reconnects_after_every_item_misses_and_repeats_nothing(file_rig):
    @file_rig.task
    def task(ctx):
        def speak(name):
            return lambda: any(ctx.emit([name, n]) for n in range(4))

        ctx.parallel({name: speak(name) for name in "ab"})
        ctx.emit(["body", 0])

    result, got, cursor = task.delay(), [], ""
    worker = threading.Thread(target=file_rig.drain)
    worker.start()
    while one := next(executions.follow(result, after=cursor, app=file_rig.app), None):
        got.append(one.value)
        cursor = one.cursor
    worker.join()

    assert got == said(file_rig.app, result)
    assert len(got) == 9


@pytest.mark.parametrize(
    ("rig", "cap", "limit"),
    [("sqlite", "MOST_ITEMS", 3), *((kind, "MOST_SIZE", 3 * len('"a"') + 1) for kind in DATABASES)],
    indirect=["rig"],
)
def test_past_the_cap_the_oldest_go_and_a_cursor_into_them_raises(rig, monkeypatch, cap, limit):
    monkeypatch.setattr(output, cap, limit)
    say = speaker(rig)
    say("a", "b", "c")
    a, b, _ = so_far(rig.app, "speaker")
    say("d", "e")

    assert said(rig.app, "speaker") == ["c", "d", "e"]
    assert [each.value for each in so_far(rig.app, "speaker", b.cursor)] == ["c", "d", "e"]
    with pytest.raises(LimitExceededError, match="after=None"):
        so_far(rig.app, "speaker", a.cursor)
    assert len(rig.store.work(lambda tx: tx.run(schema.output.select()).all())) == 3


@pytest.mark.parametrize("rig", [*DATABASES, "psycopg2"], indirect=True)
def test_a_page_is_bounded_in_items_and_in_size_but_never_empty(rig, monkeypatch):
    monkeypatch.setattr(pages, "_ITEMS_EACH", (3, 3))
    monkeypatch.setattr(pages, "_SIZE_EACH", (10, 10))
    say = speaker(rig)
    say(1, 2, 3, 4, "x" * 20, 6)
    say(7, 8, to="other")
    heads = pages.read_heads(rig.store, ["speaker", "other"])
    spans = [pages.Span(heads["speaker"].seq, after, 6) for after in (0, 3, 4)]
    spans.append(pages.Span(heads["other"].seq, 1, 2))

    found = pages.read_items(rig.store, spans)

    assert [[item.number for item in found[span]] for span in spans] == [
        [1, 2, 3],
        [4, 5],
        [5],
        [2],
    ]
    assert found[spans[-1]][0].value == "8"
    assert said(rig.app, "speaker") == [1, 2, 3, 4, "x" * 20, 6]


@pytest.mark.parametrize("rig", DATABASES, indirect=True)
def test_adding_an_item_past_the_cap_and_reading_it_cost_the_same_however_many_are_kept(
    rig, monkeypatch
):
    store, meter = rig.store, Meter(rig.store)

    def reads_with(kept):
        monkeypatch.setattr(output, "MOST_SIZE", kept)
        claim = driver.running(store)
        items = [Item(n + 1, n, "0", None, None) for n in range(kept + 1)]
        store.append_output(claim, items[:-1], [])

        def add_and_read():
            store.append_output(claim, items[-1:], [])
            head = pages.read_heads(store, [claim.id])[claim.id]
            assert pages.read_items(store, [pages.Span(head.seq, kept, head.emitted)])

        return meter.cost(add_and_read).reads

    reads_with(1)  # A statement's first use takes another path.
    few = reads_with(50)
    assert reads_with(5000) < 3 * few


@pytest.mark.parametrize("rig", ["sqlite", "mysql"], indirect=True)
def test_output_is_pruned_with_its_execution_and_no_cursor_fits_a_namesake(rig):
    say = speaker(rig)
    say("old", "older")
    follower = executions.follow("speaker")
    old, _ = next(follower), next(follower)
    say()
    prune(rig)
    for table in (schema.output, schema.output_marks):
        assert not rig.store.work(lambda tx, table=table: tx.run(table.select()).all())
    with pytest.raises(ExecutionNotFoundError):
        so_far(rig.app, "speaker", old.cursor)
    say("new", "newer", "newest")

    with pytest.raises(ExecutionNotFoundError, match="pruned"):
        next(follower)
    with pytest.raises(UsageError, match="earlier one with that id"):
        so_far(rig.app, "speaker", old.cursor)


def test_what_the_first_release_leaves_when_it_prunes_is_not_a_namesakes(memory_rig):
    task = memory_rig.task(lambda ctx: ctx.emit("hello"))
    for _ in range(2):
        memory_rig.store.work(lambda tx: tx.run(sa.delete(schema.executions)))
        result = task.apply_async(task_id="reused")
        assert said(memory_rig.app, result) == []
        memory_rig.drain()
        assert said(memory_rig.app, result) == ["hello"]


def test_a_cursor_must_be_this_executions_own(memory_rig):
    say = speaker(memory_rig)
    say("mine")
    say("theirs", to="other")
    [mine], [theirs] = (so_far(memory_rig.app, each) for each in ("speaker", "other"))

    for malformed in ("1", 1, b"x", f"{mine.cursor}\n", mine.cursor + "9" * 30, mine):
        with pytest.raises(UsageError, match="must be the cursor"):
            executions.follow("speaker", after=malformed)
    for foreign in (theirs.cursor, f"{mine.cursor}0"):
        with pytest.raises(UsageError, match="not one of the execution"):
            next(executions.follow("speaker", after=foreign))
    with pytest.raises(UsageError, match="timeout"):
        executions.follow("speaker", timeout="soon")
    assert so_far(memory_rig.app, "speaker", after="") == [mine]


def test_it_times_out_only_while_the_execution_is_live_and_stops_at_any_end(memory_rig):
    result = memory_rig.task(lambda ctx: None).delay()
    with pytest.raises(WaitTimeoutError, match="nothing new"):
        next(executions.follow(result.id, timeout=0.05))
    executions.cancel(result.id)
    assert list(executions.follow(result.id, timeout=0)) == []
    with pytest.raises(ExecutionNotFoundError):
        next(executions.follow("nobody"))
