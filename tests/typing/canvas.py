"""Signatures and children. Never run. Each `type: ignore` marks a call that must be refused."""

from typing import Any

from celery import chain, chord, group, shared_task, signature
from typing_extensions import assert_type

from celery_durable import (
    Child,
    Context,
    DurableTask,
    Event,
    define_event,
    durable_task,
    send_event,
)

COUNTED = define_event("counted", int)


@durable_task
def add(ctx: Context, x: int, y: int) -> int:
    raise NotImplementedError


@durable_task(queue="payments")
def refund(ctx: Context, order_id: int, reason: str = "") -> str:
    raise NotImplementedError


@durable_task(bind=True)
def total(self: Any, ctx: Context, parts: list[int], *, unit: str = "") -> float:
    raise NotImplementedError


@durable_task
def report(ctx: Context, request: Any, error: Exception, traceback: str, channel: str) -> None:
    raise NotImplementedError


@durable_task
def tidy(ctx: Context, *, days: int) -> None:
    raise NotImplementedError


def _double(x: int) -> int:
    raise NotImplementedError


plain = shared_task(_double)


def a_signature_takes_the_arguments_after_ctx() -> None:
    add.s(1, 2)
    add.s(1, y=2)
    add.si(x=1, y=2)
    tidy.s(days=3)
    add.s(1, "2")  # type: ignore[call-overload]
    add.s(1, 2, 3)  # type: ignore[call-overload]
    refund.s(42, raeson="damaged")  # type: ignore[call-overload]
    total.s(["1"])  # type: ignore[list-item]
    tidy.s(3)  # type: ignore[call-overload]
    add.si(1, "2")  # type: ignore[arg-type]
    add.si(1)  # type: ignore[call-arg]


def a_partial_signature_leaves_out_the_first_arguments() -> None:
    chain(add.s(1, 2), add.s(3), add.s(y=4), refund.s("damaged"), plain.s()).delay()
    chord([add.s(n, n) for n in range(3)], total.s(unit="kg")).delay()
    (group(add.s(n, n) for n in range(3)) | total.s()).delay()
    (plain.s(1) | add.s(2).set(queue="sums") | refund.s()).apply_async(countdown=1)
    add.s(1, 2).on_error(report.s("ops")).delay()
    add.apply_async((1, 2), link=refund.s())
    add.s().delay(1, 2)
    tidy.s().delay(days=3)
    add.signature((1,)).delay(y=2)
    add.s("2")  # type: ignore[call-overload]
    add.s(z=2)  # type: ignore[call-overload]


def a_canvas_can_be_built_in_a_loop() -> None:
    flow = add.s(1, 2)
    for n in range(3):
        flow |= add.s(n)
    flow.delay().get(timeout=1)
    steps = [add.s(1, 2)]
    steps.append(add.s(3))
    steps.append(add.s("4"))  # type: ignore[call-overload]
    chain(*steps).delay()
    group([add.s(1, 2), refund.s(42), add.s(1)]).delay()


def a_child_has_the_result_type_of_its_task(ctx: Context) -> None:
    assert_type(ctx.call("add", add.s(1, 2), timeout=5), int)
    assert_type(ctx.call("refund", refund.si(42).set(queue="slow")), str)
    assert_type(ctx.start("total", total.s([1])), Child[float])
    ctx.call("add", add.s(1, 2)).upper()  # type: ignore[attr-defined]
    ctx.start("add", add.s(1, 2)).wait().upper()  # type: ignore[attr-defined]
    assert_type(ctx.start("add", add.s(1, 2)).wait(), int)


def a_child_needs_all_of_its_arguments(ctx: Context) -> None:
    ctx.call("add", add.s(1))  # type: ignore[type-var]
    ctx.start("refund", refund.s("42").set(queue="slow"))  # type: ignore[type-var]
    ctx.call("add", add)  # type: ignore[arg-type]
    ctx.call("add", add.s(1).clone((2,)))


def any_other_signature_is_a_child_too(ctx: Context, task: DurableTask[..., Any]) -> None:
    ctx.call("plain", plain.s(1)).bit_length()  # An `int` with the stubs, and else `Any`.
    ctx.call("plain", _double)  # type: ignore[arg-type]
    assert_type(ctx.start("named", signature("tasks.add", (1, 2))), Child[Any])
    assert_type(ctx.call("any", task.s(1)), Any)
    any_other_signature_is_a_child_too(ctx, add)
    any_other_signature_is_a_child_too(ctx, tidy)


def wait_all_keeps_a_type_that_all_its_handles_share(ctx: Context) -> None:
    sums = [ctx.start(f"add-{n}", add.s(n, n)) for n in range(3)]
    counts = [ctx.subscribe(f"count-{n}", COUNTED) for n in range(3)]
    assert_type(ctx.wait_all("sums", sums), list[int])
    assert_type(ctx.wait_all("counts", counts), list[Event[int]])
    assert_type(ctx.wait_all("each", [ctx.start(k, add.s(1, 2)) for k in "ab"]), list[int])
    assert_type(ctx.wait_all("lazy", (ctx.start(k, add.s(1, 2)) for k in "ab")), list[int])
    assert_type(ctx.wait_all("listed", [ctx.start("a", add.s(1, 2))]), list[int])
    assert_type(ctx.wait_any("first", sums).wait(), int)
    ctx.wait_all("sums", sums)[0].upper()  # type: ignore[attr-defined]


def wait_all_leaves_mixed_outcomes_unchecked(ctx: Context, untyped: Child[Any]) -> None:
    number, text = ctx.start("add", add.s(1, 2)), ctx.start("refund", refund.s(42))
    both = [number, text]
    assert_type(ctx.wait_all("listed", [number, text]), list[Any])
    assert_type(ctx.wait_all("inline", [ctx.start("a", add.s(1, 2)), text]), list[Any])
    assert_type(ctx.wait_all("named", both), list[Any])
    assert_type(ctx.wait_all("untyped", [number, untyped]), list[Any])
    assert_type(ctx.wait_all("event", [number, ctx.subscribe("count", COUNTED)]), list[Any])
    ctx.wait_any("first", both).cancel()
    ctx.wait_all("no handle", [number, 3])  # type: ignore[type-var]


def the_signature_of_a_send_checks_its_payload() -> None:
    chain(add.s(1, 2), send_event.si(COUNTED, 3, to="order-42"), send_event.si("untyped"))
    send_event.s(COUNTED, payload=3, event_id=7).set(countdown=1).delay()
    send_event.s(COUNTED, 1.5)  # type: ignore[misc]
    send_event.si(COUNTED, payload=1.5)  # type: ignore[misc]
    send_event.si(COUNTED)  # type: ignore[arg-type]
    # A chain gives these their event.
    send_event.s()
    send_event.s(3, to="order-42")
    send_event.s(payload=3)
