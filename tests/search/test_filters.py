"""`executions.list`, with the filters that need no label."""

import asyncio
from datetime import datetime, timedelta, timezone
from unittest import mock
from uuid import UUID

import pytest

from celery_durable import Limit, RetryPolicy, UsageError, executions, send_event
from celery_durable.insight.search import pages
from celery_durable.insight.search.causes import causes_of
from celery_durable.insight.search.filters import Search
from tests.support.searches import ids

SLOWLY = RetryPolicy(backoff="1d", max_backoff="1d")


class Declined(Exception):  # noqa: N818
    pass


def fail(error):
    raise error


def test_error_and_step_find_what_failed_or_is_parked_there(rig):
    @rig.task
    def child(ctx):
        raise KeyError("x")

    @rig.task
    def job(ctx, how):
        ctx.step("reserve", int)
        if how == "declined":
            ctx.step("charge", fail, Declined("ValueError"))
        elif how == "backoff":
            ctx.options(retry=SLOWLY).step("charge", fail, Declined())
        elif how == "body":
            raise ValueError("Declined")
        elif how == "child":
            ctx.call("ship", child.s())
        elif how == "sleeps":
            ctx.sleep("rest", "1d")
        elif how == "stream":
            ctx.listen("ticks", "tick").next()
        elif how == "any":
            ctx.subscribe("idle", "idle")
            ctx.wait_any("either", [ctx.subscribe("a", "a"), ctx.subscribe("b", "b")])
        elif how != "done":
            ctx.wait_for_event("paid", "paid", timeout="1h" if how == "late" else None)

    hows = "declined backoff body child sleeps stream any late waits cancelled done"
    for how in hows.split():
        job.apply_async((how,), task_id=how)
    rig.drain()
    executions.cancel("cancelled", app=rig.app)
    rig.advance("2h")

    for name in ("Declined", " declined ", f"{__name__}.Declined", Declined):
        assert ids(rig, error=name) == ["declined"]
    assert ids(rig, error="ValueError") == ["body"]
    assert ids(rig, error="Error") == ids(rig, error="other.Declined") == []
    assert ids(rig, error="ExecutionCancelledError") == ["cancelled"]
    assert ids(rig, error="KeyError", task=job) == ids(rig, step="ship") == ["child"]
    assert ids(rig, step="charge") == ["backoff", "declined"]
    assert ids(rig, "failed", step="charge", error="Declined") == ["declined"]
    assert ids(rig, step="paid") == ["waits", "late"]
    assert ids(rig, step="paid", error="WaitTimeoutError") == ["late"]
    assert ids(rig, step="rest") == ["sleeps"]
    assert ids(rig, step="ticks") == ["stream"]
    assert ids(rig, step="either") == ids(rig, step="b") == ["any"]
    assert ids(rig, step="reserve") == ids(rig, step="idle") == []

    rows = pages.find(rig.store, Search.of("failed", job), 10).rows
    causes = causes_of(rig.store, rows)
    assert {row.id: (causes[row.seq].error, causes[row.seq].step) for row in rows} == {
        "declined": ("Declined", "charge"),
        "body": ("ValueError", None),
        "child": ("KeyError", "ship"),
        "late": ("WaitTimeoutError", "paid"),
    }


def test_a_local_class_of_error_is_reported_and_found_after_a_replay(memory_rig, recwarn):
    class DeclinedError(Exception):
        pass

    @memory_rig.task
    def job(ctx):
        try:
            ctx.step("charge", mock.Mock(side_effect=DeclinedError))
        except DeclinedError:
            ctx.sleep("later", "1h")
            raise

    result = memory_rig.run(job)
    memory_rig.advance("2h")
    assert (result.state, [str(each.message) for each in recwarn]) == ("FAILURE", [])
    assert [each.id for each in executions.list(error=DeclinedError)] == [result.id]


def test_step_finds_each_branch_of_an_async_body(memory_rig):
    rig = memory_rig

    @rig.task
    async def review(ctx):
        await ctx.subscribe("idle", "idle")
        await asyncio.gather(
            ctx.wait_for_event("legal", "legal"),
            ctx.wait_for_event("finance", "finance"),
            ctx.sleep("rest", "1d"),
            ctx.options(retry=SLOWLY).step("flaky", fail, Declined()),
        )

    started = rig.run(review)
    for key in ("legal", "finance", "rest", "flaky"):
        assert ids(rig, step=key) == [started.id], key
    assert ids(rig, step="idle") == []
    send_event.delay("legal")
    rig.drain()
    assert (ids(rig, step="legal"), ids(rig, step="finance")) == ([], [started.id])


def test_step_finds_one_in_line_for_a_limit(rig):
    hourly = Limit("hourly", rate="1/h")
    job = rig.task(lambda ctx: ctx.options(limit=hourly).step("call", int))
    _, second = rig.run(job), rig.run(job)
    assert ids(rig, step="call") == [second.id]


