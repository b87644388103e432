"""The tasks in the dumps, and how each came to stand where it does. Keep their keys as they are."""

from datetime import date, datetime, timezone
from decimal import Decimal
from functools import partial
from uuid import UUID

from celery_durable import RetryPolicy, WaitTimeoutError, executions, send_event
from celery_durable.backends.events.log import queue_event
from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.records import Envelope
from celery_durable.runtime.client.triggers import save_triggers
from tests.support.driver import claim
from tests.support.rig import RiggedHarness

WRITTEN_AT = datetime(2020, 1, 1, tzinfo=timezone.utc)
FAR = "20000d"
VALUE = [Decimal("1.10"), UUID(int=7), date(2020, 2, 29), b"\xff", (1, {2}), {3: "it's 5% \\ é"}]


class Shop(RiggedHarness):
    """While `is_writing`, the steps that are to be left unfinished fail."""

    def __init__(self, url, *, is_writing=False, **settings):
        super().__init__(url, durable_retention=None, durable_event_retention=None, **settings)
        self.is_writing = is_writing

        def play(ctx, scenario):
            assert ctx.step("first", self.effect, ctx.execution_id, VALUE) == VALUE
            return SCENARIOS[scenario](self, ctx)

        self.plain = self.app.task(name="plain", shared=False)(plain)
        self.work = self.task(play, name="work")
        self.task(name="triggered", on="opened")(lambda ctx, payload: payload)

    def flaky(self, *_):
        if self.is_writing:
            raise ConnectionError("not yet")
        return "mended"

    def start(self, scenario, execution_id=None, **options):
        return self.work.apply_async((scenario,), task_id=execution_id or scenario, **options)

    def turn_back_the_clock(self):
        self.store.skew = int(WRITTEN_AT.timestamp() * 1e6) - read_clock(self.store)

    def fill(self):
        for scenario in sorted(SCENARIOS.keys() - {"plain-child"}):
            self.start(scenario)
        self.start("event", "cancelled")
        self.start("event", "chained", link=self.app.tasks["triggered"].s().set(task_id="linked"))
        self.start("completed", "delayed", countdown=3600)
        self.drain()
        executions.cancel("cancelled")
        executions.cancel("undoing")
        send_event("item", 1)
        send_event("item", 2)
        send_event("left", "left")
        send_event("mail", "buffered", to="inbox")
        self.drain()
        self.start("plain-child")
        self.deliver(self.queue.popleft())
        self.start("completed", "pending")
        self.start("completed", "running")
        self.take()
        claim(self.store, "running")  # As a worker does that dies at once.
        save_triggers(self.app, self.store)
        send_event.delay("undispatched", "stored")
        # As a sender leaves it that dies just after its commit.
        queue_event(self.store, Envelope("s", "committed", '"from the outbox"', None, "e", False))


def plain():
    return "plain"


def records(shop, ctx):
    ctx.set_progress({"done": 1})
    ctx.transaction("transaction", lambda connection: shop.effect("transaction"))
    ctx.parallel({key: partial(shop.effect, key) for key in ("a", "b")})
    ctx.send_event("send", "sent", 1)
    try:
        ctx.step("raises", lambda: shop.effect("raises", {})["missing"])
    except KeyError:
        found = [ctx.now("now").date() == WRITTEN_AT.date(), ctx.patched("patch")]
    ctx.wait_for_event("go", "go")
    return found


def timeout(shop, ctx, after):
    try:
        return ctx.wait_for_event("never", "never", timeout=after)
    except WaitTimeoutError:
        return "timed out"


def stream(shop, ctx):
    items = ctx.listen("items", "item")
    return [items.next().payload for _ in range(3)]


def race(shop, ctx):
    return ctx.wait_any("race", [ctx.subscribe(name, name) for name in ("never", "go")]).key


def both(shop, ctx):
    handles = [ctx.subscribe(name, name) for name in ("left", "go")]
    return [event.name for event in ctx.wait_all("both", handles, timeout=FAR)]


def cancel_on(shop, ctx):
    ctx.options(undo=lambda _: shop.effect("released")).step("hold", int)
    ctx.cancel_on("stop", "go")
    ctx.wait_for_event("never", "never")


def undoing(shop, ctx):
    ctx.options(undo=shop.flaky, retry=RetryPolicy(backoff="1h", jitter=False)).step("hold", int)
    ctx.wait_for_event("never", "never")


def task_retry(shop, ctx):
    if shop.is_writing:
        raise ctx.retry(countdown="1h")
    return "retried"


def inbox(shop, ctx):
    ctx.wait_for_event("go", "go")
    return ctx.wait_for_event("mail", "mail", addressed_only=True).payload


def filtered(shop, ctx):
    wanted = {"order.id": [7, 8], "cents": {"$gt": 5}}
    return ctx.wait_for_event("paid", "paid", filter=wanted, lookback="1h").payload["cents"]


SCENARIOS = {
    "completed": lambda shop, ctx: "done",
    "failed": lambda shop, ctx: ctx.step("flaky", shop.flaky),
    "event": lambda shop, ctx: ctx.wait_for_event("go", "go", timeout=FAR).payload,
    "addressed": lambda shop, ctx: ctx.wait_for_event("m", "mail", addressed_only=True).payload,
    "undispatched": lambda shop, ctx: ctx.wait_for_event("event", "undispatched").payload,
    "outbox": lambda shop, ctx: ctx.wait_for_event("event", "committed").payload,
    "timeout": partial(timeout, after="1h"),
    "far-timeout": partial(timeout, after=FAR),
    "sleep": lambda shop, ctx: ctx.sleep("nap", "1h"),
    "far-sleep": lambda shop, ctx: ctx.sleep("nap", FAR),
    "backoff": lambda shop, ctx: ctx.options(retry=RetryPolicy(backoff="1h", jitter=False)).step(
        "flaky", shop.flaky
    ),
    "child": lambda shop, ctx: ctx.call("child", shop.work.s("event")),
    "plain-child": lambda shop, ctx: ctx.call("child", shop.plain.s()),
    "continued": lambda shop, ctx: ctx.continue_as_new("event"),
    **{
        scenario.__name__: scenario
        for scenario in (
            *(records, stream, race, both, cancel_on, undoing, task_retry, inbox, filtered),
        )
    },
}
