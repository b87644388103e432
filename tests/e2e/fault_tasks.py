"""Tasks for the tests of deaths and outages."""

import asyncio
import builtins
import ctypes
import os
import signal

import sqlalchemy as sa
from celery import shared_task, signals

from celery_durable import durable_task, send_event
from tests.e2e.tasks import DeclinedError, begin_pass, do
from tests.support.effects import Effects, hold, record

TASK_MODULES = ["tests.e2e.tasks", __name__]


@shared_task
def link(result, owner):
    record(owner, "link", result)


@shared_task
def errback(request, exc, traceback):
    record(request.id, "errback", type(exc).__name__)


def start_linked(task, execution_id, *args, **options):
    """Its link and its errback log their calls under the execution's id."""
    return task.apply_async(
        args, task_id=execution_id, link=link.s(execution_id), link_error=errback.s(), **options
    )


def die(owner):
    record(owner, "die")
    os.kill(os.getpid(), signal.SIGKILL)


@durable_task
def kills_its_process(ctx):
    do(ctx, "before")
    ctx.step("die", die, ctx.execution_id)


@durable_task(autoretry_for=(Exception,), max_retries=3, default_retry_delay=0)
def three_steps(ctx):
    """Its result is the process that ran the middle step. It would retry after any error."""
    return take_three_steps(ctx)


def take_three_steps(ctx):
    do(ctx, "first")
    pid = ctx.step("middle", hold_and_tell_pid, ctx.execution_id)
    do(ctx, "last")
    return pid


def hold_and_tell_pid(owner):
    hold(owner, "middle")
    return os.getpid()


@durable_task
def holds_the_gil(ctx):
    """Until the test calls `release_the_gil`. Its result is the process that ran it."""

    def crunch():
        pipe = Effects.in_worker().directory / f"{ctx.execution_id}.{os.getpid()}.fifo"
        os.mkfifo(pipe)
        record(ctx.execution_id, "crunch", str(pipe))
        ctypes.PyDLL(None).open(bytes(pipe), os.O_RDONLY)  # It blocks until there is a writer.
        return os.getpid()

    return ctx.step("crunch", crunch)


def release_the_gil(crunch):
    os.close(os.open(crunch["value"], os.O_WRONLY))


@shared_task
def plain_pid():
    return os.getpid()


@durable_task(autoretry_for=(Exception,), max_retries=3, default_retry_delay=0)
def sends_from_a_step(ctx, ref):
    def send():
        hold(ctx.execution_id, "send")
        return send_event("noted", {"ref": ref})["status"]

    return ctx.step("send", send)


class Abort(BaseException):
    pass


ESCAPES = {
    cls.__name__: cls()
    for cls in (asyncio.CancelledError, SystemExit, KeyboardInterrupt, GeneratorExit, Abort)
}
if hasattr(builtins, "BaseExceptionGroup"):  # from Python 3.11
    ESCAPES["BaseExceptionGroup"] = builtins.BaseExceptionGroup("both", [Abort(), ValueError()])


@durable_task
def lets_out(ctx, name, where):
    def escape():
        record(ctx.execution_id, "escape")
        raise ESCAPES[name].with_traceback(None)

    escape() if where == "body" else ctx.step("escape", escape)


@durable_task
def ends_when_told(ctx):
    begin_pass(ctx)
    ctx.step("work", hold, ctx.execution_id, "work")
    return "done"


@shared_task(bind=True, time_limit=2)
def plain_that_hangs(self):
    hold(self.request.id, "work")


@durable_task(bind=True)
def gives_way_to_one_that_hangs(self, ctx):
    self.replace(plain_that_hangs.s())


@durable_task
def declines_when_told(ctx):
    begin_pass(ctx)
    ctx.step("work", hold, ctx.execution_id, "work")
    raise DeclinedError("card declined")


@durable_task(acks_late=True, reject_on_worker_lost=True)
def three_steps_acked_late(ctx):
    return take_three_steps(ctx)


@signals.worker_init.connect
def watch_connections(**_):
    """Log which process opens each database connection, and any other that uses it."""

    @sa.event.listens_for(sa.Pool, "connect")
    def opened(connection, entry):
        entry.info["opener"] = record("connections", "opened", os.getpid())

    @sa.event.listens_for(sa.Pool, "checkout")
    def used(connection, entry, proxy):
        if entry.info["opener"] != os.getpid():
            record("connections", "shared")
