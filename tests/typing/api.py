"""Checked by mypy and never run. Each `type: ignore` marks a call that must be refused."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from typing_extensions import assert_type

from celery_durable import (
    Batch,
    Child,
    Context,
    Event,
    EventType,
    Limit,
    Permit,
    RetryPolicy,
    Stream,
    Subscription,
    Unique,
    define_event,
    durable_task,
    send_event,
)


class Decision(BaseModel):
    approved: bool


@dataclass
class Receipt:
    total: Decimal


DECIDED = define_event("approval.decided", Decision)


def pay(order_id: int, *, note: str = "") -> Receipt:
    raise NotImplementedError


async def fetch(url: str) -> bytes:
    raise NotImplementedError


def a_step_has_the_types_of_its_function(ctx: Context) -> None:
    assert_type(ctx.step("pay", pay, 42, note="thanks"), Receipt)
    assert_type(ctx.step("fetch", fetch, "/orders"), bytes)
    ctx.step("pay", pay, "42")  # type: ignore[call-overload]
    ctx.step("pay", pay)  # type: ignore[call-overload]


def an_event_type_types_the_payload(ctx: Context) -> None:
    assert_type(DECIDED, EventType[Decision])
    assert_type(ctx.wait_for_event("decision", DECIDED, timeout="1h"), Event[Decision])
    assert_type(ctx.subscribe("decision", DECIDED).wait(timeout=60).payload, Decision)
    assert_type(ctx.wait_for_event("decision", "untyped"), Event[Any])
    reply = ctx.subscribe("reply", "untyped")
    assert_type(reply.wait().payload["approved"], Any)
    send_event.delay(DECIDED, Decision(approved=True), to="refund-42")


def an_event_is_frozen(event: Event[Decision]) -> None:
    event.payload = Decision(approved=False)  # type: ignore[misc]


def the_context_is_typed(ctx: Context) -> None:
    assert_type(ctx.now("now"), datetime)
    assert_type(ctx.idempotency_key("pay"), str)
    assert_type(ctx.execution_id, str)


def options_keep_the_types_of_a_step(ctx: Context) -> None:
    careful = ctx.options(retry=RetryPolicy(on=(OSError,)), timeout="5s", undo=print)
    assert_type(careful.step("pay", pay, 42), Receipt)
    assert_type(ctx.parallel({"pay": lambda: pay(42)}), dict[str, Receipt])
    careful.step("pay", pay, "42")  # type: ignore[call-overload]
    careful.sleep("nap", 1)  # type: ignore[attr-defined]
    ctx.options(retry=3)  # type: ignore[arg-type]
    ctx.parallel({"pay": pay})  # type: ignore[dict-item]


def handles_are_typed(ctx: Context) -> None:
    stream, reply = ctx.listen("votes", DECIDED), ctx.subscribe("reply", DECIDED)
    child = ctx.start("child", bare.s(42))
    assert_type(stream, Stream[Decision])
    assert_type(stream.next(timeout=ctx.now("now")).payload, Decision)
    assert_type(child, Child[str])
    assert_type(child.cancel(), bool)
    assert_type(ctx.wait_any("any", [reply, reply]), Subscription[Decision])
    assert_type(ctx.wait_any("mixed", [stream, reply, child]).key, str)
    assert_type(ctx.wait_all("all", [stream, reply, child]), list[Any])
    ctx.wait_all("all", [ctx.cancel_on("stop", "stop")])  # type: ignore[type-var]


def a_map_gives_its_childrens_type(ctx: Context, is_tolerant: bool) -> None:
    assert_type(ctx.map("all", [bare.s(1), bare.s(2)], concurrency=2), list[str])
    outcomes = ctx.map("any", (bare.s(n) for n in range(9)), return_exceptions=is_tolerant)
    assert_type(outcomes, list[str | BaseException])
    ctx.map("partial", [bare.s()])  # type: ignore[type-var]
    ctx.map("tasks", [42])  # type: ignore[list-item]


ACCOUNT = Limit("account", concurrency=1, rate="10/s", per=["tenant", "user"])


@durable_task(limit=[ACCOUNT.of(1), ACCOUNT.of("a")])
def limits_change_no_type(ctx: Context, number: int) -> int:
    assert_type(ctx.options(limit=(ACCOUNT, ACCOUNT.of(1))).step("call", int, "1"), int)
    ctx.acquire("open", [ACCOUNT], timeout=60).close()
    ctx.options(limit="account")  # type: ignore[arg-type]
    ctx.acquire("lock", ACCOUNT, "1h")  # type: ignore[call-arg]
    Limit("provider", rate=10)  # type: ignore[arg-type]
    ACCOUNT.concurrency = 2  # type: ignore[misc]
    with ctx.acquire("lock", ACCOUNT.of(number), timeout="1h") as permit:
        assert_type(permit, Permit)
        assert_type(permit.key, str)
        return number  # The block swallows no exception, so no return is missing.


def continue_as_new_never_returns(ctx: Context) -> int:
    assert_type(ctx.patched("patch"), bool)
    assert_type(ctx.history_size, int)
    assert_type(ctx.cancelled, bool)
    ctx.continue_as_new(42)


@durable_task(on=DECIDED, on_filter={"approved": True})
def triggered(ctx: Context, decision: Decision) -> None:
    ctx.send_event("tell", DECIDED, decision, to="refund-42")


@durable_task
def bare(ctx: Context, order_id: int, reason: str = "") -> str:
    raise NotImplementedError


@durable_task(max_retries=3, queue="payments")
def with_options(ctx: Context, order_id: int) -> str:
    raise NotImplementedError


@durable_task(bind=True)
def bound(self: Any, ctx: Context, order_id: int) -> str:
    raise NotImplementedError


def delay_takes_the_arguments_after_ctx(ctx: Context) -> None:
    bare.delay(42, reason="damaged")
    bare.delay(ctx)  # type: ignore[arg-type]
    bare.delay("42")  # type: ignore[arg-type]
    bare.delay()  # type: ignore[call-arg]
    bare.delay(42, raeson="damaged")  # type: ignore[call-arg]

    with_options.delay(42)
    with_options.delay("42")  # type: ignore[arg-type]

    bound.delay(42)
    bound.delay("42")  # type: ignore[arg-type]


def a_payload_fits_its_event_type(ctx: Context, decision: Decision, receipt: Receipt) -> None:
    send_event(DECIDED, decision, to=42)
    send_event.delay(DECIDED, payload=decision)
    ctx.send_event("tell", DECIDED, decision)
    send_event(DECIDED, receipt)  # type: ignore[misc]
    send_event(DECIDED, None)  # type: ignore[misc]
    send_event(DECIDED)  # type: ignore[arg-type]
    send_event.delay(DECIDED, payload=True)  # type: ignore[misc]
    send_event.delay(DECIDED, to="refund-42")  # type: ignore[arg-type]
    ctx.send_event("tell", DECIDED, [decision])  # type: ignore[misc]
    ctx.send_event("tell", DECIDED)  # type: ignore[arg-type]


def a_payload_may_be_raw(ctx: Context, body: bytes, fields: dict[str, object]) -> None:
    send_event(DECIDED, {"approved": True})
    send_event.delay(DECIDED, body)
    send_event.delay(DECIDED, body.decode())
    ctx.send_event("tell", DECIDED, fields)
    ctx.send_event("tell", DECIDED, [fields])  # type: ignore[misc]


def some_events_need_no_payload(
    maybe: EventType[Decision | None], untyped: EventType[Any], either: str | EventType[Decision]
) -> None:
    send_event("untyped")
    send_event("untyped", object())
    send_event(maybe)
    send_event(maybe, None)
    send_event(untyped)
    send_event(untyped, 42)
    send_event(either, Decision(approved=True))
    send_event(define_event("ping", type(None)))
    send_event(maybe, 42)  # type: ignore[misc]


@durable_task
def tally(ctx: Context[int, str], total: int, unit: str = "") -> int:
    the_context_is_typed(ctx)
    if total == 1:
        ctx.continue_as_new("1", unit)  # type: ignore[arg-type]
    if total == 2:
        ctx.continue_as_new(total)  # type: ignore[call-arg]
    ctx.continue_as_new(total + 1, unit)


@durable_task(bind=True)
def leaves_out_a_default(self: Any, ctx: Context[int], total: int, unit: str = "") -> int:
    if total == 1:
        ctx.continue_as_new(unit)  # type: ignore[arg-type]
    ctx.continue_as_new(total + 1)


@durable_task
def takes_nothing(ctx: Context[[]]) -> None:
    if ctx.history_size:
        ctx.continue_as_new(1)  # type: ignore[call-arg]
    ctx.continue_as_new()


@durable_task  # type: ignore[arg-type]
def disagrees_with_its_context(ctx: Context[str], total: int) -> None: ...


@durable_task(bind=True)  # type: ignore[arg-type]
def is_promised_too_little(self: Any, ctx: Context[int | None], total: int) -> None: ...


@durable_task
def takes_any_number(ctx: Context, /, *parts: int, **units: str) -> None:
    ctx.continue_as_new(*parts, unchecked=1)


def a_typed_context_leaves_callers_their_keywords_and_defaults() -> None:
    tally.delay(total=1)
    tally.s(1, unit="kg")
    leaves_out_a_default.delay(1, unit="kg")
    tally.delay("1")  # type: ignore[arg-type]
    takes_any_number.s(1, 2, weight="kg")
    takes_any_number.s(weight=1)  # type: ignore[call-overload]


@durable_task(merge=Batch(10, "1s"))
def takes_a_batch(ctx: Context, decisions: list[Decision]) -> int:
    return len(decisions)


@durable_task(merge=Batch(10, "1s"), bind=True)
def is_bound_and_takes_a_batch(self: Any, ctx: Context, numbers: list[int]) -> None: ...


@durable_task(merge=Unique(per="user"))
def one_for_each(ctx: Context, user: int) -> None:
    ctx.send_event("again", "note", to=one_for_each.s(user))


def a_batch_is_started_with_one_item() -> None:
    assert_type(takes_a_batch.delay(Decision(approved=True)).get(), int)
    takes_a_batch.delay([Decision(approved=True)])  # type: ignore[arg-type]
    is_bound_and_takes_a_batch.delay(1)
    is_bound_and_takes_a_batch.delay("1")  # type: ignore[arg-type]


def an_event_is_sent_to_a_signature() -> None:
    assert_type(send_event("note", to=one_for_each.s(1))["execution_id"], str)
    send_event.delay("note", {"n": 1}, to=one_for_each.s(user=1))
