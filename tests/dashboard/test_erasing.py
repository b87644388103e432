"""Erasing a selection, and what the pages warn of."""

import pytest

from celery_durable import executions
from tests.dashboard.visitor import ids, words


@pytest.fixture
def standalone(empty_site):
    """Which `shop` and `visitor` then use."""
    return empty_site


def ask_for_all(visitor, **query):
    elements = visitor.get(**query).elements
    picks = [attrs["value"] for _, attrs in elements if attrs.get("name") == "pick"]
    return visitor.get("bulk?do=erase&picked=1" + "".join(f"&pick={n}" for n in picks))


def stored(shop):
    return {each.id for each in executions.list(app=shop.app)}


def test_a_customers_ended_executions_are_erased_at_once(empty_site, shop, visitor):
    for number, customer in enumerate(["ada", "ada", "ada", "bob"]):
        shop.start("shop.order", f"order-{number}", number, customer)
    for number in (0, 1, 3):
        shop.send("paid", {"order_id": number})
    shop.advance("5m")
    question = ask_for_all(visitor, label="customer=ada")
    assert "Erase 2 executions?" in question.text
    assert ("Cancel it, or wait" in question.text, len(stored(shop))) == (True, 4)
    shop.send("paid", {"order_id": 2})  # It was not counted, and so stays.
    shop.advance("5m")
    for _ in range(2):
        assert "2 executions erased" in visitor.submit(question.form("delete-many")).text
    assert stored(shop) == {"order-2", "order-3"}
    assert empty_site.log.read_text().count("erased 'order-0'") == 1


def test_one_that_was_retried_or_replaced_since_the_count_stays(shop, visitor):
    retried, replaced = shop.start_many("shop.charge", 2)
    form = ask_for_all(visitor).form("delete-many")
    executions.delete(replaced, app=shop.app)
    shop.start("shop.charge", replaced, 9)
    executions.retry(retried, app=shop.app)
    report = visitor.submit(form)
    assert ("1 of 2 executions erased" in words(report), ids(report)) == (True, [retried])
    assert stored(shop) == {retried, replaced}


def test_the_pages_say_what_can_no_longer_be_retried_and_what_else_goes(shop, visitor):
    shop.start("shop.checkout", "failed", 1)
    shop.start("shop.tally", "completed", 0)
    assert "Once erased, it cannot be retried" in visitor.get("erase", id="failed").text
    assert "retried" not in visitor.get("erase", id="completed").text
    question = words(ask_for_all(visitor, task="checkout"))
    assert "1 of them did not complete" in question
    assert "1 descendant" in question
