"""The commands that change many executions, or erase: they count, ask, and can be run again."""

import fcntl
import os
import resource
import signal
from unittest import mock

import pytest

from celery_durable import executions, send_event
from celery_durable.cli import prompts
from celery_durable.runtime.client import bulk


@pytest.fixture
def three(refund):
    return [refund(order) for order in (1, 2, 3)]


def count(status):
    return len(executions.list(status=status))


@pytest.mark.parametrize(
    ("stdin", "code", "says"),
    [
        ("", 1, "add --yes"),
        ("n\n", 1, "Nothing was changed"),
        (" Y\n", 0, "Cancelled 3 executions"),
    ],
)
def test_it_shows_the_count_and_asks(cli, three, stdin, code, says):
    done = cli("cancel", "--task", "shop.refund", stdin=stdin, code=code)
    assert "About to cancel 3 executions (3 waiting)" in done.stderr
    assert says in done.output
    assert count("cancelled") == (0 if code else 3)


@pytest.mark.parametrize("lowest", [0, 1024])  # `select` takes no descriptor from 1024 up.
def test_a_pipe_that_stays_silent_is_no_answer(monkeypatch, lowest):
    monkeypatch.setattr(prompts, "_PIPE_SECONDS", 0.01)
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, 4096), most))
    first, writing = os.pipe()
    reading = fcntl.fcntl(first, fcntl.F_DUPFD_CLOEXEC, lowest)
    os.close(first)
    with os.fdopen(reading) as pipe, os.fdopen(writing, "w"):
        monkeypatch.setattr("sys.stdin", pipe)
        with pytest.raises(Exception, match="add --yes"):
            prompts.confirm("erase", yes=False)


def test_dry_run_json_and_the_names_from_python(cli, rig, three):
    assert cli.json("cancel-many", "--text", "refund-1", "--reason", "fraud", "--yes")["done"] == 1
    dry = cli.json("retry", "--task", "shop.refund", "--dry-run")
    assert (dry["done"], sorted(dry["skipped"])) == (1, ["refund-2", "refund-3"])
    assert cli.json("retry", "refund-1", "--dry-run")["done"] == 1
    assert "fraud" in rig.get("refund-1").error.message
    shown = cli("retry-many", "--task", "shop.refund", "-y").stdout
    assert "Retried 1 execution.\nSkipped 2 (refund-2, refund-3): It is waiting." in shown
    assert "No executions match" in cli("retry", "--status", "failed").stdout
    assert cli.json("retry", "refund-2", code=1)["done"] == 0


@pytest.mark.parametrize(
    "args",
    [
        ("cancel", "--yes"),
        ("cancel", "--text", "", "--yes"),
        ("cancel", "refund-1", "--status", "waiting"),
        ("retry", "--from-step", "approve"),
    ],
)
def test_what_is_unclear_is_refused(cli, three, args):
    cli(*args, code=2)
    assert count("waiting") == 3


def test_ctrl_c_says_what_was_done_and_the_command_can_be_run_again(cli, three, monkeypatch):
    monkeypatch.setattr(prompts, "_PROGRESS_EVERY_SECONDS", 0)
    args = ("cancel", "--status", "waiting", "--yes")

    def press(runtime, execution_id, reason):
        if execution_id == "refund-2":
            signal.raise_signal(signal.SIGINT)

    with mock.patch.object(bulk, "report_cancelled", press):
        shown = cli(*args, code=130).stderr
    assert "Dealt with 1 of 3..." in shown
    assert "Cancelled 2 of 3. Run the same command again" in shown
    assert (count("cancelled"), cli.json(*args)["done"]) == (2, 1)


def test_erasing_a_broadcast_and_then_its_holder(cli, rig, refund):
    refund(1)
    assert "it is waiting" in cli("delete", "refund-1", "--yes", code=1).stderr
    send_event("decided", {"order": 1}, event_id="17")
    rig.drain()
    for args in (("delete", "refund-1"), ("delete-event", "decided", 17)):
        assert "Would erase" in cli(*args, "--dry-run").stdout
        assert "--yes" in cli(*args, stdin="", code=1).stderr
    assert cli.json("delete-event", "decided", 17, stdin="y\n")["holders"] == ["refund-1"]
    assert "no broadcast" in cli("delete-event", "decided", 17, "--yes", code=1).stderr
    assert cli.json("delete", "refund-1", "--yes")["erased"] == 1
    assert (cli.json("list"), cli.json("events")) == ([], [])


def test_retry_takes_from_step_with_filters(cli, three, rig):
    cli("cancel", "--status", "waiting", "--yes")
    rig.drain()
    asked = ("retry", "--status", "cancelled", "--yes", "--from-step")
    assert len(cli.json(*asked, "no such")["skipped"]) == 3
    assert cli.json(*asked, "approve")["done"] == 3
