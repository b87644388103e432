"""Executions with labels, and several ways to fail."""

from celery_durable import RetryPolicy
from tests.dashboard.shop import Shop


class Orders(Shop):
    def __init__(self, url, **settings):
        super().__init__(url, **settings)

        @self.task(name="shop.order", labels=["order_id", "customer"])
        def order(ctx, order_id, customer=None, note=None):
            ctx.step("reserve", self.effect, "reserve")
            ctx.wait_for_event("payment", "paid", filter={"order_id": order_id}, timeout="2d")

        @self.task(name="shop.charge", labels=["order_id"])
        def charge(ctx, order_id, step="charge", error="ConnectionError"):
            if step is None:
                self._call_bank(error)
            ctx.step(step, self._call_bank, error)

        @self.task(name="shop.notify")
        def notify(ctx, order_id):
            hourly = ctx.options(retry=RetryPolicy(9, "1h", jitter=False))
            hourly.step("email", self._call_bank, "TimeoutError")

        @self.task(name="shop.checkout")
        def checkout(ctx, order_id):
            ctx.call("pay", charge.s(order_id))

    def _call_bank(self, error):
        self.ran["bank"] += 1
        if self.bank_is_down:
            raise {"ConnectionError": ConnectionError}.get(error, TimeoutError)("No answer")

    def start_many(self, task, count, *args):
        """Their ids end in their numbers, which are their first arguments."""
        name = task.rpartition(".")[2]
        for number in range(count):
            self.app.tasks[task].apply_async((number, *args), task_id=f"{name}-{number}")
        self.drain()
        return [f"{name}-{number}" for number in range(count)]
