"""Retries, timeouts and limits of an agent's steps."""

import asyncio

import pytest
from pydantic_ai import Tool, UserError
from pydantic_ai.capabilities import ModelFallback, RetryOnModelErrors
from pydantic_ai.exceptions import (
    ModelConnectionError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRateLimitError,
)
from pydantic_ai.models.fallback import FallbackModel

from celery_durable import Limit, RetryPolicy, StepTimeoutError, UsageError
from celery_durable.pydantic_ai import CeleryDurability
from tests.agents.scripts import agent_of, call, finish, keys, model_of, task_of


def failing(rig, error, times=1, name="script"):
    def move():
        if rig.ran[name] <= times:
            raise error
        return "fine"

    return model_of(move, ran=rig.ran, name=name)


def http(category, status, **options):
    return ModelHTTPError.for_category(category, status_code=status, model_name="m", **options)


@pytest.mark.parametrize(
    ("error", "is_retried"),
    [
        (http(ModelRateLimitError, 429), True),
        (ModelHTTPError(429, "m"), True),
        (ModelHTTPError(503, "m"), True),
        (ModelConnectionError("m", "reset"), True),
        (ModelHTTPError(500, "m", headers={"x-should-retry": "false"}), False),
        (http(ModelQuotaExceededError, 429), False),
        (ModelHTTPError(401, "m"), False),
        (KeyError("bug"), False),
    ],
    ids=["rate", "429", "503", "connection", "told not to", "quota", "401", "bug"],
)
def test_a_request_is_retried_if_waiting_may_help(rig, error, is_retried):
    result = finish(rig, agent_of(failing(rig, error)))
    assert (result.state != "FAILURE", rig.ran["script"]) == (is_retried, 1 + is_retried)


def test_a_retry_parks_for_as_long_as_the_provider_asks(rig):
    error = http(ModelRateLimitError, 429, headers={"Retry-After": "120"})
    result = rig.run(task_of(rig, agent_of(failing(rig, error))))
    rig.advance("60s")
    assert (rig.get(result).status, rig.ran["script"]) == ("retrying", 1)
    rig.advance("61s")
    assert rig.ran["script"] == 2


def test_a_fallback_model_is_retried_once_all_have_failed(rig):
    models = [failing(rig, ModelHTTPError(503, name), name=name) for name in ("one", "two")]
    finish(rig, agent_of(FallbackModel(*models)))
    assert rig.ran == {"one": 2, "two": 1}


def test_a_providers_error_is_the_same_on_each_pass(rig):
    error = http(ModelRateLimitError, 429, body={"why": "busy"})
    agent, caught = agent_of(failing(rig, error), model_options={"retry": None}), []

    @rig.task
    async def converse(ctx):
        try:
            await agent.run("go")
        except ModelHTTPError as error:
            caught.append((isinstance(error, ModelRateLimitError), error.status_code, error.body))
        await ctx.sleep("replay", "1h")

    rig.run(converse)
    rig.advance("1h")
    assert caught == [(True, 429, {"why": "busy"})] * 2


def test_the_agents_own_retries_replace_ours_and_sleep_durably(rig):
    model = failing(rig, http(ModelRateLimitError, 429))
    agent = agent_of(model, RetryOnModelErrors(initial_delay=600, max_delay=600))
    result = rig.run(task_of(rig, agent))
    assert rig.get(result).status == "sleeping"
    rig.advance("10m")
    rig.advance("1h")
    assert (result.get(), rig.ran["script"]) == ("fine", 2)
    assert keys(rig, result) == ["a-1/model-1", "a-1/sleep-1", "a-1/model-2"]


def test_the_agents_own_fallback_is_not_kept_waiting(rig):
    spare, names = model_of("spare", name="spare"), []
    agent = agent_of(
        failing(rig, ModelHTTPError(503, "m")),
        ModelFallback("spare"),
        models={"spare": spare},
        model_options=lambda run, name: names.append(name),
    )
    assert (finish(rig, agent).get(), rig.ran["script"]) == ("spare", 1)
    assert names[:2] == ["script", "spare"]


def test_no_policy_retries_what_can_only_fail_again(rig):
    agent = agent_of(failing(rig, UserError("wrong")), model_options={"retry": RetryPolicy()})
    assert (finish(rig, agent).state, rig.ran["script"]) == ("FAILURE", 1)


def test_each_tool_may_have_options_of_its_own(rig):
    async def hang():
        await asyncio.Event().wait()

    async def quick():
        await asyncio.sleep(0.1)

    options = {"hang": {"timeout": 0.01}}
    model = model_of(call("quick"), call("hang"))
    agent = agent_of(model, tools=[hang, quick], tool_options=lambda run, name: options.get(name))
    with pytest.raises(StepTimeoutError, match="tool:hang"):
        finish(rig, agent).get()


def test_a_limit_holds_across_agents(rig):
    options = {"limit": Limit("agents' provider", rate="1/10m")}
    model = model_of(call("look"), ran=rig.ran)
    task = task_of(
        rig, agent_of(model, tools=[Tool(lambda: 1, name="look")], model_options=options)
    )
    rig.run(task)
    rig.run(task)
    for requests in (1, 2, 3, 4):
        assert rig.ran["script"] == requests
        rig.advance("10m1s")


@pytest.mark.parametrize(
    ("options", "says"),
    [({"retries": 3}, "Did you mean 'retry'"), (RetryPolicy(), "must be a dict")],
    ids=["name", "kind"],
)
def test_wrong_options_are_refused_at_once(options, says):
    with pytest.raises(UsageError, match=says):
        CeleryDurability(tool_options=options)
