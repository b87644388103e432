"""`patched`, `continue_as_new`, `history_size` and `set_progress`."""

import pytest

from celery_durable import executions, send_event

PLACES = {
    "wait": lambda ctx: ctx.wait_for_event("gate", "gate"),
    "stream": lambda ctx: ctx.listen("gate", "gate").next(),
    "group": lambda ctx: ctx.wait_any("any", [ctx.subscribe("gate", "gate")]),
}


@pytest.mark.parametrize("place", PLACES)
def test_patched_is_false_only_where_older_code_has_passed(memory_rig, place):
    rig, deployed = memory_rig, False

    @rig.task
    def flow(ctx):
        before = deployed and ctx.patched("before")
        PLACES[place](ctx)
        after = deployed and ctx.patched("after")
        ctx.sleep("nap", "1h")
        return [before, after, ctx.patched("before")]

    old = rig.run(flow)
    deployed = True
    new = rig.run(flow)
    send_event("gate")
    rig.drain()
    rig.advance("1h")
    assert (old.get(), new.get()) == ([False, True, False], [True, True, True])


def test_patched_sees_what_older_code_did_after_continue_as_new(memory_rig):
    rig, deployed = memory_rig, False

    @rig.task(bind=True)
    def flow(self, ctx, first=True):
        if first:
            ctx.listen("inbox", "message")
            ctx.continue_as_new(False)
        patched = deployed and ctx.patched("patch")
        ctx.step("old", int)
        if not self.request.retries:
            raise ctx.retry(countdown=60)
        return patched

    result = rig.run(flow)
    deployed = True
    rig.advance(60)
    assert result.get() is False


@pytest.mark.parametrize("addressed", [False, True])
def test_a_chat_loses_and_repeats_no_message_across_continue_as_new(rig, addressed):
    heard, tokens, unsent = [], [], iter(range(20))

    def say(count):
        for _, n in zip(range(count), unsent, strict=False):
            (send_event.delay if n % 3 else send_event)("said", n, to="chat" if addressed else None)

    def answer(message, token):
        heard.append(message)
        tokens.append(token)
        say(message % 2)

    @rig.task
    def chat(ctx):
        inbox = ctx.listen("inbox", "said")
        for turn in range(3):
            message = inbox.next().payload
            ctx.step(f"answer-{turn}", answer, message, ctx.idempotency_key(f"answer-{turn}"))
        ctx.continue_as_new()

    result = chat.apply_async(task_id="chat")
    rig.drain()
    for _ in range(40):
        say(2)
        if rig.queue:
            rig.deliver(rig.queue.pop())
    rig.drain()
    assert (heard, len(set(tokens))) == (list(range(20)), 20)
    assert [step.key for step in rig.get(result).steps if step.kind == "step"] == [
        "answer-0",
        "answer-1",
    ]


@pytest.mark.parametrize("late", [False, True])
def test_an_unread_event_carries_over_and_a_read_one_does_not(rig, late):
    send, seen = send_event.delay if late else send_event, []

    @rig.task
    def flow(ctx, generation):
        reply = ctx.subscribe("reply", "reply")
        if generation:
            seen.append(reply.wait().payload)
        else:
            ctx.step("ask", lambda: bool(send("reply", "kept")))
        ctx.continue_as_new(generation + 1)

    result = rig.run(flow, 0)
    assert (seen, rig.get(result).args, rig.get(result).status) == (["kept"], [2], "waiting")


def test_cancel_on_has_no_gap_and_earlier_generations_are_not_undone(memory_rig):
    rig = memory_rig

    @rig.task
    def flow(ctx, name):
        ctx.options(undo=rig.effect).step("hold", str, name)
        if name == "second":
            ctx.sleep("nap", "1h")
        ctx.cancel_on("stop", "stop")
        ctx.continue_as_new("second")

    result = rig.run(flow, "first")
    send_event("stop")
    rig.drain()
    assert (result.state, rig.ran) == ("REVOKED", {"second": 1})


def test_continue_as_new_checks_its_arguments_and_survives_a_bare_except(memory_rig):
    @memory_rig.task
    def flow(ctx, done):
        if done:
            return ctx.history_size
        ctx.step("one", int)
        with pytest.raises(TypeError):
            ctx.continue_as_new()
        try:
            ctx.continue_as_new(done=True)
        except BaseException:
            return "swallowed"

    assert memory_rig.run(flow, False).get() == 0


def test_history_size_is_the_same_on_every_pass(memory_rig):
    rig, sizes = memory_rig, set()

    @rig.task
    def flow(ctx):
        stream = ctx.listen("inbox", "message")
        for turn in range(3):
            sizes.add((turn, ctx.history_size))
            ctx.step(f"echo-{turn}", str, stream.next().payload)

    rig.run(flow)
    for _ in range(3):
        send_event("message")
        rig.drain()
    assert sizes == {(0, 1), (1, 3), (2, 5)}


def test_progress_is_shown_and_replay_does_not_set_it_back(rig):
    seen = []

    @rig.task
    def flow(ctx):
        ctx.set_progress({"done": 0})
        seen.append(executions.get(ctx.execution_id).progress)
        ctx.step("work", ctx.set_progress, {"done": 1})
        ctx.sleep("nap", "1h")
        ctx.set_progress({"done": 2})

    result = rig.run(flow)
    rig.advance("1h")
    assert [*seen, rig.get(result).progress] == [{"done": 0}, {"done": 1}, {"done": 2}]
