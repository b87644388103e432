"""`make example`, after its install: over HTTP with a real worker, and once in Chromium."""

import contextlib
import hmac
import json
import re
import shutil
import signal
import sqlite3
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from playwright.sync_api import expect

from tests.support.browser import chromium_page
from tests.support.nodes import ROOT
from tests.support.processes import Process
from tests.support.waiting import until

SECRET = "shared with the provider"


@contextlib.contextmanager
def running_shop(directory, *options, **settings):
    env = {
        "PYTHONPATH": str(ROOT),
        "TMPDIR": str(directory),
        "SHOP_WEBHOOK_SECRET": SECRET,
        "SHOP_PAY_WITHIN": "10 minutes",
        **settings,
    }
    command = [sys.executable, "-m", "examples.celery_app.run", "--port=0", *options]
    process = Process(command, directory / "run.log", env=env)
    process.start()
    try:
        process.wait_for(lambda: "Ctrl-C" in process.logs(), "the shop to open")
        yield Shop(process)
    finally:
        process.stop()


class Shop:
    """A visitor with no browser, and the payment provider."""

    def __init__(self, process):
        self.process = process
        self.url = self.printed(r"Shop +(\S+)/")
        self.data = Path(self.printed(r"Logs +(.+)"))
        self.password = Path(self.printed(r"cat (.+)")).read_text().strip()
        self.http = requests.Session()
        self.http.trust_env = False

    def printed(self, pattern):
        return re.search(pattern, self.process.logs())[1]

    def get(self, path):
        return self.http.get(self.url + path, timeout=30)

    def post(self, path, **form):
        self.get("/")
        form.setdefault("csrfmiddlewaretoken", self.http.cookies["csrftoken"])
        return self.http.post(self.url + path, form, timeout=30)

    def log_in(self):
        self.post("/login/", username="manager", password=self.password)
        return self

    @contextlib.contextmanager
    def no_worker(self):
        """Freezes the worker, at a moment when it holds no lock that the views need."""
        worker = [child for child in self.process.children() if "worker" in child.cmdline()]
        with contextlib.ExitStack() as frozen:
            with contextlib.ExitStack() as locks:
                for name in ("shop.sqlite3", "broker.sqlite3"):
                    database = sqlite3.connect(self.data / name, timeout=30)
                    locks.callback(database.close)
                    database.execute("BEGIN EXCLUSIVE")
                for process in worker:
                    process.suspend()
                    frozen.callback(process.resume)
            yield

    def stock(self, product):
        return int(re.search(rf'id="{product}".*?(\d+) in stock', self.get("/").text, re.DOTALL)[1])

    def order(self, product, quantity=1, becomes="awaiting_payment"):
        order = self.post("/orders/", product=product, quantity=quantity).url.split("/")[-2]
        if becomes:
            self.wait_for_status(order, becomes)
        return order

    def status(self, order):
        return self.get(f"/orders/{order}/state/").json()["status"]

    def history(self, order):
        return re.findall(r"<li><span>(.*?)</span>", self.get(f"/orders/{order}/").text)

    def events_sent_to(self, order):
        with contextlib.closing(sqlite3.connect(self.data / "shop.sqlite3", timeout=30)) as store:
            rows = store.execute("SELECT * FROM durable_events").fetchall()
        return sum(f"order-{order}" in row for row in rows)

    def wait_for_status(self, order, status):
        until(lambda: self.status(order) == status, f"the order to be {status}")

    def wait_for_refund(self, order, payment):
        until(lambda: f"Refunded payment {payment}." in self.history(order), "the refund")

    def webhook(self, body, secret=SECRET):
        headers = {"X-Signature": hmac.new(secret.encode(), body, "sha256").hexdigest()}
        url = f"{self.url}/webhooks/payment/"
        return self.http.post(url, body, headers=headers, timeout=30).status_code

    def pay(self, order, amount, payment, secret=SECRET):
        body = json.dumps({"id": payment, "order_id": order, "amount": amount})
        return self.webhook(body.encode(), secret)


