"""Run by test_project.py, in a project that uses django-tenants on PostgreSQL."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import django
import pytest
from asgiref.sync import sync_to_async
from django.db import connection, connections
from django.utils import timezone, translation

from celery_durable import durable_task, migrations

django.setup()

from customers.models import Customer, Note  # noqa: E402
from django_tenants.utils import schema_context, tenant_context  # noqa: E402

SCHEMAS = ("public", "acme", "globex")


@pytest.fixture(scope="module", autouse=True)
def _tables():
    migrations.migrate()
    with connection.cursor() as cursor:
        for schema in SCHEMAS:
            cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            cursor.execute(f"CREATE TABLE {schema}.customers_note (id serial, text text)")


def take_notes():
    found = {}
    for schema in SCHEMAS:
        with schema_context(schema):
            found[schema] = sorted(Note.objects.values_list("text", flat=True))
            Note.objects.all().delete()
    return found


def write(text):
    Note.objects.create(text=text)
    return text


async def write_async(text):
    await Note.objects.acreate(text=text)
    return text


WAYS = {
    "plain": write,
    "async ORM": write_async,
    "to_thread": partial(asyncio.to_thread, write),
    "any thread": sync_to_async(write, thread_sensitive=False),
}


@durable_task
def write_every_way(ctx, schema):
    with schema_context(schema):
        for way, fn in WAYS.items():
            ctx.options(undo=fn, timeout="1m").step(way, fn, way)
        ctx.parallel({f"parallel {way}": partial(fn, way) for way, fn in WAYS.items()})
        ctx.options(undo=write).atomic("atomic", write, "atomic")
    ctx.step("outside", write_async, "outside")
    raise ValueError


def test_every_kind_of_step_and_its_undo_write_to_the_schema_of_the_step():
    for schema in ("acme", "globex"):
        assert isinstance(write_every_way.delay(schema).result, ValueError)
    each = sorted([*WAYS] * 3 + ["atomic"] * 2)
    assert take_notes() == {"public": ["outside"] * 2, "acme": each, "globex": each}
    assert connection.schema_name == "public"


def test_the_async_orm_keeps_the_tenants_of_two_threads_apart():
    together = threading.Barrier(2, timeout=30)

    async def meet_and_write(text):
        await asyncio.to_thread(together.wait)
        await write_async(text)

    @durable_task
    def visit(ctx, schema):
        with schema_context(schema):
            ctx.step("write", meet_and_write, schema)

    def work(schema):
        visit.apply([schema])
        connections.close_all()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, ["acme", "globex"]))
    assert take_notes() == {"public": [], "acme": ["acme"], "globex": ["globex"]}


def test_steps_and_undos_see_the_tenant_language_and_time_zone():
    acme, seen = Customer(pk=1, schema_name="acme"), []

    def look(*_):
        zone = timezone.get_current_timezone_name()
        seen.append((connection.tenant, translation.get_language(), zone))

    async def look_async(*_):
        look()
        await sync_to_async(look)()

    @durable_task
    def tour(ctx):
        with tenant_context(acme), translation.override("de"), timezone.override("Asia/Tokyo"):
            ctx.options(undo=look_async).step("async", look_async)
            ctx.options(undo=look).parallel({"plain": look, "coroutine": look_async})
        raise ValueError

    tour.delay()
    assert seen == [(acme, "de", "Asia/Tokyo")] * 9
    look()
    assert seen[-1][1:] == ("en-us", "America/Chicago")


@pytest.mark.parametrize("outer", ["public", "acme"])
def test_each_branch_of_an_async_task_keeps_its_tenant_and_language(outer):
    seen = []

    @durable_task(name=f"branches-{outer}")
    async def branches(ctx):
        async def branch(schema, language):
            with schema_context(schema), translation.override(language):
                for way, fn in WAYS.items():
                    await ctx.options(undo=fn).step(f"{schema} {way}", fn, schema)
                await ctx.atomic(f"{schema} atomic", write, schema)
                await write_async(schema)
                seen.append(await ctx.step(language, translation.get_language))

        with schema_context(outer):
            await asyncio.gather(branch("acme", "de"), branch("globex", "fr"))
            await ctx.step("after", write, outer)
        raise KeyError

    with pytest.raises(KeyError):
        branches.delay().get()
    expected = {"public": [], "acme": ["acme"] * 10, "globex": ["globex"] * 10}
    expected[outer].append(outer)
    assert take_notes() == expected
    assert sorted(seen) == ["de", "fr"]
