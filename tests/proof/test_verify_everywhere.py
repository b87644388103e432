"""Wherever an execution stands, `verify` passes unchanged code, and catches a renamed step."""

import contextlib
import copy
from unittest import mock

import pytest
from hypothesis import Phase, given, settings

from celery_durable import executions
from celery_durable.core.engine.hooks import Hook
from celery_durable.core.keys import SEPARATOR
from celery_durable.insight import verification
from tests.proof.faults import Faults
from tests.proof.replay import branches, programs
from tests.proof.replay.stage import Stage
from tests.proof.test_crash_sweep import SCENARIOS
from tests.proof.world import World
from tests.support.databases import fresh_database

# To shrink a program would take minutes.
FEW = settings(max_examples=settings().max_examples // 12, phases=[Phase.generate])


class Verifying(Hook):
    """Verifies an execution around each of its passes, and before each piece of new work."""

    def __init__(self, rig):
        self.rig, self.count, self.found, self.missed = rig, 0, [], []

    def verify(self, execution_id):
        self.count += 1
        return executions.verify(execution_id, app=self.rig.app)

    @contextlib.contextmanager
    def around_pass(self, claim, outcome):
        self.found += self.verify(claim.id)
        yield
        self.found += self.verify(claim.id)

    def wants_hand_over(self, current):
        self.found += self.verify(current.claim.id)
        return False

    @contextlib.contextmanager
    def around_body(self, current):
        try:
            yield
        finally:
            steps = [r.key for r in map(current.history.get, current.used) if r and _is_done(r)]
            if steps and not current.is_past:
                self.rename(current.claim.id, steps[self.count % len(steps)])

    def rename(self, execution_id, key):
        """To the code, a record under another key is the same as a key that has changed."""

        def read(*args):
            recording = usual(*args)
            records = [r._replace(key="old") if r.key == key else r for r in recording.records]
            return recording._replace(records=records)

        usual = verification.read_recording
        with mock.patch.object(verification, "read_recording", read):
            findings = self.verify(execution_id)
        if ("would_run", key) not in [(finding.kind, finding.key) for finding in findings]:
            self.missed.append((key, findings))


def _is_done(record):
    is_step = record.kind in ("step", "transaction") and SEPARATOR not in record.key
    return is_step and record.status == "completed"


@pytest.mark.parametrize("name", SCENARIOS)
def test_at_each_checkpoint_of_a_scenario(name, new_database):
    scenario = SCENARIOS[name]
    with contextlib.closing(World(new_database("sqlite"), scenario)) as world:
        world.runtime.hooks.append(verifying := Verifying(world))
        outcome = world.play(Faults())
    assert (outcome["status"], outcome["result"]) == (scenario.status, scenario.result)
    assert verifying.count
    if "after_a_deploy_has_stopped" in name:  # It breaks its own code for a while.
        assert {finding.kind for finding in verifying.found} == {"raises"}
    else:
        assert (verifying.found, verifying.missed) == ([], [])


class OnStage(Verifying):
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
