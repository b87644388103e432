"""Each pass of a task with branches sees what the passes before it saw, in the same order.

Nor is a wake-up lost, an emit repeated, an undo missed, or a step run outside its lock.
"""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.proof.replay.branches import BranchingStage, programs


@pytest.fixture(scope="module")
def stage():
    with contextlib.closing(BranchingStage("memory://")) as stage:
        yield stage


@given(programs, st.booleans())
@settings(max_examples=settings().max_examples // 5)
def test_every_pass_gives_the_branches_the_same_course(stage, program, is_replayed):
    stage.play(program, is_replayed and [BranchingStage.deliver_here], ["async"])
