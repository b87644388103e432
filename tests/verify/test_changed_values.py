"""What `verify` says of values that the code can no longer read, and of tasks that are gone."""

import base64
import contextlib
import os

import pytest

from celery_durable import ExecutionNotFoundError, Limit, executions, send_event
from celery_durable.core import large_values
from tests.support.deploys import Deploys
from tests.support.rig import RiggedHarness

SHOP = """
@dataclass
class Cart:
    cents: int
    {cart}
@dataclass
class Charge:
    note: str
    {charge}
class Paid(pydantic.BaseModel):
    cents: int
    {paid}
class {error}(Exception): pass
PAID = define_event("deployed.paid", Paid)
def decline(): raise {error}

@rig.task(name="deployed.order")
def order(ctx, cart: Cart {more}):
    for key in ("first", "second"):
        ctx.step(key, Charge, "x" * 2000)
    try:
        ctx.step("card", decline)
    except {error}:
        pass
    for key in ("paid", "paid-again"):
        ctx.wait_for_event(key, PAID)
"""


@pytest.fixture
def deploy(rig):
    with contextlib.closing(Deploys(rig)) as deploys:
        usual = {"cart": "", "charge": "", "paid": "", "more": "", "error": "DeclinedError"}
        yield lambda **changes: deploys(shop=SHOP.format(**usual | changes))


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("change", "keys"),
    [
        ({}, []),
        ({"cart": "coupon: str = ''", "more": ", gift=False"}, []),
        ({"cart": "coupon: str"}, [None]),
        ({"more": ", gift"}, [None]),
        ({"charge": "fee: int"}, ["first", "second"]),
        ({"error": "RefusedError"}, ["card"]),
        ({"paid": "currency: str"}, ["paid"]),
    ],
)
def test_each_value_that_cannot_be_read_is_named(
    shop, rig, deploy, change, keys, is_large, monkeypatch
):
    code = deploy()
    shop.id = rig.run(code.order, code.Cart(1)).id
    send_event(code.PAID, {"cents": 1})
    rig.drain()
    deploy(**change)
    if is_large:
        monkeypatch.setattr(large_values, "BUDGET", 1000)
    assert shop.verify() == [("unreadable", key) for key in keys]
    assert all(finding.advice for finding in shop.findings)


def test_an_event_that_is_delivered_and_would_be_skipped_is_named(shop, rig, deploy):
    code = deploy()
    shop.id = rig.run(code.order, code.Cart(1)).id
    send_event(code.PAID, {"cents": 1}, event_id="payment-7")
    assert shop.verify() == []
    deploy(paid="currency: str")
    assert shop.verify() == [("unreadable", "paid")]
    assert shop.findings[0].event_id == "payment-7"


@pytest.mark.parametrize("change", [{"cart": "coupon: str"}, {"more": ", gift"}])
def test_the_arguments_of_one_that_has_never_run_are_tried(shop, deploy, change):
    code = deploy()
    shop.id = code.order.delay(code.Cart(1)).id
    assert shop.verify() == []
    deploy(**change)
    assert shop.verify() == [("unreadable", None)]


def test_a_limit_that_the_arguments_have_no_value_for_is_a_mismatch(shop):
    shop.deploy(lambda ctx, cart: ctx.sleep("rest", "1d"))
    shop.start({})
    limit = Limit("verify.carts", concurrency=1, per="cart.user")
    shop.deploy(lambda ctx, cart: ctx.sleep("rest", "1d"), limit=limit)
    assert shop.verify() == [("mismatch", None)]


def test_a_task_that_is_gone_or_no_longer_durable_is_named(shop, rig):
    shop.deploy(lambda ctx: ctx.sleep("rest", "1d"))
    shop.start()
    del rig.app.tasks["shop.order"]
    assert shop.verify() == [("unknown_task", None)]
    assert "no task 'shop.order'" in shop.findings[0].message
    rig.app.task(name="shop.order", shared=False)(deploy_nothing)
    assert shop.verify() == [("unknown_task", None)]


def deploy_nothing():
    pass


def test_a_plain_child_is_not_run_but_must_exist_and_take_its_arguments(shop, rig):
    @rig.app.task(name="shop.mail", shared=False)
    def mail(to):
        rig.effect("mail")

    shop.deploy(lambda ctx: ctx.call("mail", mail.s("ada").set(countdown=3600, task_id="mail")))
    shop.start()
    shop.id = "mail"
    assert shop.verify() == []
    del rig.app.tasks["shop.mail"]
    assert shop.verify() == [("unknown_task", None)]
    assert "'shop.mail'" in shop.findings[0].message
    rig.app.task(name="shop.mail", shared=False)(deploy_nothing)
    assert shop.verify() == [("unreadable", None)]


def test_a_missing_key_is_a_finding(new_database):
    url = new_database("sqlite")
    right, wrong = ([base64.urlsafe_b64encode(os.urandom(32)).decode()] for _ in range(2))

    def findings(keys, *, starts=False):
        with contextlib.closing(RiggedHarness(url, durable_encryption_keys=keys)) as rig:
            task = rig.task(
                lambda ctx, n: ctx.wait_for_event("go", "go", filter={"n": n}), name="t"
            )
            if starts:
                task.apply_async([1], task_id="one")
                rig.drain()
            return executions.verify("one")

    assert findings(right, starts=True) == findings(right) == []
    for keys in (wrong, None):
        [finding] = findings(keys)
        assert finding.kind == "unreadable"
        assert "durable_encryption_keys" in finding.message


def test_an_unknown_id_raises(shop):
    with pytest.raises(ExecutionNotFoundError):
        executions.verify("nobody")
    shop.deploy(lambda ctx: None)
    shop.start()
    with pytest.raises(ExecutionNotFoundError):
        executions.verify("nobody")
