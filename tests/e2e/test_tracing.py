"""OpenTelemetry and Sentry, set up as their own manuals say, on real workers."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from celery_durable import durable_task, executions
from celery_durable.core.states import ENDED
from tests.e2e.traced.exporters import SECRET, UNLUCKY
from tests.support.nodes import ROOT
from tests.support.statuses import until_status
from tests.support.waiting import until

#: The library and when it is set up, the pool, and the database.
SETUPS = [
    ("opentelemetry:worker_process_init", "prefork", "sqlite"),
    ("opentelemetry", "threads", "postgresql"),
    ("sentry:celeryd_init", "prefork", "postgresql"),
    ("sentry", "threads", "sqlite"),
]


@pytest.fixture(scope="module", params=SETUPS, ids="-".join)
def setup(request):
    return request.param


@pytest.fixture(scope="module")
def database_kind(setup):
    return setup[2]


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.traced.tasks"]


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_redeliver_after": "1s"}


@pytest.fixture(scope="module")
def worker_options(setup):
    path = os.pathsep.join([str(Path(__file__).parent / "traced"), str(ROOT)])
    env = {"TEST_TRACING": setup[0], "PYTHONPATH": path}
    if os.environ.get("TEST_POOL_START_METHOD") == "spawn":  # Its children miss that signal.
        env["TEST_TRACING"] = setup[0].removesuffix(":celeryd_init")
    return {"pool": setup[1], "env": env, "args": ["--task-events"]}


class Traces:
    def __init__(self, deployment):
        self._app, self._effects = deployment.app, deployment.effects

    def run(self, task, *args):
        return self._app.send_task(task, args).get(timeout=30)

    def spans(self, trace=None):
        found = (SimpleNamespace(**it["value"]) for it in self._effects.entries("tracing", "span"))
        return [span for span in found if trace in (None, span.trace)]

    def errors(self, trace):
        events = (entry["value"] for entry in self._effects.entries("tracing", "error"))
        return [event for event in events if event["contexts"]["trace"]["trace_id"] == trace]

    def named(self, name, trace=None):
        return until(lambda: [it for it in self.spans(trace) if it.name == name], repr(name))[0]

    def start(self, task, execution_id):
        """Gives the id of the request's trace."""
        self.run("request", task, execution_id)
        return self.named(f"request {execution_id}").trace

    def send(self, how, event, to, label):
        self.run("webhook", how, event, to, label)
        return self.named(f"webhook {label}").trace

    def passes(self, execution_id):
        ours = (it for it in self.spans() if "durable.pass" in it.attributes)
        its = (it for it in ours if it.attributes["durable.execution_id"] == execution_id)
        return sorted(its, key=lambda span: span.attributes["durable.pass"])

    def whole(self, trace, execution_id, status):
        """The trace's spans, once the execution has ended with this status and all are exported.

        A pass is exported after its commit, so the next pass, or its parent's, may come first.
        """

        def exported():
            if not self._has_every_pass(execution_id, {status}):
                return None
            if all(self._has_every_pass(it, ENDED) for it in self._descendants(execution_id)):
                spans = self.spans(trace)
                return {it.parent for it in spans} <= {None, *(it.id for it in spans)} and spans
            return None

        return until(exported, f"the trace of {execution_id} to be exported")

    def _has_every_pass(self, execution_id, ends):
        passes = [it.attributes for it in self.passes(execution_id)]
        last = next((it["durable.pass"] for it in passes if it["durable.status"] in ends), None)
        return last is not None and {it["durable.pass"] for it in passes} >= set(range(1, last + 1))

    def _descendants(self, execution_id):
        children = [it.id for it in executions.list(app=self._app) if it.parent_id == execution_id]
        return [it for child in children for it in (child, *self._descendants(child))]


@pytest.fixture
def traces(celery_worker, deployment):
    return Traces(deployment)


def steps(spans):
    return Counter(it.name for it in spans if it.name.startswith(("step/", "undo/")))


