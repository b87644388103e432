"""A name that is imported only for type checkers, or defined further down, spoils no other."""

import sys
from decimal import Decimal
from importlib import import_module

import celery
import pytest

# From 3.14, annotations are put off without this line, and run when they are read.
HEAD = "from __future__ import annotations\n" if sys.version_info < (3, 14) else ""
MODULE = """
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pydantic
from celery import current_app

from celery_durable import durable_task

if TYPE_CHECKING:
    from decimal import Decimal

    from celery_durable import Context

app = current_app._get_current_object()


@durable_task(app=app, on="billed")
def triggered(ctx: Context, payload: Decimal) -> Decimal:
    return payload


@durable_task(app=app, bind=True, pydantic=True, autoretry_for=(OSError,))
def validated(self: celery.Task, ctx: Context, order: Order, tip: Decimal | None = None) -> Order:
    ctx.sleep("nap", "1h")
    return Order(id=order.id + 1)


@durable_task(app=app)
def billed(ctx: Context, amount: Decimal) -> list[Decimal]:
    @dataclass
    class Receipt:  # Being local, it can be found only through the step's annotation.
        amount: Decimal
        link: pydantic.AnyUrl

    def charge(amount: Decimal) -> Receipt:
        return Receipt(amount, pydantic.AnyUrl("https://shop.example/1"))

    receipt = ctx.step("charge", charge, amount)
    ctx.sleep("nap", "1h")
    return [receipt.amount, receipt.link.host]


class Order(pydantic.BaseModel):
    id: int
"""


@pytest.fixture
def tasks(memory_rig, tmp_path, monkeypatch):
    (tmp_path / "late_tasks.py").write_text(HEAD + MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("late_tasks")
    del sys.modules["late_tasks"]


def test_in_tasks_steps_and_dataclasses(memory_rig, tasks):
    result = memory_rig.run(tasks.billed, Decimal("1.50"))
    memory_rig.advance("2h")

    assert result.get() == [Decimal("1.50"), "shop.example"]
    with pytest.raises(TypeError, match="amount"):
        tasks.billed.delay()


@pytest.mark.skipif(celery.VERSION < (5, 5), reason="pydantic=True came in Celery 5.5")
def test_with_pydantic(memory_rig, tasks):
    result = memory_rig.run(tasks.validated, {"id": "1"})
    memory_rig.advance("2h")

    assert result.get() == {"id": 2}
