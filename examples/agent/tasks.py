"""One durable task is one chat. The app keeps its files in the working directory."""

from celery import Celery
from pydantic_ai import AgentRunError, ModelMessage

from celery_durable import AsyncContext, WaitTimeoutError, durable_task
from examples.agent.agent import agent

# SQLite throughout, so that the example needs no server. In production, keep the broker that you
# have, and give durable_database_url your database.
app = Celery("agent", broker="sqla+sqlite:///broker.sqlite3")
app.conf.update(
    durable_database_url="sqlite:///durable.sqlite3",
    # So that a killed worker's chats are soon taken over.
    durable_lease="5s",
    durable_redeliver_after="5s",
)

MOST_KEYS = 40


@durable_task(app=app)
async def chat(ctx: AsyncContext, history: list[ModelMessage]) -> None:
    inbox = await ctx.listen("inbox", "chat.message", addressed_only=True)
    while ctx.history_size < MOST_KEYS:
        try:
            message = await inbox.next(timeout="7d")
        except WaitTimeoutError:
            return
        ctx.emit({"kind": "message", "text": message.payload})
        try:
            result = await agent.run(message.payload, message_history=history, deps=ctx)
        except AgentRunError as error:
            ctx.logger.exception("The agent could not answer.")
            ctx.emit({"kind": "note", "text": f"The agent failed: {type(error).__name__}"})
            if error.conversation is not None:  # It must remember a refund that it has paid.
                history = list(error.conversation.messages)
        else:
            history = result.all_messages()
        ctx.emit({"kind": "done"})
    # Keeps replay short. The inbox carries over with what is unread in it, and so does the output.
    await ctx.continue_as_new(history)
