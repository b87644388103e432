"""What a follower is given, and when it stops."""

import asyncio
from datetime import date
from decimal import Decimal

from celery_durable import executions, send_event
from celery_durable.runtime.client.following import follow_async
from tests.support.output import PATIENCE, said, so_far


def test_output_of_the_body_and_of_steps_comes_in_order_with_its_types(rig):
    @rig.task
    def chat(ctx):
        def answer():
            ctx.emit(("é😀\0", Decimal("1.10")))
            ctx.emit(None)

        ctx.emit({"on": date(2030, 1, 2)})
        ctx.step("réponse", answer)
        ctx.wait_for_event("more", "more")
        ctx.emit("bye")

    result = rig.run(chat)
    before = so_far(rig.app, result)
    send_event.delay("more", to=result.id)
    rig.drain()

    assert [(each.value, each.step, each.attempt) for each in before] == [
        ({"on": date(2030, 1, 2)}, None, None),
        (("é😀\0", Decimal("1.10")), "réponse", 1),
        (None, "réponse", 1),
    ]
    rest = executions.follow(result, after=before[-1].cursor, timeout=PATIENCE, app=rig.app)
    assert [each.value for each in rest] == ["bye"]

    async def collect():
        return [each.value async for each in follow_async(rig.runtime, result.id, None, PATIENCE)]

    assert asyncio.run(collect()) == said(rig.app, result)
