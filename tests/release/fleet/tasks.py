"""The application. Both releases import it, so it uses only what the first one offers.

A *cohort* is one execution of each scenario. Its name is in its ids, arguments and filters.
Keep it out of pytest's own process, whose other apps would get its tasks and events.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from uuid import UUID

import pydantic
from celery import current_task, shared_task

import celery_durable
from celery_durable import RetryPolicy, WaitTimeoutError, define_event, durable_task
from tests.release.fleet.outcomes import LEDGER
from tests.support.effects import Effects, hold, record

RELEASE = "new" if hasattr(celery_durable, "Limit") else "old"
SOON = 0.2


class Payment(pydantic.BaseModel):
    cohort: str
    cents: int


@dataclass
class Parcel:
    contents: object


class DeclinedError(Exception):
    pass


PAID = define_event("paid", Payment)
VALUE = [
    *(Decimal("1.10"), UUID(int=7), date(2020, 2, 29), b"\xff", (1, {"a", "b"}), {3: "5% \\ é"}),
    *(datetime(2020, 1, 1, tzinfo=timezone.utc), Parcel(Payment(cohort="", cents=1))),
    *(Counter("aab"), defaultdict(list, a=[1])),
]


def effect(owner, name, result=None):
    record(owner, name, RELEASE)
    return result


def decline(owner, name):
    effect(owner, name)
    raise DeclinedError(name)


def decline_once(owner):
    if not Effects.in_worker().entries(owner, "declined"):
        decline(owner, "declined")
    return "mended"


@durable_task(name="play")
def play(ctx, cohort, scenario, value=None):
    owner = f"{cohort}.{scenario}"
    undo = None if scenario == "failed" else lambda _: effect(owner, "undo")  # That is retried.
    assert ctx.options(undo=undo).step("first", effect, owner, "first", VALUE) == VALUE
    result = SCENARIOS[scenario](ctx, cohort, owner)
    return ctx.step("last", effect, owner, "last", result)


@durable_task(name="triggered", on="opened")
def triggered(ctx, cohort):
    ctx.step("last", effect, f"{cohort}.triggered", "last")
    ctx.send_event("tell", "started", {"cohort": cohort})


@shared_task(name="plain")
def plain(given, cohort, name):
    return effect(f"{cohort}.{name}", "last", [name, given])


def go(ctx, cohort, owner):
    return ctx.wait_for_event("go", "go", filter={"cohort": cohort}, lookback="1h").payload["word"]


def subscribed(ctx, cohort, owner):
    """Without `lookback`, so only its subscription finds the event."""
    wanted = {"cohort": cohort, "cents": {"$gt": 5}}
    return ctx.wait_for_event("paid", PAID, filter=wanted, timeout="1h").payload.cents


def addressed(ctx, cohort, owner):
    return ctx.wait_for_event("mail", "mail", addressed_only=True).payload


def inbox(ctx, cohort, owner):
    go(ctx, cohort, owner)
    return [ctx.wait_for_event(key, "mail", addressed_only=True).payload for key in "ab"]


def stream(ctx, cohort, owner):
    items = ctx.listen("items", "item", filter={"cohort": cohort})
    return [items.next().payload["number"] for _ in range(3)]


def _handles(ctx, cohort, *names):
    return [ctx.subscribe(name, name, filter={"cohort": cohort}) for name in names]


def race(ctx, cohort, owner):
    return ctx.wait_any("race", _handles(ctx, cohort, "never", "go")).key


def both(ctx, cohort, owner):
    return [event.name for event in ctx.wait_all("both", _handles(ctx, cohort, "early", "go"))]


def timeout(ctx, cohort, owner):
    try:
        return ctx.wait_for_event("never", "never", timeout=SOON)
    except WaitTimeoutError:
        return "timed out"


def sleep(ctx, cohort, owner):
    ctx.sleep("nap", SOON)
    return "woke"


def backoff(ctx, cohort, owner):
    return ctx.options(retry=RetryPolicy(backoff=SOON)).step("flaky", decline_once, owner)


def task_retry(ctx, cohort, owner):
    try:
        return ctx.step("flaky", decline_once, owner)
    except DeclinedError as error:
        raise ctx.retry(error, countdown=SOON) from None


def caught(ctx, cohort, owner):
    try:
        ctx.step("declined", decline, owner, "declined")
    except DeclinedError as error:
        return [str(error), go(ctx, cohort, owner)]


def failed(ctx, cohort, owner):
    return ctx.step("flaky", decline_once, owner)


def cancelled(ctx, cohort, owner):
    ctx.wait_for_event("never", "never")


def cancel_on(ctx, cohort, owner):
    ctx.cancel_on("stop", "go", filter={"cohort": cohort})
    ctx.wait_for_event("never", "never")


def parent(ctx, cohort, owner):
    children = [
        ctx.start("durable", play.s(cohort, "child")),
        ctx.start("plain", plain.s(None, cohort, "plain-child")),
    ]
    return ctx.wait_all("children", children)


def transaction(ctx, cohort, owner):
    ctx.transaction("book", lambda db: db.execute(LEDGER.insert().values(entry=owner)).rowcount)
    return go(ctx, cohort, owner)


def continued(ctx, cohort, owner):
    go(ctx, cohort, owner)
    ctx.continue_as_new(cohort, "renewed")


def trigger(ctx, cohort, owner):
    return ctx.wait_for_event("started", "started", filter={"cohort": cohort}).name


def detours(ctx, cohort, owner):
    """Each try goes a way of its own, so replay rests on what is known of the earlier ones."""
    tried = current_task.request.retries
    if tried < 3:
        ctx.step(f"detour-{tried}", effect, owner, f"detour-{tried}")
        raise ctx.retry(countdown=SOON)
    try:
        raise DeclinedError
    except DeclinedError:  # A replay that has fallen short would be stopped here.
        return ctx.step("handled", int, tried)


def in_a_step(ctx, cohort, owner):
    ctx.step("held", hold, owner, "held")
    return "let go"


SCENARIOS = {
    **dict.fromkeys(("child", "chained", "left", "right"), go),
    "renewed": lambda ctx, cohort, owner: "renewed",
    **{
        scenario.__name__: scenario
        for scenario in (
            *(subscribed, addressed, inbox, stream, race, both, timeout, sleep, backoff),
            *(task_retry, caught, failed, cancelled, cancel_on, parent, transaction, continued),
            *(trigger, detours, in_a_step),
        )
    },
}
