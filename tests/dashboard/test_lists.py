"""The search box, the filters, the rows and the groups of failures."""

import contextlib
from datetime import date
from decimal import Decimal

import pytest

from celery_durable.backends.reads import lookups
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.dashboard.lists import starts
from celery_durable.dashboard.lists.rows import lines_of
from celery_durable.insight.search.pages import MOST_SEARCHED
from tests.dashboard.conftest import app_on
from tests.dashboard.orders import Orders
from tests.dashboard.shop import HOSTILE
from tests.dashboard.visitor import ids, words
from tests.support.costs import Meter, copy_execution, store_events
from tests.support.encryption import NEW
from tests.support.statements import statements


@pytest.fixture
def standalone(empty_site):
    """Which `shop` and `visitor` then use."""
    return empty_site


def refresh_of(page):
    return dict(page.elements)["main"].get("data-refresh")


def test_an_order_is_found_however_it_is_typed(shop, visitor):
    shop.start("shop.order", "wanted", 1017, "ada")
    shop.start("shop.order", "namesake", 5, 1017)
    shop.start("shop.approval", "unlabelled", 1017)
    shop.start("shop.order", "other", 1018, "ada")
    for typed in ("order_id=1017", " ORDER_ID = 1017", "Order #1017", "order 1017 is stuck?"):
        assert ids(visitor.get(q=typed)) == ["wanted", "namesake", "unlabelled"], typed
    for typed in ("1017", "#1017", '"1017"', "customer: 1017"):
        assert ids(visitor.get(q=typed)) == ["namesake", "wanted", "unlabelled"], typed


def test_an_id_is_found_in_capitals_and_by_its_start(shop, visitor):
    shop.start("shop.approval", "9f3a-77", 1)
    shop.start("shop.approval", "Mixed-Case", 2)
    assert visitor.get(q=" 9F3A-77 ").headers["Location"] == "/execution?id=9f3a-77"
    assert "With an id that starts with “9f3”" in visitor.get(q="9F3").text
    assert ids(visitor.get(q="mixed-case")) == ["Mixed-Case"]


def test_an_argument_and_a_part_of_a_tasks_name_are_found(shop, visitor):
    shop.start("shop.order", "gift", 1, None, {"to": "Zoë Smith"})
    shop.start("shop.approval", "asked", 2)
    assert ids(visitor.get(q="zoë smith")) == ["gift"]
    assert ids(visitor.get(q="Approv")) == ["asked"]
    assert "Nothing was found" in visitor.get(q="nobody").text


def test_an_events_id_leads_to_its_page(shop, visitor):
    shop.send("paid", {"order_id": 1}, event_id="evt_1")
    shop.send("paid", "for one", to="somebody", event_id="evt_2")
    for typed, payload in {" EVT_1": "order_id", "evt_2": "for one"}.items():
        assert payload in visitor.get(*visitor.get(q=typed).links("event?")).text


def test_a_search_of_text_says_how_far_it_looked_and_can_go_on(shop, visitor):
    shop.start("shop.order", "labelled", "needle")
    shop.start("shop.approval", "old", "needle")
    copy_execution(shop.store, shop.start("shop.tally", "hay", 0), MOST_SEARCHED)
    page = visitor.get(q="needle")
    assert ids(page) == ["labelled"]
    assert "in 10,000 executions, back to" in words(page)
    further = visitor.get(*page.links("before="))
    assert "old" in ids(further)
    assert "There are none older" in further.text


