"""A project's own tests, as `manage.py test` runs them: eager, with ATOMIC_REQUESTS."""

import functools
import sys
import types
import uuid
from decimal import Decimal

import pytest
from django import forms
from django.db import connection, transaction
from django.test import SimpleTestCase, TestCase, TransactionTestCase
from django.urls import path
from django.utils.translation import gettext_lazy
from shop import app
from shop.models import Order, Size
from shop.tasks import PAID, collect, listen, place, speak, stock

from celery_durable import (
    EventValidationError,
    SerializationError,
    UsageError,
    executions,
    send_event,
)
from celery_durable.testing import Harness
from tests.docs.pages import ROOT, blocks


def outcome(result):
    return executions.get(result.id).result


class Both:
    def test_the_store_is_empty_at_first(self):
        assert not executions.list()
        started = listen.delay()
        assert send_event("note", "hi \U0001f600")["status"] == "delivered"
        assert outcome(started) == "hi \U0001f600"

    test_the_store_is_empty_again = test_the_store_is_empty_at_first

    def test_exactly_once_steps_write_to_the_test_database(self):
        assert executions.get(place.delay("book").id).status == "completed"
        assert {order.name for order in Order.objects.all()} == {"book", "book again"}
        assert executions.list(labels={"name": "book", "order": Order.objects.get(name="book").pk})

    def test_executions_are_cancelled_in_bulk_and_erased(self):
        started = listen.delay()
        assert executions.cancel_many(status="waiting").done == 1
        executions.delete(started.id)
        assert not executions.list()

    def test_verify_sees_the_rows_of_its_caller_and_writes_none(self):
        with transaction.atomic():
            pending = listen.delay()
            assert executions.verify(pending.id) == []
        placed = place.delay("book")
        Order.objects.all().delete()
        with transaction.atomic():
            assert executions.verify(placed.id) == executions.verify(pending.id) == []
        assert not Order.objects.exists()

    def test_a_failed_step_leaves_the_test_usable(self):
        Order.objects.create(name="pen again")
        assert executions.get(place.delay("pen").id).status == "failed"
        assert Order.objects.count() == 2

    def test_a_view_that_fails_leaves_nothing(self):
        with pytest.raises(ValueError, match="the view failed"):
            self.client.post("/form", {"fail": "yes"})
        assert not executions.list()
        assert executions.get(listen.apply_async(task_id="from-view").id).status == "waiting"

    def test_output_is_stored_and_followed_on_the_tests_connection(self):
        assert [each.value for each in executions.follow(speak.delay().id)] == [1, 2, 3, 4]

    def test_the_steps_of_an_async_task_see_the_tests_rows(self):
        Order.objects.create(name="the test's")
        started = stock.delay()
        send_event("pen")
        send_event("ink")
        assert (executions.get(started.id).error, outcome(started)) == (None, [7, 7])

    def test_revoke_cancels(self):
        started = listen.delay()
        app.control.revoke(started.id)
        assert executions.get(started.id).status == "cancelled"


