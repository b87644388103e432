"""The list of events, an event's page, and erasing."""

import contextlib
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from celery_durable import ExecutionNotFoundError, send_event
from celery_durable.backends.reads import event_lists
from celery_durable.backends.reads.events import delivered_events, get_event, page_of_matches
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.reads.steps import first_undone, steps_before
from celery_durable.backends.waits.by_hand import send_to_wait
from celery_durable.core.durations import to_datetime
from celery_durable.core.events import make_envelope
from celery_durable.insight.events import find_events
from celery_durable.insight.misses.of_events import nearly_settled
from celery_durable.runtime.client.triggers import save_triggers
from tests.dashboard.shop import HOSTILE, HOSTILE_ID, Shop
from tests.dashboard.test_actions import fail, notice, started, waiting
from tests.dashboard.test_pages import ids, is_script, pages_from


def latest(visitor, name):
    return visitor.get(visitor.get("events", name=name).links("event?")[0])


def test_an_event_lists_all_whom_it_reached(shop, visitor):
    shop.task(lambda ctx, payload: None, name="shop.greet", on="opened")
    save_triggers(shop.app, shop.store)
    task = shop.task(lambda ctx: ctx.wait_for_event("open", "opened").id)
    waiters = {task.delay().id for _ in range(51)}
    shop.drain()
    shop.send("opened", {"shop": "north"})
    first, second = pages_from(visitor, latest(visitor, "opened"))
    [triggered] = set(ids(first) + ids(second)) - waiters
    assert (len(ids(first) + ids(second)), shop.get(triggered).task) == (52, "shop.greet")
    assert "triggered by it" in first.text + second.text
    assert "north" in first.text


@pytest.mark.parametrize(
    ("suffix", "payload", "options", "words"),
    [
        ("", {"orderId": 2}, {}, "the event has 'orderId' = 2"),
        ("s", {"order_id": 2}, {}, "has a similar name"),
        ("", {"order_id": 2}, {"to": "nobody"}, "no execution has that id"),
    ],
)
def test_an_event_that_reached_nobody_links_to_the_wait_it_was_meant_for(
    shop, visitor, suffix, payload, options, words
):
    event = uuid.uuid4().hex
    orders = [waiting(shop, {"order_id": n}, event)[1] for n in range(4)]
    shop.send(event + suffix, payload, **options)
    page = latest(visitor, event + suffix)
    assert (ids(page), words in page.text) == ([orders[2]], True)
    shop.send(event, {"order_id": 9})
    assert "No recent wait is near it" in latest(visitor, event).text


def test_an_event_that_came_too_late_says_so(shop, visitor):
    id = started(shop, lambda ctx: ctx.wait_for_event("a", "late", filter={"n": 5}, timeout="1h"))
    shop.advance("2h")
    shop.send("late", {"n": 5})
    page = latest(visitor, "late")
    assert (ids(page), "came too late" in page.text) == ([id], True)


def test_an_events_page_keeps_hostile_text_as_text(visitor):
    page = latest(visitor, HOSTILE)
    assert (HOSTILE_ID in ids(page), HOSTILE in page.text) == (True, True)
    assert not [tag for tag, attrs in page.elements if is_script(tag, attrs)]
    assert visitor.get("event", seq=10**9).status == 404


def test_events_are_filtered_by_outcome_and_time(shop, visitor):
    event, _ = waiting(shop, None)
    shop.send(event, "old and taken")
    shop.skip("1m")
    between = to_datetime(read_clock(shop.store)).isoformat()
    shop.skip("3h")
    shop.send(event, "new and stray")
    for query, words in [
        ({"outcome": "delivered"}, "old and taken"),
        ({"outcome": " Unmatched"}, "new and stray"),
        ({"since": between}, "new and stray"),
        ({"until": between}, "old and taken"),
    ]:
        page = visitor.get("events", name=f"{event} ", **query)
        assert (len(page.links("event?")), words in page.text) == (1, True), query
    refused = visitor.get("events", since="soon")
    assert (refused.status, 'value="soon"' in refused.source) == (400, True)


