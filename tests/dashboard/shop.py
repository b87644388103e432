"""A store with executions in every state, and a worker in this process to move them on."""

from decimal import Decimal

from celery_durable import Limit, send_event
from tests.support.rig import RiggedHarness

HOSTILE = "</textarea></title>\"'><script>alert(1)</script><img src=x onerror=alert(1)>{{7|add:7}}"
HOSTILE_ID = f"../{HOSTILE}?a=b&c#\u202e\x1b[2J"


class Shop(RiggedHarness):
    def __init__(self, url, **settings):
        super().__init__(url, **settings)
        self.bank_is_down = True

        @self.task(name="shop.refund")
        def refund(ctx, order_id):
            ctx.step("load-order", lambda: {"total": Decimal("84.50"), "currency": "EUR"})
            ctx.call("fraud-check", screen.s(order_id))
            ctx.step("email-label", lambda: "sent")
            ctx.wait_for_event("parcel", "parcel.returned", filter={"order_id": order_id})
            ctx.sleep("inspection", "4h")
            review = ctx.subscribe("review", "refund.reviewed", filter={"order_id": order_id})
            ctx.step("ask-manager", lambda: "asked")
            ctx.set_progress({"stage": "review", "done": 3, "of": 4})
            return "refunded" if review.wait(timeout="2d").payload["ok"] else "refused"

        @self.task(name="shop.screen")
        def screen(ctx, order_id):
            ctx.sleep("settle", "2h")
            return {"risk": "low"}

        @self.task(name="shop.approval")
        def approval(ctx, order_id):
            return ctx.wait_for_event("ok", "approved", filter={"order.id": order_id}).payload

        @self.task(name="shop.payout")
        def payout(ctx):
            ctx.step("quote", self.effect, "quote", 12)
            return ctx.step("transfer", self._transfer)

        @self.task(name="shop.tally")
        def tally(ctx, count, size=1):
            for n in range(count):
                ctx.step(f"item-{n}", lambda: "x" * size + "the end")

        @self.task(name="shop.chat")
        def chat(ctx, words):
            ctx.step(HOSTILE, lambda: any(map(ctx.emit, words)))

        @self.task(name="shop.review")
        def review(ctx, count):
            return ctx.map("orders", map(approval.s, range(-count, 0)), concurrency=1)

        @self.task(name="shop.watch")
        def watch(ctx):
            stream = ctx.listen("ticks", "tick")
            while True:
                stream.next()

        @self.task(name="shop.export")
        def export(ctx, name, value):
            with ctx.acquire(name, Limit(name, concurrency=1, rate="5/h").of(value)):
                ctx.wait_for_event("go", "go")

        @self.task(name=HOSTILE)
        def hostile(ctx, text, fail):
            ctx.set_progress(text)
            ctx.emit(text)
            ctx.step(HOSTILE, lambda: {text: text, (1, 2): b"\xff"})
            if fail:
                ctx.step("fail", self._fail, text)
            ctx.wait_for_event(f"wait {HOSTILE}", HOSTILE, filter={"note": text})

    def _transfer(self):
        if self.bank_is_down:
            raise ConnectionError("The bank did not answer")
        return "paid"

    def _fail(self, text):
        raise ValueError(text)

    def start(self, task, execution_id, *args):
        self.app.tasks[task].apply_async(args, task_id=execution_id)
        self.drain()
        return execution_id

    def send(self, event, payload, **options):
        send_event(event, payload, app=self.app, **options)
        self.drain()

    def start_hostile(self):
        text = f"{HOSTILE}\ud800\x00"
        self.start(HOSTILE, HOSTILE_ID, text, False)
        self.start(HOSTILE, f"{HOSTILE_ID} failed", text, True)
        for part in ("holds", "waits"):
            self.start("shop.export", f"{HOSTILE_ID} {part}", HOSTILE, HOSTILE)
        self.send(HOSTILE, {"note": HOSTILE, text: 1}, to=HOSTILE_ID, event_id=HOSTILE)