def test_filters_forgive_spaces_capitals_and_parts(shop, visitor):
    shop.store.skew -= 3 * 3600 * 10**6
    shop.start("shop.order", "early", 7, "ada lovelace")
    shop.skip("3h")
    shop.start("shop.charge", "refused", 7)
    shop.start("shop.charge", "late", 8, "book-courier", "TimeoutError")
    for query, found in [
        ({"task": "shop.charge "}, ["late", "refused"]),
        ({"task": "CHARGE", "status": " Failed"}, ["late", "refused"]),
        ({"task": "shop."}, ["late", "refused", "early"]),
        ({"label": "7"}, ["refused", "early"]),
        ({"label": "Order = 7"}, ["refused", "early"]),
        ({"label": "customer=ada lovelace, order_id=7"}, ["early"]),
        ({"label": "customer=7"}, []),
        ({"error": "timeouterror "}, ["late"]),
        ({"error": "Connection"}, ["refused"]),
        ({"step": "Book Courier"}, ["late"]),
        ({"step": "payment"}, ["early"]),
        ({"since": "1h", "label": "7"}, ["refused"]),
        ({"until": "2001-01-01"}, []),
    ]:
        assert ids(visitor.get(**query)) == found, query


def test_a_bad_filter_is_named_and_stays_in_its_field(visitor):
    for route in ("", "failures"):
        page = visitor.get(route, since="lately")
        assert (page.status, "'lately'" in page.text) == (400, True)
        assert "lately" in [attrs.get("value") for _, attrs in page.elements]


def test_pages_of_several_tasks_show_each_execution_once(shop, visitor):
    started = shop.start_many("shop.charge", 30) + shop.start_many("shop.approval", 30)
    first = visitor.get(task="shop")
    assert ids(first) + ids(visitor.get(*first.links(rel="next"))) == started[::-1]


def test_a_row_says_what_it_was_given_and_what_holds_it(shop, visitor):
    shop.start("shop.order", "a", 1017, "ada", "long " * 100_000)
    shop.start("shop.charge", "b", Decimal("1.50"))
    shop.start("shop.notify", "c", 3)
    shop.start("shop.checkout", "d", HOSTILE)
    page = visitor.get()
    for part in (
        'customer=adaorder_id=1017 "long long',
        'the event paid with {"order_id": 1017}',
        "1.50",
        "charge ConnectionError No answer",
        "email next try in",
        "TimeoutError No answer",
        "<script>alert(1)</script>",
    ):
        assert part in words(page)
    assert len(page.source) < 20_000
    assert [attrs for tag, attrs in page.elements if tag == "script"] == [
        {"src": "/live.js", "defer": None}
    ]


def test_a_row_shows_a_labelled_argument_once(shop):
    shop.start("shop.order", "twice", 7, "bob", 7)
    shop.app.tasks["shop.order"].delay(8, note="ada", customer="ada")
    shop.start("shop.order", "cut", 9, "x" * 60)
    lines = lines_of(shop.store, find_executions(shop.store, Selection(), 3))
    assert [line.arguments for line in lines] == [f'"{"x" * 60}"', 'note="ada"', "7"]


def test_a_search_that_finds_nothing_leads_on_to_errors_and_event_names(shop, visitor):
    shop.start("shop.charge", "refused", 7)
    shop.send("parcel.lost", "in the post")
    assert "No answer" in visitor.get(*visitor.get(q="ConnectionError").links("error=")).text
    assert "in the post" in visitor.get(*visitor.get(q="parcel.lost").links("name=")).text


def test_any_start_of_a_value_can_be_shown(shop):
    values = shop.store.values
    stored = values.dump_arguments([7, 'é"\\\x00', {(1, 2): date(2026, 3, 1)}], {"sum": Decimal(5)})
    for length in range(len('{"args":[7,'), len(stored)):
        line = starts.arguments_line(values, stored[:length], is_wrapped=False)
        assert line[0] + line[-1] == "7…", stored[:length]
    assert starts.arguments_line(values, stored, is_wrapped=False).endswith("2026-03-01}, sum=5")


