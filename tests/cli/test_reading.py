import dataclasses
import json
from datetime import date, timedelta
from decimal import Decimal

import pytest

from celery_durable import Batch, RetryPolicy, UsageError, executions
from tests.support.maps import Fleet
from tests.support.merging import echo

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b\r\nforged\u202e\u2028\x7fz"


@dataclasses.dataclass
class Price:
    amount: Decimal


def test_list_filters_and_pages_newest_first(cli, refund):
    for order in (1, 2, 3):
        refund(order)
    cli("cancel", "refund-2")

    def ids(*args):
        return [each["id"] for each in cli.json("list", *args)]

    assert ids() == ["refund-3", "refund-2", "refund-1"]
    assert ids("--status", "Waiting") == ["refund-3", "refund-1"]
    assert ids("--task", "other") == []
    first = cli("list", "--limit", 2)
    assert [row.split()[0] for row in first.stdout.splitlines()] == ["ID", "refund-3", "refund-2"]
    assert ids(first.stderr.split()[-1]) == ["refund-1"]
    assert cli("list", "--limit", 3).stderr == ""


def test_a_misspelt_filter_gets_a_suggestion(cli, refund):
    refund(1)
    assert "Did you mean 'waiting'" in cli("list", "--status", "wating", code=2).stderr
    assert "Did you mean 'shop.refund'" in cli("list", "--task", "refund").stderr


def test_a_task_without_its_module_is_named_in_full(cli, rig, caplog):
    rig.task(lambda ctx: 1 / 0, name="payments.tasks.payout").delay()
    rig.drain()
    meant = "Did you mean 'payments.tasks.payout'"
    assert meant in cli("list", "--task", "payout").stderr
    del rig.app.tasks["payments.tasks.payout"]  # As in a script that imports no task.
    assert executions.list(task="payout", app=rig.app) == []
    assert meant in caplog.text
    assert meant in cli("retry", "--task", "payout", "--yes", code=1).stderr
    with pytest.raises(UsageError, match=meant):
        executions.retry_many(task="payout", app=rig.app)
    assert executions.cancel_many("waiting", "payments.tasks.payout", app=rig.app).done == 0


@pytest.mark.parametrize("command", ["show", "explain", "cancel", "retry"])
def test_an_unknown_id_is_an_error_on_stderr(cli, command):
    done = cli(command, "nope", code=1)
    assert (done.stdout, "no execution 'nope'" in done.stderr) == ("", True)


def test_show_gives_the_facts_and_a_timeline(cli, rig, refund):
    refund(42)
    rig.skip("3h")
    rows = [" ".join(row.split()) for row in cli("show", "refund-42").stdout.splitlines()]
    assert {"Status waiting", "Args [42]", 'Progress "asked"'} <= set(rows)
    assert any('approve: decided where {"order": 42} until 2' in row for row in rows)
    assert rows[-2].endswith('post-card step completed {"card": 7}')
    assert " 3h approve event waiting decided until " in rows[-1]


def test_the_json_fields_are_kept_for_good(cli, refund):
    refund(1)
    cli("send", "decided", '{"order": 2}')
    shown, explained = cli.json("show", "refund-1"), cli.json("explain", "refund-1")
    summary = "id task status retries parent_id created_at ended_at"
    documents = {
        f"{summary} labels error_type step": cli.json("list")[0],
        f"{summary} started_as args kwargs result error progress steps waiting_for children "
        "limits labels": shown,
        "key kind status result error attempts created_at updated_at deadline event event_id "
        "child_id duration": shown["steps"][0],
        "key event filter deadline parked child_id": shown["waiting_for"][0],
        "execution_id status summary findings": explained,
        "kind message advice key event_id": explained["findings"][0],
        "seq event_id name to sent_at status error payload payload_omitted matched "
        "matches to_pruned": cli.json("events")[0],
        "executions pending_events timer_lag_seconds dispatch_lag_seconds sweep_lag_seconds "
        "overdue_leases limits": cli.json("stats"),
    }
    assert [" ".join(document) for document in documents.values()] == list(documents)


