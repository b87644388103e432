import asyncio
import contextlib
import json
import uuid

import pytest

from celery_durable import Batch
from celery_durable.backends.reads.executions import (
    CLIP,
    CLIPPED,
    Selection,
    find_executions,
    get_execution,
)
from celery_durable.backends.reads.steps import count_steps, open_waits, page_of_steps, whole_value
from celery_durable.backends.retention import prune_in_batches
from tests.dashboard.shop import HOSTILE, HOSTILE_ID, Shop
from tests.dashboard.visitor import ids
from tests.support.booking import Booking
from tests.support.merging import echo
from tests.support.rig import RiggedHarness


def is_script(tag, attrs):
    return (tag == "script" and attrs.get("src") != "/live.js") or "onerror" in attrs


def pages_from(visitor, page):
    yield page
    while following := page.links(rel="next"):
        yield (page := visitor.get(following[0]))


def test_a_maps_timeline_says_who_waits_for_a_turn(shop, visitor):
    shop.start("shop.review", "review", 3)
    text = visitor.get("execution", id="review").text
    assert "children: 0 of 3 ended, 1 started (at most 1 at a time), 2 waiting" in text
    assert text.count("waits for its turn") == 2


def test_paging_shows_each_execution_once(shop, visitor):
    started = [shop.start("shop.tally", f"paged-{n:02}", 0) for n in range(55)]
    listed = map(ids, pages_from(visitor, visitor.get(task="shop.tally", status="completed")))
    assert [id for page in listed for id in page if id in started] == started[::-1]
    found = pages_from(visitor, visitor.get(q=" paged-"))
    assert [ids(page) for page in found] == [started[:50], started[50:]]
    assert visitor.get(q="paged-07").headers["Location"] == "/execution?id=paged-07"
    assert ids(visitor.get(task="shop.tally", status="failed")) == []


def test_an_execution_shows_its_values_children_and_near_misses(shop, visitor):
    shop.start("shop.refund", "refund-7", 7)
    [child] = set(ids(visitor.get("execution", id="refund-7")))
    assert ids(visitor.get("execution", id=child)) == ["refund-7"]
    shop.advance("2h")
    shop.send("parcel.returned", {"orderId": 7})
    text = visitor.get("execution", id="refund-7").text
    assert all(part in text for part in ("84.50", '"risk": "low"', "shop.screen", "orderId"))
    shop.send("parcel.returned", {"order_id": 7})
    events = visitor.get("events", name="parcel.returned")
    assert ids(events) == ["refund-7"]
    assert events.text.index("delivered") < events.text.index("unmatched")


def test_a_limit_links_to_its_holders_and_its_line_and_they_link_back(shop, visitor):
    started = [shop.start("shop.export", f"export-{n}", "exports", "acme") for n in range(6)]
    shop.start("shop.export", "export-other", "exports", "other")
    assert ids(visitor.get("limits", name="exports")) == [*started[:4], "export-other"]
    assert ids(visitor.get("limits", name="exports", value="acme")) == started
    assert ids(visitor.get("limits"))[:4] == started[:4]
    page = visitor.get("execution", id="export-2")
    assert "is number 2 of 5 in line" in page.text
    assert ids(visitor.get(page.links("limits?")[0])) == started
    for query in ({"name": "nothing"}, {"id": "é"}):
        assert "No such limit is in use" in visitor.get("limits", **query).text


def test_the_name_and_value_of_a_limit_stay_text(visitor):
    named = visitor.get("limits", name=HOSTILE, value=HOSTILE)
    assert ids(named) == [f"{HOSTILE_ID} holds", f"{HOSTILE_ID} waits"]
    for page in (named, *(visitor.get("execution", id=each) for each in ids(named))):
        assert HOSTILE in page.text
        assert not [tag for tag, attrs in page.elements if is_script(tag, attrs)]


def test_many_steps_come_a_page_at_a_time(shop, visitor):
    shop.start("shop.tally", "long", 205)
    pages = pages_from(visitor, visitor.get("execution", id="long"))
    keys = [[word for word in page.text.split() if word.startswith("item-")] for page in pages]
    assert keys == [[f"item-{n}" for n in range(205)[at : at + 100]] for at in (0, 100, 200)]


