"""An ordinary Celery app with one durable task. It keeps its files in the working directory."""

import os
from pathlib import Path

from celery import Celery

from celery_durable import Context, WaitTimeoutError, durable_task

# SQLite throughout, so that the demo needs no server. In production, keep the broker and the
# result backend that you have, and give durable_database_url your database.
app = Celery("demo", broker="sqla+sqlite:///broker.sqlite3", backend="db+sqlite:///results.sqlite3")
app.conf.durable_database_url = "sqlite:///durable.sqlite3"

LEDGER = Path("ledger.txt")


@durable_task
def refund(ctx: Context, order_id: int) -> str:
    # Subscribe before asking, so that even an instant reply is kept.
    decision = ctx.subscribe("approve", "approval.decided", filter={"order_id": order_id})
    ctx.step("post-card", post_card, order_id)
    try:
        event = decision.wait(timeout="24h")  # frees the worker; only rows remain
    except WaitTimeoutError:
        return "expired"
    return ctx.step("pay", pay, order_id) if event.payload["approved"] else "declined"


def post_card(order_id: int) -> None:
    write_to_ledger(f"post-card: asked for approval of order {order_id}")


def pay(order_id: int) -> str:
    write_to_ledger(f"pay: paid back order {order_id}")
    return "refunded"


def write_to_ledger(line: str) -> None:
    """Stands in for the outside world: a step that ran twice would show here twice."""
    with LEDGER.open("a") as ledger:
        ledger.write(f"{line} (process {os.getpid()})\n")
