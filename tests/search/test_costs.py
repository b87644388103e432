"""What labels add to a start, and what a search reads as the store grows."""

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.reads import candidates, details
from celery_durable.insight.search import pages
from celery_durable.insight.search.filters import Search
from tests.support.costs import Meter
from tests.support.searches import add_copies, ids
from tests.support.statements import round_trips, statements


def test_a_task_with_no_labels_pays_nothing(rig):
    @rig.task
    def job(ctx, page):
        ctx.step("fetch", int)
        if page == 1:
            ctx.continue_as_new(2)
        ctx.wait_for_event("go", "go")

    job.delay(2)
    with statements() as start:
        started = job.delay(1)
    with statements() as life:
        rig.drain()
        send_event("go")
        rig.drain()
    assert (len(start), rig.get(started).status) == (1, "completed")
    pruning = "AS has_output"
    assert [sql for sql in life if "durable_labels" in sql and pruning not in sql] == []


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_start_with_labels_is_still_one_round_trip(rig):
    job = rig.task(lambda ctx, a, b: None, labels=["a", "b"])
    job.delay(0, 0)
    with round_trips() as trips:
        job.delay(1, 2), job.apply_async((1, 3), task_id="named")
    assert (len(trips), len(ids(rig, labels={"a": 1}))) == (2, 2)


def test_a_page_reads_its_labels_at_once(memory_rig):
    job = memory_rig.task(lambda ctx, n: None, labels=["n"])
    for n in range(5):
        job.delay(n)
    page = executions.list(app=memory_rig.app)
    with statements() as seen:
        assert [each.labels["n"] for each in page] == [4, 3, 2, 1, 0]
    assert len(seen) == 1


def test_a_search_reads_no_more_in_a_larger_store(rig, monkeypatch):
    monkeypatch.setattr(candidates, "_NARROW_ENOUGH", 20)

    @rig.task(labels=["order", "tenant"])
    def job(ctx, order, tenant):
        return 1 / order

    failed, rare = rig.run(job, 0, "big").id, rig.run(job, 7, "big").id
    common = rig.run(job, 1, "big").id
    rig.skip("1d")
    newest = rig.run(job, 8, "small").id
    searches = [
        (Search.of(labels={"order": 7}), [rare]),
        (Search.typed(label_value="7"), [rare]),
        (Search.of("completed", job, labels={"tenant": "big", "order": 7}), [rare]),
        (Search.of("failed", labels={"tenant": "big"}), [failed]),
        (Search.of(error="ZeroDivisionError"), [failed]),
        (Search.of("completed", labels={"tenant": "big"}), None),
        (Search.typed(label_value="big"), None),
    ]

    def run_all():
        for search, wanted in searches:
            found = [row.id for row in pages.find(rig.store, search, 5).rows]
            assert found == wanted if wanted else len(found) == 5

    meter, costs = Meter(rig.store), []
    for count in (1500, 4500):
        add_copies(rig.store, common, count)
        run_all()
        costs.append(meter.cost(run_all))
    assert costs[1][:2] == costs[0][:2]
    assert costs[1].reads < costs[0].reads * 1.5
    assert ids(rig, labels={"tenant": "small"}) == [newest]


def test_times_are_found_without_reading_the_rest(memory_rig, monkeypatch):
    rig = memory_rig
    monkeypatch.setattr(candidates, "_NARROW_ENOUGH", 4)
    monkeypatch.setattr(candidates, "_LARGEST_ROUND", 10)
    job, started = rig.task(lambda ctx: None), []
    for copies in (500, 2, 500):
        started.append(first := job.delay().id)
        add_copies(rig.store, first, copies)
        rig.skip("1h")
    with statements() as seen:
        found = ids(rig, since="150m", until="90m")
    assert (len(found), found[-1]) == (3, started[1])
    assert len(seen) < 30


def test_one_value_under_two_names_does_not_end_the_walk(memory_rig):
    job = memory_rig.task(lambda ctx, a, b: None, labels=["a", "b"])
    started = [job.delay(1, 1).id for _ in range(6)]
    found = pages.find(memory_rig.store, Search.typed(label_value="1"), 5)
    assert ([row.id for row in found.rows], found.last.id) == (started[:0:-1], started[1])


def test_a_search_for_an_error_reads_only_the_start_of_each(rig, monkeypatch):
    @rig.task
    def job(ctx, is_rare):
        raise (KeyError if is_rare else ValueError)("x" * 200_000)

    rare, _ = rig.run(job, True), rig.run(job, False)
    read, sizes = details._read, []

    def measured(*args):
        sizes.append(len(repr([tuple(row) for row in read(*args)])))
        return read(*args)

    monkeypatch.setattr(details, "_read", measured)
    assert ids(rig, error="KeyError") == [rare.id]
    assert 0 < sum(sizes) < 2000 or rig.store.keyring.seals
