"""Recorded values that the task does not keep take no more memory when there are more of them."""

import contextlib
import functools
import logging
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from pydantic import BaseModel

from celery_durable import WaitTimeoutError, define_event, executions, send_event
from celery_durable.backends import store
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.cli import durable
from celery_durable.testing.servers import Results
from tests.support.memory import measured, shrink_budget

SIZE = 150_000
FEW, MANY = 2, 20


@pytest.fixture(autouse=True)
def _budget(monkeypatch):
    shrink_budget(monkeypatch, SIZE // 2)
    monkeypatch.setattr(Results, "set", lambda *args: None)  # A real one is another process.


def blob(n):
    return f"{n:04}".ljust(SIZE, "x")


def refuse(n):
    raise ValueError(blob(n))


def number(text):
    assert len(text) == SIZE
    return int(text[:4])


@dataclass
class Page:
    text: str


class Scan(BaseModel):
    text: str
    pages: int = 1


def assert_flat(scenario):
    """`scenario(count)` is a generator. What it does up to each `yield` is measured alone.

    It yields the name of that phase, or "" for one that does not count.
    """
    peaks = []
    for count in (FEW, MANY):
        peaks.append({})
        phases = scenario(count)
        while True:
            with measured() as figures:
                phase = next(phases, None)
            if phase is None:
                break
            peaks[-1][phase] = figures.peak
    few, many = peaks
    # A third of what keeping each once would take. The rest of a record is small, but not free.
    grown = {phase: round((many[phase] - few[phase]) / SIZE) for phase in few if phase}
    assert max(grown.values()) < (MANY - FEW) / 3, grown


def test_results_on_the_first_pass_in_replay_and_in_a_cancel(rig):
    undone = []

    @rig.task
    def flow(ctx, count):
        steps = ctx.options(undo=lambda text: undone.append(number(text)))
        for n in range(count):
            assert number(steps.step(f"page-{n}", blob, n)) == n
        ctx.sleep("nap", "1h")
        ctx.sleep("long", "1d")

    def scenario(count):
        undone.clear()
        result = rig.run(flow, count)
        yield "first pass"
        rig.advance("1h")
        yield "replay"
        executions.cancel(result, app=rig.app)
        rig.drain()
        yield "cancel"
        assert undone == [*reversed(range(count))]
        assert rig.get(result).status == "cancelled"
        assert rig.get(result).waiting_for == []
        yield "get"
        executions.retry(result, "page-0", app=rig.app)
        rig.drain()
        yield "retry"

    assert_flat(scenario)


def test_undos_that_fail_and_the_data_bound_to_their_steps(memory_rig):
    rig, undone = memory_rig, []

    def copy(text) -> Page:
        return Page(text)

    def undo(page):
        undone.append(number(page.text))
        refuse(0)

    @rig.task
    def flow(ctx, count):
        for n in range(count):
            ctx.options(undo=undo).step(f"page-{n}", functools.partial(copy, blob(n)))
        raise KeyError

    def scenario(count):
        undone.clear()
        with logs_off():
            result = rig.run(flow, count)
        yield "failure"
        assert undone == [*reversed(range(count))]
        findings = executions.explain(result, app=rig.app).findings
        assert "The undo of the step 'page-0' failed: 'ValueError: 0000xx" in str(findings)
        yield "explain"

    assert_flat(scenario)


@contextlib.contextmanager
def logs_off():
    """Pytest keeps every record, with its arguments."""

    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def sweep_errors(ctx, count, tasks):
    for n in range(count):
        try:
            caught = ctx.step(f"try-{n}", refuse, n)
        except ValueError as error:
            caught = str(error)
        assert number(caught) == n


def sweep_parallel(ctx, count, tasks):
    for first in range(0, count, 2):
        both = {f"page-{n}": functools.partial(blob, n) for n in (first, first + 1)}
        assert [*map(number, ctx.options(undo=len).parallel(both).values())] == [first, first + 1]


def sweep_parallel_errors(ctx, count, tasks):
    for n in range(count):
        with contextlib.suppress(ValueError):
            ctx.parallel({f"page-{n}": lambda: blob(0), f"try-{n}": lambda: refuse(0)})


def started(ctx, task, count):
    children = [ctx.start(f"child-{n}", task.s(n)) for n in range(count)]
    ctx.sleep("gather", "1s")
    return children


def sweep_children(ctx, count, tasks):
    children = started(ctx, tasks["blob"], count)
    assert [number(child.wait()) for child in children] == [*range(count)]


def sweep_failed_children(ctx, count, tasks):
    for n, child in enumerate(started(ctx, tasks["refuse"], count)):
        try:
            caught = child.wait()
        except ValueError as error:
            caught = str(error)
        assert number(caught) == n


def sweep_first_children(ctx, count, tasks):
    left = {child: n for n, child in enumerate(started(ctx, tasks["blob"], count))}
    while left:
        child = ctx.wait_any(f"any-{len(left)}", left)
        assert number(child.wait()) == left.pop(child)


def sweep_passes(ctx, count, tasks):
    """Each pass ends with a result in a variable."""
    for n in range(count):
        text = ctx.step(f"page-{n}", blob, n)
        try:
            raise KeyError
        except KeyError:
            ctx.sleep(f"pause-{n}", "1s")
        assert number(text) == n


@pytest.mark.parametrize(
    "sweep",
    [
        sweep_errors,
        sweep_parallel,
        sweep_parallel_errors,
        sweep_children,
        sweep_failed_children,
        sweep_first_children,
        sweep_passes,
    ],
)
def test_outcomes_of_every_kind(memory_rig, sweep):
    rig = memory_rig
    tasks = {
        "blob": rig.task(lambda ctx, n: blob(n), ignore_result=True),
        "refuse": rig.task(lambda ctx, n: refuse(n), ignore_result=True),
    }

    @rig.task
    def flow(ctx, count):
        sweep(ctx, count, tasks)
        ctx.sleep("nap", "1d")

    def scenario(count):
        with logs_off():
            result = rig.run(flow, count)
            # Celery's tracer leaves a cycle around each task that fails.
            yield "" if sweep is sweep_failed_children else "first pass"
            while "nap" not in [wait.key for wait in rig.get(result).waiting_for]:
                assert rig.get(result).status == "sleeping"
                rig.advance("1s")
        yield "later passes"
        rig.advance("1d")
        assert rig.get(result).status == "completed"
        yield "replay"

    assert_flat(scenario)


@pytest.mark.parametrize("typed", [False, True], ids=["plain", "pinned"])
@pytest.mark.parametrize("how", ["stream", "streams", "subscriptions", "any"])
def test_payloads(memory_rig, how, typed):
    rig = memory_rig
    scanned = define_event("memory.scanned", Scan) if typed else "memory.plain"

    @rig.task
    def flow(ctx, count):
        def listen(n):
            opening = ctx.listen if how == "streams" else ctx.subscribe
            return opening(f"scan-{n}", scanned, filter={"pages": n})

        handles = (
            [ctx.listen("scans", scanned)] * count
            if how == "stream"
            else [*map(listen, range(count))]
        )
        ctx.sleep("gather", "1h")
        if how == "any":
            assert ctx.wait_any("first", handles) is handles[0]
        for n, handle in enumerate(handles):
            payload = (handle.next if "stream" in how else handle.wait)().payload
            assert number(payload.text if typed else payload["text"]) == n
        ctx.sleep("nap", "1d")

    def scenario(count):
        result = rig.run(flow, count)
        for n in range(count):
            send_event(scanned, {"text": blob(n), "pages": n}, app=rig.app)
        yield "sending"
        rig.advance("1h")
        yield "first reading"
        rig.advance("1d")
        assert rig.get(result).status == "completed"
        yield "replay"

    assert_flat(scenario)


def test_a_wait_all_that_fails_and_an_earlier_try_that_is_undone(memory_rig):
    rig, undone = memory_rig, []
    child = rig.task(lambda ctx, n: blob(n) if n else 1 / 0, ignore_result=True)

    @rig.task(bind=True)
    def flow(self, ctx, count):
        if self.request.retries:
            raise KeyError
        for n in range(count):
            ctx.options(undo=lambda text: undone.append(number(text))).step(f"page-{n}", blob, n)
        children = [ctx.start(f"child-{n}", child.s(n)) for n in range(count)]
        ctx.sleep("gather", "1h")
        try:
            ctx.wait_all("all", children)
        except ZeroDivisionError as error:
            raise ctx.retry(error, countdown="1h") from error

    def scenario(count):
        undone.clear()
        result = rig.run(flow, count)
        rig.advance("1h")
        assert rig.get(result).status == "retrying"
        yield "first try"
        rig.advance("1h")
        assert undone == [*reversed(range(count))]
        yield "undoing"

    assert_flat(scenario)


def test_turns_that_carry_over_to_a_new_generation(memory_rig):
    rig, seen = memory_rig, []

    @rig.task
    def flow(ctx, is_first):
        scans = ctx.listen("scans", "scan", addressed_only=True)
        if is_first:
            ctx.sleep("gather", "1h")
            ctx.continue_as_new(False)
        with contextlib.suppress(WaitTimeoutError):
            while True:
                seen.append(number(scans.next(timeout=0).payload))

    def scenario(count):
        seen.clear()
        result = rig.run(flow, True)
        for n in range(count):
            send_event("scan", blob(n), to=result.id, app=rig.app)
        rig.advance("1h")
        assert seen == [*range(count)]
        yield "both generations"

    assert_flat(scenario)


def test_the_ends_of_children_that_are_dispatched_together(rig, monkeypatch):
    child = rig.task(lambda ctx, n: blob(n), ignore_result=True)

    @rig.task
    def flow(ctx, count):
        sweep_children(ctx, count, {"blob": child})

    def scenario(count):
        result = flow.delay(count)
        with monkeypatch.context() as lagging:
            lagging.setattr(store, "dispatch_in_order", lambda *args: None)
            while rig.queue:
                rig.deliver(rig.queue.popleft())
        yield "children"
        dispatch_batch(rig.store)
        yield "dispatch"
        assert rig.step(result, f"child-{count - 1}").result == blob(count - 1)
        rig.advance("1s")
        assert rig.get(result).status == "completed"

    assert_flat(scenario)


def test_show_keeps_only_the_start_of_each_result(memory_rig):
    @memory_rig.task
    def flow(ctx, count):
        for n in range(count):
            ctx.step(f"page-{n}", blob, n)

    def scenario(count):
        result = memory_rig.run(flow, count)
        yield ""
        done = CliRunner().invoke(durable, ["show", result.id], obj=memory_rig)
        assert f'"{count - 1:04}xxx' in done.output
        yield "show"

    assert_flat(scenario)
