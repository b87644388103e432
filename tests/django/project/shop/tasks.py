import asyncio
import time
from decimal import Decimal

import pydantic
from django.db import transaction

from celery_durable import define_event, durable_task
from shop.models import Order


class Payment(pydantic.BaseModel):
    amount: Decimal


PAID = define_event("paid", Payment)


@durable_task
def listen(ctx, event="note", filter=None):
    return ctx.wait_for_event("event", event, filter=filter).payload


@durable_task
def collect(ctx):
    return ctx.wait_for_event("paid", PAID).payload.amount


@durable_task(labels=["name"])
def place(ctx, name):
    ctx.atomic("orm", lambda: ctx.label(order=Order.objects.create(name=name).pk))
    ctx.transaction("sql", insert, f"{name} again")


def insert(connection, name):
    connection.exec_driver_sql(f"INSERT INTO shop_order (name) VALUES ('{name}')")


@durable_task
def speak(ctx):
    ctx.emit(1)
    ctx.parallel({"thread": lambda: ctx.emit(2)})
    ctx.atomic("atomic", ctx.emit, 3)
    ctx.emit(4)


@durable_task
async def stock(ctx):
    async def branch(name):
        await ctx.atomic(name, lambda: Order.objects.create(name=name).pk)
        await ctx.wait_for_event(f"go-{name}", name)

    await asyncio.gather(branch("ink"), branch("pen"), ctx.step("pause", asyncio.sleep, 0))
    await asyncio.gather(*(ctx.step(f"write-{n}", write, ctx, f"box {n}") for n in range(4)))
    return await asyncio.gather(ctx.step("plain", count), ctx.step("async", Order.objects.acount))


def write(ctx, name):
    with transaction.atomic():
        Order.objects.create(name=name)
        time.sleep(0.01)
    ctx.emit(name)


def count():
    return Order.objects.count()
