"""What one pass has decided, no later pass decides again."""

import dataclasses
import logging
import uuid
from datetime import datetime, timedelta, timezone

import celery
import pydantic
import pytest
import sqlalchemy as sa

from celery_durable import WaitTimeoutError, define_event, executions, send_event
from celery_durable.backends import schema
from tests.support.marks import on_sqlite


@pytest.fixture
def offer():
    """A schema that looks at a clock of its own, and makes up a value."""

    class Offer(pydantic.BaseModel):
        until: int
        token: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)
        tags: set[str] = set()

        @pydantic.field_validator("until")
        @classmethod
        def is_ahead(cls, until):
            assert until > Offer.now, "is past"
            return until

    Offer.now = 0
    return Offer


def read_from_wait(ctx, event):
    return ctx.wait_for_event("offer", event, timeout="1h").payload


def read_from_stream(ctx, event):
    return ctx.listen("offer", event).next().payload


def read_from_any(ctx, event):
    return ctx.wait_any("any", [ctx.subscribe("offer", event)]).wait().payload


def read_from_all(ctx, event):
    return ctx.wait_all("all", [ctx.listen("offer", event)])[0].payload


def sleeps_on(rig, ctx, payload, seen):
    seen.append(payload)
    ctx.step("pay", rig.effect, "pay")
    ctx.sleep("later", "1d")


def assert_same_on_waking(rig, offer, seen):
    offer.now = 2
    rig.advance("1d")
    assert [found.status for found in executions.list()] == ["completed"]
    assert len(seen) == 2
    assert seen[0] == seen[1]
    assert isinstance(seen[1], offer)


@pytest.mark.parametrize("read", [read_from_wait, read_from_stream, read_from_any, read_from_all])
def test_an_event_that_was_read_is_not_judged_again(rig, offer, read):
    event, seen = define_event("offered", offer), []
    rig.run(rig.task(lambda ctx: sleeps_on(rig, ctx, read(ctx, event), seen)))
    send_event("offered", {"until": 1})
    rig.drain()
    assert_same_on_waking(rig, offer, seen)


def test_a_triggers_payload_is_not_judged_again(rig, offer):
    seen = []
    rig.task(on=define_event("offered", offer))(lambda ctx, it: sleeps_on(rig, ctx, it, seen))
    rig.drain()
    send_event("offered", {"until": 1})
    rig.drain()
    assert_same_on_waking(rig, offer, seen)


@pytest.mark.skipif(celery.VERSION < (5, 5), reason="pydantic=True came in Celery 5.5")
@on_sqlite
def test_arguments_that_celery_validates_are_not_judged_again(rig, offer):
    seen = []

    @rig.task(pydantic=True, bind=True)
    def task(self, ctx, given: offer) -> offer:
        sleeps_on(rig, ctx, given, seen)
        return given

    result = rig.run(task, {"until": 1})
    assert_same_on_waking(rig, offer, seen)
    assert rig.get(result).result == {"until": 1, "token": str(seen[0].token), "tags": []}


def test_a_payload_is_pinned_before_a_step_can_act_on_it(memory_rig, offer):
    class Death(BaseException):
        pass

    rig, event, tokens = memory_rig, define_event("offered", offer), []

    def pay(token):
        tokens.append(token)
        if len(tokens) == 1:
            raise Death

    result = rig.run(rig.task(lambda ctx: ctx.step("pay", pay, read_from_wait(ctx, event).token)))
    send_event("offered", {"until": 1})
    with pytest.raises(Death):
        rig.drain()
    offer.now = 2
    rig.advance("1m")
    assert (rig.get(result).status, tokens) == ("completed", [tokens[0]] * 2)


@on_sqlite
def test_an_event_that_the_first_release_read_stops_rather_than_being_refused(rig, offer):
    event, seen = define_event("offered", offer), []
    result = rig.run(rig.task(lambda ctx: sleeps_on(rig, ctx, read_from_wait(ctx, event), seen)))
    send_event("offered", {"until": 1})
    rig.drain()
    rig.store.work(lambda tx: tx.run(schema.steps.update().values(seen=sa.null())))
    offer.now = 2
    rig.advance("1d")
    assert rig.get(result).error.type == "ReplayMismatchError"
    assert rig.step(result, "offer").status == "completed"


APPROVAL = """
class Approval({base}):
    by: str
    {fields}

@rig.task(name="deployed.pay")
def pay(ctx):
    approval = ctx.wait_for_event("ok", define_event("deployed.ok", Approval)).payload
    rig.seen.append(dict(approval))
    ctx.sleep("later", "1d")
"""