class Wrapped(Both, TestCase):
    def test_a_view_takes_effect_with_the_commit_hooks(self):
        with self.captureOnCommitCallbacks(execute=True):
            self.client.post("/form", {"name": "Ann"})
        assert executions.get("from-view").result == {"name": "Ann"}

    def test_a_view_erases_after_its_commit(self):
        erase = functools.partial(executions.delete, place.delay("book").id)
        with self.captureOnCommitCallbacks(execute=True), transaction.atomic():
            with pytest.raises(UsageError, match="non_atomic_requests"):
                erase()
            transaction.on_commit(erase)
        assert not executions.list()

    def test_the_manuals_view_asks_outside_the_requests_transaction(self):
        page = sys.modules["page"] = types.ModuleType("page")
        exec("from celery_durable import *", vars(page))  # noqa: S102
        for block in blocks((ROOT / "docs" / "output.md").read_text(encoding="utf-8")):
            if "def box_office" in block.code or "def book_view" in block.code:
                exec(block.code, vars(page))  # noqa: S102
        page.urlpatterns = [
            path("exempt/<show>", page.book_view),
            path("atomic/<show>", lambda request, show: page.book_view(request, show)),  # noqa: PLW0108
        ]

        def book(view, key):
            return self.client.post(f"/{view}/Tosca", headers={"Idempotency-Key": key})

        with self.settings(ROOT_URLCONF="page"):
            assert [book("exempt", key).status_code for key in "aba"] == [200, 409, 200]
            with pytest.raises(UsageError, match="non_atomic_requests"):
                book("atomic", "c")

    def test_cleaned_data_keeps_its_types(self):
        class Form(forms.Form):
            price = forms.DecimalField()
            day = forms.DateField()
            token = forms.UUIDField()
            wait = forms.DurationField()

        form = Form({"price": "1.50", "day": "2030-01-02", "token": "1" * 32, "wait": "1:00:00"})
        assert form.is_valid()
        started = listen.delay()
        send_event.delay("note", form.cleaned_data)
        assert outcome(started) == form.cleaned_data

    def test_lazy_text_and_choices_arrive_and_match(self):
        started = listen.delay(filter={"size": Size.LARGE, "label": gettext_lazy("Large")})
        send_event.delay("note", {"size": "l", "label": "Small"})
        send_event.delay("note", {"size": Size.LARGE, "label": gettext_lazy("Large")})
        assert outcome(started) == {"size": "l", "label": "Large"}

    def test_a_choice_can_name_an_event(self):
        started = listen.delay("l")
        send_event.delay(Size.LARGE, 1)
        assert outcome(started) == 1

    def test_uuid_and_decimal_keys_match_their_text(self):
        key = uuid.uuid4()
        started = listen.apply_async(("note", {"id": key, "n": Decimal(7)}), task_id=key)
        send_event.delay("note", {"id": str(key), "n": "7"}, to=key, event_id=key)
        assert outcome(started) == {"id": str(key), "n": "7"}

    def test_uuid_and_decimal_can_be_keys_of_a_dict(self):
        payload, started = {uuid.uuid4(): 1, Decimal("1.5"): 2}, listen.delay()
        send_event.delay("note", payload)
        assert outcome(started) == payload

    def test_raw_json_is_parsed_for_a_schema(self):
        started = collect.delay()
        with pytest.raises(EventValidationError, match="amount"):
            send_event.delay(PAID, b'{"total": 1}')
        send_event.delay(PAID, '{"amount": 19.99}')
        assert outcome(started) == Decimal("19.99")

    def test_models_and_querysets_are_refused(self):
        for value in (Order.objects.create(name="a"), Order.objects.all()):
            with pytest.raises(SerializationError, match=r"(?i)pass .*primary key"):
                send_event.delay("note", {"order": value})
            with pytest.raises(SerializationError, match=r"(?i)pass .*primary key"):
                listen.delay(value)


class BeEncrypted(TransactionTestCase):
    """Its name puts it before `Committed`, whose tests have no key."""

    def test_values_are_sealed_on_djangos_connection(self):
        app.conf.durable_encryption_keys = ["A" * 43]
        self.addCleanup(app.conf.pop, "durable_encryption_keys")
        with transaction.atomic():
            started = listen.delay("note", {"to": "Ann"})
            send_event.delay("note", {"to": "Ann"}, to=started.id)
        assert outcome(started) == {"to": "Ann"}
        with connection.cursor() as cursor:
            cursor.execute("SELECT secret, arguments FROM durable_store, durable_executions")
            assert [text[:6] for text in cursor.fetchone()] == ["~enc1:"] * 2


class BeEncryptedInTheHarness(TransactionTestCase):
    def test_each_may_have_other_keys(self):
        self.addCleanup(app.conf.pop, "durable_encryption_keys")
        for keys in (["B" * 43], ["C" * 43], None):
            app.conf.durable_encryption_keys = keys
            with Harness(app):
                listen.delay()

    def test_one_that_leaves_rows_is_flushed(self):
        listen.delay()
        app.conf.durable_encryption_keys = ["B" * 43]
        self.addCleanup(app.conf.pop, "durable_encryption_keys")
        with Harness(app):
            listen.delay()

    def test_the_next_needs_no_key(self):
        with Harness(app):
            listen.delay()


class Committed(Both, TransactionTestCase):
    def test_a_posted_form_arrives_as_a_dict(self):
        self.client.post("/form", {"name": "Ann", "tags": ["a", "b"]})
        assert executions.get("from-view").result == {"name": "Ann", "tags": ["a", "b"]}

    def test_a_webhook_passes_its_body(self):
        started = collect.delay()
        self.client.post("/webhook", b'{"amount": "5.10"}', content_type="application/json")
        assert outcome(started) == Decimal("5.10")

    def test_an_async_view_sends(self):
        started = listen.delay()
        self.client.get("/async")
        assert outcome(started) == "from async"

    def test_delay_on_commit(self):
        with transaction.atomic():
            listen.delay_on_commit()
            send_event.delay_on_commit("note", "later")
        assert [executions.get(one.id).result for one in executions.list()] == ["later"]


class WithoutADatabase(SimpleTestCase):
    def test_the_store_is_out_of_bounds_too(self):
        with pytest.raises(AssertionError, match="not allowed"):
            send_event("note")
