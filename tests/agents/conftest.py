"""Pydantic AI's agents in durable tasks. No test may reach a real model."""

import contextlib

import pydantic_ai.models
import pytest

from tests.support.rig import RiggedHarness

pydantic_ai.models.ALLOW_MODEL_REQUESTS = False


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig
