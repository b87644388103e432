"""A site with tenant-schemas-celery and django-structlog, set up as their own manuals say."""

import os
from pathlib import Path

import django
import structlog
from celery import group
from django.db import connection, transaction
from django.http import HttpResponse
from django.urls import path
from django_structlog.celery.steps import DjangoStructLogInitStep
from tenant_schemas_celery.app import CeleryApp

from celery_durable import aio, durable_task, send_event

django.setup()

from customers.models import Note  # noqa: E402

app = CeleryApp("tenants")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.steps["worker"].add(DjangoStructLogInitStep)

structlog.configure(
    processors=[structlog.contextvars.merge_contextvars, structlog.processors.JSONRenderer()],
    logger_factory=structlog.WriteLoggerFactory(Path(os.environ["TEST_LOG"]).open("a")),  # noqa: SIM115
)


def note(text):
    """Leaves a row in the active schema, and a line in the log."""
    Note.objects.create(text=text)
    structlog.get_logger().info("noted", text=text, schema=connection.schema_name)
    return text


@app.task
def plain(text):
    note(text)


@durable_task(app=app)
def pack(ctx, text):
    ctx.sleep("nap", 0.05)
    ctx.atomic("note", note, text)


@durable_task(app=app)
def order(ctx):
    ctx.options(undo=lambda _: note("undone")).step("started", note, "started")
    assert connection.schema_name == "acme"
    ctx.wait_for_event("paid", "paid")
    ctx.step("woken", note, "woken")
    ctx.sleep("nap", 0.05)
    ctx.atomic("slept", note, "slept")
    ctx.call("durable", pack.s("durable child"))
    ctx.call("plain", plain.s("plain child"))
    ctx.send_event("announce", "signup", "triggered")
    raise ValueError


@durable_task(app=app, bind=True)
def hand_over(self, ctx):
    ctx.wait_for_event("paid", "paid")
    self.replace(fan_out.s())


@durable_task(app=app, bind=True)
def fan_out(self, ctx):
    ctx.step("note", note, "replacement")
    self.replace(group(pack.si("durable member"), plain.si("plain member")) | plain.si("body"))


@durable_task(app=app, on="signup")
def welcome(ctx, payload):
    ctx.call("pack", pack.s(payload))


@transaction.atomic
def place(request):
    return HttpResponse(order.apply_async(link_error=pack.si("errback")).id)


def place_to_replace(request):
    return HttpResponse(hand_over.delay().id)


def pay(request):
    send_event("paid", to=request.GET["order"], app=app)
    return HttpResponse()


def sign_up(request):
    send_event("signup", "direct", app=app)
    send_event.delay("signup", "delayed", app=app)
    with transaction.atomic():
        send_event("signup", "in a transaction", app=app)
    return HttpResponse()


async def pack_async(request):
    await aio.start(pack.s(f"started by {request.tenant.schema_name}"))
    await aio.send_event("signup", f"sent by {request.tenant.schema_name}", app=app)
    return HttpResponse()


VIEWS = (place, place_to_replace, pay, sign_up, pack_async)
urlpatterns = [path(view.__name__, view) for view in VIEWS]