def test_values_that_json_lacks_are_written_plainly(cli, rig):
    value = [Price(Decimal("1.10")), date(2030, 1, 2), timedelta(minutes=1), b"hi", {1: (2,)}]

    @rig.task
    def task(ctx):
        ctx.step("odd", lambda: value)

    result = rig.run(task)
    shown = cli.json("show", result.id)["steps"][0]["result"]
    assert shown == [{"amount": "1.10"}, "2030-01-02", 60, "aGk=", {"1": [2]}]


def test_show_lists_children(cli, rig):
    @rig.task
    def child(ctx):
        return 1

    @rig.task
    def parent(ctx):
        return ctx.call("go", child.s())

    result = rig.run(parent)
    (listed,) = cli.json("show", result.id)["children"]
    assert listed["id"] in cli("show", result.id).stdout.partition("Children")[2]


def test_show_counts_a_maps_line_and_does_not_list_it(cli, rig):
    result = Fleet(rig).map(100, undoable=False, concurrency=22)
    shown = " ".join(cli("show", result.id, columns=200).stdout.split())
    assert "0 of 100 ended, 22 started (at most 22 at a time), 78 waiting for their turn" in shown
    assert ("all#21 child waiting" in shown, "all#22" in shown) == (True, False)
    assert "Waits for 3 more" in shown


def test_explain_names_a_near_miss(cli, refund):
    refund(42)
    cli("send", "decided", '{"Order": 42}')
    assert "Order" in cli("explain", "refund-42").stdout


def test_events_say_what_was_never_read_and_whose_execution_is_gone(cli, rig, refund):
    refund(1)
    cli("send", "decided", '{"order": 1}', "--to", "refund-1")
    cli("cancel", "refund-1")
    rig.drain()
    assert "delivered" in cli("events").stdout
    assert "matched refund-1 (approve, never read)" in cli("events").stdout
    match = {"execution_id": "refund-1", "key": "approve", "never_read": True, "pruned": False}
    assert cli.json("events")[0]["matches"] == [match]
    rig.skip("1h")
    cli("prune", "--retention", "1m")
    refund(1)
    assert "to refund-1 (pruned); matched refund-1 (approve, pruned)" in cli("events").stdout
    assert cli.json("events")[0]["matches"] == [{**match, "never_read": False, "pruned": True}]


def test_events_say_what_each_matched_and_page(cli, refund):
    refund(1)
    cli("send", "other", "--to", "refund-1")
    cli("send", "decided", '{"order": 1}')
    newest = cli("events", "--limit", 1)
    assert 'delivered  {"order": 1}; matched refund-1 (approve)' in newest.stdout
    for args in ([newest.stderr.split()[-1]], ["--name", "other"], ["--to", "refund-1"]):
        assert [event["status"] for event in cli.json("events", *args)] == ["buffered"]


def test_stats_count_and_measure_lag_in_every_format(cli, rig, refund):
    refund(1)
    rig.app.tasks["celery_durable.send_event"].delay("other")
    rig.skip("25h")
    assert "dispatch lag    1d 1h" in cli("stats").stdout
    assert cli.json("stats")["executions"]["waiting"] == 1
    rows = cli("stats", "--prometheus").stdout.splitlines()
    samples = dict(row.removeprefix("celery_durable_").split() for row in rows if row[0] != "#")
    assert samples['executions{status="waiting"}'] == samples["pending_events"] == "1"
    assert samples['executions{status="failed"}'] == "0"
    assert round(float(samples["timer_lag_seconds"]) / 3600) == 1
    assert "# TYPE celery_durable_dispatch_lag_seconds gauge" in rows


@pytest.mark.parametrize("columns", [40, 60, 80])
def test_a_narrow_terminal_loses_nothing(cli, refund, columns):
    refund(42)
    cli("send", "decided", '{"order": 41, "note": "one two three four five six seven eight"}')
    for args in (["list"], ["show", "refund-42"], ["events"], ["stats"]):
        narrow = cli(*args, columns=columns).stdout
        assert max(map(len, narrow.splitlines())) <= columns
    assert "eight" in cli("events", columns=columns).stdout
    assert "post-card" in cli("show", "refund-42", columns=columns).stdout


