"""However an order ends, its money and its stock add up."""

from unittest import mock

from config.celery import app
from django.test import Client
from shop import provider, tasks
from shop.events import PAID

from celery_durable import executions, send_event
from celery_durable.testing import explore
from tests.shop.visits import ProviderCase, ShopCase, audit, buy, decide, history, manager, pay


class Cancelling(ShopCase):
    def cancel_and_retry(self, order, refunded=(), from_step="reserve"):
        executions.cancel(order.execution_id)
        self.durable.drain()
        audit(order, "cancelled", refunded)

        pay(self.client, order, "late")
        self.durable.drain()
        audit(order, "cancelled", [*refunded, "late"])

        executions.retry(order.execution_id, from_step)
        for payment in (*refunded, "late"):  # The provider delivers them again.
            pay(self.client, order, payment)
        self.durable.advance("1h")
        audit(order, "cancelled", [*refunded, "late"])
        assert executions.get(order.execution_id).status == "completed"

    def test_an_order_that_has_not_begun_is_closed(self):
        self.cancel_and_retry(buy(self.client, "beans", 2), from_step=None)

    def test_an_order_that_was_paid_before_it_began_is_refunded(self):
        order = buy(self.client, "beans", 2)
        pay(self.client, order)
        self.cancel_and_retry(order, ["pay-1"], from_step=None)

    def test_an_unpaid_order_is_restocked(self):
        order = buy(self.client, "beans", 2)
        self.durable.drain()
        self.cancel_and_retry(order)

    def test_a_payment_that_the_task_has_not_seen_is_refunded(self):
        order = buy(self.client, "beans", 2)
        self.durable.drain()
        pay(self.client, order)
        self.cancel_and_retry(order, ["pay-1"])

    def test_a_payment_between_the_cancel_and_its_undo_is_refunded(self):
        order = buy(self.client, "beans", 2)
        self.durable.drain()
        executions.cancel(order.execution_id)
        pay(self.client, order)
        self.cancel_and_retry(order, ["pay-1"])

    def test_an_order_that_awaits_approval_is_refunded(self):
        self.cancel_and_retry(self.paid_order("machine"), ["pay-1"])

    def test_an_approval_that_the_task_has_not_seen_ships_nothing(self):
        order = self.paid_order("machine")
        decide(manager(), order, "approve")
        self.cancel_and_retry(order, ["pay-1"])

    def cancel_during(self, key, step, order):
        def cancelled_meanwhile(*args):
            executions.cancel(order.execution_id)
            return step(*args)

        self.durable.stub(key, cancelled_meanwhile)
        self.durable.drain()
        self.durable.stub(key, step)

    def test_an_order_that_is_being_confirmed_is_taken_back(self):
        order = buy(self.client, "beans", 2)
        pay(self.client, order)
        self.cancel_during("confirm", tasks.confirm, order)
        assert "Confirmed, and ready to ship." in history(order)
        self.cancel_and_retry(order, ["pay-1"])

    def test_an_order_that_is_being_declined_is_given_back_once(self):
        order = self.paid_order("machine")
        decide(manager(), order, "decline")
        self.cancel_during("declined", tasks.close, order)
        assert executions.get(order.execution_id).status == "cancelled"
        audit(order, "declined", ["pay-1"])

    def test_a_retry_after_a_failed_undo_ships_nothing(self):
        order = buy(self.client, "beans")
        self.durable.drain()
        pay(self.client, order)
        self.durable.stub("reserve#undo", mock.Mock(side_effect=OSError))
        executions.cancel(order.execution_id)
        self.durable.advance("1m")
        executions.retry(order.execution_id)
        self.durable.drain()
        assert executions.get(order.execution_id).status == "completed"
        audit(order, "cancelled", ["pay-1"])


