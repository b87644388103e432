"""Wherever an execution stands, `verify` passes unchanged code, and catches a renamed step."""

import contextlib
import copy
from unittest import mock

import pytest
from hypothesis import Phase, given, settings

from tests.proof.faults import Faults
from tests.proof.replay import branches, programs
from tests.proof.replay.stage import Stage
from tests.proof.test_crash_sweep import SCENARIOS
from tests.proof.world import World
from tests.support.databases import fresh_database
from tests.support.verifying import Verifying

# To shrink a program would take minutes.
FEW = settings(max_examples=settings().max_examples // 25, phases=[Phase.generate])


@pytest.mark.parametrize("name", SCENARIOS)
def test_at_each_checkpoint_of_a_scenario(name):
    scenario = SCENARIOS[name]
    with contextlib.closing(World("memory://", scenario)) as world:
        world.runtime.hooks.append(verifying := Verifying(world))
        outcome = world.play(Faults())
    assert (outcome["status"], outcome["result"]) == (scenario.status, scenario.result)
    assert verifying.count
    if "after_a_deploy_has_stopped" in name:  # It breaks its own code for a while.
        assert {finding.kind for finding in verifying.found} == {"raises"}
    else:
        assert (verifying.found, verifying.missed) == ([], [])


class OnStage(Verifying):
    def is_to_be_caught(self, claim):
        """A step that an earlier try ran after its failure is not checked."""
        return not (claim.retries or claim.restarts)

    def verify(self, execution_id):
        """What a program sees in a dry run must stay out of its journal."""
        with mock.patch.object(self.rig, "journal", copy.deepcopy(self.rig.journal)):
            return super().verify(execution_id)


@pytest.fixture(scope="module")
def url():
    with fresh_database("sqlite", None) as url:
        yield url


def play(stage, program, form):
    with contextlib.closing(stage):
        stage._own_hooks.append(verifying := OnStage(stage))
        stage.play(program, forms=[form])
    assert (verifying.found, verifying.missed) == ([], [])


@given(programs.programs)
@FEW
def test_at_each_checkpoint_of_a_generated_program(url, program):
    play(Stage(url), program, "def")


@given(branches.programs)
@FEW
def test_at_each_checkpoint_of_a_generated_program_with_branches(url, program):
    play(branches.BranchingStage(url), program, "async")
