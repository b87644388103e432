"""Run by test_project.py: requests for two tenants, and a real worker behind them.

The schema that the tenants share is not `public`, so the store is on no tenant's search path.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import httpx
import pytest
from django.core.asgi import get_asgi_application
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from celery_durable import ExecutionNotFoundError, executions
from celery_durable.django.checks import check_tables
from tests.support.processes import Process, scratch_directory

LOG = scratch_directory("tenants") / "structlog"
os.environ["TEST_LOG"] = str(LOG)

from tenant_site import app, pack  # noqa: E402

# isort: split
from customers.models import Customer, Domain, Note  # noqa: E402
from django_tenants.utils import schema_context  # noqa: E402


@pytest.fixture(scope="module", autouse=True)
def worker():
    with connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA shared")
    call_command("migrate_schemas", "--shared", "--run-syncdb", verbosity=0)
    for schema in ("acme", "globex"):
        customer = Customer.objects.create(schema_name=schema)
        Domain.objects.create(tenant=customer, domain=schema)
        customer.create_schema(verbosity=0)
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {schema}.customers_note (id serial, text text)")
    command = [sys.executable, "-m", "celery", "-A", "tenant_site", "worker", "-c2", "-lINFO"]
    path = os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]])
    worker = Process(
        [*command, "--without-mingle"], LOG.with_name("worker"), env={"PYTHONPATH": path}
    )
    worker.start()
    try:
        worker.wait_for(lambda: "ready." in worker.logs(), "the worker")
        yield worker
    finally:
        worker.kill()


def visit(tenant, address, request_id):
    response = Client().get(address, headers={"Host": tenant, "X-Request-ID": request_id})
    assert response.status_code == 200
    return response.content.decode()


def logged(event):
    lines = map(json.loads, LOG.read_text().split("\n")[:-1])
    return [line for line in lines if line["event"] == event]


def check_notes(worker, texts, schema, request_id):
    """They are all in that schema, and logged under that request."""

    def lines():
        return [line for line in logged("noted") if line["text"] in texts]

    worker.wait_for(lambda: len(lines()) == len(texts), texts)
    assert {(line["schema"], line.get("request_id")) for line in lines()} == {(schema, request_id)}
    with schema_context(schema):
        worker.wait_for(lambda: Note.objects.filter(text__in=texts).count() == len(texts), "rows")


def test_an_order_stays_with_the_tenant_and_request_that_placed_it(worker):
    order = visit("acme", "/place", "placing")
    worker.wait_for(lambda: executions.get(order, app=app).status == "waiting", "the wait")
    with schema_context("globex"), transaction.atomic():
        assert executions.verify(order, app=app) == []
        assert connection.schema_name == "globex"
    visit("globex", f"/pay?order={order}", "paying")

    texts = ["started", "woken", "slept", "durable child", "plain child", "triggered"]
    texts += ["undone", "errback"]
    check_notes(worker, texts, "acme", "placing")
    enqueued = [line for line in logged("task_enqueued") if line["child_task_id"] == order]
    assert [line["request_id"] for line in enqueued] == ["placing"]
    [child] = [line for line in logged("noted") if line["text"] == "durable child"]
    assert child["parent_task_id"] == order
    [child] = [line for line in logged("noted") if line["text"] == "plain child"]
    starts = [line for line in logged("task_started") if line["task_id"] == child["task_id"]]
    assert [line["task"] for line in starts] == ["celery_durable.run_child", "tenant_site.plain"]


def test_a_start_is_rolled_back_with_the_tenants_transaction():
    with schema_context("acme"), transaction.atomic():
        result = pack.delay("rolled back")
        transaction.set_rollback(True)
    with pytest.raises(ExecutionNotFoundError):
        executions.get(result.id, app=app)


def test_so_does_what_replaces_it(worker):
    order = visit("acme", "/place_to_replace", "replacing")
    worker.wait_for(lambda: executions.get(order, app=app).status == "waiting", "the wait")
    visit("globex", f"/pay?order={order}", "paying")
    texts = ["replacement", "durable member", "plain member", "body"]
    check_notes(worker, texts, "acme", "replacing")


def test_a_trigger_runs_for_the_tenant_and_request_that_sent_its_event(worker):
    visit("globex", "/sign_up", "signing up")
    check_notes(worker, ["direct", "delayed", "in a transaction"], "globex", "signing up")


def test_there_is_one_store_however_many_schemas_are_migrated():
    with connection.cursor() as cursor:
        cursor.execute("SELECT DISTINCT schemaname FROM pg_tables WHERE tablename ~ '^durable_'")
        assert cursor.fetchall() == [("public",)]
    assert check_tables(["default"]) == []


def test_async_views_of_two_tenants_keep_apart(worker):
    async def visit_both():
        transport = httpx.ASGITransport(get_asgi_application())
        async with httpx.AsyncClient(transport=transport) as client:
            visits = (
                client.get(f"http://{tenant}/pack_async", headers={"X-Request-ID": tenant})
                for tenant in ("acme", "globex")
            )
            return [response.status_code for response in await asyncio.gather(*visits)]

    assert asyncio.run(visit_both()) == [200, 200]
    for tenant in ("acme", "globex"):
        check_notes(worker, [f"started by {tenant}", f"sent by {tenant}"], tenant, tenant)
