"""`async def` workflows with branches."""

import asyncio
import uuid

from celery_durable import Limit, durable_task
from tests.chaos.witness import DeclinedError, Witness
from tests.chaos.workflows import SLOW_SECONDS, WORKFLOWS, Workflow

LOCK = Limit("chaos.branches", concurrency=1, per="job.group")


class AsyncWitness(Witness):
    def log(self, name, **fields):
        """A frozen pass may have several things in hand."""
        super().log(name, **fields, parallel=name != "pass")

    async def work(self, key, seconds, **notes):
        token = uuid.uuid4().hex[:12]
        self.log("ran", key=key, token=token, seconds=seconds, **notes)
        await asyncio.sleep(seconds)
        self.log("worked", token=token)
        return token

    async def step(self, key, seconds=0.02, **notes):
        return self.saw("step", key, await self.ctx.step(key, self.work, key, seconds, **notes))

    async def undoable(self, key):
        def undo(token):
            self.effect(f"undo {key}", undoes=token)

        token = await self.ctx.options(undo=undo).step(key, self.effect, key, seconds=0.03)
        return self.saw("step", key, token, undoable=True)

    async def ask(self, key, event, *references):
        ask = {"event": event, "references": references, "to": self.id, "after": 0, "askers": 1}
        return await self.step(key, ask=ask)

    async def wait(self, key, event, reference, **options):
        self.log("waits", key=key, expected=reference, timeout=None)
        event = await self.ctx.wait_for_event(key, event, **options)
        return self.saw("wait", key, event.payload["reference"])

    async def sleep(self, key, seconds):
        self.log("sleeps", key=key, seconds=seconds)
        await self.ctx.sleep(key, seconds)
        self.saw("sleep", key, None)


def workflow(together=1, ends="completed"):
    def register(body):
        async def run(ctx, job):
            witness = AsyncWitness(ctx, job, 0, ends)
            await body(witness)
            return witness.end()

        run.__name__ = run.__qualname__ = body.__name__
        WORKFLOWS.append(Workflow(durable_task(name=f"chaos.{body.__name__}")(run), together))

    return register


@workflow()
async def branches_in_one_order(w):
    order = []

    async def signature(name):
        await w.ask(f"ask-{name}", name, f"{w.id}/{name}")
        await w.wait(name, name, f"{w.id}/{name}")
        order.append(name)
        await w.step(f"file-{name}")

    async def meanwhile():
        await w.step("render", seconds=SLOW_SECONDS)
        order.append("render")
        await w.sleep("pause", 0.1)

    await asyncio.gather(signature("legal"), signature("finance"), meanwhile())
    await w.step("seal")
    w.saw("value", "order", order)
    await w.sleep("linger", 0.1)


@workflow()
async def a_race_that_keeps_the_losers_event(w):
    loser = asyncio.ensure_future(w.ctx.wait_for_event("loser", "second"))
    winner = asyncio.ensure_future(w.wait("winner", "first", f"{w.id}/1"))
    await w.ask("ask-first", "first", f"{w.id}/1")
    await winner
    loser.cancel()
    await w.ask("ask-second", "second", f"{w.id}/2")
    await w.wait("later", "second", f"{w.id}/2")


@workflow(together=2)
async def branches_on_one_lock(w):
    async def branch(name):
        use = {"gate": f"branches {w.job['group']}", "concurrency": 1, "per_second": None}
        uses = [{**use, "holder": f"{w.id}/{name}"}]
        async with w.ctx.acquire(f"lock-{name}", LOCK):
            await w.step(f"read-{name}", uses=uses)
            await w.sleep(f"pause-{name}", 0.05)
            await w.step(f"write-{name}", uses=uses)

    await asyncio.gather(branch("a"), branch("b"))


@workflow(ends="failed")
async def undos_of_several_branches(w):
    await asyncio.gather(*map(w.undoable, ("flight", "hotel", "car")))
    raise DeclinedError
