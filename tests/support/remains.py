"""All that a store and a result backend hold, whatever tables there are."""

import pytest

from celery_durable.backends import schema

on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


def everything(rig):
    """As text, by table. Those that hold only the deploy's own settings are left out."""
    tables = set(schema.metadata.sorted_tables) - {schema.store, schema.triggers}

    def read(tx):
        return {table.name: sorted(map(repr, tx.run(table.select()))) for table in tables}

    found = rig.store.work(read)
    found["result backend"] = sorted(map(repr, rig.app.backend.client.cache.items()))
    return {name: rows for name, rows in found.items() if rows}


def places_of(rig, *texts):
    found = everything(rig).items()
    return {name for name, rows in found if any(text in row for row in rows for text in texts)}


def fail(*args):
    raise ValueError(*args)


def start(rig, task, task_id, *args, **options):
    result = task.apply_async(args, task_id=task_id, **options)
    rig.drain()
    return result