def test_erasing_says_what_will_go_and_bears_a_second_click(shop, visitor):
    child = shop.app.tasks["shop.tally"]
    event = uuid.uuid4().hex
    id = started(shop, lambda ctx: [ctx.call("c", child.s(1)), ctx.wait_for_event("a", event).id])
    assert not visitor.get("execution", id=id).links("erase")
    assert "Cancel it, or wait" in notice(visitor.get("erase", id=id))
    shop.send(event, "secret")

    asking = visitor.get(latest(visitor, event).links("erase")[0])
    for page in (asking, *(visitor.submit(asking.form("delete")) for _ in range(2))):
        assert ("1 execution keeps a copy" in page.text, ids(page)) == (True, [id])
    assert "No event matches" in visitor.get("events", name=event).text

    asking = visitor.get(visitor.get("execution", id=id).links("erase")[0])
    assert shop.step(id, "c").child_id in ids(asking)
    for _ in range(2):
        assert notice(visitor.submit(asking.form("delete"))).startswith("Erased.")
    with pytest.raises(ExecutionNotFoundError):
        shop.get(id)
    shop.start("shop.tally", id, 0)
    assert "Another execution has that id" in notice(visitor.submit(asking.form("delete")))


def test_the_queries_agree_on_every_database(database_url, monkeypatch):
    with contextlib.closing(Shop(database_url)) as shop:
        store = shop.store
        for n in range(3):
            shop.start("shop.approval", f"order-{n}", n)
        undone = started(
            shop, lambda ctx: [ctx.options(undo=str).step("a", int), ctx.step("b", fail)]
        )
        assert (first_undone(store, undone).key, steps_before(store, undone, "b")) == ("a", 1)

        envelope = make_envelope(store.values, "approved", {"order": {"id": 2}}, "order-2", "mine")
        sent = send_to_wait(store, envelope, "ok")
        assert send_to_wait(store, envelope._replace(send_id="again"), "ok")[:2] == (sent.seq, True)
        shop.drain()
        assert shop.get("order-2").result == {"order": {"id": 2}}
        assert [row.key for row in page_of_matches(store, sent.seq, ("", ""), 9)] == ["ok"]
        assert [row.seq for row in delivered_events(store, "approved")] == [sent.seq]

        shop.send("approved", {"order_id": 1})
        for to in ("order-0", "order-2", "nobody"):
            shop.send("note", None, to=to)
        send_event.delay("note", app=shop.app)
        everything = find_events(store).events
        assert len({each.status for each in everything}) == 6
        for each in everything:
            assert find_events(store, outcome=each.status, since="1h").events == [each]

        monkeypatch.setattr(event_lists, "REACH", 2)
        page, pages = find_events(store, outcome="delivered"), 1
        while not page.events:
            assert page.searched_to
            page, pages = find_events(store, outcome="delivered", before=page.following), pages + 1
        assert pages >= 3

        stray = get_event(store, everything[-2].seq)
        assert [miss.execution.id for miss in nearly_settled(store, stray)] == ["order-1"]


def test_of_sends_that_race_for_a_wait_one_settles_it_and_the_rest_are_not_stored(database_url):
    with contextlib.closing(Shop(database_url)) as shop, ThreadPoolExecutor(4) as threads:
        id, store = shop.start("shop.approval", "contested", 1), shop.store

        def send(n):
            payload = {"order": {"id": 1}, "n": n}
            return send_to_wait(
                store, make_envelope(store.values, "approved", payload, id, n), "ok"
            )

        [winner] = [n for n, sent in enumerate(threads.map(send, range(4))) if not sent.refusal]
        shop.drain()
        assert shop.get(id).result["n"] == winner
        assert [each.event_id for each in find_events(store).events] == [str(winner)]