def test_a_batch_that_is_gathering_links_to_all_its_items(tmp_path, serve):
    url = f"sqlite:///{tmp_path}/store.db"
    with contextlib.closing(RiggedHarness(url)) as rig:
        task = echo(rig, Batch(5, "1h"))
        result, _ = task.delay("first"), task.delay("second")
    setup = "from celery import Celery; app = Celery(broker='memory://')"
    visitor = serve(f"{setup}; app.conf.durable_database_url = {url!r}").visitor
    page = visitor.get("execution", id=result.id)
    assert "2 of 5 items" in page.text
    assert json.loads(visitor.get(*page.links("value?")).source)["args"] == [["first", "second"]]


def test_a_large_value_is_cut_and_linked(shop, visitor):
    shop.start("shop.tally", "large", 1, 4_000_000)
    page = visitor.get("execution", id="large")
    assert len(page.source) < 20_000
    whole = visitor.get(*page.links("value?"))
    assert whole.headers["Content-Type"].startswith("text/plain")
    assert json.loads(whole.source) == "x" * 4_000_000 + "the end"


def test_a_payload_that_the_wait_would_not_take_is_refused_and_kept(shop, visitor):
    shop.start("shop.approval", "picky", 5)
    form = visitor.get("execution", id="picky").form("send")
    for payload, reason in {"{oops": "not JSON", '{"order": {"id": 6}}': "is 6"}.items():
        page = visitor.submit(form, payload=payload)
        assert (page.status, reason in page.text, payload in page.text) == (400, True, True)
    assert "No event matches" in visitor.get("events", to="picky").text
    assert "was delivered" in visitor.submit(form, payload='{"order": {"id": 5}}').text
    assert "already been sent" in visitor.submit(form, payload='{"order": {"id": 5}}').text


def test_a_form_submitted_twice_sends_one_event(shop, visitor):
    shop.start("shop.watch", "watcher")
    form = visitor.get("execution", id="watcher").form("send")
    assert "was delivered" in visitor.submit(form, payload="1").text
    assert "already been sent" in visitor.submit(form, payload="1").text


@pytest.mark.parametrize(("form", "quotes"), [("retry", 1), ("from_step=quote", 2)])
def test_a_retry_repeats_only_what_was_asked(shop, visitor, form, quotes):
    shop.ran.clear()
    shop.bank_is_down = True
    page = visitor.get("execution", id=shop.start("shop.payout", f"payout-{quotes}"))
    assert "The bank did not answer" in page.text
    shop.bank_is_down = False
    assert "will run again" in visitor.submit(page.form(form)).text
    assert "changed nothing" in visitor.submit(page.form(form)).text
    shop.advance("5m")
    assert (shop.get(f"payout-{quotes}").result, shop.ran["quote"]) == ("paid", quotes)


def test_an_ordinary_failure_offers_no_cancel(shop, visitor):
    shop.bank_is_down = True
    page = visitor.get("execution", id=shop.start("shop.payout", "payout-plain"))
    assert "Retry execution" in page.text
    assert "Cancel execution" not in page.text


@pytest.mark.parametrize("fault", ["stop", "hold"])
def test_cancel_runs_the_undos_that_a_deploy_held_back(shop, visitor, fault):
    shop.ran.clear()
    booking = Booking(shop)
    getattr(booking, fault)(fault)
    page = visitor.get("execution", id=fault)
    assert "Retry execution" in page.text
    assert "by hand" not in page.text
    booking.is_broken = False
    assert "Cancelled." in visitor.submit(page.form("cancel")).text
    shop.advance("5m")
    assert shop.ran["undo"] == 2
    assert "Cancel execution" not in visitor.get("execution", id=fault).text


def test_an_event_that_was_never_read_is_marked(shop, visitor):
    @shop.task
    def leave(ctx):
        ctx.listen(HOSTILE, "left").next()
        ctx.wait_for_event("end", "end")

    shop.start(leave.name, "leaver")
    for name in ("left", "left", "end"):
        shop.send(name, None, to="leaver", event_id=f"{HOSTILE}{uuid.uuid4()}")
    for page in (visitor.get("events", to="leaver"), visitor.get("execution", id="leaver")):
        assert page.elements.count(("span", {"class": "badge never_read"})) == 1
        assert "script" not in dict(page.elements)
    assert "was never read" in page.text


