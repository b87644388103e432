"""An agent's waits for the outside world."""

import asyncio
import contextlib
from datetime import timedelta

import pytest
from pydantic_ai import Agent, CallDeferred, RunContext, Tool
from pydantic_ai.capabilities import HandleDeferredToolCalls, Hooks
from pydantic_ai.external_events import wait_for_external_event

from celery_durable import EventValidationError, RetryPolicy, durable_task, executions, send_event
from celery_durable.pydantic_ai import CeleryDurability, idempotency_key
from celery_durable.testing import explore
from tests.agents.scripts import agent_of, call, finish, keys, model_of, task_of
from tests.support.rig import RiggedHarness, app_on

DENIED = "The tool call was denied."


class Desk:
    """An agent that wants to pay twice, and the person whom it asks."""

    def __init__(self, rig, on_ask=lambda desk, requests: None, *, is_first=False, **options):
        self.rig, self.tokens, self.paid = rig, [], []

        def pay(amount: int):
            self.paid.append(amount)
            return f"paid {amount}"

        async def ask(ctx, requests, token):
            self.tokens.append(token)
            return on_ask(self, requests)

        capabilities = [
            HandleDeferredToolCalls(ask, name="ok", timeout=timedelta(days=1)),
            CeleryDurability(**options),
        ]
        self.agent = Agent(
            model_of([call("pay", "x", amount=1), call("pay", "y", amount=2)], ran=rig.ran),
            name="a",
            tools=[Tool(pay, requires_approval=True)],
            capabilities=capabilities[::-1] if is_first else capabilities,
        )

    def begin(self):
        self.result = self.rig.run(task_of(self.rig, self.agent))
        return self

    def send(self, to=None, **payload):
        payload = {"token": self.tokens[-1], **payload}
        return send_event("agent.answer", payload, to=to, app=self.rig.app)["status"]

    def outcome(self):
        self.rig.drain()
        self.rig.advance("1h")
        return self.result.get().strip()


@pytest.mark.parametrize("stream", [False, True])
def test_an_approval_parks_until_its_event(database_url, stream):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        desk = Desk(rig, stream=stream).begin()
        rig.advance("23h")
        assert (rig.get(desk.result).status, desk.paid) == ("waiting", [])
        assert keys(rig, desk.result)[1:] == [
            "a-1/wait:ok-1" + end for end in ("/token", "", "/ask")
        ]
        assert desk.send(answer=True) == "delivered"
        assert desk.send(answer=False) == "unmatched"
        assert desk.outcome() == "paid 1; paid 2"
        assert (sorted(desk.paid), len(desk.tokens), rig.ran["script"]) == ([1, 2], 1, 2)


@pytest.mark.parametrize(
    ("payload", "outcome"),
    [
        ({"answer": False}, f"{DENIED}; {DENIED}"),
        ({"answer": {"approvals": {"x": False, "y": True}}}, f"{DENIED}; paid 2"),
        (
            {
                "answer": {
                    "approvals": {
                        "x": {"kind": "tool-approved", "override_args": {"amount": 7}},
                        "y": {"kind": "tool-denied", "message": "Too much."},
                    }
                }
            },
            "paid 7; Too much.",
        ),
        ({"error": "Away."}, "; ".join(["No decision on this tool call arrived: Away."] * 2)),
    ],
    ids=["no", "each", "edited", "error"],
)
def test_an_answer_decides_each_call(rig, payload, outcome):
    desk = Desk(rig).begin()
    desk.send(to=desk.result.id, **payload)
    assert desk.outcome() == outcome
    assert len(desk.paid) == outcome.count("paid")


def test_silence_denies(rig):
    desk = Desk(rig).begin()
    rig.advance("1d")
    assert desk.send(answer=True) == "unmatched"
    assert "Nobody answered within 1 day" in desk.outcome()
    assert not desk.paid


def test_an_answer_that_comes_while_it_still_asks_is_kept(rig):
    def answer_at_once(desk, requests):
        desk.send(answer=True)

    assert Desk(rig, answer_at_once).begin().outcome() == "paid 1; paid 2"


def test_a_handler_may_answer_by_itself(rig):
    desk = Desk(rig, lambda desk, requests: requests.build_results(approve_all=True)).begin()
    assert desk.send(answer=False) == "unmatched"
    assert (desk.outcome(), len(desk.tokens)) == ("paid 1; paid 2", 1)


