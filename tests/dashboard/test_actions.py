"""Sending, cancelling and retrying from an execution's page, and what the page then says."""

import enum
import html
import json
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest

from celery_durable import RetryPolicy, Unique, executions, send_event


class Colour(enum.Enum):
    RED = "red"


def started(shop, body):
    return shop.start(shop.task(body).name, f"id-{uuid.uuid4().hex}")


def waiting(shop, spec, event=None):
    event = event or uuid.uuid4().hex
    return event, started(shop, lambda ctx: ctx.wait_for_event("paid", event, filter=spec).payload)


def offered(page):
    return html.unescape(re.search("<textarea[^>]*>(.*?)</textarea>", page.source, re.S)[1])


def notice(page):
    found = re.search(r'<p[^>]* role="(?:status|alert)"[^>]*>(.*?)</p>', page.source, re.S)
    return found and html.unescape(re.sub("<[^>]*>", "", found[1]))


def send_the_examples(shop, visitor, id):
    return send_as_offered(shop, visitor, id, lambda it: re.sub("<fill in, like (.*)>", r"\1", it))


def send_as_offered(shop, visitor, id, edit=str):
    page = visitor.get("execution", id=id)
    answer = visitor.submit(page.form("send"), payload=edit(offered(page)))
    assert notice(answer) == "The event was delivered."
    shop.advance("5m")
    return shop.get(id).result


def double_click(visitor, form, **fields):
    with ThreadPoolExecutor(2) as clicks:
        return list(clicks.map(lambda _: visitor.submit(form, **fields), range(2)))


def test_a_send_settles_the_wait_whose_form_it_is(shop, visitor):
    def body(ctx):
        ctx.subscribe("first", "signed")
        return ctx.wait_for_event("second", "signed").payload

    id = started(shop, body)
    page = visitor.get("execution", id=id)
    assert re.findall(r"send\?[^ ]*key=(\w+)", page.source) == ["first", "second"]
    answer = visitor.submit(page.form("key=second"), payload="1")
    shop.advance("5m")
    assert (shop.get(id).result, shop.step(id, "first").result) == (1, None)
    assert notice(answer) == "The event was delivered."
    assert offered(answer) == "{}", "What one wait has taken is not offered to the other."


@pytest.mark.parametrize(
    ("sent", "corrected"),
    [
        ({"orderId": 7, "amount": Decimal("19.99")}, {"order_id": 7, "amount": Decimal("19.99")}),
        ({"data": {"order_id": 7, "as": Colour.RED}}, {"order_id": 7, "as": "red"}),
        ({"order_id": "#7", "lines": (1, 2)}, {"order_id": 7, "lines": [1, 2]}),
        ('{"order_id": 7, "amount": 5}', {"order_id": 7, "amount": 5}),
    ],
)
def test_the_form_offers_the_near_miss_corrected(shop, visitor, sent, corrected):
    event, id = waiting(shop, {"order_id": 7})
    shop.send(event, sent)
    shop.send(event, {"orderId": 8, "amount": 1})
    assert send_as_offered(shop, visitor, id) == corrected


def test_the_form_accepts_all_that_it_offers(shop, visitor):
    exact = {
        "price": Decimal("19.99"),
        "who": uuid.uuid4(),
        "day": date(2026, 3, 1),
        "at": datetime(2026, 3, 1, 9, tzinfo=timezone.utc),
        "raw": b"\xff",
    }
    loose = {
        "colour": Colour.RED,
        "size": ["s", "m"],
        "share": {"$gt": 0, "$lt": Decimal("0.5")},
        "a.count": {"$gte": 3, "$ne": 3},
        "sku": {"$prefix": "X-"},
        "note": {"$exists": True},
        "error": {"$exists": False},
        "state": {"$ne": ""},
    }
    _, id = waiting(shop, {**exact, **loose})
    assert exact.items() <= send_as_offered(shop, visitor, id).items()


def test_an_edited_value_keeps_its_type(shop, visitor):
    _, id = waiting(shop, {"price": [Decimal("1.10"), Decimal("2.20")]})
    visitor.submit(visitor.get("execution", id=id).form("send"), payload='{"price": "2.20"}')
    shop.advance("5m")
    assert shop.get(id).result == {"price": Decimal("2.20")}


def test_a_payload_that_lacks_what_all_others_had_needs_a_second_look(shop, visitor):
    event, _ = waiting(shop, {"order_id": 1})
    shop.send(event, {"order_id": 1, "amount": Decimal("84.50"), "payer": "Ann"})
    _, id = waiting(shop, {"order_id": 2}, event)
    page = visitor.get("execution", id=id)
    blanks = {"amount": "<fill in, like 0>", "payer": "<fill in>"}
    assert json.loads(offered(page)) == {"order_id": 2, **blanks}
    assert "made up: amount, payer" in page.text
    refused = visitor.submit(page.form("send"), payload='{"order_id": 2}')
    assert (refused.status, "lacks 'amount', 'payer'" in notice(refused)) == (400, True)
    sent = visitor.submit(refused.form("send"), payload='{"order_id": 2}', anyway="on")
    assert notice(sent) == "The event was delivered."


