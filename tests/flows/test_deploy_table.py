"""Each change of the code, to each kind of stored value. `docs/changing-code.md` sums this up.

The task holds stock, meets the value, pays, and sleeps. The deploy comes while it sleeps.
"""

import pytest

from celery_durable import executions, send_event

VALUE = """
@dataclass
class Cart:
    total: int
"""
ERROR = """
class Cart(Exception):
    def __init__(self, total):
        self.total = total
"""
MODEL = """
class Cart(pydantic.BaseModel):
    total: int
"""
ERROR_WITH_VALUE = """
@dataclass
class Detail:
    total: int

class Cart(Exception):
    def __init__(self, total):
        self.detail = Detail(total)

    total = property(lambda self: self.detail.total)
"""

#: For each place: the task's parameter, and how it meets the value.
PLACES = {
    "argument": ("cart: Cart", "pass"),
    "bare argument": ("cart", "pass"),
    "result": ("", "cart = ctx.step('cart', load)"),
    "bare result": ("", "cart = ctx.step('cart', lambda: Cart(total=5))"),
    "child's result": ("", "cart = ctx.call('cart', child.s())"),
    "payload": ("", "cart = ctx.wait_for_event('cart', FILLED).payload"),
    "trigger": ("cart", "pass"),
    "error": ("", "cart = caught(ctx.step, 'cart', refuse)"),
    "child's error": ("", "cart = caught(ctx.call, 'cart', failing_child.s())"),
}
TASKS = """
from deployed.{home} import {name} as Cart

def load() -> Cart:
    return Cart(total=5)

def refuse():
    raise Cart(5)

def caught(call, *args):
    try:
        call(*args)
    except Cart as error:
        return error

FILLED = None if issubclass(Cart, Exception) else define_event("deployed.filled", Cart)

@rig.task(name="deployed.child")
def child(ctx) -> Cart:
    return load()

@rig.task(name="deployed.failing_child")
def failing_child(ctx):
    refuse()

@rig.task(name="deployed.order", on=FILLED if {triggered} else None)
def order(ctx, {parameter}):
    ctx.options(undo=lambda _: rig.effect("release")).step("hold", rig.effect, "hold")
    {meeting}
    ctx.options(undo=lambda _: rig.effect("refund")).step("pay", rig.effect, "pay")
    ctx.sleep("later", "1d")
    return [isinstance(cart, Cart), cart.total]
"""
GOES_ON, STOPS = "goes on", "stops"


def code(place, source, home="carts", name="Cart"):
    parameter, meeting = PLACES[place]
    fields = {"parameter": parameter, "meeting": meeting, "triggered": place == "trigger"}
    modules = {"carts": "", home: source.replace("Cart", name)}
    return {**modules, "tasks": TASKS.format(home=home, name=name, **fields)}


def start(rig, tasks, place):
    if place == "trigger":
        rig.drain()
    else:
        tasks.order.delay(*([tasks.Cart(total=5)] if "argument" in place else []))
        rig.drain()
    if place in ("payload", "trigger"):
        send_event("deployed.filled", {"total": 5})
        rig.drain()
    [order] = executions.list(task="deployed.order")
    assert order.status == "sleeping"
    return order.id


def play(rig, deploy, place, before, after, outcome, named=""):
    order = start(rig, deploy(**before), place)
    deploy(**after)
    rig.advance("1d")
    if outcome == STOPS:
        stopped = rig.get(order)
        assert (stopped.status, stopped.error.type) == ("failed", "ReplayMismatchError")
        assert named in stopped.error.message
        assert f"executions.retry({order!r})" in stopped.error.message
        assert len(stopped.args) == bool(PLACES[place][0])  # It can still be looked at.
        assert stopped.steps[0].key == "hold"
        deploy(**before)
        executions.retry(order)
        rig.drain()
    assert (rig.get(order).result, rig.ran) == ([True, 5], {"hold": 1, "pay": 1})


def source_for(place):
    return ERROR if "error" in place else VALUE


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("old_module", ["kept", "removed"])
def test_a_moved_class_is_found(memory_rig, deploy, place, old_module):
    before, after = code(place, source_for(place)), code(place, source_for(place), "baskets")
    if old_module == "removed":
        del after["carts"]
    play(memory_rig, deploy, place, before, after, GOES_ON)