class OtherEndings(ShopCase):
    def test_an_order_whose_task_fails_is_restocked_and_refunded(self):
        self.durable.stub("confirm", mock.Mock(side_effect=KeyError))
        audit(self.paid_order("beans"), "cancelled", ["pay-1"])

    def test_the_slower_of_two_shoppers_is_told_what_is_left_and_refunded(self):
        faster, slower = buy(self.client, "machine", 2), buy(Client(), "machine", 4)
        pay(self.client, slower)
        self.durable.drain()
        audit(slower, "out_of_stock", ["pay-1"])
        assert "Espresso machine: only 3 left, and you asked for 4." in history(slower)
        assert "Reserved 2 from stock." in history(faster)

    def test_a_second_payment_is_refunded(self):
        order = self.paid_order("beans")
        pay(self.client, order, "second")
        self.durable.drain()
        audit(order, "confirmed", ["second"])

    def test_a_payment_that_is_sent_by_hand_needs_the_amount_and_can_be_refunded(self):
        order = buy(self.client, "machine")
        for payment, amount in (("short", "1"), ("by-hand", "890")):
            payload = {"id": payment, "order_id": order.pk, "amount": amount}
            send_event.delay(PAID, payload, to=order.execution_id)
        self.durable.advance("1h")
        audit(order, "expired", ["by-hand"])

    def test_an_order_and_its_refund_are_found_by_number_and_by_payment(self):
        other, order = buy(self.client, "beans"), self.paid_order("machine")
        self.durable.advance("1h")
        assert (other.number, order.number) == (1001, 1002)
        for labels in ({"order": 1002}, {"payment": "pay-1"}):
            found = [each.id for each in executions.list(labels=labels)]
            assert found == ["refund-pay-1", order.execution_id]


class Refunding(ShopCase):
    def declined_while_refunds(self, mode):
        self.manager = manager()
        self.manager.post("/provider/", {"mode": mode})
        order = self.paid_order("machine")
        decide(self.manager, order, "decline")
        self.durable.advance("1h")
        return order

    def assert_owed(self, order, error, attempts):
        refund = executions.get("refund-pay-1")
        assert (refund.status, refund.error.type) == ("failed", error)
        assert refund.steps[0].attempts == attempts
        self.assertNotContains(self.client.get(order.get_absolute_url()), "Refunded")
        self.assertContains(self.manager.get("/orders/all/"), "/durable/execution?id=refund-pay-1")
        self.assertContains(self.manager.get("/durable/failures"), error)

    def mend(self, order, from_step=None):
        self.manager.post("/provider/", {"mode": "work"})
        executions.retry("refund-pay-1", from_step)
        self.durable.drain()
        audit(order, "declined", ["pay-1"])
        self.assertNotContains(self.manager.get("/orders/all/"), "refund-pay-1")

    def test_a_refusal_is_not_repeated_and_stays_owed_until_it_is_retried(self):
        order = self.declined_while_refunds("refuse")
        self.assert_owed(order, "RefundRefusedError", attempts=1)
        audit(order, "declined")
        self.mend(order)

    def test_an_outage_is_tried_three_times_and_stays_owed_until_it_is_retried(self):
        order = self.declined_while_refunds("fail")
        self.assert_owed(order, "ConnectionError", attempts=3)
        audit(order, "declined")
        self.mend(order)

    def test_a_provider_that_paid_and_hung_does_not_pay_again_when_the_step_runs_anew(self):
        with self.settings(SHOP_PROVIDER_TIMEOUT="200ms"):
            order = self.declined_while_refunds("hang")
        self.assert_owed(order, "StepTimeoutError", attempts=3)
        assert provider.refunds() == ["pay-1"]
        self.mend(order, from_step="refund")


class UnderAnyFault(ProviderCase):
    def explore_a_cancel(self, has_begun):
        def scenario(durable):
            self.renew_provider()
            order = buy(self.client, "machine")
            if has_begun:
                durable.drain()
            pay(self.client, order)
            executions.cancel(order.execution_id)
            durable.drain()
            audit(order, "cancelled", ["pay-1"])

        assert explore(scenario, app) > 8

    def test_a_cancel_before_the_first_step_refunds_once(self):
        self.explore_a_cancel(has_begun=False)

    def test_a_cancel_after_it_restocks_and_refunds_once(self):
        self.explore_a_cancel(has_begun=True)
