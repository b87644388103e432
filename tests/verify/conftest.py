import contextlib

import pytest

from celery_durable import executions
from tests.support.rig import RiggedHarness


class Release:
    """One task, whose function a deploy replaces."""

    def __init__(self, rig):
        self.rig = rig

    def deploy(self, fn, **options):
        self.rig.app.tasks.pop("shop.order", None)
        self.task = self.rig.task(fn, name="shop.order", **options)
        return fn

    def start(self, *args):
        self.id = self.rig.run(self.task, *args).id

    def step(self, ctx, key, result=None):
        return ctx.step(key, self.rig.effect, key, result)

    def verify(self):
        """The findings, once it is sure that no step has run and no message was sent."""
        before = self.rig.ran.copy(), len(self.rig.queue)
        self.findings = executions.verify(self.id, app=self.rig.app)
        assert (self.rig.ran, len(self.rig.queue)) == before
        return [(finding.kind, finding.key) for finding in self.findings]


@pytest.fixture
def store_kind():
    return "memory"


@pytest.fixture
def rig(store_kind, new_database):
    with contextlib.closing(RiggedHarness(new_database(store_kind))) as rig:
        yield rig


@pytest.fixture
def shop(rig):
    return Release(rig)