@pytest.mark.parametrize("place", PLACES)
def test_a_renamed_class_is_found_by_an_annotation_or_stops(memory_rig, deploy, place):
    before, after = code(place, source_for(place)), code(place, source_for(place), name="Basket")
    outcome = STOPS if "bare" in place or "error" in place else GOES_ON
    play(memory_rig, deploy, place, before, after, outcome, named="Cart")


@pytest.mark.parametrize("place", PLACES)
def test_a_renamed_class_is_found_by_an_alias(memory_rig, deploy, place):
    after = code(place, source_for(place), name="Basket")
    after["carts"] += "\nCart = Basket"
    play(memory_rig, deploy, place, code(place, source_for(place)), after, GOES_ON)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("source", [VALUE, MODEL], ids=["dataclass", "model"])
@pytest.mark.parametrize(("default", "outcome"), [("", STOPS), (" = 'EUR'", GOES_ON)])
def test_a_new_field_needs_a_default(memory_rig, deploy, place, source, default, outcome):
    source = ERROR_WITH_VALUE if "error" in place else source
    wider = source.replace("total: int", f"total: int\n    currency: str{default}")
    play(memory_rig, deploy, place, code(place, source), code(place, wider), outcome, "currency")


@pytest.mark.parametrize("place", [place for place in PLACES if "error" not in place])
def test_a_stricter_schema_does_not_judge_what_was_accepted(memory_rig, deploy, place):
    stricter = MODEL.replace("total: int", "total: int = pydantic.Field(gt=100)")
    play(memory_rig, deploy, place, code(place, MODEL), code(place, stricter), GOES_ON)


@pytest.mark.parametrize("place", ["child's result", "child's error"])
def test_a_child_that_has_ended_is_not_needed(memory_rig, deploy, place):
    before, after = code(place, source_for(place)), code(place, source_for(place))
    after["tasks"] += "\nfor each in child, failing_child: del rig.app.tasks[each.name]"
    play(memory_rig, deploy, place, before, after, GOES_ON)


def test_a_renamed_class_is_not_taken_for_an_older_namesake(memory_rig, deploy):
    before, after = code("bare result", VALUE), code("bare result", VALUE, name="Basket")
    before, after = ({"other": VALUE, **modules} for modules in (before, after))
    play(memory_rig, deploy, "bare result", before, after, STOPS, named="Cart")


def test_a_new_parameter_needs_a_default(memory_rig, deploy):
    before, after = code("argument", VALUE), code("argument", VALUE)
    after["tasks"] = after["tasks"].replace("cart: Cart", "cart: Cart, coupon")
    play(memory_rig, deploy, "argument", before, after, STOPS, named="coupon")


@pytest.mark.parametrize("place", PLACES)
def test_a_renamed_field_is_a_new_one(memory_rig, deploy, place):
    source = ERROR_WITH_VALUE if "error" in place else VALUE
    renamed = source.replace("total: int", "amount: int")
    play(memory_rig, deploy, place, code(place, source), code(place, renamed), STOPS, "amount")


def test_a_renamed_field_with_a_default_takes_it_and_says_so(memory_rig, deploy, caplog):
    order = start(memory_rig, deploy(**code("result", VALUE)), "result")
    renamed = VALUE.replace(
        "total: int", "amount: int = 0\n    total = property(lambda it: it.amount)"
    )
    deploy(**code("result", renamed))
    memory_rig.advance("1d")
    assert memory_rig.get(order).result == [True, 0]
    assert "stored with 'total', which Cart no longer has. It takes the default for" in caplog.text


@pytest.mark.parametrize("place", PLACES)
def test_an_execution_stands_still_while_no_worker_has_its_task(memory_rig, deploy, place):
    rig, modules = memory_rig, code(place, source_for(place))
    order = start(rig, deploy(**modules), place)
    deploy(carts=source_for(place))
    rig.skip("1d")
    rig.sweeper.sweep()
    assert [message.headers["id"] for message in rig.take()] == [order]  # As a worker drops it.
    deploy(**modules)
    rig.advance("1h")
    assert (rig.get(order).result, rig.ran) == ([True, 5], {"hold": 1, "pay": 1})
