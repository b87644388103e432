"""The durable task that carries out a generated program. Each key is a place in the program.

It is written once, with `await`. As a `def` task it has a `ctx` whose calls are over at once.
"""

import functools
from datetime import timedelta

from celery.exceptions import Retry

from celery_durable import ExecutionCancelledError, Limit, RetryPolicy, WaitTimeoutError, executions
from celery_durable.core.interrupts import ReplayAgain
from tests.proof.replay import values
from tests.proof.replay.immediate import Immediate, finish
from tests.proof.replay.values import EVENTS, Basket, Clock, DeclinedError, describe, make

ROOT = "root"
#: Every timer is this long, so timers come due in the order in which they were set.
DELAY = timedelta(hours=6)
EXPECTED = (DeclinedError, WaitTimeoutError, ExecutionCancelledError)
#: Each is free whenever it is asked for, unless a permit has leaked.
EACH_STEP, EACH_BLOCK = Limit("replay.step", concurrency=9), Limit("replay.block", concurrency=1)


def register(stage, kind):
    """Gives the task as a `def` and as an `async def`, both of one name."""

    def plain(ctx, block, recipe, argument, members, continued=False):
        run = kind(stage, Immediate(ctx), [block, recipe, argument, members], continued)
        return finish(run.whole())

    async def awaited(ctx, block, recipe, argument, members, continued=False):
        return await kind(stage, ctx, [block, recipe, argument, members], continued).whole()

    versions = {}
    for name, fn in (("def", plain), ("async", awaited)):
        stage.app.tasks.pop("program", None)
        stage.task(fn, name="program", max_retries=3)
        versions[name] = stage.app.tasks["program"]
    return versions