def test_a_real_answer_is_sent_and_a_placeholder_never_is(shop, visitor):
    event, _ = waiting(shop, {"order_id": 1})
    paid = {"amount": Decimal("84.50"), "by": "Ann", "ok": True, "late": True}
    shop.send(event, {"order_id": 1, "paid": paid})
    _, id = waiting(shop, {"order_id": 2}, event)
    page = visitor.get("execution", id=id)
    half_edited = json.loads(offered(page))
    half_edited["paid"] |= {"by": "", "ok": False, "late": "false"}
    refused = visitor.submit(page.form("send"), payload=json.dumps(half_edited))
    assert (refused.status, "value of 'paid.amount' is still" in notice(refused)) == (400, True)
    half_edited["paid"]["amount"] = "0"
    visitor.submit(refused.form("send"), payload=json.dumps(half_edited))
    shop.advance("5m")
    assert shop.get(id).result["paid"] == {"amount": 0, "by": "", "ok": False, "late": False}
    _, id = waiting(shop, {"order_id": 3}, event)
    real = '{"order_id": 3, "paid": {"amount": "7.10", "by": "Cy"}}'
    visitor.submit(visitor.get("execution", id=id).form("send"), payload=real)
    shop.advance("5m")
    assert shop.get(id).result["paid"]["amount"] == Decimal("7.10")


def test_the_form_says_which_of_the_near_misses_values_it_has_replaced(shop, visitor):
    event, id = waiting(shop, {"order_id": 7, "amount": 890})
    shop.send(event, {"order_id": 7, "amount": 89})
    assert "That event had amount = 89, which" in visitor.get("execution", id=id).text


SCHEMA = """
import dataclasses, datetime, decimal, typing, uuid, pydantic, celery, celery_durable
Line = dataclasses.make_dataclass("Line", [("sku", uuid.UUID), ("on", datetime.date)])
celery_durable.define_event("typed", pydantic.create_model(
    "Paid", order_id=(int, ...), net_total=(decimal.Decimal, ...), line=(Line, ...),
    count=(pydantic.PositiveInt, ...), how=(typing.Literal["card"], ...), memo=(str, "")))
celery_durable.define_event("bare", decimal.Decimal)
app = celery.Celery(broker="memory://")
"""


def test_the_form_offers_what_the_schema_needs(shop, serve):
    url = shop.app.conf.durable_database_url
    visitor = serve(f"{SCHEMA}app.conf.durable_database_url = {url!r}").visitor
    _, id = waiting(shop, {"order_id": 7}, "typed")
    refused = visitor.submit(visitor.get("execution", id=id).form("send"), payload='{"order_id":7}')
    assert "net_total" in notice(refused)
    page = visitor.get("execution", id=id)
    assert set(json.loads(offered(page))) == {"order_id", "net_total", "line", "count", "how"}
    assert "placeholder" in notice(visitor.submit(page.form("send"), payload=offered(page)))
    assert send_the_examples(shop, visitor, id)["how"] == "card"
    page = visitor.get("execution", id=waiting(shop, None, "bare")[1])
    assert "placeholder" in notice(visitor.submit(page.form("send"), payload=offered(page)))
    _, id = waiting(shop, {"order_id": 8}, "typed")
    shop.send("typed", {"orderId": 8, "netTotal": "5.50"})
    assert send_the_examples(shop, visitor, id)["net_total"] == "5.50"


def test_a_page_offers_to_pass_events_on_and_no_retry_that_would_be_refused(shop, visitor):
    def body(ctx):
        stream = ctx.listen("items", "add")
        return [1 / stream.next().payload for _ in range(2)]

    task = shop.task(body, merge=Unique())
    sent = [send_event("add", item, to=task.s(), app=shop.app) for item in (0, 2)]
    shop.advance("5m")
    successor = send_event("add", 1, to=task.s(), app=shop.app)["execution_id"]
    shop.advance("5m")
    page = visitor.get("execution", id=sent[0]["execution_id"])
    assert (successor in page.text, "Retry" in page.text) == (True, False)
    assert "passed on" in notice(visitor.submit(page.form("pass-on")))
    shop.advance("5m")
    assert shop.get(successor).result == [1, 0.5]


def test_a_double_click_on_send_sends_once_and_says_so(shop, visitor):
    _, id = waiting(shop, None)
    form = visitor.get("execution", id=id).form("send")
    answers = double_click(visitor, form, payload="1")
    shop.advance("5m")
    for answer in (*answers, visitor.submit(form, payload="1")):
        assert notice(answer).startswith("The event was delivered.")
    assert "another payload" in notice(visitor.submit(form, payload="2"))
    assert len(visitor.get("events", to=id).links("event?")) == 1


