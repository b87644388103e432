import asyncio
import json
import subprocess
import sys
from contextlib import closing

import pytest

from celery_durable import executions, send_event
from celery_durable.insight import verification
from celery_durable.insight.verification import replays
from tests.support.rig import RiggedHarness
from tests.support.statements import statements


@pytest.fixture
def deploy(rig):
    def deploy(key="charge", between=lambda: None):
        rig.app.tasks.pop("shop.order", None)

        @rig.task(name="shop.order")
        def order(ctx, number):
            print("printed")  # noqa: T201
            ctx.step(f"{key}-{number}", rig.effect, key)
            between()
            ctx.wait_for_event("paid", "paid")

        return order

    return deploy


@pytest.fixture
def orders(rig, deploy):
    order = deploy()
    for number in range(8):
        order.apply_async([number], task_id=f"order-{number}")
    rig.drain()
    executions.cancel("order-7")


@pytest.mark.usefixtures("orders")
def test_unchanged_code_passes_and_it_says_what_runs(cli):
    done = cli("verify")
    assert done.stdout == "No findings in 7 executions.\n"
    assert "the code outside steps does" in done.stderr
    assert cli.json("verify") == {"ok": True, "checked": 7, "affected": 0, "findings": []}


@pytest.mark.usefixtures("orders")
def test_like_findings_are_grouped_though_their_keys_have_ids(cli, deploy, rig):
    deploy("pay")
    done = cli("verify", code=1)
    assert done.stdout.splitlines()[:2] == [
        "shop.order: would_run in 7 executions",
        "  The step 'pay-0' is not recorded, and would run in the place of 'charge-0'.",
    ]
    assert "Ids: order-0, order-1, order-2, order-3, order-4 and 2 more" in done.stdout
    assert "findings for 7 of 7 executions" in done.stderr
    found = cli.json("verify", code=1)["findings"]
    assert [(each["task"], each["kind"], each["key"], each["count"]) for each in found] == [
        ("shop.order", "would_run", "pay-0", 7),
        ("shop.order", "not_reached", "charge-0", 7),
    ]
    assert not rig.ran["pay"]


@pytest.mark.usefixtures("orders")
def test_an_id_or_a_task_narrows_it(cli, deploy, rig, refund):
    refund(1)
    deploy("pay")
    assert cli.json("verify", "--task", " shop.refund ")["checked"] == 1
    assert cli.json("verify", "refund-1")["ok"]
    assert cli.json("verify", "order-7", code=1)["findings"][0]["ids"] == ["order-7"]
    assert "no execution 'nobody'" in cli("verify", "nobody", code=1).stderr
    cli("verify", "refund-1", "--task", "shop.order", code=2)
    del rig.app.tasks["shop.refund"]
    [finding] = cli.json("verify", "--task", "shop.refund", code=1)["findings"]
    assert finding["kind"] == "unknown_task"


@pytest.mark.usefixtures("orders")
def test_each_of_several_tasks_is_verified(cli, deploy, refund):
    refund(1)
    deploy("pay")
    report = cli.json("verify", "--task", "shop.order", "--task", "shop.refund", code=1)
    assert report == cli.json("verify", code=1)
    assert "'ordr'" in cli("verify", "--task", "ordr", "--task", "shop.refund", code=1).stderr


def test_for_one_execution_each_finding_is_listed(cli, rig):
    def deploy(word):
        rig.app.tasks.pop("shop.pages", None)
        return rig.task(
            lambda ctx: [ctx.step(f"{word}-{n}", dict) for n in (1, 2)], name="shop.pages"
        )

    result = rig.run(deploy("page"))
    deploy("sheet")
    keys = [each["key"] for each in cli.json("verify", result.id, code=1)["findings"]]
    assert keys == ["sheet-1", "page-1", "sheet-2", "page-2"]


@pytest.mark.parametrize("name", ["order", "shop.ordr", "Shop.Order"])
def test_a_task_that_nobody_knows_is_no_pass(cli, deploy, name):
    deploy()
    assert "Did you mean 'shop.order'?" in cli("verify", "--task", name, code=1).stderr
    assert cli.json("verify", "--task", "shop.order")["checked"] == 0


@pytest.mark.usefixtures("orders")
def test_it_pages_shows_progress_and_misses_none_whose_status_changes(cli, monkeypatch):
    def verify(self, execution_id):
        seen.append(execution_id)
        if execution_id == "order-1":
            send_event("paid", to="order-6")
        return []

    seen = []
    monkeypatch.setattr(verification, "_PAGE", 3)
    monkeypatch.setattr(sys.modules["celery_durable.cli.verify"], "_PROGRESS_SECONDS", 0)
    monkeypatch.setattr(verification.Verifier, "verify", verify)
    with statements() as sql:
        assert "4 of 7, 0 with findings" in cli("verify").stderr
    assert seen == [f"order-{number}" for number in range(7)]
    assert sum("UNION ALL" in each and "durable_executions.task" in each for each in sql) == 3


@pytest.mark.usefixtures("orders")
def test_one_execution_that_breaks_it_does_not_stop_the_rest(cli, rig):
    with rig.store.connections.borrow() as connection:
        connection.exec_driver_sql("UPDATE durable_executions SET tries = '{' WHERE id = 'order-2'")
    report = cli.json("verify", code=1)
    assert report["checked"] == 7
    assert [(each["kind"], each["ids"]) for each in report["findings"]] == [
        ("unverified", ["order-2"])
    ]


@pytest.mark.usefixtures("orders")
def test_a_task_that_hangs_is_waited_for_only_three_times(cli, deploy, monkeypatch):
    deploy(between=lambda: [None for _ in iter(int, 1) if False])
    monkeypatch.setattr(replays, "PATIENCE_SECONDS", 0.3)
    counts = {"timed_out": 0, "unverified": 0}
    for each in cli.json("verify", code=1)["findings"]:
        counts[each["kind"]] += each["count"]
    assert counts == {"timed_out": 3, "unverified": 4}


def test_async_tasks_share_one_loop_as_they_do_on_a_worker(cli, rig):
    loops = []

    @rig.task
    async def task(ctx):
        loops.append(asyncio.get_running_loop())
        await ctx.sleep("rest", "1d")

    for _ in range(2):
        rig.run(task)
    cli("verify")
    assert loops[2] is loops[3]


PROJECT = """
import logging, sys
from celery import Celery
from celery_durable import durable_task

app = Celery(broker="memory://")
app.conf.durable_database_url = "sqlite:///store.db"
log = logging.getLogger("shop")
log.addHandler(logging.StreamHandler(sys.stdout))

@durable_task(app=app, name="shop.order")
def order(ctx):
    log.error("logged")
    ctx.sleep("rest", "1d")
"""


def test_a_log_handler_on_standard_output_stays_out_of_the_json(tmp_path):
    (tmp_path / "proj.py").write_text(PROJECT)
    with closing(RiggedHarness(f"sqlite:///{tmp_path}/store.db")) as old:
        old.run(old.task(lambda ctx: ctx.sleep("rest", "1d"), name="shop.order"))
    command = [sys.executable, "-m", "celery", "-A", "proj", "durable", "verify", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["checked"] == 1
    assert "logged" in done.stderr