@pytest.fixture(scope="module")
def embedded_shop(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shop")
    with running_shop(directory, "--no-redis", SHOP_PROVIDER_TIMEOUT="500ms") as shop:
        yield shop


@pytest.fixture
def shop(embedded_shop):
    embedded_shop.http.cookies.clear()
    return embedded_shop


def test_only_a_signed_payment_of_the_right_amount_confirms_an_order_and_only_once(shop):
    before = shop.stock("beans")
    order = shop.order("beans", 2)

    assert shop.pay(order, "36.00", "unsigned", secret="another secret") == 403
    assert shop.webhook(b"not JSON") == 400
    assert shop.pay(order, "1.00", "short") == 204
    assert [shop.pay(order, "36.00", "right") for _ in range(3)] == [204] * 3

    shop.wait_for_status(order, "confirmed")
    shop.wait_for_refund(order, "short")
    payments = sorted(
        note for note in shop.history(order) if note.startswith(("Received", "Refunded"))
    )
    assert payments == ["Received payment right.", "Refunded payment short."]
    assert shop.stock("beans") == before - 2
    assert shop.events_sent_to(order) == 1


def at_once(*requests):
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda send: send(), requests))


def test_a_form_that_is_sent_twice_at_once_reserves_once(shop):
    before = shop.stock("kettle")
    form = {"product": "kettle", "quantity": 2, "page": str(uuid.uuid4())}
    [address] = {answer.url for answer in at_once(*[lambda: shop.post("/orders/", **form)] * 4)}
    shop.wait_for_status(address.split("/")[-2], "awaiting_payment")
    assert shop.stock("kettle") == before - 2


def test_of_two_decisions_at_once_one_stands_and_the_other_is_too_late(shop):
    order = shop.order("machine")
    shop.pay(order, "890.00", "contested")
    shop.wait_for_status(order, "awaiting_approval")
    one, other = shop.log_in(), Shop(shop.process).log_in()
    approval, refusal = at_once(
        lambda: one.post(f"/approvals/{order}/", verdict="approve"),
        lambda: other.post(f"/approvals/{order}/", verdict="decline"),
    )
    assert ("too late" in approval.text) != ("too late" in refusal.text)
    shop.wait_for_status(order, "confirmed" if "too late" in refusal.text else "declined")


def test_an_order_that_is_cancelled_before_a_worker_sees_it_is_closed_and_refunded(shop):
    before = shop.log_in().stock("kettle")
    with shop.no_worker():
        order = shop.order("kettle", becomes=None)
        shop.pay(order, "64.00", "early")
        shop.post(f"/durable/cancel?id=order-{order}")
    shop.wait_for_refund(order, "early")
    assert (shop.status(order), shop.stock("kettle")) == ("cancelled", before)


def test_a_form_needs_its_csrf_token_and_a_sensible_quantity(shop):
    no_token = shop.post("/orders/", product="beans", quantity=1, csrfmiddlewaretoken="")
    assert no_token.status_code == 403
    assert shop.post("/orders/", product="beans", quantity=-1).status_code == 400


def test_only_a_manager_decides_and_declining_refunds_and_releases_the_stock(shop):
    before = shop.stock("machine")
    order = shop.order("machine", becomes=None)  # so that the payment may beat the worker
    shop.pay(order, "890.00", "large")
    shop.wait_for_status(order, "awaiting_approval")
    assert shop.stock("machine") == before - 1

    assert urlsplit(shop.post(f"/approvals/{order}/", verdict="approve").url).path == "/login/"
    assert order in shop.post("/login/", username="manager", password=shop.password).text
    shop.post(f"/approvals/{order}/", verdict="decline")
    shop.post(f"/approvals/{order}/", verdict="approve")

    shop.wait_for_refund(order, "large")
    assert shop.status(order) == "declined"
    assert shop.stock("machine") == before


@pytest.fixture
def page():
    with chromium_page(viewport={"width": 1200, "height": 760}) as page:
        yield page


def test_a_large_order_is_placed_paid_and_approved_in_a_browser(shop, page, tmp_path):
    problems, hosts = [], set()
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("response", lambda reply: reply.status < 400 or problems.append(reply.url))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))

    def see(name, locator):
        expect(locator).to_be_visible(timeout=30_000)
        page.wait_for_load_state()
        page.screenshot(path=tmp_path / f"{name}.png")
        return locator

    page.goto(shop.url)
    see("catalogue", page.locator("#machine").get_by_role("button", name="Order")).click()
    see("unpaid", page.get_by_role("button", name="Pay $890.00")).click()
    see("paid", page.get_by_role("link", name="approve it")).click()
    see("login", page.get_by_label("Username")).fill("manager")
    page.get_by_label("Password").fill(shop.password)
    page.get_by_role("button", name="Log in").click()
    see("approvals", page.get_by_role("button", name="Approve")).click()
    see("confirmed", page.get_by_role("status").filter(has_text="Confirmed"))

    expect(page.get_by_text("Approved by manager.")).to_have_count(1)
    expect(page.get_by_text("Received payment")).to_have_count(1)
    assert problems == []
    assert hosts == {urlsplit(shop.url).netloc}


