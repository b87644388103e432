"""`check` names ahead of time what the database would refuse."""

import pytest

from celery_durable import send_event
from celery_durable.cli.check import run_probes

with_grants = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def flaws(rig):
    rig.app.conf.task_always_eager = True  # So that it asks no broker.
    found = (each for each in run_probes(rig.app, 1) if each.status in ("warning", "failed"))
    return "\n".join(f"{each.name} {each.status} {each.detail}" for each in found)


@with_grants
def test_each_missing_grant_is_named(admin):
    rig = admin.rig(admin.add_user())
    assert flaws(rig) == ""
    admin(f"REVOKE INSERT, DELETE ON durable_steps FROM {admin.user}")
    lacks = "INSERT, DELETE on durable_steps"
    if admin.kind == "postgresql":
        admin(f"REVOKE ALL ON durable_outbox_seq_seq FROM {admin.user}")
        lacks += "; USAGE on durable_outbox_seq_seq"
    assert flaws(rig) == f"grants failed The database's user lacks {lacks}. Grant that."


def test_a_narrow_encoding_is_named(in_encoding, admin_of):
    found = flaws(admin_of(in_encoding("LATIN1")).rig())
    assert found.startswith("encoding warning The database's encoding is LATIN1.")


def test_the_packet_is_measured_against_the_largest_value(small_packets):
    rig = small_packets.rig()
    assert flaws(rig).startswith("packet warning max_allowed_packet is 1,048,576")
    rig.app.conf.durable_max_value_bytes = 200_000
    assert flaws(rig) == ""


@on_postgresql
@pytest.mark.parametrize(
    ("setting", "found"),
    [
        ("default_transaction_isolation = serializable", "isolation warning"),
        ("default_transaction_read_only = on", "standby failed"),
    ],
)
def test_a_setting_of_postgresql_is_named(admin, setting, found):
    admin(f"ALTER DATABASE {admin.engine.url.database} SET {setting}")
    assert flaws(admin.rig()).startswith(found)


def test_the_settings_of_mysql_are_named(small_packets):
    small_packets("SET GLOBAL read_only = 1", "SET GLOBAL TRANSACTION ISOLATION LEVEL SERIALIZABLE")
    try:
        found = flaws(small_packets.rig())
    finally:
        small_packets(
            "SET GLOBAL read_only = 0", "SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )
    assert [line.split()[0] for line in found.splitlines()] == ["packet", "isolation", "standby"]


def test_a_sequence_below_an_open_wait_is_found_and_moved_on(admin):
    rig = admin.rig()
    for _ in range(3):
        send_event("old")
    rig.run(rig.task(lambda ctx: ctx.wait_for_event("wait", "go").payload))
    admin("DELETE FROM durable_events")
    admin.rewind("durable_events")

    assert flaws(rig).startswith("sequence warning The sequence of durable_events was behind")
    assert (flaws(rig), send_event("go")["matched"]) == ("", 1)


@on_postgresql
def test_a_sequence_that_it_may_not_move_fails_with_the_command(admin):
    rig = admin.rig(admin.add_user(on_sequences="USAGE"))
    for _ in range(3):
        send_event("old")
    admin.rewind("durable_events")
    found = flaws(rig)
    assert found.startswith("sequence failed")
    assert "SELECT setval('durable_events_seq_seq'" in found


@pytest.mark.parametrize("database_url", ["pgbouncer"], indirect=True)
def test_a_pooler_may_spell_the_encoding_its_own_way(admin):
    assert not flaws(admin.rig(f"{admin.url}?client_encoding=utf8"))
