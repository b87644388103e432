from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from celery_durable import executions
from tests.dashboard.shop import HOSTILE_ID
from tests.support.browser import chromium_page
from tests.support.costs import copy_execution


@pytest.fixture
def page():
    with chromium_page() as page:
        yield page


def test_pages_fit_small_screens_and_load_nothing_from_elsewhere(standalone, page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(standalone.address)
    page.get_by_role("searchbox").fill(standalone.shop.start("shop.approval", "in-browser", 42))
    page.keyboard.press("Enter")
    assert page.locator(".timeline rect").bounding_box()["height"] > 0

    lists = "", "failures", "?q=script", "bulk?do=retry&status=failed", "events", "limits"
    for width in (768, 360):
        page.set_viewport_size({"width": width, "height": 800})
        for address in (*lists, f"execution?{urlencode({'id': HOSTILE_ID})}"):
            page.goto(standalone.root + address)
            assert page.evaluate("document.documentElement.scrollWidth") == width, address
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
    assert complaints == []
    assert all(url.startswith(standalone.root) for url in requests)


def test_a_bad_deploy_is_retried_in_three_presses_of_enter(empty_site, page):
    shop = empty_site.shop
    copy_execution(shop.store, shop.start("shop.charge", "first", 1), 119)
    page.goto(empty_site.address)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Pending")).to_be_focused()
    for role, name in [("link", "Failures"), ("link", "Retry…"), ("button", "Retry 120")]:
        page.get_by_role(role, name=name).press("Enter")
    expect(page.get_by_role("status")).to_have_text("120 executions retried", timeout=60_000)
    assert executions.list("failed", app=shop.app) == []


def test_a_refresh_loses_nothing_and_ends_when_all_is_at_rest(empty_site, page):
    shop, pending = empty_site.shop, page.get_by_role("link", name="Pending")
    shop.start_many("shop.order", 30)
    shop.app.tasks["shop.order"].apply_async((30,), task_id="moving")
    page.clock.install()
    page.goto(empty_site.address)

    def refresh_until(locator, text):
        page.clock.run_for(3000)
        expect(locator).to_contain_text(text, timeout=60_000)

    page.get_by_text("More filters").click()
    page.get_by_label("Error").fill("Half typ")
    page.get_by_label("Select order-9").check()
    scroll = page.evaluate("scrollY")
    shop.app.tasks["shop.order"].delay(31)
    refresh_until(pending, "2")
    assert page.evaluate("scrollY") == scroll > 0
    expect(page.get_by_label("Select order-9")).to_be_checked()
    expect(page.get_by_label("Select order-9")).to_be_focused()
    expect(page.get_by_label("Error")).to_have_value("Half typ")
    expect(page.get_by_label("Error")).to_be_visible()

    page.get_by_label("Select all").check()
    expect(page.get_by_text("31 selected")).to_be_visible()
    page.get_by_label("Select all").uncheck()
    page.keyboard.press("Tab")
    page.get_by_role("link", name="order-29").focus()
    shop.drain()
    executions.cancel("order-29", app=shop.app)
    shop.advance("5m")
    executions.delete("order-29", app=shop.app)
    refresh_until(page.locator("#stale"), "It is held while you use it")
    page.get_by_role("searchbox").focus()
    refresh_until(page.locator("tr", has_text="moving"), "waiting")
    expect(page.locator("#stale")).to_be_hidden()
    expect(page.locator("#pause")).to_be_hidden()
