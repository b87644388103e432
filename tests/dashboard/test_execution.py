"""What an execution's page shows."""

import contextlib
import json
import re

import pytest
from playwright.sync_api import expect

from celery_durable import executions
from tests.dashboard.shop import Shop
from tests.dashboard.test_actions import started, waiting
from tests.dashboard.test_pages import ids
from tests.support.browser import chromium_page
from tests.support.encryption import NEW, OLD


def badges(page, section):
    source = page.source.partition(f'id="{section}"')[2].partition("</section>")[0]
    return re.findall('class="badge ([a-z_]+)"', source)


def refresh(page):
    return dict(page.elements)["main"].get("data-refresh")


def test_cancelled_children_show_as_cancelled(shop, visitor):
    child = shop.app.tasks["shop.watch"]
    id = started(shop, lambda ctx: [ctx.start("a", child.s()), ctx.call("b", child.s())])
    executions.cancel(shop.step(id, "a").child_id, app=shop.app)
    shop.drain()
    assert badges(visitor.get("execution", id=id), "timeline") == ["cancelled", "waiting"]
    executions.cancel(id, app=shop.app)
    shop.drain()
    assert badges(visitor.get("execution", id=id), "timeline") == ["cancelled", "cancelled"]


def parse(text):
    return json.loads(text)


def test_an_error_opens_on_the_users_line_and_names_its_step(shop, visitor):
    def body(ctx):
        for n in range(101):
            ctx.step(f"item-{n}", int)
        ctx.step("read-reply", parse, "<html>")

    page = visitor.get("execution", id=started(shop, body))
    opening = page.source.partition('id="error"')[2].partition("<details")[0]
    assert all(each in opening for each in ("read-reply", "return json.loads(text)", __file__))
    assert "decoder.py" not in opening
    assert "decoder.py" in page.text
    at_the_step = visitor.get(page.links("step=")[0].partition("#")[0])
    assert "101 to 102 of 102" in at_the_step.text
    assert "Ran for" in at_the_step.text


@pytest.mark.parametrize("size", [9_000, 200_000])
def test_a_large_error_is_shown_as_an_error(shop, visitor, size):
    def refuse():
        raise ValueError("The bank said: " + "no " * (size // 3))

    page = visitor.get("execution", id=started(shop, lambda ctx: ctx.step("pay", refuse)))
    assert page.text.count("ValueError The bank said") == 2
    assert "qualname" not in page.text
    assert len(page.source) < 40_000


def test_advice_names_buttons_and_ids_are_links(shop, visitor):
    event, id = waiting(shop, {"order_id": 7})
    _, other = waiting(shop, None)
    shop.send(event, {"order_id": 7}, to=other, event_id="astray")
    page = visitor.get("execution", id=id)
    assert "use “Send this event”" in page.text
    assert page.links(f"execution?id={other}")
    assert "astray" in visitor.get(page.links("event?")[0]).text
    executions.cancel(id, app=shop.app)
    text = visitor.get("execution", id=id).text
    assert "“Retry” resumes it" in text
    assert not re.search("celery durable|from_step|to=|ctx[.]", page.text + text)
    assert "`celery durable retry`" in str(executions.explain(id, app=shop.app))


def test_only_a_page_that_is_about_to_change_refreshes(shop, visitor):
    _, id = waiting(shop, None)
    page = visitor.get("execution", id=id)
    assert refresh(page) is None
    assert refresh(visitor.submit(page.form("send"), payload="1"))
    shop.advance("5m")
    assert refresh(visitor.get("execution", id=id)) is None


def test_by_keyboard_on_a_slow_phone_a_double_press_mends_a_wait(standalone, shop):
    event, id = waiting(shop, {"order_id": 7})
    shop.send(event, {"orderId": 7, "amount": 5}, event_id="pay-7")
    with chromium_page(viewport={"width": 360, "height": 740}) as page:

        def press(locator):
            locator.focus()
            page.keyboard.press("Enter")

        page.goto(standalone.address)
        page.goto(f"{standalone.root}events?name={event}")
        for link in (event, id):
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            with page.expect_navigation():
                press(page.get_by_role("link", name=link))
        press(page.get_by_text("Send this event…"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        network = page.context.new_cdp_session(page)
        slow = {"offline": False, "latency": 150, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", slow)
        button = page.get_by_role("button", name="Send event")
        button.evaluate("b => { b.click(); setTimeout(() => b.click(), 80) }")
        expect(page.get_by_role("status")).to_contain_text(
            "The event was delivered.", timeout=60_000
        )
        shop.advance("5m")
        expect(page.locator("h1")).to_contain_text("completed", timeout=60_000)
    assert shop.get(id).result == {"order_id": 7, "amount": 5}


@pytest.mark.parametrize("keys", [[OLD], None])
def test_a_value_that_cannot_be_read_breaks_no_page(tmp_path, serve, keys):
    url = f"sqlite:///{tmp_path}/store.db"
    with contextlib.closing(Shop(url, durable_encryption_keys=[NEW])) as shop:
        shop.task(lambda ctx, n: ctx.step("big", {}.pop, "x" * 400_000), name="t", labels=["n"])
        shop.start("t", "large", 1)
        shop.start("shop.payout", "failed")
        shop.start("shop.approval", "waits", 1)
        shop.start("shop.review", "map", 2)
        shop.start("shop.chat", "chat", ["hello"])
        shop.send("approved", {"order_id": 1})
        shop.send("approved", {"order": {"id": -2}})
    setup = "from celery import Celery; app = Celery(broker='memory://')"
    settings = {"durable_database_url": url, "durable_encryption_keys": keys}
    visitor = serve(f"{setup}; app.conf.update({settings!r})").visitor
    pages = [visitor.get("execution", id=id) for id in ("large", "failed", "waits", "map", "chat")]
    pages += [events := visitor.get("events"), *map(visitor.get, events.links("event?"))]
    for page in pages:
        assert (page.status, "encrypted" in page.text) == (200, True), page.text
        assert "nearly settled" not in page.text
        assert not [address for address in page.forms if "send" in address]


def test_a_label_links_to_those_who_share_it(shop, visitor):
    task = shop.task(lambda ctx, buyer: None, labels=["buyer"])
    first, second, _ = (shop.run(task, buyer).id for buyer in ("a&b", "a&b", "c"))
    [link] = visitor.get("execution", id=first).links("label=")
    assert set(ids(visitor.get(link))) == {first, second}