class Run:
    def __init__(self, stage, ctx, arguments, continued):
        self.stage, self.journal, self.ctx = stage, stage.journal, ctx
        self.arguments, self.continued = arguments, continued
        self.claim = ctx._pass.claim
        self.attempt = self.claim.generation, self.claim.restarts, self.claim.retries
        self.handles, self.seen, self.blocks = [], [], []

    async def whole(self):
        block, recipe, argument, _ = self.arguments
        try:
            self.got("argument", argument, make(recipe))
            await self.block("k", block)
        except Retry as retry:
            self.retries_for(retry.exc)
            raise
        finally:
            self.report()
        return [text for _, text in self.seen]

    async def block(self, place, operations):
        for n, (name, *arguments) in enumerate(operations):
            await getattr(self, name)(f"{place}.{n}", *arguments)

    def saw(self, key, value):
        self.seen.append((key, describe(value)))
        self.ctx.emit(self.seen[-1][1])

    def got(self, key, value, original):
        self.journal.expect(describe(value, sorted), describe(original, sorted), f"{key} gave")
        self.saw(key, value)

    def retries_for(self, error):
        if not self.claim.ending and " run " in str(error):  # A step's, which the retry clears.
            first = self.journal.retried.setdefault((self.claim.id, str(error)), self.attempt)
            self.journal.expect(self.attempt, first, f"the try that {error!r} failed")

    def report(self):
        current = self.ctx._pass
        if current.stopped is None:
            current.check_classes()
        # The first is discarded before it does anything, and the second is of an earlier try.
        if not (isinstance(current.stopped, ReplayAgain) or current.is_past):
            for key, text in self.seen:
                where = self.claim.id, self.attempt, key
                self.journal.saw(where, text, is_ending=bool(self.claim.ending))

    # Steps.

    def work(self, key, recipe=("plain", None), failures=0, error=None, *, undo=False, log=True):
        """A step's function. Its effect holds all that the task has seen so far."""
        journal, name = self.journal, f"{self.claim.id} {key}"
        self.check_permits(key)
        if log:
            journal.effects.append((name, [text for _, text in self.seen]))
        journal.runs[name] += 1
        if journal.runs[name] <= failures:
            values.throw(error, f"{name} run {journal.runs[name]}", journal.play)
        if undo:
            journal.held.add((self.claim.id, self.claim.generation, key))
        return key, make(recipe)

    def undo(self, result):
        held = self.claim.id, self.claim.generation, result[0]
        self.journal.expect(held in self.journal.held, True, f"{held} was there to undo")
        self.check_permits(result[0])
        self.journal.held.discard(held)
        self.journal.effects.append((f"{self.claim.id} undo", [describe(result)]))

    def options(self, undo=False, backoff=None, limit=False, **_):
        retry = None if backoff is None else RetryPolicy(2, backoff, jitter=False)
        limit = EACH_STEP if limit else None
        return self.ctx.options(retry=retry, undo=self.undo if undo else None, limit=limit)

    async def step(self, key, recipe, failures, error, options):
        work = functools.partial(self.work, key, recipe, failures, error, undo=options["undo"])
        steps = self.options(**options)
        if options.get("transaction"):
            result = await steps.transaction(key, lambda connection: work())
        else:
            result = await steps.step(key, work)
        self.got(key, result[1], make(recipe))

    async def parallel(self, key, failures, error, options):
        work = functools.partial(self.work, error=error, undo=options["undo"], log=False)
        steps = {
            f"{key}-{n}": functools.partial(work, f"{key}-{n}", failures=count)
            for n, count in enumerate(failures)
        }
        self.saw(key, await self.options(**options).parallel(steps))

    async def loop(self, key, source, members, pauses):
        if source == "step":
            items = await self.ctx.step(key, set, members)
        elif source == "model":
            items = (await self.ctx.step(key, Basket, items=members)).items
        elif source == "default":
            items = await self.ctx.step(key, make, ["defaultdict", members])
            items["new"].append(1)
        else:
            items = self.arguments[3]
        for n, item in enumerate(items):
            self.saw(f"{key}-{n}", item)
            await self.ctx.step(f"{key}-{n}", self.work, f"{key}-{item}")
            if pauses and not n:
                await self.ctx.sleep(f"{key}-pause", DELAY)

    async def patched(self, key):
        self.saw(key, (await self.ctx.patched(key), self.ctx.history_size))

    async def hold(self, key, block):
        """Its value is its own, or a parent could wait for ever for a child that needs it."""
        self.blocks.append(key)
        async with self.ctx.acquire(key, EACH_BLOCK.of([self.claim.id, key])):
            await self.block(key, block)

    def check_permits(self, key):
        """Keys are places, so a step's begins with those of the blocks around it."""
        around = {block for block in self.blocks if key.startswith(f"{block}.")}
        self.journal.expect(sorted(around - self.held()), [], f"{key} ran without")

    def held(self):
        return {key for key, each in (self.claim.tickets or {}).items() if each.status == "held"}

    # Waits.

    async def delay(self, key, how):
        if how in (None, "fixed"):
            return how and DELAY
        until = await self.ctx.now(f"{key}-now") + DELAY
        self.seen.append((f"{key}-now", f"«{until}»"))
        return until if how == "until" else until - Clock.now()

    async def sleep(self, key, how):
        await self.ctx.sleep(key, await self.delay(key, how))

    async def wait(self, key, event, how):
        self.saw(
            key,
            await self.ctx.wait_for_event(key, EVENTS[event], timeout=await self.delay(key, how)),
        )

    async def send(self, key, event, recipe):
        await self.ctx.send_event(key, EVENTS[event], values.payload(event, recipe))

    async def open(self, key, handles, block):
        await self.block(f"{key}h", handles)
        await self.block(key, block)

    async def subscribe(self, key, event):
        self.handles.append(await self.ctx.subscribe(key, EVENTS[event]))

    async def listen(self, key, event):
        self.handles.append(await self.ctx.listen(key, EVENTS[event]))

    async def take(self, key, index, how):
        if self.handles:
            await self.read(
                key, self.handles[index % len(self.handles)], await self.delay(key, how)
            )

    async def read(self, key, handle, timeout=None):
        self.saw(key, await (handle.next if hasattr(handle, "next") else handle.wait)(timeout))

    async def wait_any(self, key, how):
        if self.handles:
            winner = await self.ctx.wait_any(key, self.handles, timeout=await self.delay(key, how))
            self.saw(f"{key}-winner", winner.key)
            await self.read(key, winner)

    async def wait_all(self, key, how):
        self.saw(
            key, await self.ctx.wait_all(key, self.handles, timeout=await self.delay(key, how))
        )

    async def drop(self, key, index):
        if self.handles:
            handle = self.handles.pop(index % len(self.handles))
            self.saw(key, await (handle.cancel if hasattr(handle, "cancel") else handle.close)())

    # Children.

    def child(self, key, block, recipe):
        """A default id is made from the time, and ids decide whom a broadcast wakes first."""
        signature = self.stage.program.s(block, recipe, make(recipe), self.arguments[3])
        return signature.set(task_id=f"{self.claim.id}/{key}/{self.claim.generation}")

    async def start(self, key, block, recipe):
        self.handles.append(await self.ctx.start(key, self.child(key, block, recipe)))

    async def call(self, key, block, recipe, how):
        child = self.child(key, block, recipe)
        self.saw(key, await self.ctx.call(key, child, timeout=await self.delay(key, how)))

    # Failures and ends.

    async def catch(self, key, block, handler, by_own_class):
        def own_class():
            return values.class_made_at_run_time(self.journal.play) if by_own_class else ()

        try:
            await self.block(key, block)
        except own_class() as error:
            self.saw(key, ("by its own class", error))
        except EXPECTED as error:
            self.saw(key, error)
            await self.block(f"{key}e", handler)

    async def retry(self, key, block, handler, countdown):
        try:
            await self.block(key, block)
        except DeclinedError as error:
            self.saw(key, error)
            await self.block(f"{key}e", handler)
            raise self.ctx.retry(exc=error, countdown=countdown) from error

    async def ensure(self, key, block, last):
        try:
            await self.block(key, block)
        finally:
            if self.ctx._pass.stopped is None:  # `last` may note something before it calls `ctx`.
                await self.block(f"{key}f", last)

    async def fail(self, key):
        raise DeclinedError(key)

    async def cancel(self, key):
        await self.ctx.step(key, executions.cancel, ROOT, app=self.stage.app)

    async def cancel_on(self, key):
        await self.ctx.cancel_on(key, EVENTS["note"])

    async def continue_as_new(self, key):
        if not self.continued:
            await self.ctx.continue_as_new(*self.arguments, continued=True)
