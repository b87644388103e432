"""`explore`: one run of a scenario for each thing that can go wrong in it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from celery import Celery
from sqlalchemy import URL

from celery_durable.core.names import brief
from celery_durable.errors import UsageError
from celery_durable.runtime import framework
from celery_durable.testing.courses import Courses
from celery_durable.testing.faults import Faults
from celery_durable.testing.harness import Harness
from celery_durable.testing.replays import Replays
from celery_durable.testing.stubs import Stubs, StubUse
from celery_durable.testing.worker import place_for

Scenario = Callable[[Harness], object]

#: A random branch may go the same way on every pass of one run.
_REPLAYED_RUNS = 8


def explore(
    scenario: Scenario, app: Celery | None = None, *, database_url: str | URL | None = None
) -> int:
    """Run `scenario(durable)` with a crash at each checkpoint, and each hint lost or doubled.

    It is also run with a replay after every checkpoint. Raises an `AssertionError` that names the
    first fault under which the scenario fails, and the key at which a pass took another course.
    Otherwise gives the number of faults that it withstood.

    It first runs the scenario twice with no fault, to check that it starts afresh. Each later run
    has one fault, from which recovery takes no time on the clock. Django's default database is
    rolled back after each run. A retry or `continue_as_new` starts the comparison of passes anew. A
    rare random branch may be missed, and a deploy without `ctx.patched` counts as another course.

    `database_url` is as for `Harness`. Your own rows there stay, so reset them in the scenario.
    """
    __tracebackhide__ = True
    if not callable(scenario) or inspect.iscoroutinefunction(scenario):
        raise UsageError(f"explore takes a plain function of the harness, not {brief(scenario)}.")
    runs = _Runs(scenario, app, database_url)
    try:
        return _explore(runs)
    finally:
        runs.stub_use.warn()  # Once for all runs, since one may not reach a step.


def _explore(runs: _Runs) -> int:
    __tracebackhide__ = True
    try:
        withstood = _try_each_fault(runs)
    except AssertionError as error:
        _replay_throughout(runs)  # Another course would be the cause, and says where to look.
        if runs.deviations:
            error.args = (f"{error}\n{runs.deviations[0]}",)
        raise
    failure = _replay_throughout(runs)
    if runs.deviations:
        raise AssertionError(runs.deviations[0]) from failure
    if failure:
        raise AssertionError(
            f"The scenario fails when its tasks are replayed after every checkpoint: {failure!r}\n"
            "Look for a side effect outside a step, or a value that is not the same on every pass."
        ) from failure
    return withstood


def _try_each_fault(runs: _Runs) -> int:
    __tracebackhide__ = True
    first, second = Faults(lambda points: False), Faults(lambda points: False)
    if failure := runs.play(first):
        raise AssertionError(
            f"The scenario fails with no fault at all: {failure!r}\nIf something happened twice, "
            "look for a side effect outside a step: the task's function runs again after each wait."
        ) from failure
    if failure := runs.play(second):
        raise AssertionError(
            f"The scenario passes once, but fails when it is run again with no fault: {failure!r}\n"
            "Create or reset its lists, mocks, fakes and rows inside the scenario."
        ) from failure
    if not first.points:
        raise UsageError(
            "The scenario ran no durable task, so there is nothing to explore. Call "
            "durable.drain() in it, and pass explore the app that its tasks belong to."
        )
    withstood = 0
    for index in range(len(first.points)):
        faults = Faults(_aim_at(index, first.points, second.points))
        if failure := runs.play(faults):
            what, advice = faults.struck or ("nothing goes wrong", "It differs from run to run.")
            raise AssertionError(
                f"The scenario fails when {what} (fault {index + 1} of {len(first.points)}): "
                f"{failure!r}\n{advice}"
            ) from failure
        withstood += faults.struck is not None
    return withstood


def _replay_throughout(runs: _Runs) -> BaseException | None:
    for _ in range(_REPLAYED_RUNS):
        if runs.deviations:
            break
        if failure := runs.play(Faults(), replayed=True):
            return failure
    return None


def _aim_at(index: int, first: list[str], second: list[str]) -> Callable[[list[str]], bool]:
    """By name, because parallel steps end in any order; by place, if the name holds a new id."""
    point, nth = first[index], first[: index + 1].count(first[index])
    if second.count(point) == first.count(point):
        return lambda points: points[-1] == point and points.count(point) == nth
    return lambda points: len(points) == index + 1


@dataclass
class _Runs:
    scenario: Scenario
    app: Celery | None
    database_url: str | URL | None = field(repr=False)
    stub_use: StubUse = field(default_factory=StubUse)
    #: Where a pass took another course, in any run.
    deviations: list[str] = field(default_factory=list)

    def play(self, faults: Faults, *, replayed: bool = False) -> BaseException | None:
        """One run from a blank store. Gives what the scenario raised."""
        harness = Harness(self.app, database_url=self.database_url)
        harness._faults, harness._stubs = faults, Stubs(self.stub_use)
        courses = Courses(faults, self.deviations)
        with ExitStack() as stack:
            if place_for(harness._app, harness._database_url).native:
                stack.enter_context(framework.current.rolled_back())
            entered = False
            try:
                with harness:
                    entered, worker = True, harness._entered()
                    worker.hooks += [Replays(worker, courses), courses] if replayed else [courses]
                    self.scenario(harness)
            except BaseException as error:
                # pytest's own failures, as from `pytest.raises`, are not `Exception`s.
                if entered and (isinstance(error, Exception) or type(error).__name__ == "Failed"):
                    return error
                raise
        return None