def test_asking_again_gives_the_same_token(rig):
    def fail_once(desk, requests):
        if len(desk.tokens) == 1:
            raise ConnectionError

    desk = Desk(rig, fail_once, tool_options={"retry": RetryPolicy(backoff=0)}).begin()
    assert desk.tokens == [desk.tokens[0]] * 2


@pytest.mark.parametrize("is_first", [False, True], ids=["listed last", "listed first"])
def test_a_bad_answer_is_skipped_and_the_wait_goes_on(rig, is_first):
    desk, both = Desk(rig, is_first=is_first).begin(), {"x": True, "y": True}
    for answer in (
        "yes",
        None,
        {"approvals": {"x": "yes", "y": 1}},
        {"approvals": {"x": True}},
        {"approvals": {**both, "z": True}},
        {"approvals": both, "answered_by": {"z": "me"}},
    ):
        desk.send(answer=answer)
        rig.drain()
        assert (rig.get(desk.result).status, desk.paid) == ("waiting", [])
    assert "undecided" in str(executions.explain(desk.result.id, app=rig.app))
    assert desk.send(token="guessed", answer=True) == "unmatched"
    for payload in ({}, {"answer": True, "error": "no"}, {"approve": True}):
        with pytest.raises(EventValidationError):
            desk.send(**payload)
    desk.send(answer=True)
    assert desk.outcome() == "paid 1; paid 2"


def test_an_approved_call_has_one_key_and_its_question_one_token_whatever_fails():
    tokens, payments = set(), set()

    async def pay(ctx: RunContext):
        payments.add(idempotency_key(ctx))

    async def ask(ctx, requests, token):
        tokens.add(token)

    tool = Tool(pay, requires_approval=True)
    agent = agent_of(model_of(call("pay"), "paid"), HandleDeferredToolCalls(ask), tools=[tool])

    with app_on("memory://") as app:

        @durable_task(app=app, name="explored agent")
        async def converse(ctx):
            return (await agent.run("go")).output

        def scenario(durable):
            tokens.clear()
            payments.clear()
            result = converse.delay()
            durable.drain()
            assert (len(tokens), payments) == (1, set())
            send_event("agent.answer", {"token": min(tokens), "answer": True}, app=app)
            assert (result.get(), len(tokens), len(payments)) == ("paid", 1, 1)

        assert explore(scenario, app) > 15


def test_a_cancel_ends_the_wait(rig):
    desk = Desk(rig).begin()
    executions.cancel(desk.result.id, app=rig.app)
    desk.send(answer=True)
    rig.drain()
    assert (rig.get(desk.result).status, desk.paid) == ("cancelled", [])


def test_two_runs_wait_side_by_side_for_their_own_answers(rig):
    desk = Desk(rig)

    @rig.task
    async def both(ctx):
        return [run.output for run in await asyncio.gather(*map(desk.agent.run, "ab"))]

    result = rig.run(both)
    first, second = (rig.step(result, f"a-{n}/wait:ok-1/token").result for n in (1, 2))
    desk.send(token=second, answer=True)
    rig.drain()
    assert (rig.get(result).status, sorted(desk.paid)) == ("waiting", [1, 2])
    desk.send(token=first, answer=False)
    rig.drain()
    assert result.get() == [f"{DENIED}; {DENIED}", "paid 1; paid 2"]


def test_an_external_tool_gets_its_result_from_the_answer(rig):
    tokens = []

    def render():
        raise CallDeferred

    handler = HandleDeferredToolCalls(lambda ctx, requests, token: tokens.append(token))
    result = finish(rig, agent_of(model_of(call("render", "x")), handler, tools=[render]))
    for answer in (True, {"calls": {"x": "out.mp4"}}):
        send_event("agent.answer", {"token": tokens[0], "answer": answer}, app=rig.app)
        rig.drain()
    rig.advance("1h")
    assert result.get() == "out.mp4"


def test_any_other_wait_gets_the_answer_as_it_is(rig):
    hooks, tokens, answers = Hooks(), [], []

    @hooks.on.before_run
    async def consult(ctx):
        answers.append(await wait_for_external_event("budget", ask=tokens.append))

    finish(rig, agent_of(model_of(), hooks))
    send_event("agent.answer", {"token": tokens[0], "answer": True}, app=rig.app)
    rig.drain()
    assert answers == [True]