def test_back_and_order_reserves_once_and_a_login_in_another_tab_does_not_stop_paying(shop, page):
    before = shop.stock("beans")
    page.goto(shop.url)
    order_button = page.locator("#beans").get_by_role("button", name="Order")
    order_button.click()
    expect(page.get_by_role("status")).to_have_text("Awaiting payment", timeout=30_000)
    first = page.url
    page.go_back()
    order_button.click()
    expect(page).to_have_url(first)

    form = {"username": "manager", "password": shop.password}
    [token] = [each["value"] for each in page.context.cookies() if each["name"] == "csrftoken"]
    page.request.post(f"{shop.url}/login/", form={**form, "csrfmiddlewaretoken": token})
    page.get_by_role("button", name="Pay $18.00").click()
    expect(page.get_by_role("status")).to_have_text("Confirmed", timeout=30_000)
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    assert shop.stock("beans") == before - 1
    stale = page.request.post(
        f"{shop.url}/durable/cancel?id=a", form={"csrfmiddlewaretoken": token}
    )
    assert (stale.status, "Nothing was done" in stale.text()) == (403, True)


def test_a_refund_on_which_the_provider_hangs_is_mended_in_the_dashboard_and_paid_once(shop):
    before = shop.log_in().stock("kettle")
    order = shop.order("kettle")
    shop.post("/provider/", mode="hang")
    shop.post(f"/durable/cancel?id=order-{order}")
    shop.wait_for_status(order, "cancelled")
    shop.pay(order, "64.00", "hung")
    until(lambda: "refund-hung" in shop.get("/durable/?status=failed").text, "it to be given up")
    assert "refund-hung" in shop.get("/orders/all/").text
    assert "Refunded payment hung." not in shop.history(order)

    shop.post("/provider/", mode="work")
    shop.post("/durable/retry?id=refund-hung")
    shop.wait_for_refund(order, "hung")
    assert shop.get("/provider/").text.count("<li>hung</li>") == 1
    assert shop.stock("kettle") == before


@pytest.fixture(scope="module")
def hasty_shop(tmp_path_factory):
    settings = {"SHOP_PAY_WITHIN": "100ms", "SHOP_PROVIDER_TIMEOUT": "10 minutes"}
    with running_shop(tmp_path_factory.mktemp("hasty"), "--no-redis", **settings) as shop:
        yield shop


def test_an_unpaid_order_expires_and_a_late_payment_is_refunded(hasty_shop):
    shop = hasty_shop
    before = shop.stock("kettle")
    order = shop.order("kettle", 3, becomes="expired")
    assert "Reserved 3 from stock." in shop.history(order)
    assert shop.stock("kettle") == before

    assert shop.pay(order, "192.00", "late") == 204
    shop.wait_for_refund(order, "late")
    assert shop.status(order) == "expired"


def test_orders_go_on_while_the_provider_hangs_on_refunds(hasty_shop):
    """This leaves a refund hanging for good, so it is the last to use this shop."""
    shop = hasty_shop.log_in()
    order = shop.order("beans", becomes="expired")
    shop.post("/provider/", mode="hang")
    for payment in ("one", "two", "three"):  # more than the worker has processes
        shop.pay(order, "18.00", payment)
    shop.order("beans", becomes="expired")


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not on PATH")
def test_with_redis_flower_watches_an_approval_expire_and_ctrl_c_leaves_nothing(tmp_path):
    with running_shop(tmp_path, SHOP_APPROVE_WITHIN="100ms") as shop:
        before = shop.stock("machine")
        order = shop.order("machine")
        shop.pay(order, "890.00", "unanswered")
        shop.wait_for_refund(order, "unanswered")
        assert (shop.status(order), shop.stock("machine")) == ("expired", before)

        links = re.findall(r'href="(\S+)">Flower', shop.log_in().get(f"/orders/{order}/").text)
        assert len(links) == 2  # the order's and the refund's
        until(
            lambda: all("SUCCESS" in shop.http.get(link, timeout=30).text for link in links),
            "Flower to see them end",
        )

        children = shop.process.children()
        sockets = [found for child in children for found in child.net_connections()]
        listening = [found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN]
        assert listening == ["127.0.0.1"] * 3

        shop.process.send_signal(signal.SIGINT)
        assert shop.process.wait() == 0
        until(lambda: not any(map(is_alive, children)), "the shop's processes to end")
        assert not shop.data.exists()


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