def test_a_second_click_is_told_the_truth_once_the_wait_is_forgotten(shop, visitor):
    def body(ctx, *done):
        if not done:
            ctx.wait_for_event("once", "once")
            ctx.continue_as_new(True)

    form = visitor.get("execution", id=started(shop, body)).form("send")
    visitor.submit(form, payload="1")
    shop.advance("5m")
    assert notice(visitor.submit(form, payload="1")).startswith("The event was delivered.")


def test_a_wait_that_has_been_settled_meanwhile_refuses(shop, visitor):
    event, id = waiting(shop, None)
    form = visitor.get("execution", id=id).form("send")
    send_event.delay(event, "first", app=shop.app)
    assert "no longer open" in notice(visitor.submit(form, payload="2"))
    shop.advance("5m")
    assert (shop.get(id).result, visitor.get("events", to=id).links("event?")) == ("first", [])


def test_a_double_click_on_cancel_says_that_it_is_cancelled(shop, visitor):
    _, id = waiting(shop, None)
    for answer in double_click(visitor, visitor.get("execution", id=id).form("cancel")):
        assert notice(answer).startswith("Cancelled.")


def fail():
    raise ValueError("declined")


def test_a_second_click_on_retry_does_not_repeat_what_has_failed_again(shop, visitor):
    shop.ran.clear()
    id = started(shop, lambda ctx: [ctx.step("pay", shop.effect, "pay"), ctx.step("ship", fail)])
    form = visitor.get("execution", id=id).form("from_step=pay")
    address = visitor.request("POST", *form).headers["Location"]
    assert "will run again" in notice(visitor.get(address))
    shop.advance("5m")
    for page in (visitor.get(address), visitor.submit(form)):
        assert "has failed again" in notice(page)
        assert "will run again" not in page.text
    shop.advance("5m")
    assert shop.ran["pay"] == 2
    executions.retry(id, app=shop.app)
    assert notice(visitor.get(address)) is None


def test_a_cancel_of_a_failing_execution_says_so_and_keeps_its_reason(shop, visitor):
    def body(ctx):
        ctx.options(undo=lambda _: fail(), retry=RetryPolicy(2, backoff="1h")).step("hold", int)
        raise KeyError("stock")

    page = visitor.get("execution", id=(id := started(shop, body)))
    assert "It is already failing" in page.text
    answer = visitor.submit(page.form("cancel"), reason="customer rang")
    assert "ends as failed" in notice(answer)
    shop.advance("3h")
    assert (shop.get(id).status, shop.get(id).error.type) == ("failed", "KeyError")
    assert "customer rang" in str(executions.explain(id, app=shop.app))


def test_retry_starts_from_the_first_step_that_was_undone(shop, visitor):
    id = started(shop, lambda ctx: [ctx.options(undo=str).step("hold", int), ctx.step("x", fail)])
    page = visitor.get("execution", id=id)
    assert "The step 'hold' was undone" in str(executions.explain(id, app=shop.app))
    assert all("from_step=hold" in address for address in page.forms if "retry" in address)
    address, fields = page.form("retry")
    stale = notice(visitor.submit((address.partition("&from_step")[0], fields)))
    assert ("use “Retry”" in stale, "from_step" in stale) == (True, False)
    assert "will run again" in notice(visitor.submit(page.form("retry")))


def test_a_wait_that_timed_out_can_wait_again(shop, visitor):
    id = started(shop, lambda ctx: ctx.wait_for_event("reply", "reply", timeout="1h"))
    shop.advance("2h")
    page = visitor.get("execution", id=id)
    [address] = [attrs["formaction"] for _, attrs in page.elements if "formaction" in attrs]
    visitor.submit((address, page.form("retry")[1]))
    shop.advance("5m")
    assert shop.get(id).status == "waiting"


CHANGED = """
import celery, celery_durable
app = celery.Celery(broker="memory://")
@celery_durable.durable_task(app=app, name="shop.approval")
def approval(ctx, order_id):
    if order_id == 2:
        ctx.step("new", int)
    return ctx.wait_for_event("ok", "approved", filter={"order.id": order_id}).payload
"""


def test_verify_says_what_it_found_and_whose_code_it_checked(shop, serve):
    url = shop.app.conf.durable_database_url
    visitor = serve(f"{CHANGED}app.conf.durable_database_url = {url!r}").visitor
    for order_id, words in ((1, "would get it back"), (2, "'new'")):
        id = shop.start("shop.approval", f"verified-{order_id}", order_id)
        text = visitor.submit(visitor.get("execution", id=id).form("verify")).text
        assert (words in text, socket.gethostname() in text) == (True, True)
