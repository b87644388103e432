import json
from urllib.parse import urlencode

import pytest

from tests.dashboard.shop import HOSTILE_ID
from tests.support.browser import chromium_page


@pytest.fixture
def page():
    with chromium_page() as page:
        yield page


def test_an_operator_finds_a_wait_and_settles_it(standalone, page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    standalone.shop.start("shop.approval", "in-browser", 42)

    page.goto(standalone.address)
    page.get_by_role("searchbox").fill("in-browser")
    page.keyboard.press("Enter")
    page.get_by_text("Send this event").click()
    assert page.locator(".timeline rect").bounding_box()["height"] > 0
    assert json.loads(page.get_by_label("Payload").input_value()) == {"order": {"id": 42}}
    page.get_by_role("button", name="Send event").click()
    assert page.get_by_role("status").inner_text() == "The event was delivered."
    standalone.shop.advance("5m")
    assert standalone.shop.get("in-browser").result == {"order": {"id": 42}}

    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        for address in ("", "events", "limits", f"execution?{urlencode({'id': HOSTILE_ID})}"):
            page.goto(standalone.root + address)
            assert page.evaluate("document.documentElement.scrollWidth") == width, address
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
    assert complaints == []
    assert all(url.startswith(standalone.root) for url in requests)
