"""Each recipe keeps its promise through a crash at any checkpoint and any lost or doubled hint."""

import pytest

from celery_durable import executions
from celery_durable.testing import explore
from examples.recipes import approval, checkout, digest, dunning, imports


@pytest.mark.parametrize("paid", [True, False])
def test_a_checkout_charges_once_and_ships_or_gives_it_back(celery_app, paid):
    def scenario(durable):
        checkout.payments.clear()
        refunded = set()
        durable.stub("charge#undo", refunded.add)
        result = checkout.checkout.delay(1, 900)
        durable.drain()
        [reference] = checkout.payments
        if paid:
            data = {"reference": reference}
            checkout.payment_webhook({"id": "hook", "type": "payment.succeeded", "data": data})
        durable.advance("30m")
        assert executions.get(result).status == ("completed" if paid else "failed")
        assert (list(checkout.payments), refunded) == ([reference], set() if paid else {reference})

    assert explore(scenario) > 20


def test_an_approval_pays_under_one_key_after_a_reminder(celery_app):
    def scenario(durable):
        keys = set()
        durable.stub("pay", lambda expense_id, key: keys.add(key))
        result = approval.submit(7, ["a", "b"], "director")
        approval.cast_vote(7, "a", True)
        durable.advance("3d")
        approval.cast_vote(7, "b", True)
        assert (result.get(), len(keys)) == (True, 1)

    assert explore(scenario) > 20


def test_an_import_creates_each_contact_under_one_key(celery_app):
    def scenario(durable):
        imports.contacts.clear()
        durable.stub("read", lambda _: [{"email": "a@example.com"}, {"email": "b"}])
        assert imports.import_contacts.delay(1).get() == {"imported": 1, "rejected": 1}
        assert len(imports.contacts) == 1

    assert explore(scenario) > 20


def test_dunning_charges_under_one_key_for_each_attempt(celery_app):
    def scenario(durable):
        keys = set()
        durable.stub("charge-*", lambda invoice, key: keys.add(key) or len(keys) == 2)
        result = dunning.dun.delay("acme", 7)
        durable.advance("25h")
        assert (result.get(), len(keys)) == ("paid", 2)

    assert explore(scenario) > 20


def test_a_digest_mails_each_notice_under_one_key(celery_app):
    def scenario(durable):
        mails = {}
        durable.stub("mail", lambda user, lines, key: mails.update({key: lines}))
        for text in "abcd":
            digest.notify.delay(digest.Notice(user=1, text=text))
        durable.advance("15m")
        assert list(mails.values()) == [["a", "b", "c", "d"]]

    assert explore(scenario) > 5
