"""What `verify` says of values that the code can no longer read, and of tasks that are gone."""

import base64
import contextlib
import os

import pytest

from celery_durable import ExecutionNotFoundError, Limit, executions, send_event
from celery_durable.core import large_values
from tests.support.databases import DATABASES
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


FEES = """
class Money(pydantic.BaseModel):
    cents: int
{kind}
    {field}
PAID = define_event("deployed.paid", Fee)

@rig.task(name="deployed.order")
def order(ctx):
    ctx.options(undo=lambda _: rig.effect("undo")).step("hold", dict)
    value = {read}
    ctx.wait_for_event("wait", "go")
    return {use}
"""
MODEL, DATACLASS = "class Fee(pydantic.BaseModel):", "@dataclass\nclass Fee:"
STEP, PAYLOAD = 'ctx.step("fee", lambda: Fee(fee=150))', 'ctx.wait_for_event("fee", PAID).payload'


@pytest.fixture
def change_fee(shop, rig):
    def change(kind, read, new, old="fee: int", use="0"):
        code = deploys(shop=FEES.format(kind=kind, field=old, read=read, use="0"))
        shop.id = rig.run(code.order).id
        if read == PAYLOAD:
            send_event(code.PAID, {"fee": 150})
        rig.drain()
        assert shop.verify() == []
        deploys(shop=FEES.format(kind=kind, field=new, read=read, use=use))
        return shop.verify()

    with contextlib.closing(Deploys(rig)) as deploys:
        yield change


@pytest.mark.parametrize(
    ("kind", "read", "field", "is_found"),
    [
        (MODEL, STEP, "cost: int = 0", True),
        (DATACLASS, STEP, "cost: int = 0", True),
        (MODEL, PAYLOAD, "cost: int = 0", True),
        (MODEL, PAYLOAD, "cost: int = pydantic.Field(0, alias='fee')", False),
        (MODEL, STEP, "pass", False),
        (MODEL, STEP, "fee: str", True),
        (MODEL, STEP, "fee: float | None", False),
        (MODEL, STEP, "fee: int | Money", False),
    ],
)
def test_a_field_that_would_lose_its_value_or_type_is_named(
    change_fee, kind, read, field, is_found
):
    assert change_fee(kind, read, field) == [("unreadable", "fee")] * is_found


@pytest.mark.parametrize(("kind", "read"), [(MODEL, STEP), (DATACLASS, STEP), (MODEL, PAYLOAD)])
def test_an_error_from_a_field_of_another_type_undoes_nothing(shop, rig, change_fee, kind, read):
    found = change_fee(kind, read, "fee: Money", use="value.fee.cents")
    send_event("go")
    rig.drain()
    assert (rig.get(shop.id).error.type, rig.ran["undo"]) == ("ReplayMismatchError", 0)
    assert found == [("unreadable", "fee")]


def test_a_dataclass_that_never_kept_to_its_annotation_is_no_finding(change_fee):
    assert change_fee(DATACLASS, STEP, "fee: str", old="fee: str") == []


@pytest.mark.parametrize(
    ("store_kind", "is_plain"), [("memory", True), *((kind, False) for kind in DATABASES)]
)
def test_the_children_of_a_map_that_are_still_in_line_are_tried(shop, rig, is_plain):
    def declare(fn):
        rig.app.tasks.pop("shop.item", None)
        if is_plain:
            rig.app.task(name="shop.item", shared=False)(fn)
        else:
            rig.task(fn, name="shop.item")

    def old(ctx, number=None): ...
    def new(ctx, number, currency): ...

    first = rig.task(lambda ctx: ctx.sleep("rest", "1d"))
    # The last is on the second page, in the order of their keys.
    children = [*(first.s() for _ in range(59)), rig.app.signature("shop.item", [1])]
    declare(old)
    shop.deploy(lambda ctx: ctx.map("all", children, concurrency=1))
    shop.start()
    assert shop.verify() == []
    declare(new)
    assert shop.verify() == [("unreadable", "all")]
    del rig.app.tasks["shop.item"]
    assert shop.verify() == [("unknown_task", "all")]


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
