"""Generated programs with branches. No two plays need be alike, so each is checked by itself."""

import asyncio
import copy
import sys
import time
import zlib
from collections import Counter

import sqlalchemy as sa
from hypothesis import strategies as st

from celery_durable import Limit
from celery_durable.backends import schema
from celery_durable.backends.executions import scheduling
from celery_durable.backends.waits.delivery import lock_executions
from celery_durable.core.interrupts import ReplayAgain
from tests.proof.replay import programs as plain
from tests.proof.replay.interpreter import EXPECTED, Run
from tests.proof.replay.programs import flags, joined, lists, mix, one_of, op
from tests.proof.replay.stage import Stage
from tests.proof.replay.values import describe
from tests.proof.world import rows
from tests.support.output import said

SHARED = Limit("replay.shared", concurrency=1)
E, T = schema.executions.c, schema.tickets.c


class BranchingRun(Run):
    def __init__(self, *args):
        super().__init__(*args)
        #: Handles that other branches use too.
        self.shared, self.is_locked = [], False

    def saw(self, key, value):
        if self.ctx._pass.stopped is None:
            self.seen.append((key, f"{describe(value)} at {self.ctx.history_size}"))

    def report(self):
        """Each pass must see all that an earlier one saw, and in the same order."""
        current = self.ctx._pass
        if current.stopped is None:
            current.check_classes()
        if not (isinstance(current.stopped, ReplayAgain) or current.is_past):
            for number, sight in enumerate(self.seen):
                where = self.claim.id, self.attempt, number
                self.journal.saw(where, sight, is_ending=bool(self.claim.ending))

    def work(self, key, *args, **kwargs):
        """Steps end in any order, and must be inside their blocks until they do."""
        time.sleep(zlib.crc32(key.encode()) % 3 * 0.004)
        return super().work(key, *args, **kwargs)

    def held(self):
        its = sa.select(T.key).where(T.execution_id == self.claim.id, T.status == "held")
        return {row.key for row in rows(self.stage.store, its)}

    async def emit(self, key):
        self.ctx.emit(key)
        # A pass that has met a cancel on its way may store it or not.
        if not self.ctx._pass.only_collects_undos:
            self.journal.may_have_emitted.add((self.claim.id, self.attempt, key))
        if not self.claim.ending:
            self.journal.emitted.add((self.claim.id, key))

    async def drop(self, key, index):
        if self.handles and self.handles[index % len(self.handles)] not in self.shared:
            await super().drop(key, index)

    async def lock(self, key, block):
        """One that the other branches want too."""
        if self.is_locked:
            await self.block(key, block)
            return
        inner = copy.copy(self)
        inner.is_locked = True
        self.blocks.append(key)
        async with self.ctx.acquire(key, SHARED.of(self.claim.id)):
            self.saw(key, "locked")
            await inner.block(key, block)

    def branches(self, key, blocks):
        return [self.branch(f"{key}b{n}", block) for n, block in enumerate(blocks)]

    async def branch(self, key, block):
        inner = copy.copy(self)
        inner.handles, inner.shared = list(self.handles), list(self.handles)
        self.shared += self.handles
        try:
            await inner.block(key, block)
        except asyncio.CancelledError:
            self.saw(key, "cancelled")
            raise
        self.saw(key, "ended")
        return key

    # No branch outlives the call that has started it, which may be in a block of `acquire`.

    async def gather(self, key, blocks):
        for end in await asyncio.gather(*self.branches(key, blocks), return_exceptions=True):
            if isinstance(end, BaseException):
                raise end

    async def group(self, key, blocks):
        if sys.version_info < (3, 11):
            return await self.gather(key, blocks)
        try:
            async with asyncio.TaskGroup() as group:
                for branch in self.branches(key, blocks):
                    group.create_task(branch)
        except Exception as failures:
            first = failures.exceptions[0]
            raise first from first.__cause__

    async def race(self, key, blocks):
        tasks = [asyncio.ensure_future(branch) for branch in self.branches(key, blocks)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            self.saw(key, [task.result() for task in done])
        finally:
            await self.stop(tasks)

    async def as_completed(self, key, blocks):
        tasks = [asyncio.ensure_future(branch) for branch in self.branches(key, blocks)]
        try:
            for each in asyncio.as_completed(tasks):
                self.saw(key, await each)
        finally:
            await self.stop(tasks)

    async def pool(self, key, blocks):
        """Two workers take the blocks from a queue, but only one at a time may begin."""
        queue, turn = asyncio.Queue(1), asyncio.Semaphore(1)

        async def worker(name):
            while (job := await queue.get()) is not None:
                try:
                    async with turn:
                        await self.patched(f"{key}p{job}")
                    self.saw(name, await self.branch(f"{key}b{job}", blocks[job]))
                except EXPECTED as error:
                    self.saw(name, error)

        async def feed():
            for job in [*range(len(blocks)), None, None]:
                await queue.put(job)

        tasks = [*map(asyncio.ensure_future, (feed(), worker("first"), worker("second")))]
        try:
            await asyncio.gather(*tasks)
        finally:
            await self.stop(tasks)

    async def stop(self, tasks):
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class BranchingStage(Stage):
    def __init__(self, url):
        super().__init__(url, BranchingRun)

    def drain(self):
        """Nothing may be left for a needless pass to do, or a wake-up was lost."""
        super().drain()
        before = len(self.journal.seen), self.journal.runs.total()
        parked = sa.select(E.id).where(E.status.in_(["waiting", "sleeping"]))
        ids = [row.id for row in rows(self.store, parked)]
        self.store.work(lambda tx: scheduling.wake(tx, list(lock_executions(tx, ids).values())))
        super().drain()
        after = len(self.journal.seen), self.journal.runs.total()
        self.journal.expect(after, before, "a needless pass came to sights and runs")

    def _outcome(self):
        """An emit is stored once, or at most once for each try."""
        tries = Counter((owner, key) for owner, _, key in self.journal.may_have_emitted)
        for owner in {owner for owner, _ in tries}:
            stored = Counter(said(self.app, owner))
            for key, most in ((key, n) for (each, key), n in tries.items() if each == owner):
                least = int((owner, key) in self.journal.emitted)
                is_right = least <= stored[key] <= most
                self.journal.expect(is_right, True, f"{stored[key]} emits of {key}")
        return super()._outcome()


_simple = mix(
    *[plain.simple, plain.undoable, plain.failing_once, plain.uses, op("emit")],
    *[op("wait", plain.events, plain.timeouts), op("sleep", plain.delays)],
)


def _blocks(depth):
    if not depth:
        return lists(_simple, 3, 1)
    inner = _blocks(depth - 1)
    forms = one_of("gather", "group", "race", "as_completed", "pool")
    fork = st.tuples(forms, lists(inner, 3, 2)).map(list)
    forking = lists(fork, 1, 1)
    handles = mix(
        op("subscribe", plain.events),
        op("listen", plain.events),
        op("start", _blocks(0), plain.values),
    )
    kinds = mix(
        *[fork, fork, _simple, op("lock", inner), op("hold", mix(inner, forking))],
        op("open", lists(handles, 2, 1), forking),
        op("catch", forking, inner, flags),
        op("retry", mix(inner, forking), lists(_simple, 1), one_of(0, "6h")),
        op("call", _blocks(0), plain.values, plain.timeouts),
    )
    return lists(kinds, depth, 1)


programs = st.fixed_dictionaries(
    {
        "block": joined(_blocks(2), lists(plain.ends, 1)),
        "argument": st.just(["plain", 1]),
        "members": st.just(["a", "b"]),
        "days": lists(joined(lists(plain.sends, 3, 1), plain.commands), 4, 2),
    }
)
