"""Errors that leave a task: those that are no `Exception`, and the frames that are stored.

Outside a worker, Ctrl-C and unknown classes belong to the caller. e2e/test_deaths.py has those.
"""

import asyncio
import builtins
import re
import sys
import traceback

import pytest

from tests.values.table import Row, check, see, throw


def group():
    return builtins.BaseExceptionGroup("both", [asyncio.CancelledError(), ValueError()])


async def cancelled():
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


ERRORS = [
    asyncio.CancelledError,
    SystemExit,
    GeneratorExit,
    pytest.param(group, marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="no groups")),
]


@pytest.mark.parametrize("where", ["step", "async step", "parallel", "body"])
@pytest.mark.parametrize("make", ERRORS)
def test_a_base_exception_runs_once_fails_and_undoes(rig, make, where):
    def escape():
        rig.effect("escape")
        raise make()

    async def escape_later():
        escape()

    @rig.task
    def task(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("before", dict)
        if where == "body":
            escape()
        if where == "parallel":
            ctx.parallel({"a": escape})
        ctx.step("escape", escape if where == "step" else escape_later)

    rig.ran.clear()
    execution = rig.get(rig.run(task))
    assert (execution.status, execution.error.type) == ("failed", type(make()).__name__)
    assert rig.ran == {"escape": 1, "undo": 1}


@pytest.mark.parametrize(
    "row",
    [Row(lambda: sys.exit(3), lambda e: e.code), Row(lambda: asyncio.run(cancelled()))],
    ids=["exit", "cancelled"],
)
def test_a_base_exception_can_be_caught_on_every_pass(rig, row):
    check(row, see(rig, row))


def test_a_step_in_an_except_block_has_that_error_at_the_end_of_its_chain(rig):
    chains = []

    def fallback():
        try:
            {}["a"]
        except KeyError:
            int("x")

    @rig.task
    def task(ctx):
        try:
            ctx.step("first", throw, OSError())
        except OSError as first:
            try:
                ctx.step("second", fallback)
            except ValueError as error:
                chains.append((type(error.__context__), error.__context__.__context__ is first))
        ctx.sleep("nap", "1h")

    rig.run(task)
    rig.advance("1h")
    assert chains == [(KeyError, True)] * 2


@pytest.mark.parametrize("how", ["async", "coroutine", "parallel"])
def test_so_has_a_step_that_runs_in_another_thread_or_asyncio_task(rig, how):
    ends = []

    def fallback():
        try:
            {}["a"]
        except KeyError:
            int("x")

    async def awaited_fallback():
        fallback()

    async def awaiting(ctx):
        try:
            await ctx.step("first", throw, OSError())
        except OSError as first:
            try:
                await ctx.step("second", fallback if how == "async" else awaited_fallback)
            except ValueError as error:
                ends.append(error.__context__.__context__ is first)
        await ctx.sleep("nap", "1h")

    def plain(ctx):
        try:
            ctx.step("first", throw, OSError())
        except OSError as first:
            try:
                ctx.parallel({"second": fallback, "third": int})
            except ValueError as error:
                ends.append(error.__context__.__context__ is first)
        ctx.sleep("nap", "1h")

    rig.run(rig.task(plain if how == "parallel" else awaiting))
    rig.advance("1h")
    assert ends == [True] * 2


def test_an_error_that_threaded_steps_share_keeps_nothing_of_an_execution(rig):
    circuit_open = ConnectionError()

    @rig.task
    def task(ctx):
        try:
            ctx.step("card", throw, OSError())
        except OSError:
            ctx.parallel({"wallet": lambda: throw(circuit_open), "other": int})

    assert rig.get(rig.run(task)).error.type == "ConnectionError"
    assert circuit_open.__context__ is None


def charge():
    call_bank()


def call_bank():
    raise ValueError("declined")


def functions(text):
    return re.findall(r'File ".*", line \d+, in (\S+)', text)


@pytest.mark.parametrize("replayed", [False, True])
def test_a_stored_traceback_has_the_users_frames_and_no_others(rig, replayed):
    @rig.task
    def checkout(ctx):
        try:
            ctx.step("charge", charge)
        finally:
            if replayed:
                ctx.sleep("nap", "1h")

    result = rig.run(checkout)
    rig.advance("1h")
    assert functions(rig.step(result, "charge").error.traceback) == ["charge", "call_bank"]
    stored = rig.get(result).error.traceback
    assert functions(stored) == ["checkout", "charge", "call_bank"]
    assert 'raise ValueError("declined")' in stored


@pytest.mark.parametrize("durable", [True, False])
def test_a_childs_error_has_the_childs_frames(rig, durable):
    printed = []

    def pay(ctx=None):
        ctx.step("charge", charge) if ctx else charge()

    child = rig.task(pay) if durable else rig.app.task(pay, name="plain-pay")

    @rig.task
    def checkout(ctx):
        try:
            ctx.call("pay", child.s())
        except ValueError:
            printed.append(traceback.format_exc())
            raise

    frames = functions(rig.get(rig.run(checkout)).error.traceback)
    assert frames == ["checkout", "pay", "charge", "call_bank"]
    assert functions(printed[0])[-3:] == frames[1:]