def test_since_and_until_go_by_the_start(rig):
    job = rig.task(lambda ctx: None)
    for name in ("old", "middle", "new"):
        job.apply_async(task_id=name)
        rig.advance("1h")
    middle = rig.get("middle").created_at

    assert ids(rig, since="150m") == ids(rig, since=timedelta(minutes=150)) == ["new", "middle"]
    assert ids(rig, until=9000) == ids(rig, until="150 minutes ago") == ["old"]
    assert ids(rig, since=middle, until=middle.astimezone(timezone.max)) == ["middle"]
    assert ids(rig, "completed", job, 1, "new", since=middle.isoformat()) == ["middle"]
    assert ids(rig, since="1m") == ids(rig, since="1m", until="1d") == []


def test_since_finds_a_start_in_the_same_tick_of_sqlites_clock(memory_rig):
    memory_rig.task(lambda ctx: None).apply_async(task_id="job")
    late_in_its_tick = memory_rig.get("job").created_at + timedelta(microseconds=999)
    assert ids(memory_rig, since=late_in_its_tick) == ["job"]
    assert ids(memory_rig, since=late_in_its_tick + timedelta(microseconds=1)) == []


def test_text_is_found_in_ids_and_arguments_as_people_read_them(rig):
    job = rig.task(lambda ctx, *args, **kwargs: None)
    uuid = UUID(int=0xABCDEF)
    job.apply_async(({"to": ["Åsa Straße"]},), task_id="Order-7")
    job.apply_async(("100% a_b", 'say "hi"\\'), task_id="b")
    job.apply_async(("1000 axb", "x" * 50_000 + "needle"), {"user": uuid, "n": 1017}, task_id="c")

    for text in ("order-7", "åsa STRASSE", "A\u030asa", " åsa "):
        assert ids(rig, text=text) == ["Order-7"], text
    for text in ("0%", "a_b", '"hi"\\'):
        assert ids(rig, text=text) == ["b"], text
    for text in ("NEEDLE", str(uuid).upper(), "1017", 1017):
        assert ids(rig, text=text) == ["c"], text
    assert ids(rig, text="kwargs") == ids(rig, text="100", status="failed") == []


@pytest.mark.parametrize("bound", [("MOST_SEARCHED", 4), ("MOST_CHARACTERS", 3500)])
def test_a_text_search_says_how_far_it_looked_and_goes_on(memory_rig, monkeypatch, bound):
    rig = memory_rig
    monkeypatch.setattr(pages, *bound)
    job = rig.task(lambda ctx, text: None)
    for n in range(10):
        job.apply_async((("needle" if n in (0, 3) else "hay").ljust(1000),), task_id=f"e{n}")

    seen, before = [], None
    for _ in range(3):
        page = executions.list(text="needle", before=before, app=rig.app)
        seen.append(([each.id for each in page], page.searched, before := page.next_before))
        assert page.searched_back_to == rig.get(before or "e0").created_at
    assert seen == [([], 4, "e6"), (["e3"], 4, "e2"), (["e0"], 2, None)]
    batches = pages.all_matches(rig.store, Search.of(text="needle"))
    assert [row.id for rows in batches for row in rows] == ["e3", "e0"]


@pytest.mark.parametrize("filters", [{}, {"error": "Declined"}, {"text": "odd", "since": "1d"}])
def test_pages_have_each_match_once(memory_rig, filters):
    rig = memory_rig
    job = rig.task(lambda ctx, kind: fail(Declined() if kind == "odd" else KeyError()))
    started = [rig.run(job, "odd" if n % 2 else "even").id for n in range(12)]
    found = [page := executions.list(limit=2, **filters, app=rig.app)]
    while page.next_before:
        found.append(
            page := executions.list(None, None, 2, page.next_before, **filters, app=rig.app)
        )
    assert [each.id for page in found for each in page] == started[:: -2 if filters else -1]
    assert {len(page) for page in found} == {2}


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"labels": "order_id=1"}, "must be a dict"),
        ({"labels": {"order": {"id": 1}}}, "'order' cannot be"),
        ({"labels": {"order": []}}, "'order' cannot be"),
        ({"labels": {"order": object()}}, "'order' cannot be"),
        ({"since": datetime(2026, 1, 1)}, "naive datetime"),
        ({"since": "yesterday"}, "not a duration.*2026-03-01"),
        ({"until": "2026-13-45"}, "not a time"),
        ({"text": "  "}, "text is empty"),
        ({"error": ""}, "error is empty"),
        ({"step": ["a"]}, "step must be text"),
    ],
)
def test_a_bad_filter_is_refused(memory_rig, filters, message):
    with pytest.raises(UsageError, match=message):
        ids(memory_rig, **filters)
