"""Retrying and cancelling many executions from the lists."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
import sqlalchemy as sa

from celery_durable import executions
from celery_durable.dashboard.lists.jobs import PER_REQUEST
from celery_durable.dashboard.pages.bulk import MOST_AT_ONCE
from tests.dashboard.conftest import app_on
from tests.dashboard.orders import Orders
from tests.dashboard.visitor import Visitor, ids, words
from tests.support.costs import copy_execution


@pytest.fixture
def standalone(empty_site):
    """Which `shop` and `visitor` then use."""
    return empty_site


def statuses(shop, *names):
    return [shop.get(each).status for each in names]


def test_a_group_is_counted_and_then_only_those_are_retried(empty_site, shop, visitor):
    group = shop.start_many("shop.charge", 3)
    shop.start("shop.charge", "unlike", 7, None)
    question = visitor.get(visitor.get("failures").links("do=retry")[0])
    assert "Retry 3 executions?" in question.text
    shop.start("shop.charge", "later", 8)
    assert statuses(shop, *group) == ["failed"] * 3
    assert "3 executions retried" in visitor.submit(question.form("apply")).text
    assert statuses(shop, *group, "unlike", "later") == ["pending"] * 3 + ["failed"] * 2
    assert f"asked to retry 3 at once: {group[::-1]}" in empty_site.log.read_text()


def test_a_second_click_does_not_retry_what_has_failed_again(shop, visitor):
    shop.start_many("shop.charge", 2)
    form = visitor.get("bulk", do="retry", task="charge").form("apply")
    assert "already" not in visitor.submit(form).text
    shop.advance("5m")
    assert shop.ran["bank"] == 4
    report = words(visitor.submit(form))
    assert "2 executions retried An earlier click" in report
    assert "Skipped" not in report
    shop.advance("5m")
    assert shop.ran["bank"] == 4


def test_both_answers_to_a_double_click_are_true(database_url, serve):
    with contextlib.closing(Orders(database_url)) as shop:
        shop.start_many("shop.charge", 10)
        shop.start_many("shop.order", 10)
    visitor = serve(app_on(database_url)).visitor
    for verb, status in {"cancel": "waiting", "retry": "failed"}.items():
        form = visitor.get("bulk", do=verb, status=status).form("apply")
        with ThreadPoolExecutor() as pool:
            for report in pool.map(visitor.submit, [form, form]):
                assert "10 of 10" in report.text
                assert "Skipped" not in report.text


def test_an_outage_stops_it_and_it_can_go_on(shop, visitor):
    group = shop.start_many("shop.charge", 2)
    form = visitor.get("bulk", do="retry", status="failed").form("apply")

    def rename(old, new):
        shop.store.work(lambda tx: tx.run(sa.text(f"ALTER TABLE {old} RENAME TO {new}")))

    rename("durable_executions", "away")
    report = visitor.submit(form)
    rename("away", "durable_executions")
    assert (report.status, "data-go-on" in report.source) == (503, False)
    assert "2 executions retried" in visitor.submit(report.form("apply")).text
    assert statuses(shop, *group) == ["pending"] * 2


def test_a_large_group_goes_in_parts_and_can_be_taken_up_again(shop, visitor):
    copy_execution(shop.store, shop.start("shop.charge", "first", 1), 2 * PER_REQUEST + 4)
    report = visitor.submit(visitor.get("bulk", do="retry", status="failed").form("apply"))
    assert "100 of 205 executions retried so far" in report.text
    assert len(executions.list("failed", limit=999, app=shop.app)) == 105
    report = visitor.submit(visitor.get("bulk", do="retry", status="failed").form("apply"))
    assert "105 executions retried" in visitor.submit(report.form("apply")).text
    assert executions.list("failed", app=shop.app) == []


def test_a_selection_says_what_it_skips_and_why(shop, visitor):
    shop.start("shop.charge", "ended", 1)
    shop.start_many("shop.order", 3)
    picks = [attrs["value"] for _, attrs in visitor.get().elements if attrs.get("name") == "pick"]
    question = visitor.get("bulk?do=cancel&picked=1" + "".join(f"&pick={n}" for n in picks[1:]))
    assert "Cancel 2 executions?" in question.text
    shop.send("paid", {"order_id": 0})
    report = visitor.submit(question.form("apply"), reason="duplicates")
    assert "1 of 3 executions cancelled" in report.text
    assert "ended as completed.order-0 It has already ended as failed.ended" in words(report)
    assert statuses(shop, "order-1", "order-2") == ["cancelled", "waiting"]
    assert "duplicates" in visitor.get(status="cancelled").text


def test_one_that_has_left_its_group_is_not_cancelled(shop, visitor):
    @shop.task(name="shop.two_waits")
    def two_waits(ctx, number):
        ctx.wait_for_event("first", "go")
        ctx.wait_for_event("second", "never")

    stuck, moved = shop.start_many("shop.two_waits", 2)
    question = visitor.get(*visitor.get(step="first").links("do=cancel"))
    shop.send("go", None, to=moved)
    report = visitor.submit(question.form("apply"))
    assert (ids(report), "no longer matches" in report.text) == ([moved], True)
    assert statuses(shop, stuck, moved) == ["cancelled", "waiting"]


def test_a_group_that_is_retrying_can_be_cancelled(shop, visitor):
    group = shop.start_many("shop.notify", 2)
    visitor.submit(visitor.get(*visitor.get("failures").links("bulk?")).form("apply"))
    assert statuses(shop, *group) == ["cancelled"] * 2


def test_those_that_were_undone_are_retried_from_that_step_and_no_others(shop, visitor):
    @shop.task(name="shop.book")
    def book(ctx, number, undone):
        for key in ("room", "seat"):
            steps = ctx.options(undo=bool) if key == undone else ctx
            steps.step(key, shop.effect, f"{key} {number}")
        raise ValueError

    for number, undone in enumerate(["room", "room", "seat", None]):
        shop.start("shop.book", f"trip-{number}", number, undone)
    question = visitor.get(*visitor.get("failures").links("do=retry"))
    assert ("Retry 1 execution?" in question.text, "from_step" in question.text) == (True, False)
    question = visitor.get(*question.links("from_step=room"))
    assert "Retry 2 executions from room?" in words(question)
    for _ in range(2):
        assert "2 executions retried" in visitor.submit(question.form("apply")).text
        shop.advance("5m")
    assert [shop.ran[f"room {number}"] for number in range(4)] == [2, 2, 1, 1]


def test_a_child_is_left_to_its_parent(shop, visitor):
    shop.start("shop.checkout", "parent", 1)
    report = visitor.submit(visitor.get("bulk", do="retry", status="failed").form("apply"))
    assert "2 executions retried 1 of them is a child" in words(report)
    shop.advance("5m")
    assert shop.ran["bank"] == 2


def test_those_that_were_cancelled_are_retried_only_if_the_filter_names_them(shop, visitor):
    shop.start_many("shop.order", 2)
    executions.cancel_many(task="shop.order", app=shop.app)
    assert "nothing to retry" in visitor.get("bulk", do="retry", task="order").text
    assert "Retry 2 executions?" in visitor.get("bulk", do="retry", status="cancelled").text


def test_one_that_takes_the_number_of_an_erased_one_is_left_alone(shop, visitor):
    shop.start("shop.charge", "erased", 1)
    form = visitor.get("bulk", do="retry", status="failed").form("apply")
    executions.delete("erased", app=shop.app)
    shop.start("shop.charge", "stranger", 2)
    assert "pruned or erased" in visitor.submit(form).text
    assert statuses(shop, "stranger") == ["failed"]


def test_what_cannot_be_done_is_refused_with_a_reason(shop, visitor):
    shop.start("shop.charge", "first", 1)
    form = visitor.get("bulk", do="retry", status="failed").form("apply")
    copy_execution(shop.store, "first", MOST_AT_ONCE)
    for page, reason in [
        (visitor.get("bulk", do="cancel"), "Give a filter"),
        (visitor.get("bulk", do="pause", task="charge"), "retry, cancel or erase"),
        (visitor.get("bulk", do="retry", picked=1), "No execution is selected"),
        (visitor.get("bulk", do="retry", task="charge"), "More than 10,000"),
        (visitor.submit(form, job="{"), "damaged"),
    ]:
        assert reason in page.text


def test_it_takes_the_permission_to_act_and_our_own_form(mounted):
    mounted.shop.start("shop.watch", "one-of-many")
    address, operator, viewer = "bulk?do=cancel&task=watch", mounted.operator, mounted.viewer
    target, fields = form = operator.get(address).form("apply")
    viewer.cookies["csrftoken"] = operator.cookies["csrftoken"]
    assert "bulk" not in viewer.get(task="watch").source
    assert [viewer.get(address).status, viewer.submit(form).status] == [403, 403]
    assert operator.request("POST", target, {"job": fields["job"]}).status == 403
    assert operator.get(target).status == 405
    assert statuses(mounted.shop, "one-of-many") == ["waiting"]
    operator.submit(form)
    assert "by operator" in mounted.shop.get("one-of-many").error.message


@pytest.mark.parametrize("address", ["apply?do=cancel&task=tally", "cancel?id=logged-out"])
def test_after_a_logout_a_form_leads_back_to_its_page(mounted, address):
    mounted.shop.start("shop.approval", "logged-out", 1)
    login = Visitor(mounted.root).request("POST", address).headers["Location"]
    page = mounted.operator.get(parse_qs(urlsplit(login).query)["next"][0])
    assert (page.status, "your last click did nothing" in page.text) == (200, True)
