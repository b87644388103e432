"""The commands, mostly in this process, over a rig."""

import contextlib
import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from celery_durable.cli import durable
from tests.support.rig import RiggedHarness


class Cli:
    def __init__(self, app):
        self.app = app

    def __call__(self, *args, code=0, columns=None, stdin=None, charset="utf-8"):
        done = CliRunner(charset=charset).invoke(
            durable,
            [str(arg) for arg in args],
            obj=SimpleNamespace(app=self.app),
            input=stdin,
            env={"COLUMNS": columns and str(columns)},
            color=True,  # Or click would strip the escapes that a terminal gets.
            catch_exceptions=False,
        )
        assert done.exit_code == code, done.output
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


@pytest.fixture
def cli_for():
    return Cli


@pytest.fixture
def cli(rig):
    return Cli(rig.app)


@pytest.fixture
def refund(rig):
    """`refund(n)` starts the execution `refund-n`, and runs it until it waits."""

    @rig.task(name="shop.refund")
    def task(ctx, order_id):
        ctx.step("post-card", rig.effect, "card", {"card": 7})
        ctx.set_progress("asked")
        event = ctx.wait_for_event("approve", "decided", filter={"order": order_id}, timeout="24h")
        return event.payload

    def start(order_id):
        result = task.apply_async((order_id,), task_id=f"refund-{order_id}")
        rig.drain()
        return result

    return start
