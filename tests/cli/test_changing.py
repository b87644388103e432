import json
import sqlite3
import sys
from contextlib import closing

import pytest

from celery_durable import define_event
from celery_durable.cli import maintenance
from tests.support.booking import Booking
from tests.support.rig import RiggedHarness, app_on

PAYLOAD = {"order": 1, "by": "Zoë 漢"}
TEXT = json.dumps(PAYLOAD, ensure_ascii=False, indent=2).replace("\n", "\r\n")


def test_send_resumes_a_wait_and_is_safe_to_repeat(cli, rig, refund):
    result = refund(1)
    args = ("send", "decided", TEXT, "--event-id", "once")
    assert cli.json(*args) == {"event_id": "once", "status": "delivered", "matched": 1}
    assert "duplicate" in cli(*args).stdout
    rig.drain()
    assert rig.get(result).result == PAYLOAD


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_send_reads_json_as_editors_save_it(cli, tmp_path, encoding, mark):
    saved = f"{mark}{TEXT}\r\n".encode(encoding)
    (tmp_path / "event.json").write_bytes(saved)
    cli("send", "decided", "--file", tmp_path / "event.json")
    cli("send", "decided", "-", stdin=saved)
    assert [event["payload"] for event in cli.json("events")] == [PAYLOAD, PAYLOAD]


@pytest.mark.parametrize(
    ("raw", "problem"),
    [
        (b"", "is empty"),
        (b"{order: 1}", "shell removes them"),
        (b'{\n"order": 1,}', "line 2"),
        (b'{"a": 1}\n{"a": 2}', "one JSON value at a time"),
        (b'{"order": 1, "order": 2}', "'order' twice"),
        (b"NaN", "not a finite number"),
        (b"1e999", "not a finite number"),
        ('"Zoë"'.encode("cp1252"), "Save it as UTF-8"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_send_refuses_what_is_not_plainly_json(cli, raw, problem):
    assert problem in cli("send", "decided", "-", stdin=raw, code=2).stderr
    assert cli.json("events") == []


def test_send_refuses_a_payload_that_fails_its_schema(cli):
    define_event("cli.counted", int)
    assert "does not fit its schema" in cli("send", "cli.counted", '"x"', code=1).stderr
    assert cli.json("events") == []


def test_cancel_and_retry_fail_where_they_change_nothing(cli, rig, refund):
    result = refund(1)
    cli("retry", "refund-1", code=1)
    cli("cancel", "refund-1", "--reason", "fraud")
    rig.drain()
    assert "fraud" in rig.get(result).error.message
    assert "already ended as cancelled" in cli("cancel", "refund-1", code=1).stderr
    cli("retry", "refund-1", "--from-step", "post-card")
    rig.drain()
    assert (rig.get(result).status, rig.ran["card"]) == ("waiting", 2)


@pytest.mark.parametrize("fault", ["stop", "hold"])
def test_cancel_runs_the_undos_that_a_deploy_held_back(cli, rig, fault):
    booking = Booking(rig)
    getattr(booking, fault)("trip")
    booking.is_broken = False
    assert "held back" in cli("cancel", "trip").stdout
    rig.drain()
    assert (rig.get("trip").status, rig.ran["undo"]) == ("cancelled", 2)
    cli("cancel", "trip", code=1)


def test_prune_counts_first_and_shows_progress(cli, rig, refund, monkeypatch):
    monkeypatch.setattr(maintenance, "_PROGRESS_EVERY_SECONDS", 0)
    refund(1)
    refund(2)
    cli("send", "decided", '{"order": 1}')
    rig.drain()
    rig.skip("8d")
    assert cli.json("prune", "--dry-run") == {"executions": 0, "events": 1, "dry_run": True}
    counted = cli("prune", "--dry-run", "--retention", "7d")
    assert counted.stdout.startswith("Would remove 1 execution (ended over 7d ago) and 1 event")
    assert "so far" in counted.stderr
    assert (len(cli.json("list")), len(cli.json("events"))) == (2, 1)
    cli("prune", "--retention", "0")
    assert ([each["id"] for each in cli.json("list")], cli.json("events")) == (["refund-2"], [])
    assert "--retention" in cli("prune", "--retention", "1M", code=2).stderr


def test_migrate_creates_the_tables_or_only_prints_them(cli_for, tmp_path):
    path = tmp_path / "store.db"
    with closing(RiggedHarness(f"sqlite:///{path}", durable_auto_migrate=False)) as rig:
        cli = cli_for(rig.app)
        with closing(sqlite3.connect(":memory:")) as other:
            other.executescript(cli("migrate", "--sql").stdout)
        assert not path.exists()
        assert "durable migrate" in cli("list", code=1).stderr
        cli("migrate")
        assert cli.json("list") == []


def test_the_dashboard_names_its_extra_when_django_is_missing(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "django", None)
    assert "celery-durable[dashboard]" in cli("dashboard", code=1).stderr


def test_send_does_not_quote_a_broker_url_that_it_cannot_read(cli_for, new_database, caplog):
    url = new_database("sqlite")
    with closing(RiggedHarness(url)) as rig:
        rig.run(rig.task(lambda ctx: ctx.wait_for_event("go", "go")))
    with app_on(url, broker_url="redis://:hunter2/x@127.0.0.1/0") as app:
        done = cli_for(app)("send", "go")
    assert "broker_url is not a URL" in caplog.text
    assert "hunter2" not in done.output + caplog.text
