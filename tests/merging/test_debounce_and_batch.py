import dataclasses
from datetime import date
from unittest import mock

import pytest
from pydantic import BaseModel

from celery_durable import (
    Batch,
    Debounce,
    Limit,
    LimitExceededError,
    Unique,
    define_event,
    executions,
    send_event,
)
from celery_durable.backends.waits import dispatch
from celery_durable.runtime.passes import celery_pass
from tests.support import driver
from tests.support.merging import as_first_release, echo, leftover_rows, results_of, runs_of, waiter
from tests.support.rig import plain_message


@dataclasses.dataclass
class Row:
    tenant: str
    day: date


class Click(BaseModel):
    user: int


def test_debounce_runs_the_last_arguments_once_the_starts_stop(rig):
    task = rig.task(lambda ctx, doc, text: text, merge=Debounce("10h", per="doc"))
    first, other = rig.run(task, 1, "a"), rig.run(task, 2, "other")
    for text in "bcd":
        rig.advance("9h")
        assert task.delay(1, text=text).id == first.id
    rig.advance("9h")
    assert (first.state, other.get()) == ("PENDING", "other")
    assert "debounced" in executions.explain(first.id, app=rig.app).summary
    rig.advance("2h")
    assert (first.get(), leftover_rows(rig)) == ("d", {})


def test_debounce_waits_no_longer_than_max_wait(rig):
    task = echo(rig, Debounce("10h", max_wait="25h"))
    for number in range(6):
        task.delay(number)
        rig.advance("9h")
    assert results_of(rig, task) == [2, 5]


def test_a_hint_on_its_way_does_not_cut_the_period_short(rig):
    task = echo(rig, Debounce("10h"))
    first = task.delay("a")
    rig.skip("11h")
    rig.sweeper.sweep()
    assert rig.queue
    assert task.delay("b").id == first.id
    rig.advance("9h")
    assert first.state == "PENDING"
    rig.advance("2h")
    assert first.get() == "b"


def test_a_start_after_the_pass_has_begun_opens_the_next(memory_rig):
    rig, task = memory_rig, waiter(memory_rig, Debounce("10h"))
    first = task.delay(1, "a")
    rig.advance("11h")
    assert task.delay(1, "b").id != first.id
    assert rig.get(first).args == [1, "a"]


def test_the_last_start_gives_the_headers_too(memory_rig):
    task = memory_rig.task(
        lambda self, ctx: self.request.headers["by"], bind=True, merge=Debounce("1h")
    )
    result, _ = (task.apply_async(headers={"by": who}) for who in "ab")
    memory_rig.advance("2h")
    assert result.get() == "b"


def test_a_batch_runs_when_it_is_full_or_its_time_is_up(rig):
    task = echo(rig, Batch(3, "1h"))
    results = [task.delay(number) for number in range(7)] + [task.delay(value=7)]
    rig.advance("50m")
    assert results_of(rig, task) == [[0, 1, 2], [3, 4, 5]]
    assert rig.get(results[-1]).args == [[6, 7]]
    assert "2 of 3 items" in executions.explain(results[-1].id, app=rig.app).summary
    rig.advance("11m")
    assert [len(result.get()) for result in results] == [3] * 6 + [2] * 2
    assert (results[-1].get(), leftover_rows(rig)) == ([6, 7], {})


def test_per_is_a_path_into_an_item_and_items_keep_their_types(memory_rig):
    got = []

    @memory_rig.task(merge=Batch(2, "1m", per="tenant"))
    def load(ctx, rows: list[Row]):
        got.append(rows)

    rows = [Row(tenant, date(2030, 1, day)) for day, tenant in enumerate("abab", 1)]
    for row in rows:
        load.delay(row)
    memory_rig.drain()
    assert got == [rows[::2], rows[1::2]]


def test_a_batch_closes_early_rather_than_pass_the_size_limit(rig):
    rig.app.conf.durable_max_value_bytes = 1000
    task = rig.task(lambda ctx, items: [item[0] for item in items], merge=Batch(100, "1h"))
    for letter in "abcdefg":
        task.delay(letter + "é" * 150)
    with pytest.raises(LimitExceededError):
        task.delay("x" * 1000)
    rig.drain()
    assert results_of(rig, task) == [list("abc"), list("def")]
    rig.advance("61m")
    assert results_of(rig, task)[-1] == ["g"]


def test_a_cancelled_batch_keeps_its_items_for_a_retry(rig):
    task = echo(rig, Batch(5, "1m"))
    first, *_ = (task.delay(number) for number in range(3))
    executions.cancel(first.id, app=rig.app)
    assert leftover_rows(rig) == {}
    executions.retry(first.id, app=rig.app)
    assert task.delay(3).id != first.id
    rig.advance("61s")
    assert results_of(rig, task) == [[0, 1, 2], [3]]


