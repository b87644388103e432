"""What an ordinary shopper or manager runs into."""

from unittest import mock

from django.contrib.auth.models import User
from django.test import Client
from shop import provider, tasks
from shop.models import Order

from celery_durable import executions
from tests.shop.visits import ShopCase, audit, buy, decide, hidden_fields, history, manager


class Shoppers(ShopCase):
    def order_from(self, page, product, quantity):
        form = {**hidden_fields(page), "product": product, "quantity": quantity}
        answer = self.client.post("/orders/", form, follow=True)
        self.durable.drain()
        return answer

    def test_a_form_that_is_sent_twice_is_one_order_even_for_the_last_in_stock(self):
        page = self.client.get("/")
        first, second = (self.order_from(page, "machine", 5) for _ in range(2))
        assert first.redirect_chain == second.redirect_chain
        self.assertContains(second, "placed this order already")
        audit(Order.objects.get(), "awaiting_payment")

    def test_another_wish_or_a_fresh_page_is_another_order(self):
        page = self.client.get("/")
        self.order_from(page, "beans", 1)
        self.order_from(page, "beans", 2)
        self.order_from(page, "kettle", 1)
        self.order_from(self.client.get("/"), "beans", 1)
        assert Order.objects.count() == 4

    def test_asking_for_more_than_there_is_says_how_many_are_left(self):
        page = self.client.get("/")
        self.order_from(page, "machine", 2)
        self.assertContains(self.order_from(page, "machine", 4), "only 3 left", status_code=400)
        self.order_from(page, "machine", 3)
        self.assertContains(self.order_from(page, "machine", 1), "sold out", status_code=400)
        assert Order.objects.count() == 2

    def test_the_address_of_a_refused_form_leads_to_the_catalogue(self):
        self.assertRedirects(self.client.get("/orders/"), "/")

    def test_paying_needs_no_token_that_a_login_could_outdate(self):
        order = buy(self.client, "beans")
        with mock.patch.object(provider, "build_opener"):
            answer = Client(enforce_csrf_checks=True).post(f"/provider/pay/{order.pk}/")
        self.assertRedirects(answer, order.get_absolute_url())

    def test_a_form_with_an_outdated_token_says_so_and_leads_back(self):
        strict, back = Client(enforce_csrf_checks=True), "http://testserver/approvals/"
        answer = strict.post("/orders/", headers={"Referer": back})
        self.assertContains(answer, f'<a href="{back}">Open the page afresh', status_code=403)

    def test_a_shopper_is_kept_out_of_the_managers_pages(self):
        for path in ("/durable/", "/orders/all/", "/provider/", "/approvals/"):
            self.assertRedirects(self.client.get(path), f"/login/?next={path}")


class Managers(ShopCase):
    def test_the_first_of_two_managers_decides_and_the_second_is_told(self):
        order, ann, bob = self.paid_order("machine"), manager("ann"), manager("bob")
        self.assertNotContains(decide(ann, order, "approve"), "too late")
        self.assertNotContains(bob.get("/approvals/"), str(order.pk))
        self.assertContains(decide(bob, order, "decline"), "too late. Approved by ann.")
        self.durable.drain()
        audit(order, "confirmed")

    def test_a_double_click_on_approve_is_not_too_late(self):
        order, ann = self.paid_order("machine"), manager()
        decide(ann, order, "approve")
        self.durable.drain()
        self.assertNotContains(decide(ann, order, "approve"), "too late")
        assert history(order).count("Approved by ann.") == 1

    def test_a_decision_after_the_deadline_is_told_that_it_came_too_late(self):
        order = self.paid_order("machine")
        self.durable.advance("1h")
        self.assertContains(decide(manager(), order, "approve"), "too late. The order is expired.")
        audit(order, "expired", ["pay-1"])

    def test_a_decision_just_as_the_order_expires_is_shown_to_be_too_late(self):
        order, ann = self.paid_order("machine"), manager()

        def close_after_a_click(*args):
            decide(ann, order, "approve")
            return tasks.close(*args)

        self.durable.stub("unanswered", close_after_a_click)
        self.durable.advance("1h")
        self.assertContains(ann.get(order.get_absolute_url()), "came too late")
        audit(order, "expired", ["pay-1"])

    def test_approving_after_a_logout_leads_through_the_login_to_the_approvals(self):
        order = self.paid_order("machine")
        User.objects.create_superuser("ann", password="secret")
        login = decide(self.client, order, "approve")
        form = {**hidden_fields(login), "username": "ann", "password": "secret"}
        answer = self.client.post("/login/", form, follow=True)
        self.assertContains(answer, "nothing was decided")
        self.assertContains(answer, f"/approvals/{order.pk}/")
        assert executions.get(order.execution_id).status == "waiting"

    def test_an_order_is_found_in_the_dashboard_by_the_name_that_its_shopper_knows(self):
        order, other = buy(self.client, "beans"), buy(self.client, "beans")
        found = manager().get("/durable/", {"q": f"order {order.number}"}, follow=True)
        self.assertContains(found, order.execution_id)
        self.assertNotContains(found, other.execution_id)

    def test_an_order_links_to_the_dashboard_and_for_a_manager_to_flower(self):
        order, ann = self.paid_order("machine"), manager()
        in_dashboard = f"/durable/execution?id={order.execution_id}"
        with self.settings(CELERY_DURABLE_FLOWER_URL="/flower"):
            for path in (order.get_absolute_url(), "/orders/all/"):
                self.assertContains(ann.get(path), f'href="{in_dashboard}"')
                self.assertContains(ann.get(path), f'href="/flower/task/{order.execution_id}"')
            self.assertNotContains(self.client.get(order.get_absolute_url()), "/flower")
        self.assertContains(ann.get(in_dashboard), "shop.tasks.fulfil")