def across_a_deploy(rig, deploy, base, before, after):
    rig.seen = []
    result = rig.run(deploy(tasks=APPROVAL.format(base=base, fields=before)).pay)
    send_event("deployed.ok", {"by": "finance", "currency": "EUR"})
    rig.drain()
    deploy(tasks=APPROVAL.format(base=base, fields=after))
    rig.advance("1d")
    return rig.get(result)


def test_a_field_that_a_deploy_adds_comes_from_the_event_and_the_rest_stays(memory_rig, deploy):
    token = "token: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)"
    wider = f"{token}; currency: str = 'USD'"
    across_a_deploy(memory_rig, deploy, "pydantic.BaseModel", token, wider)
    assert memory_rig.seen[1] == {**memory_rig.seen[0], "currency": "EUR"}


def test_a_key_that_a_typed_dict_now_requires_stops_it(memory_rig, deploy):
    found = across_a_deploy(memory_rig, deploy, "TypedDict", "", "amount: int")
    assert (found.error.type, "amount" in found.error.message) == ("ReplayMismatchError", True)


def test_a_random_default_of_a_new_field_is_drawn_once(memory_rig, deploy):
    source = """
    @dataclass
    class Cart:
        total: int
        {field}

    @rig.task(name="deployed.order")
    def order(ctx, given):
        rig.seen.append((vars(given), vars(ctx.step("load", Cart, 1))))
        for day in range(2):
            ctx.sleep(f"day-{{day}}", "1d")
    """
    rig, rig.seen = memory_rig, []
    tasks = deploy(tasks=source.format(field=""))
    rig.run(tasks.order, tasks.Cart(2))
    deploy(tasks=source.format(field="id: uuid.UUID = field(default_factory=uuid.uuid4)"))
    rig.advance("1d")
    rig.advance("1d")
    assert rig.seen[1] == rig.seen[2] != rig.seen[0]


def timing_out(wait):
    with pytest.raises(WaitTimeoutError):
        wait()


