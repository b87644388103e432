"""Play each scenario once to find its commits and publishes, then once for a fault at each.

The faults are a crash before and after each, and a dropped connection after each commit. Every play
must reach the same outcome and leave nothing behind. Workers and the broker are simulated in one
process. By default it samples the points, most densely on SQLite in memory;
`HYPOTHESIS_PROFILE=long` takes every point on every database.
"""

import contextlib
import math
import os

import pytest
from celery.exceptions import WorkerLostError

from celery_durable.backends.db.urls import MEMORY
from celery_durable.core.states import TRANSITIONS, Kind, Status
from tests.proof import (
    branch_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    limit_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    list_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    map_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    merge_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    output_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    reply_scenarios,  # noqa: F401 (it adds to SCENARIOS)
    workflow_scenarios,  # noqa: F401 (it adds to SCENARIOS)
)
from tests.proof.faults import Faults, crash, drop_connection
from tests.proof.scenarios import SCENARIOS, Scenario
from tests.proof.world import World


def sample(targets, url, most):
    """The long profile takes every point. An odd stride alternates "before" and "after"."""
    if os.environ.get("HYPOTHESIS_PROFILE") == "long":
        return targets
    stride = math.ceil(len(targets) / (most if url == MEMORY else math.ceil(most / 9))) | 1
    return targets[stride // 2 :: stride]


@pytest.fixture(params=SCENARIOS)
def world(request, database_url):
    with contextlib.closing(World(database_url, SCENARIOS[request.param])) as world:
        yield world


def sweep(world, fault, wanted, repeats):
    """`repeats` is how many more side effects than usual one fault may cause."""
    expected = world.play(Faults())
    points, effects = world.faults.points, world.ran
    assert expected["status"] == world.scenario.status
    assert expected["result"] == world.scenario.result
    targets = [number for number, point in enumerate(points) if wanted(point)]
    targets = sample(targets, world.store.connections.url, world.scenario.samples)
    assert targets
    for target in targets:
        try:
            assert world.play(Faults(fault, target)) == expected
            assert world.faults.struck
            assert world.faults.points[target][:2] == points[target][:2]
            assert not effects - world.ran, "a side effect was lost"
            assert (world.ran - effects).total() <= repeats, "a side effect was repeated"
        except Exception as error:
            raise AssertionError(f"{fault.__name__} at {target}: {points[target]}") from error


def test_a_crash_around_any_commit_or_publish_changes_no_outcome(world):
    sweep(world, crash, lambda point: True, repeats=world.scenario.in_flight)


def test_a_connection_dropped_after_any_commit_repeats_nothing(world):
    sweep(world, drop_connection, lambda point: point[:2] == ("after", "commit"), repeats=0)


def test_no_crash_runs_a_plain_replacement_twice():
    """Not one of the scenarios, since a crash may rightly change its outcome."""

    def script(world):
        @world.app.task(name=f"plain-{world.id}", shared=False)
        def charge(name):
            world.effect(name)

        @world.task(bind=True)
        def task(self, ctx):
            self.replace(charge.si("member") | charge.si("last"))

        world.start(task)

    with contextlib.closing(World(MEMORY, Scenario(script, None, reopens={"task-0"}))) as world:
        outcomes = {world.play(Faults())["result"]}
        for target in range(len(world.faults.points)):
            outcomes.add(world.play(Faults(crash, target))["result"])
            assert set(world.ran.values()) <= {1}, world.faults.points[target]
    assert outcomes == {None, WorkerLostError}


def test_the_scenarios_cover_every_kind_and_change_a_status_only_as_the_state_table_allows():
    covered, made = set(), set()
    for scenario in SCENARIOS.values():
        with contextlib.closing(World("memory://", scenario)) as world:
            with world.store.connections.borrow() as connection:
                driver = connection.connection.driver_connection
                driver.create_function("note", 2, lambda *change: made.add(change))
                driver.execute(
                    "CREATE TEMP TRIGGER noting AFTER UPDATE ON durable_executions "
                    "WHEN old.status <> new.status BEGIN SELECT note(old.status, new.status); END"
                )
            world.play(Faults())
            covered |= world.kinds
    assert covered == set(Kind), "Add a scenario for each missing kind to scenarios.py"
    assert made <= {(old, new) for old, allowed in TRANSITIONS.items() for new in allowed}
    assert {new for _, new in made} == set(Status)


def test_the_sweep_sees_transactions_lone_writes_and_publishes(database_url):
    with contextlib.closing(World(database_url, SCENARIOS["broadcasts"])) as world:
        world.play(Faults())
    points = world.faults.points
    assert [point.when for point in points] == ["before", "after"] * (len(points) // 2)
    # PostgreSQL locks the execution without a write.
    locked = "" if database_url.startswith("postgresql") else "durable_executions, "
    assert {point.detail for point in points} >= {
        "durable_events",
        f"{locked}durable_steps, durable_subscriptions",
        "celery_durable.send_event",
    }


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_sweep_strikes_the_pipeline_that_psycopg_users_run(database_url):
    with contextlib.closing(World(database_url, SCENARIOS["broadcasts"])) as world:
        for _ in range(2):  # A statement is pipelined from its second use on.
            world.play(Faults())
    commits = [point for point in world.faults.points if point[:2] == ("after", "commit")]
    assert world.faults.pipelined_commits == len(commits) > 0
