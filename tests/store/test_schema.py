"""The tables, and the text that they keep."""

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from celery_durable.backends import migrations, schema
from celery_durable.backends.events.log import store_event
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.core.values import codec
from tests.support.driver import claim, envelope, running, send, start, step, stored, subscribe


def test_the_migrations_build_the_declared_schema(store):
    with store.connections.borrow() as connection:
        options = {"version_table": migrations.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
        # Alembic does not compare check constraints.
        for table in schema.metadata.tables.values():
            found = sa.inspect(connection).get_check_constraints(table.name)
            assert {check["name"] for check in found} == {
                check.name for check in table.constraints if isinstance(check, sa.CheckConstraint)
            }


def test_names_that_differ_in_case_accents_or_trailing_spaces_stay_apart(store):
    names = ["pay", "Pay", "pay ", "páy", "😀" * 255, "😁" * 255]
    held = running(store)
    for name in names:
        assert running(store, name).id == name
        subscribe(store, held, key=name, event=name)
    for number, name in enumerate(names):
        assert send(store, name, number) == ("delivered", 1)
    results = {record.key: int(record.result) for record in store.history(held)}
    assert results == {name: number for number, name in enumerate(names)}


def test_any_text_that_json_can_carry_is_stored_whole(store):
    value = "nul \0, lone \ud800, 😀, \\ ' \" %s :name \u2028" + "é" * 70_000
    text = codec.encode(value, what="result")
    held = claim(store, start(store, arguments=text))
    store.record(held, step("pay", text, error=text))
    subscribe(store, held)
    dispatch_event(store, store_event(store, envelope()._replace(payload=text)).seq)
    store.mark_failing(held, text, ())
    paid = stored(store, held.id, "pay")
    kept = [held.arguments, paid.result, paid.error, stored(store, held.id).result]
    for each in [*kept, get_execution(store, held.id).error]:
        assert codec.decode(each, plain=True) == value
