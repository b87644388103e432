"""The insert of many rows keeps all that the insert of one row does."""

from contextlib import closing

import pytest

from celery_durable import executions, send_many, start_many, using
from tests.support.encryption import OLD, dump_of
from tests.support.rig import RiggedHarness


def reader(ctx, secret):
    return [secret, ctx.wait_for_event("note", "note").payload]


def start_and_tell(rig, secrets):
    task = rig.task(reader, labels=["secret"] if len(secrets[0]) < 99 else None)
    results = start_many(map(task.s, secrets))
    pairs = zip(results, secrets, strict=True)
    send_many({"event": "note", "payload": secret, "to": each.id} for each, secret in pairs)
    return results


def check(rig, results, secrets):
    rig.drain()
    assert [each.get() for each in results] == [[secret, secret] for secret in secrets]
    newest = executions.list(limit=len(results))
    assert [each.id for each in newest[::-1]] == [each.id for each in results]


@pytest.mark.parametrize(
    "database_url", ["postgresql", "psycopg2", "pgbouncer", "mysql"], indirect=True
)
def test_values_are_encrypted_and_come_back_whole(database_url, engine):
    secrets = ["hunter2 %s :x \\ '\"", "hunter2 é😀\0"]
    with closing(RiggedHarness(database_url, durable_encryption_keys=[OLD])) as rig:
        check(rig, start_and_tell(rig, secrets), secrets)
        with engine.begin() as connection, using(connection):
            results = start_and_tell(rig, secrets)
        check(rig, results, secrets)

        assert "hunter2" not in str(dump_of(rig.store))


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_large_and_odd_values_are_spread_over_pages(rig):
    secrets = ["x" * 120_000, "é😀\0 %s \\", "y" * 120_000, "z" * 250_000, "", "'"]

    check(rig, start_and_tell(rig, secrets), secrets)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_order_holds_when_a_sequence_is_a_little_behind(rig, engine):
    start_and_tell(rig, ["a", "b", "c"])
    with engine.begin() as connection:
        connection.exec_driver_sql("SELECT setval('durable_executions_seq_seq', 2)")

    check(rig, start_and_tell(rig, ["d", "e", "f"]), ["d", "e", "f"])
