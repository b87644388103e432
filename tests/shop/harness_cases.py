"""The harness under Django's test runner, as the shop's authors would use it."""

from contextlib import suppress

from config.celery import app
from django.contrib.auth.models import User
from django.db import transaction
from django.test import TestCase, TransactionTestCase
from shop.models import Order, Product, Status
from shop.tasks import fulfil

from celery_durable import UsageError, executions
from celery_durable.testing import Harness, explore
from tests.shop.visits import buy, pay, status


class Shop(TestCase):
    def test_what_views_start_and_send_runs_at_the_next_drain(self):
        self.client.force_login(User.objects.create_superuser("manager"))
        with Harness(app) as durable:
            order = buy(self.client, "machine")
            durable.drain()
            assert status(order) == Status.AWAITING_PAYMENT
            pay(self.client, order)
            durable.drain()
            assert status(order) == Status.AWAITING_APPROVAL
            self.client.post(f"/approvals/{order.pk}/", {"verdict": "approve"})
            durable.drain()
        assert status(order) == Status.CONFIRMED

    def test_two_harnesses_share_no_executions(self):
        for _ in range(2):
            with Harness(app) as durable:
                order = buy(self.client, "beans")
                durable.advance("2m")
                assert [run.id for run in executions.list()] == [order.execution_id]
                assert status(order) == Status.EXPIRED

    def test_a_start_that_is_rolled_back_never_runs(self):
        with Harness(app) as durable:
            with suppress(UsageError), transaction.atomic():
                fulfil.delay(1001)
                durable.drain()  # Refused inside a transaction.
            durable.drain()
            assert executions.list() == []

    def test_an_unanswered_order_is_restocked_and_refunded_once_under_any_fault(self):
        def scenario(durable):
            keys = set()
            durable.stub("refund", lambda _, idempotency_key: keys.add(idempotency_key))
            order = buy(self.client, "machine")
            pay(self.client, order)
            durable.advance("10m")
            assert (status(order), Product.objects.get(pk="machine").stock) == (Status.EXPIRED, 5)
            assert (len(keys), order.notes.count(), Order.objects.count()) == (1, 7, 1)

        assert explore(scenario, app) > 20


class WithRealCommits(TransactionTestCase):
    def test_an_order_is_confirmed(self):
        with Harness(app) as durable:
            order = buy(self.client, "beans")
            pay(self.client, order)
            durable.drain()
            assert status(order) == Status.CONFIRMED
