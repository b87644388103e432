"""Run by test_project.py, with `assume_role` and a pooler that has one session."""

import contextlib

import django
from django.db import connection, transaction

from celery_durable import send_event
from celery_durable.django.tables import on_post_migrate
from tests.support.rig import RiggedHarness

django.setup()


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone() if cursor.description else None


def test_every_write_of_ours_has_the_role_and_leaves_none():
    role = connection.settings_dict["OPTIONS"]["assume_role"]
    sql("RESET ROLE")  # As in any session of the pooler but the one that Django first had.
    login = sql("SELECT current_user")
    on_post_migrate("default")
    assert sql("SELECT tableowner FROM pg_tables WHERE tablename = 'durable_steps'") == (role,)
    for table in ("executions", "steps", "events", "outbox"):
        sql(f"ALTER TABLE durable_{table} ADD CHECK (current_user = '{role}')")

    with contextlib.closing(RiggedHarness(None)) as rig:

        @rig.task
        def task(ctx):
            ctx.wait_for_event("note", "note")
            ctx.atomic("orm", lambda: None)
            return ctx.transaction("sql", lambda c: c.exec_driver_sql("SELECT user").scalar())

        with transaction.atomic():
            started = task.delay()
            send_event.delay("note", to=started.id)
        rig.drain()
        assert rig.get(started).result == role
    assert sql("SELECT current_user") == login != (role,)
