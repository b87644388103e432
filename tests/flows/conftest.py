"""Whole tasks on the real runner and store, in this process."""

import contextlib

import pytest

from tests.support.deploys import Deploys
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        yield rig


@pytest.fixture
def memory_rig():
    """For behaviour that no database can change."""
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


@pytest.fixture
def deploy(memory_rig):
    with contextlib.closing(Deploys(memory_rig)) as deploys:
        yield deploys