def test_hostile_text_stays_text(cli, rig):
    @rig.task(name=HOSTILE)
    def task(ctx, text):
        ctx.set_progress(text)
        ctx.wait_for_event(text, text, filter={"text": text})
        raise ValueError(text)

    task.apply_async((HOSTILE,), task_id=HOSTILE)
    rig.drain()
    readers = [["list"], ["show", HOSTILE], ["explain", HOSTILE], ["events"]]
    runs = [cli(*args) for args in readers]
    payload = json.dumps({"text": HOSTILE})
    runs.append(cli("send", HOSTILE, payload, "--to", HOSTILE, "--event-id", HOSTILE))
    rig.drain()
    runs += [cli(*args, *flag) for args in readers for flag in ([], ["--json"])]
    assert cli.json("show", HOSTILE)["error"]["message"] == HOSTILE
    runs += [cli("cancel", HOSTILE, code=1), cli("retry", HOSTILE), cli("cancel", HOSTILE)]
    for run in runs:
        for row in run.output.split("\n"):
            assert row.isprintable()
            assert not row.startswith("forged")


def test_text_that_the_terminal_cannot_encode_is_escaped(cli, refund):
    refund("é漢")
    assert "refund-é\\u6f22" in cli("list", charset="cp1252").stdout


def test_show_gives_a_batchs_value_and_all_its_items_so_far(cli, rig):
    task = echo(rig, Batch(5, "1h", per="0"))
    result, _ = task.delay(["eu", 1]), task.delay(["eu", 2])
    shown = " ".join(cli("show", result.id).stdout.split())
    assert "Merges Batch Pending its batch has 2 of 5 items" in shown
    assert 'Label 0="eu"' in shown
    assert cli.json("show", result.id)["args"] == [[["eu", 1], ["eu", 2]]]


def test_follow_prints_an_item_a_line_and_goes_on_from_a_cursor(cli, rig):
    @rig.task
    def chat(ctx):
        ctx.emit(Price(Decimal("1.5")))
        ctx.step("say", ctx.emit, HOSTILE)
        ctx.wait_for_event("more", "more")

    result = rig.run(chat)
    assert "nothing new" in cli("follow", result.id, "--timeout", "0", code=1).output
    cli("cancel", result.id)

    first, second = map(json.loads, cli("follow", result.id, "--json").stdout.splitlines())
    assert first["value"] == {"amount": "1.5"}
    assert (second["value"], second["step"], second["attempt"]) == (HOSTILE, "say", 1)
    [line] = cli("follow", result.id, "--after", first["cursor"]).stdout.splitlines()
    assert line.startswith('[say, attempt 1] "a')
    assert line.isprintable()


def test_events_are_filtered_by_outcome_and_time(cli, rig, refund):
    refund(1)
    cli("send", "decided", '{"order": 1}')
    rig.skip("3h")
    cli("send", "stray")
    for args, name in [
        (("--outcome", "Delivered "), "decided"),
        (("--since", "1h"), "stray"),
        (("--until", "1h ago"), "decided"),
    ]:
        assert [event["name"] for event in cli.json("events", *args)] == [name]
    assert "'unmatched'" in cli("events", "--outcome", "unmached", code=2).output


def test_a_cancel_of_a_failing_execution_is_told_as_it_is(cli, rig):
    child = rig.task(lambda ctx: ctx.sleep("nap", "1d"))

    @rig.task
    def parent(ctx):
        ctx.start("kid", child.s())
        ctx.options(undo=lambda _: 1 / 0, retry=RetryPolicy(2, backoff="1h")).step("hold", int)
        raise KeyError("stock")

    id = rig.run(parent).id
    assert "ends as failed" in " ".join(cli("cancel", id, "--reason", "fraud").stdout.split())
    rig.advance("3h")
    assert "fraud" in cli("explain", id).stdout
    assert "kid child cancelled" in " ".join(cli("show", id).stdout.split())
