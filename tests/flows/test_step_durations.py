import asyncio
import time
from datetime import timedelta

PAUSE = 0.02


def slow(*connection):
    time.sleep(PAUSE)


def failing():
    slow()
    raise ValueError("declined")


def test_every_kind_of_step_records_how_long_it_ran(rig):
    @rig.task
    def plain(ctx):
        ctx.options(undo=slow).step("step", slow)
        ctx.transaction("transaction", slow)
        ctx.parallel({"parallel": slow})
        ctx.sleep("nap", "1h")
        ctx.step("failure", failing)

    @rig.task
    async def awaiting(ctx):
        await ctx.step("coroutine", asyncio.sleep, 2 * PAUSE)

    results = [rig.run(plain), rig.run(awaiting)]
    rig.advance("2h")

    ran = {each.key: each.duration for result in results for each in rig.get(result).steps}
    assert ran.pop("nap") is None
    assert set(ran) == {"step", "step#undo", "transaction", "parallel", "failure", "coroutine"}
    assert all(timedelta(seconds=PAUSE) <= each < timedelta(hours=1) for each in ran.values())
