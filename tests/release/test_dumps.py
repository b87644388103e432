"""A database that the release wrote still works with this code."""

import contextlib

import pytest

from celery_durable import executions, migrations, send_event
from celery_durable.core.filters.matcher import is_guessable
from tests.cli.conftest import Cli
from tests.release import dumps
from tests.release.workload import FAR, Shop
from tests.support.databases import DATABASES
from tests.support.encryption import OLD, dump_of
from tests.support.searches import ids

RESULTS = {
    **dict.fromkeys(("completed", "pending", "running", "delayed"), "done"),
    **dict.fromkeys(("event", "cancelled", "chained", "linked", "child", "continued"), "went"),
    **dict.fromkeys(("timeout", "far-timeout"), "timed out"),
    **dict.fromkeys(("sleep", "far-sleep"), None),
    **dict.fromkeys(("failed", "backoff"), "mended"),
    "addressed": "posted",
    "both": ["left", "go"],
    "filtered": 6,
    "inbox": "buffered",
    "outbox": "from the outbox",
    "plain-child": "plain",
    "race": "go",
    "records": [True, True],
    "stream": [1, 2, 3],
    "task_retry": "retried",
    "undispatched": "stored",
}


@pytest.fixture(params=DATABASES)
def kind(request):
    return request.param


@pytest.fixture
def shop(kind, new_database):
    url = new_database(kind)
    dumps.load(url, dumps.path_of(kind).read_text(encoding="utf-8"))
    with contextlib.closing(Shop(url)) as shop:
        migrations.migrate(app=shop.app)
        yield shop


def test_every_execution_runs_to_its_end_and_repeats_no_step(shop):
    finish_the_shop(shop)
    assert shop.ran == {"pending": 1, "running": 1, "delayed": 1, "released": 1}


def finish_the_shop(shop):
    assert shop.get("failed").error.message == "not yet"

    executions.retry("failed")
    executions.retry("cancelled")
    shop.drain()
    assert (shop.get("sleep").status, shop.get("far-sleep").status) == ("completed", "sleeping")
    assert send_event("paid", {"order": {"id": 8}, "cents": 5})["matched"] == 0
    send_event("paid", {"order": {"id": "8"}, "cents": 6})
    send_event("mail", "posted", to="addressed")
    send_event("item", 3)
    send_event("go", "went")
    send_event("opened", "by its trigger")
    shop.drain()
    shop.advance(FAR)
    shop.start("completed")  # A repeat, so its stored arguments must still compare equal.
    shop.drain()

    assert {name: shop.get(name).result for name in RESULTS} == RESULTS
    ended = [each for task in ("work", "triggered") for each in executions.list(task=task)]
    unsuccessful = {each.id: each.status for each in ended if each.status != "completed"}
    assert unsuccessful == {"cancel_on": "cancelled", "undoing": "cancelled"}
    assert [shop.step(name, "hold").status for name in unsuccessful] == ["undone", "undone"]
    assert [each.result for each in ended].count("by its trigger") == 1


@pytest.mark.parametrize("kind", ["sqlite"])
def test_rekey_leaves_none_of_its_values_or_their_hashes(shop):
    def stored():
        found = dump_of(shop.store)
        buckets = filter(is_guessable, found["durable_subscriptions", "bucket"])
        return repr(found), {*buckets, *filter(None, found["durable_executions", "fingerprint"])}

    values = ("from the outbox", "not yet")
    before, hashes = stored()
    shop.app.conf.update(durable_encryption_keys=[OLD], worker_enable_remote_control=False)
    Cli(shop.app)("rekey")
    after, _ = stored()
    assert all(each in before for each in (*values, *hashes))
    assert [each for each in (*values, *hashes) if each in after] == []
    shop.start("completed")
    assert send_event("paid", {"order": {"id": "8"}, "cents": 6})["matched"] == 1


def test_its_executions_are_found_by_error_step_and_text(shop):
    failed, parked = shop.get("failed"), shop.get("filtered")
    [step] = (each.key for each in failed.steps if each.status == "failed")
    assert "failed" in ids(shop, error=failed.error.type, step=step)
    assert "filtered" in ids(shop, step=parked.waiting_for[0].key, text="FILTER")
    assert (ids(shop, error="KeyError"), parked.labels) == ([], {})


def test_the_migrated_schema_equals_a_fresh_one(shop, kind, new_database):
    url = new_database(kind)
    with contextlib.closing(Shop(url)) as fresh:
        migrations.migrate(app=fresh.app)
    assert dumps.describe_schema(shop.app.conf.durable_database_url) == dumps.describe_schema(url)