def test_items_that_the_first_release_did_not_see_go_to_the_next_batch(rig):
    task = echo(rig, Batch(3, "1m"))
    for number in range(5):
        task.delay(number)
    with as_first_release(), mock.patch.object(celery_pass, "gather_for_pass"):
        rig.advance("61s")
    rig.advance("2m")
    assert (results_of(rig, task), leftover_rows(rig)) == ([[0, 1, 2], [3], [4]], {})


def test_a_bare_message_that_comes_twice_adds_its_item_once(rig):
    task = echo(rig, Batch(3, "1m"))
    for number in (0, 1, 1, 0, 2, 2, 1):
        rig.deliver(plain_message(task.name, number, id_=f"message-{number}"))
    rig.advance("2m")
    assert results_of(rig, task) == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("merge", "expected"),
    [
        (Batch(2, "1m", per="user"), [[1, 3], [2], [4]]),
        (Debounce("1m", per="value.user"), [4, 2]),
        (Unique(per="value.user", within="1h"), [1, 2]),
    ],
    ids=["batch", "debounce", "unique"],
)
def test_triggers_merge(rig, merge, expected):
    @rig.task(on="click", merge=merge)
    def task(ctx, value):
        return [each["n"] for each in value] if isinstance(value, list) else value["n"]

    rig.drain()
    receipts = [
        send_event("click", {"user": user, "n": n}, app=rig.app) for n, user in enumerate("abaa", 1)
    ]
    rig.advance("2h")
    assert {receipt["matched"] for receipt in receipts} == {1}
    assert (results_of(rig, task), leftover_rows(rig)) == (expected, {})


def test_a_trigger_and_a_call_share_a_value_and_a_batch_gets_the_schemas_type(memory_rig):
    rig, got = memory_rig, []
    event = define_event("merged.click", Click)
    task = rig.task(lambda ctx, it: got.append(it), on=event, merge=Batch(3, "1m", per="user"))
    rig.drain()
    send_event(event, {"user": "1"}, app=rig.app)
    task.delay(Click(user=1))
    send_event(event, Click(user=1), app=rig.app)
    rig.drain()
    assert got == [[Click(user=1)] * 3]


def test_an_event_that_lacks_the_value_fails_an_execution_and_holds_nothing_up(rig):
    task = echo(rig, Unique(per="value.user"), on="click")
    rig.drain()
    for payload in ({}, {"user": 1}):
        send_event.delay("click", payload, app=rig.app)
    rig.drain()
    failed, completed = runs_of(rig, task)
    assert "'value.user', which is missing from the payload of 'click'" in failed.error.message
    assert (failed.status, completed.result) == ("failed", {"user": 1})


def test_triggered_starts_keep_their_order_if_a_later_dispatcher_is_quicker(rig):
    task = echo(rig, Batch(2, "1m"), on="click")
    rig.drain()
    seqs = [driver.put(rig.store, "click", number) for number in (1, 2)]
    for seq in reversed(seqs):
        dispatch.dispatch_one(rig.store, seq)
    rig.drain()
    assert results_of(rig, task) == [[1, 2]]


def hog(rig, limit):
    return rig.run(waiter(rig, None, limit=limit), 1)


def test_a_batch_goes_on_gathering_in_line_for_its_limit(rig):
    limit = Limit("one", concurrency=1)
    task, holder = echo(rig, Batch(3, "10h"), limit=limit), hog(rig, limit)
    for number in range(4):
        task.delay(number)
        rig.advance("11h")
    assert results_of(rig, task) == []
    send_event("go", to=holder.id, app=rig.app)
    rig.drain()
    assert results_of(rig, task) == [[0, 1, 2], [3]]


@pytest.mark.parametrize("is_admitted", [False, True])
def test_debounce_delays_a_start_that_is_in_line_and_keeps_nobody_out(rig, is_admitted):
    limit = Limit("one", concurrency=1)
    task, holder = echo(rig, Debounce("10h"), limit=limit), hog(rig, limit)
    first = task.delay("a")
    rig.advance("11h")
    if is_admitted:
        executions.cancel(holder.id, app=rig.app)
    assert task.delay("b").id == first.id
    executions.cancel(holder.id, app=rig.app)
    assert rig.run(echo(rig, None, limit=limit), "other").get() == "other"
    rig.advance("9h")
    assert first.state == "PENDING"
    rig.advance("2h")
    assert first.get() == "b"


@pytest.mark.parametrize("way", ["call", "trigger"])
def test_full_batches_get_in_line_for_their_limit_in_order(rig, way):
    seen, limit = [], Limit("sites", concurrency=1, per="hits.0.site")

    @rig.task(merge=Batch(2, "1h", per="site"), on="hit", limit=limit)
    def store_hits(ctx, hits):
        ctx.step("store", seen.extend, [hit["number"] for hit in hits])

    rig.drain()
    for number in range(6):
        hit = {"site": "shop", "number": number}
        store_hits.delay(hit) if way == "call" else send_event("hit", hit, app=rig.app)
    rig.queue.reverse()  # As workers may take them.
    rig.drain()
    assert seen == list(range(6))