def test_one_trace_has_each_step_that_ran_and_no_park_is_an_error(traces, ref):
    trace = traces.start("order", ref)
    until_status(ref, "waiting")
    traces.send("direct", "approved", ref, ref)
    spans = traces.whole(trace, ref, "completed")

    simple = ["first", "left", "right", "async", "of-child"]
    assert steps(spans) == {f"step/{key}": 1 for key in [*simple, "sql"]} | {"step/flaky": 2}
    for key in simple:
        assert traces.named(f"inside {key}", trace).parent == traces.named(f"step/{key}", trace).id
    assert traces.named("step/left", trace).parent == traces.named("step/right", trace).parent
    assert traces.named("inside plain child", trace)
    own_sql = {it.parent for it in spans if "SELECT 4711" in (it.name, *it.attributes.values())}
    assert own_sql == {traces.named("step/sql", trace).id}

    passes = traces.passes(ref)
    assert {it.trace for it in passes} == {trace}
    assert [passes[0].attributes[f"durable.{it}"] for it in ("status", "key")] == [
        "waiting",
        "approval",
    ]
    assert not [it for it in passes[1:] if "messaging.message.receive.latency" in it.attributes]
    [failed] = [it for it in spans if it.failed]
    assert (failed.name, failed.attributes["durable.attempt"]) == ("step/flaky", 1)
    assert failed.attributes["error.type"] == "ConnectionError"
    assert traces.errors(trace) == []
    assert not [it for it in traces.spans() if SECRET in repr(it)]


def test_a_failure_is_reported_once_and_its_undo_is_a_span(traces, ref, setup):
    trace = traces.start("doomed", ref)
    spans = traces.whole(trace, ref, "failed")
    assert steps(spans) == {"step/book": 1, "undo/book": 1}
    assert traces.named("inside undo", trace).parent == traces.named("undo/book", trace).id
    assert [it.failed for it in traces.passes(ref)] == [False, True]
    if setup[0].startswith("sentry"):
        [error] = traces.errors(trace)
        assert error["exception"]["values"][-1]["type"] == "LookupError"


def test_a_retry_stays_in_the_trace_and_a_plain_childs_failure_is_reported_once(traces, ref, setup):
    trace = traces.start("forgiving", ref)
    traces.whole(trace, ref, "completed")
    assert {(it.trace, it.failed) for it in traces.passes(ref)} == {(trace, False)}
    if setup[0].startswith("sentry"):
        assert len(traces.errors(trace)) == 1


@pytest.mark.parametrize("task", ["declined", "refuses", "expected"])
def test_a_replacements_failure_is_reported_once_under_its_own_name(traces, ref, setup, task):
    execution_id = f"{ref}-{task}"
    trace = traces.start("delegating", execution_id)
    traces.whole(trace, execution_id, "failed")
    assert traces.passes(execution_id)[-1].failed
    if setup[0].startswith("sentry"):
        errors = traces.errors(trace)
        names = [(it["transaction"], it["extra"]["celery-job"]["task_name"]) for it in errors]
        assert names == ([] if task == "expected" else [(task, task)])


def test_a_pass_links_to_the_senders_of_the_events_that_are_new_to_it(traces, ref):
    trace, senders = traces.start("listener", ref), []

    def waits():
        return [it for it in traces.passes(ref) if it.attributes["durable.status"] == "waiting"]

    for done, how in enumerate(["direct", "delay", "transaction", "lost", "task"], 1):
        until(lambda done=done: len(waits()) == done, "it to park")
        senders.append(traces.send(how, "news", ref, f"{ref} {how}"))
    until(lambda: len(waits()) == 6, "it to park")
    senders.append(traces.send("direct", "stop", ref, f"{ref} stop"))
    spans = traces.whole(trace, ref, "cancelled")
    links = [[sender] for sender in senders]  # The third event makes it continue as new.
    assert [it.links for it in traces.passes(ref)] == [[], *links[:3], [], *links[3:]]
    assert not [it.name for it in spans if it.failed]