def test_failures_are_grouped_by_task_step_and_error(shop, visitor):
    alike = shop.start_many("shop.charge", 3)
    shop.start("shop.charge", "other-error", 7, "charge", "TimeoutError")
    shop.start("shop.charge", "other-step", 8, "refund")
    shop.start("shop.charge", "no-step", 9, None)
    shop.start("shop.notify", "trying", 10)
    shop.start("shop.order", "healthy", 11)
    page = visitor.get("failures")
    groups = [ids(visitor.get(each)) for each in page.links("/?status=")]
    assert groups == [alike[::-1], ["trying"], ["no-step"], ["other-step"], ["other-error"]]
    assert "3 failed shop.chargeat charge ConnectionErrorNo answer" in words(page)
    assert "1 retrying shop.notifyat email TimeoutErrorNo answer" in words(page)
    assert len(visitor.get("failures", error="timeout").links("/?status=")) == 1


def test_only_a_list_that_is_about_to_change_refreshes(shop, visitor):
    shop.start("shop.order", "resting", 1)
    shop.start("shop.charge", "failed", 2)
    addresses = "", "failures", "?q=order_id=1", "limits"
    assert [refresh_of(visitor.get(each)) for each in addresses] == [None] * 4
    shop.app.tasks["shop.order"].delay(1)
    assert all(refresh_of(visitor.get(each)) for each in addresses[:3])


def test_lists_open_without_the_encryption_key(tmp_path, serve):
    url = f"sqlite:///{tmp_path}/store.db"
    with contextlib.closing(Orders(url, durable_encryption_keys=[NEW])) as shop:
        shop.start("shop.order", "sealed-1", 1017, "ada")
        shop.start("shop.charge", "sealed-2", 1018)
        shop.start("shop.notify", "sealed-3", 1019)
        shop.start("shop.export", "sealed-4", "exports", "acme")
    visitor = serve(app_on(url)).visitor
    for address in ("", "?q=sealed-", "failures", "limits", "limits?name=+Export"):
        page = visitor.get(address)
        assert (page.status, "lacks the key" in page.text) == (200, True), address
    assert len(ids(visitor.get())) == 4
    assert "cannot be searched" in visitor.get(q="1017").text
    assert "durable_encryption_keys" in visitor.get(label="1017").text


def test_the_queries_of_a_list_do_not_grow_with_its_rows(database_url):
    with contextlib.closing(Orders(database_url)) as shop:
        for task in ("shop.order", "shop.charge", "shop.notify"):
            shop.start_many(task, 4)
        rows, counts = find_executions(shop.store, Selection(), 50), []
        for some in (rows[::4], rows):
            with statements() as seen:
                lines = lines_of(shop.store, some)
            counts.append(len(seen))
        assert counts[0] == counts[1]
        assert [line.step for line in lines[::4]] == ["email", "charge", "payment"]
        assert lookups.task_names(shop.store) == ["shop.charge", "shop.notify", "shop.order"]


def test_the_names_of_tasks_cost_the_same_however_many_executions_there_are(database_url):
    with contextlib.closing(Orders(database_url)) as shop:
        shop.start("shop.tally", "rare", 0)
        shop.start("shop.approval", "other", 0)
        meter, reads = Meter(shop.store), []
        for count in (1000, 7000):
            copy_execution(shop.store, "rare", count)
            reads.append(meter.cost(lambda: lookups.task_names(shop.store)).reads)
        assert reads[1] <= 2 * reads[0] + 10


def test_an_old_broadcast_is_found_by_its_id_at_once(database_url, monkeypatch):
    monkeypatch.setattr(lookups, "EVENTS_SEARCHED", 3)
    with contextlib.closing(Orders(database_url)) as shop:
        shop.send("approved", 1, event_id="old")
        shop.send("paid", 2, event_id="old")
        shop.send("paid", 3, event_id="old", to="somebody")
        store_events(shop.store, "later", range(3))
        found = lookups.events_with_id(shop.store, ["old"], 9)
        assert [(row.name, row.addressee) for row in found.rows] == [
            ("paid", None),
            ("approved", None),
        ]
        older = lookups.events_with_id(shop.store, ["old"], 9, found.unsearched.seq + 1)
        assert (older.rows[0].addressee, older.unsearched) == ("somebody", None)