def test_nothing_links_a_pruned_execution_to_its_namesake(tmp_path, serve):
    url = f"sqlite:///{tmp_path / 'store.sqlite3'}"
    with contextlib.closing(Shop(url)) as shop:

        @shop.task
        def first(ctx):
            ctx.start("child", shop.app.tasks["shop.watch"].s().set(task_id="orphan"))
            ctx.wait_for_event("go", "go")

        shop.send("go", None, to=shop.start(first.name, "same"))
        shop.advance("1h")
        list(prune_in_batches(shop.store, 60, None))
        shop.start("shop.watch", "same")
    setup = "from celery import Celery; app = Celery(broker='memory://')"
    visitor = serve(f"{setup}; app.conf.durable_database_url = {url!r}").visitor
    assert "No event matches" in visitor.get("events", to="same").text
    assert ids(visitor.get("execution", id="same")) == []
    for page in (visitor.get("events"), visitor.get("execution", id="orphan")):
        assert "same (pruned)" in page.text
        assert ids(page) == []


def test_an_execution_shows_its_latest_output_as_text(shop, visitor):
    words = [*(f"word {n}." for n in range(20)), HOSTILE, "long " * CLIP + "tail"]
    page = visitor.get("execution", id=shop.start("shop.chat", "chat", words))
    shown = page.text.partition("the latest 20 of 22")[2].partition("Details")[0]
    assert [n for n in range(20) if f"word {n}." in shown] == list(range(2, 20))
    assert "<script>alert(1)</script>" in shown
    assert "long long" in shown
    assert "tail" not in shown
    assert not [tag for tag, _ in page.elements if tag == "script"]


def test_hostile_text_stays_text(visitor):
    pages = [visitor.get(task=HOSTILE), visitor.get("events", name=HOSTILE)]
    assert set(ids(pages[0])) == {HOSTILE_ID, f"{HOSTILE_ID} failed"}
    pages += map(visitor.get, pages[0].links("execution?"))
    pages.append(visitor.submit(pages[-1].form("send"), payload=HOSTILE))
    pages += [visitor.get(q=HOSTILE), visitor.get("execution", id=HOSTILE)]
    assert [page.status for page in pages] == [200, 200, 200, 200, 400, 200, 404]
    for page in pages:
        assert "<script>alert(1)</script>" in page.text
        assert not [tag for tag, attrs in page.elements if is_script(tag, attrs)]
        assert not set(page.source) & set("\u202e\x1b\x00")
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_a_bad_address_gets_a_reason(visitor):
    for address, status, reason in [
        ("?status=done", 400, "no status"),
        ("?before=-1", 400, "whole number"),
        (f"events?before={'9' * 30}", 400, "whole number"),
        ("?q=%00", 400, "NUL"),
        ("execution", 400, "empty"),
        ("execution?id=nobody", 404, "no execution"),
        ("value?id=x&name=route", 404, "No such value"),
        ("no/where", 404, "no such page"),
    ]:
        page = visitor.get(address)
        assert (page.status, reason in page.text) == (status, True), address


def test_the_queries_agree_on_every_database(database_url):
    with contextlib.closing(Shop(database_url)) as shop:
        for id in ("a%é", "a%😀", "A%", "ab"):
            shop.start("shop.approval", id, 1)
        shop.start("shop.tally", "t", 3, 20_000)
        store = shop.store
        assert [row.id for row in find_executions(store, Selection(id_prefix="a%"), 9)] == [
            "a%é",
            "a%😀",
        ]
        assert [row.key for row in open_waits(store, "ab", 9)] == ["ok"]
        assert get_execution(store, "ab", CLIPPED).status == "waiting"
        assert count_steps(store, "t") == 3
        [step], _ = page_of_steps(store, "t", 1, 1)
        assert (step.key, len(step.result)) == ("item-1", CLIP + 1)
        assert whole_value(store, "t", "item-1", "result").endswith('the end"')


def test_an_execution_with_branches_shows_all_that_it_is_parked_on(shop, visitor):
    @shop.task
    async def signing(ctx):
        await asyncio.gather(*(ctx.wait_for_event(by, "signed") for by in ("legal", "tax", "hr")))

    signing.apply_async(task_id="signing")
    shop.drain()

    assert "legal and 2 more" in visitor.get("").text
    assert (
        "; at 'tax' for the event 'signed'; at 'hr' for"
        in visitor.get("execution", id="signing").text
    )