def test_the_trace_outlives_continue_as_new_and_replace(traces, ref):
    trace = traces.start("relay", ref)
    spans = traces.whole(trace, ref, "completed")
    keys = ["lap-0", "lap-1", "lap-2", "of-child", "last"]
    assert steps(spans) == {f"step/{key}": 1 for key in keys}
    assert traces.named("inside plain child", trace)
    assert {it.trace for it in traces.passes(ref)} == {trace}
    assert ([it.name for it in spans if it.failed], traces.errors(trace)) == ([], [])


def test_a_pass_that_begins_before_the_last_has_left_has_its_own_span(traces, ref):
    trace = traces.start("hasty", ref)
    traces.whole(trace, ref, "completed")
    passes = traces.passes(ref)
    assert [it.attributes["durable.status"] for it in passes] == ["waiting", "completed"]
    assert traces.named("step/go-on", trace).parent == passes[1].id


def test_a_triggered_execution_continues_its_senders_trace(traces, ref):
    trace = traces.send("lost", "placed", None, ref)
    assert traces.named("step/of-trigger").trace == trace


def test_an_untraced_start_keeps_its_first_trace_and_each_event_has_one_link(
    traces, ref, deployment
):

    @durable_task(app=deployment.app, name="gatherer", shared=False)
    def gatherer(ctx):
        """Only for the start. Importing the workers' tasks would share them with every test."""

    gatherer.apply_async(task_id=ref)
    until(lambda: traces.passes(ref), "it to park")
    first = traces.send("direct", "first", ref, f"{ref} first")
    until(lambda: len(traces.passes(ref)) == 2, "it to park again")
    others = [traces.send("direct", name, ref, f"{ref} {name}") for name in ("left", "right")]
    trace = traces.passes(ref)[0].trace
    traces.whole(trace, ref, "completed")
    assert {it.trace for it in traces.passes(ref)} == {trace}
    assert [it.links for it in traces.passes(ref) if it.links] == [[first], others]


def test_an_error_in_the_tracing_library_changes_nothing(traces, ref, deployment):
    trace = traces.start("unlucky", ref)
    assert deployment.app.AsyncResult(ref).get(timeout=30) == [SECRET] * 3
    assert [it["value"] for it in deployment.effects.entries(ref, "ran")] == UNLUCKY
    spans = traces.whole(trace, ref, "completed")
    assert traces.named("step/after", trace).parent == traces.passes(ref)[-1].id
    assert not [it.name for it in spans if it.failed]


def test_only_requests_begin_traces(traces, ref, deployment, celery_worker, database_kind):
    """It also sees what the tests before it have left."""
    trace = traces.start("slow", ref)
    until_status(ref, "running")
    deployment.app.send_task("slow", task_id=ref, headers={"celery_durable": {}})  # A stray hint.
    traces.whole(trace, ref, "completed")
    assert traces.run("is_pipelined", ref) == (database_kind == "postgresql")
    until(lambda: [it for it in traces.spans() if it.name.endswith("is_pipelined")], "its span")
    roots = [it for it in traces.spans() if it.parent is None]
    # Celery's consumer talks to Redis in that thread, with or without this library.
    ours = [
        it for it in roots if (it.thread, it.attributes.get("db.system")) != ("MainThread", "redis")
    ]
    begun = Counter(it.name.removeprefix("run/") for it in ours)
    assert set(begun) <= {"request", "webhook", "is_pipelined", "gatherer"}
    assert begun["gatherer"] <= 1


def test_neither_library_is_imported_for_those_who_have_not():
    script = """
import sys
import sqlalchemy as sa
from celery import Celery
from celery_durable import durable_task, send_event
from celery_durable.runtime.runtime import runtime_of

app = Celery(durable_database_url="memory://", task_always_eager=True)

@durable_task(app=app)
def waits(ctx):
    ctx.step("step", int)
    return ctx.wait_for_event("go", "go").payload

result = waits.delay()
send_event("go", 1)
assert result.get() == 1
assert not [name for name in sys.modules if name.startswith(("sentry_sdk", "opentelemetry"))]
headers = sa.text("SELECT headers FROM durable_events")
assert runtime_of(app).store.work(lambda tx: tx.run(headers).all()) == [(None,)]
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
