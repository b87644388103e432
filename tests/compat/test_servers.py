"""What the library relies on in Celery's result backends and in SQLAlchemy's connections."""

import pytest
import sqlalchemy as sa
from celery import Celery
from celery.backends.base import BaseKeyValueStoreBackend

from celery_durable.backends.db.urls import parse_url
from celery_durable.runtime.compat import chords
from celery_durable.runtime.compat.commits import after_each_commit, before_each_rollback


@pytest.mark.parametrize("setting", [None, 120])
def test_redis_keeps_a_chords_size_for_the_lifetime_that_the_backend_gives(redis_server, setting):
    app = Celery(broker="memory://", backend=redis_server.url, fixups=[], set_as_current=False)
    app.conf.update(result_expires=60, result_chord_expires=setting)
    backend, group = app.backend, f"group-{setting}"
    assert chords.is_redis(backend)
    assert chords.is_gone_from_redis(backend, group)

    backend.set_chord_size(group, 2)

    has_setting = hasattr(BaseKeyValueStoreBackend, "chord_expires")
    lifetime = (setting or chords.DEFAULT_LIFETIME_SECONDS) if has_setting else 60
    assert not chords.is_gone_from_redis(backend, group)
    assert chords.lifetime_of(backend) == lifetime
    assert lifetime - 30 < backend.client.ttl(backend.get_key_for_group(group, ".s")) <= lifetime


@pytest.mark.parametrize("begin", ["begin", "begin_twophase"])
def test_a_commit_and_a_rollback_each_have_a_callback_and_a_savepoint_none(new_database, begin):
    engine, seen = sa.create_engine(parse_url(new_database("mysql"))), []

    def count():
        with engine.connect() as other:
            seen.append(other.exec_driver_sql("SELECT COUNT(*) FROM notes").scalar())

    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE notes (n INTEGER)")
        connection.commit()
        after_each_commit(connection, count)
        before_each_rollback(connection, lambda: seen.append("rollback"))
        for end in ("rollback", "commit"):
            transaction = getattr(connection, begin)()
            with connection.begin_nested():
                connection.exec_driver_sql("INSERT INTO notes VALUES (1)")
            getattr(transaction, end)()
    engine.dispose()

    assert seen == ["rollback", 1]