WAITS = {
    "sleep": lambda ctx, left, _: ctx.sleep("k", left),
    "event": lambda ctx, left, _: timing_out(lambda: ctx.wait_for_event("k", "e", timeout=left)),
    "wait": lambda ctx, left, _: timing_out(lambda: ctx.subscribe("k", "e").wait(left)),
    "next": lambda ctx, left, _: timing_out(lambda: ctx.listen("k", "e").next(left)),
    "any": lambda ctx, left, _: timing_out(
        lambda: ctx.wait_any("k", [ctx.subscribe("s", "e")], timeout=left)
    ),
    "all": lambda ctx, left, _: timing_out(
        lambda: ctx.wait_all("k", [ctx.subscribe("s", "e")], timeout=left)
    ),
    "call": lambda ctx, left, child: timing_out(lambda: ctx.call("k", child.s(), timeout=left)),
    "child": lambda ctx, left, child: timing_out(lambda: ctx.start("k", child.s()).wait(left)),
    "step": lambda ctx, left, _: ctx.options(timeout=left).step("k", int),
    "parallel": lambda ctx, left, _: ctx.options(timeout=left).parallel({"k": int}),
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_recorded_time_wins_over_one_that_is_negative_by_now(memory_rig, wait):
    rig, left = memory_rig, [timedelta(hours=1)]
    child = rig.task(lambda ctx: ctx.wait_for_event("never", "never"))

    @rig.task
    def task(ctx):
        WAITS[wait](ctx, left[0], child)
        ctx.sleep("later", "1h")

    result = rig.run(task)
    left[0] = timedelta(hours=-1)
    rig.advance("2h")
    rig.advance("2h")
    assert (rig.get(result).status, rig.get(result).error) == ("completed", None)


ENDINGS = ("cancel in the backoff", "cancel later", "failure later")


def test_a_retry_does_not_store_what_the_task_did_to_its_arguments(memory_rig):
    rig = memory_rig

    @rig.task(autoretry_for=(ZeroDivisionError,), default_retry_delay=0)
    def pay_all(ctx, payees):
        for turn in range(len(payees)):
            ctx.step(f"pay-{turn}", rig.effect, payees.pop())
            ctx.step(f"log-{turn}", lambda: 1 / (rig.effect("log") or rig.ran["log"] - 1))

    rig.run(pay_all, ["a", "b", "c"])
    assert rig.ran == {"a": 1, "b": 1, "c": 1, "log": 4}


@pytest.mark.parametrize(
    ("ending", "released"),
    [*((ending, False) for ending in ENDINGS), ("cancel in the backoff", True)],
)
def test_a_step_that_only_an_earlier_try_came_to_is_undone(rig, ending, released):
    undone = []

    def book():
        rig.effect("book")
        return 1 / (rig.ran["book"] - 1)

    @rig.task(bind=True)
    def task(self, ctx):
        undoable = ctx.options(undo=lambda it: undone.append(ctx.set_progress(it) or it))
        undoable.step("hold", str, "hold")
        try:
            undoable.step("book", book)
        except ZeroDivisionError as error:
            undoable.step(f"credit-{self.request.retries}", str, "credit")
            raise ctx.retry(exc=error, countdown="1h") from error
        ctx.sleep("later", "1d")
        raise KeyError

    result = rig.run(task)
    if ending != "cancel in the backoff":
        rig.advance("1h")
    if released:  # It kept no notes, so a try can be replayed only until the next has run.
        rig.store.work(lambda tx: tx.run(schema.executions.update().values(tries=sa.null())))
    if ending != "failure later":
        executions.cancel(result)
    rig.advance("1d")
    assert undone == ([] if ending == "cancel in the backoff" else [1]) + ["credit", "hold"]


@pytest.mark.parametrize("way", ["ctx.listen", "ctx.wait_any"])
def test_a_second_wait_after_a_timeout_warns_once_and_names_the_way(memory_rig, caplog, way):
    child = memory_rig.task(lambda ctx: ctx.wait_for_event("never", "never"))

    @memory_rig.task
    def dunning(ctx):
        paid = ctx.subscribe("paid", "paid") if "listen" in way else ctx.start("paid", child.s())
        for turn in range(3):
            ctx.step(f"charge-{turn}", int)
            timing_out(lambda: paid.wait(timeout="3d"))
        ctx.sleep("later", "1d")

    memory_rig.run(dunning)
    with caplog.at_level(logging.WARNING, "celery_durable"):
        memory_rig.advance("3d")
        memory_rig.advance("1d")
    [warning] = caplog.messages
    assert "'paid'" in warning
    assert way in warning


@dataclasses.dataclass
class Paid:
    __pydantic_config__ = pydantic.ConfigDict(strict=True)
    id: uuid.UUID
    at: datetime


class PaidModel(pydantic.BaseModel, strict=True):
    id: uuid.UUID
    at: datetime


@pytest.mark.parametrize("strict", [Paid, PaidModel])
@pytest.mark.parametrize("form", [bytes, str, object])
def test_a_strict_schema_takes_its_own_json(memory_rig, strict, form):
    event = define_event("strictly.paid", strict)
    paid = strict(id=uuid.uuid4(), at=datetime.now(timezone.utc))
    body = pydantic.TypeAdapter(strict).dump_json(paid)
    result = memory_rig.run(memory_rig.task(lambda ctx: read_from_wait(ctx, event) == paid))
    with pytest.raises(ValueError, match="'id'"):
        send_event(event, body.replace(str(paid.id).encode(), b"17"))
    send_event(event, {bytes: body, str: body.decode(), object: paid}[form])
    memory_rig.drain()
    assert memory_rig.get(result).result is True


@pytest.mark.parametrize("opening", ["subscribe", "listen"])
@on_sqlite
def test_a_wait_that_refuses_an_early_event_still_times_out(rig, offer, opening):
    event = define_event("offered", offer)

    @rig.task
    def task(ctx):
        handle = getattr(ctx, opening)("offer", event)
        ctx.sleep("first", "1h")
        timing_out(lambda: (handle.next if opening == "listen" else handle.wait)("1h"))

    result = rig.run(task)
    send_event(event, {"until": 1})
    offer.now = 2
    rig.advance("1h")
    rig.advance("1h")
    assert rig.get(result).status == "completed"


def test_a_set_is_steady_in_a_payload_that_cannot_be_pinned(memory_rig):
    class Batch(pydantic.BaseModel):
        payees: set[str]
        key: pydantic.SecretStr

    event, payees = define_event("batched", Batch), list("abcdefghijkl")
    result = memory_rig.run(memory_rig.task(lambda ctx: list(read_from_wait(ctx, event).payees)))
    send_event(event, {"payees": payees, "key": "k"})
    memory_rig.drain()
    assert memory_rig.get(result).result == payees


def test_a_retry_takes_the_requests_arguments_as_the_task_has_set_them(memory_rig):
    @memory_rig.task(bind=True)
    def pages(self, ctx, page):
        if page == 2:
            return page
        self.request.kwargs["page"] += 1
        raise self.retry(kwargs=self.request.kwargs, countdown=0)

    assert memory_rig.get(memory_rig.run(pages, page=0)).result == 2


def test_a_step_that_first_succeeds_in_a_later_try_is_undone(memory_rig):
    rig, undone = memory_rig, []

    @rig.task(autoretry_for=(ArithmeticError,), default_retry_delay=60)
    def task(ctx):
        ctx.options(undo=undone.append).step("hold", int)
        try:
            ctx.step("book", divmod, 1, 0)
        finally:
            credit = ctx.options(undo=undone.append)
            credit.step("credit", lambda: rig.effect("credit") or 1 / (rig.ran["credit"] - 1))

    result = rig.run(task)
    rig.advance("1m")
    executions.cancel(result)
    rig.drain()
    assert undone == [1, 0]


def test_a_new_execution_is_patched_though_an_earlier_try_recorded_more(memory_rig):
    rig = memory_rig

    @rig.task
    def task(ctx):
        try:
            ctx.step("book", lambda: rig.effect("book") or 1 / (rig.ran["book"] - 1))
        except ZeroDivisionError as error:
            ctx.step("alert", int)
            raise ctx.retry(error, countdown=0) from error
        return ctx.patched("new")

    assert rig.get(rig.run(task)).result is True


@pytest.mark.parametrize("mishap", ["step", "child", "bug"])
def test_a_retry_does_not_clear_a_failure_that_the_task_has_made_up_for(memory_rig, mishap):
    rig = memory_rig

    def fails_once(name):
        rig.effect(name)
        return 1 / (rig.ran[name] - 1)

    child = rig.task(lambda ctx: ctx.step("mail", fails_once, "mail"))

    @rig.task(autoretry_for=(Exception,), default_retry_delay=0, bind=True)
    def task(self, ctx):
        try:
            ctx.step("card", fails_once, "card")
        except ZeroDivisionError:
            ctx.step("wallet", rig.effect, "wallet")
            if mishap == "bug" and not self.request.retries:
                len(5)
            ctx.call("mail", child.s()) if mishap == "child" else ctx.step(
                "mail", fails_once, "mail"
            )

    assert rig.get(rig.run(task)).status == "completed"
    assert rig.ran == {"card": 1, "wallet": 1, "mail": 2}


def test_a_sleep_that_is_already_over_when_a_later_pass_reaches_it_undoes_nothing(memory_rig):
    @memory_rig.task
    def remind(ctx):
        ctx.options(undo=memory_rig.effect).step("book", str, "undone")
        ctx.sleep("first", "1h")
        ctx.sleep("until", timedelta(seconds=-1))

    result = memory_rig.run(remind)
    memory_rig.advance("1h")
    assert (memory_rig.get(result).status, memory_rig.ran) == ("completed", {})


def test_an_event_that_no_try_has_read_is_skipped_in_a_later_one(memory_rig, offer):
    rig, event = memory_rig, define_event("offered", offer)

    @rig.task
    def task(ctx):
        offered = ctx.subscribe("offer", event)
        try:
            ctx.step("book", lambda: rig.effect("book") or 1 / (rig.ran["book"] - 1))
        except ZeroDivisionError:
            ctx.step("alert", send_event, event, {"until": 1})
            raise
        timing_out(lambda: offered.wait(0))

    result = rig.run(task)
    offer.now = 2
    executions.retry(result)
    executions.cancel(result)  # Its report is a claim that leaves no note.
    rig.drain()
    executions.retry(result)
    rig.drain()
    assert rig.get(result).status == "completed"


def test_a_stream_can_be_the_first_to_be_ready_past_a_refused_event(memory_rig, offer):
    event = define_event("offered", offer)

    @memory_rig.task
    def task(ctx):
        ctx.sleep("first", "1h")
        handles = [ctx.listen("offers", event), ctx.subscribe("stop", "stop")]
        return ctx.wait_any("any", handles).key

    result = memory_rig.run(task)
    for name, payload in [(event, {"until": 1}), (event, {"until": 9}), ("stop", None)]:
        send_event(name, payload, to=result.id)
    offer.now = 2
    memory_rig.advance("1h")
    assert memory_rig.get(result).result == "offers"
