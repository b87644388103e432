from celery_durable import Unique, durable_task


@durable_task(merge=Unique(per="name"), name="e2e.ticket_machine")
def ticket_machine(ctx, name):
    """Each execution gives three tickets, and leaves the other askers to the next."""
    asked = ctx.listen("asked", "ticket")
    for turn in range(3):
        event = asked.next()
        ctx.reply(turn, event, [event.payload, ctx.execution_id, turn])
