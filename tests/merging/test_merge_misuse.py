import pytest
from celery import chain, chord, group

from celery_durable import (
    Batch,
    ConfigurationError,
    Debounce,
    Limit,
    Unique,
    UsageError,
    send_event,
)
from tests.support.merging import echo, runs_of
from tests.support.rig import plain_message


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Unique(per=1), "Unique has per=1. Give the name of a parameter"),
        (lambda: Unique(replace="yes"), "Give True or False"),
        (lambda: Unique(replace=True, within="1h"), "Leave one out"),
        (lambda: Unique(within="soon"), "within of Unique"),
        (lambda: Debounce(0), "leaves no time to merge in"),
        (lambda: Debounce("1m", max_wait="10s"), "shorter than its period"),
        (lambda: Batch(0, "1s"), "a whole number from 1 up"),
        (lambda: Batch(True, "1s"), "a whole number from 1 up"),
        (lambda: Batch(10, None), "max_wait of Batch"),
    ],
)
def test_a_bad_rule_is_refused_where_it_is_made(make, message):
    with pytest.raises(UsageError, match=message):
        make()


def test_a_rule_that_does_not_fit_its_task_is_refused_at_import(memory_rig):
    with pytest.raises(UsageError, match=r"has no parameter 'valeu'\. Did you mean 'value'"):
        echo(memory_rig, Unique(per="valeu"))
    with pytest.raises(UsageError, match="passed the list of items and nothing else"):
        memory_rig.task(lambda ctx, one, two: None, merge=Batch(2, "1s"))
    with pytest.raises(UsageError, match=r"Call it: merge=Unique\(...\)"):
        echo(memory_rig, Unique)


def test_a_merge_of_another_type_is_only_an_attribute(memory_rig):
    task = echo(memory_rig, "squash")
    assert (task.merge, task.delay(1).id != task.delay(1).id) == ("squash", True)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda task, other: task.delay({}), "missing from the item"),
        (lambda task, other: task.delay({"k": []}), "leads to a list"),
        (lambda task, other: task.delay({"k": 1}, 2), "passes one item"),
        (lambda task, other: task.apply_async([{"k": 1}], task_id="mine"), "given a task_id"),
        (lambda task, other: task.apply([{"k": 1}], task_id="mine"), "given a task_id"),
        (lambda task, other: task.apply_async([{"k": 1}], countdown=5), "no countdown or eta"),
        (lambda task, other: task.apply_async([{"k": 1}], link=other.s()), "with a link:"),
        (lambda task, other: task.apply_async([{"k": 1}], link_error=other.s()), "a link_error"),
        (lambda task, other: chain(other.s({"k": 1}), task.s()).delay(), "part of a canvas"),
        (lambda task, other: chain(other.s({"k": 1}), task.s()).apply(), "part of a canvas"),
        (lambda task, other: group(other.s(1), task.s({"k": 1})).delay(), "part of a canvas"),
        (lambda task, other: chord([other.s(1)], task.s()).delay(), "part of a canvas"),
    ],
)
def test_a_bad_start_is_refused_and_starts_nothing(memory_rig, start, message):
    task = memory_rig.task(lambda ctx, items, spare=0: None, merge=Batch(2, "1s", per="k"))
    other = echo(memory_rig, None)
    with pytest.raises(UsageError, match=message):
        start(task, other)
    assert runs_of(memory_rig, task) == runs_of(memory_rig, other) == []


def test_it_can_be_a_link_but_no_child_or_replacement(memory_rig):
    rig, task = memory_rig, echo(memory_rig, Unique())
    parent = rig.task(lambda ctx: ctx.call("child", task.s(1)))
    replaced = rig.task(lambda self, ctx: self.replace(task.s(1)), bind=True)
    for each in (parent, replaced):
        assert "cannot be a child, or replace a task" in rig.get(rig.run(each)).error.message
    echo(rig, None).apply_async([1], link=task.s())
    rig.drain()
    assert [run.result for run in runs_of(rig, task)] == [1]


def test_a_bad_bare_message_fails_by_name(memory_rig):
    task = echo(memory_rig, Unique(per="value.k"))
    memory_rig.deliver(plain_message(task.name, {}))
    assert "'value.k', which is missing" in str(memory_rig.app.AsyncResult("plain").result)


@pytest.mark.parametrize(
    ("merge", "to", "message"),
    [
        (None, lambda task: task.s(1), "is not Unique"),
        (Debounce("1s"), lambda task: task.s(1), "is not Unique"),
        (Unique(replace=True), lambda task: task.s(1), "has replace or within"),
        (Unique(within="1h"), lambda task: task.s(1), "has replace or within"),
        (Unique(), lambda task: task, "not a task"),
        (Unique(), lambda task: task.s(1).set(task_id="mine"), "given a task_id"),
        (Unique(), lambda task: task.s(1) | task.s(), "is not Unique"),
        (Unique(), lambda task: task.app.signature("elsewhere"), "Import the task's module"),
    ],
)
def test_a_bad_addressee_is_refused(memory_rig, merge, to, message):
    task = echo(memory_rig, merge)
    for send in (send_event, send_event.delay):
        with pytest.raises(UsageError, match=message):
            send("add", to=to(task), app=memory_rig.app)
    assert runs_of(memory_rig, task) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"merge": [Unique(), Debounce(60)]}, "takes one"),
        ({"limit": Unique()}, "merge="),
        ({"unique": Unique()}, "merge="),
        ({"merge": Limit("a", concurrency=1)}, "limit="),
        ({"limits": [Limit("a", concurrency=1)]}, "limit="),
        ({"rate_limit": Limit("a", rate="1/s")}, "limit="),
    ],
)
def test_an_option_under_the_wrong_name_is_refused(memory_rig, options, message):
    with pytest.raises(UsageError, match=message):
        memory_rig.task(lambda ctx: None, **options)


@pytest.mark.parametrize("options", [{"merge": Unique()}, {"limit": Limit("a", concurrency=1)}])
def test_a_call_cannot_have_its_own(memory_rig, options):
    with pytest.raises(UsageError, match="@durable_task"):
        memory_rig.task(lambda ctx: None).apply_async(**options)


def test_a_plain_task_that_would_merge_nothing_is_refused(memory_rig):
    @memory_rig.app.task(name="plain", merge=Unique(), shared=False)
    def plain():
        pass

    with pytest.raises(ConfigurationError, match="'plain'"):
        memory_rig.drain()


def test_none_is_no_value_to_merge_by(memory_rig):
    task = memory_rig.task(lambda ctx, user, team: None, merge=Unique(per=["user", "team"]))
    with pytest.raises(UsageError, match="None"):
        task.delay(None, None)
    assert task.delay(1, None).id == task.delay(1, None).id != task.delay("None", "None").id


def test_a_unique_task_that_starts_itself_is_told_that_nothing_started(memory_rig, caplog):
    @memory_rig.task(merge=Unique())
    def poll(ctx):
        return ctx.step("again", lambda: poll.delay().id)

    result = memory_rig.run(poll)

    assert result.get() == result.id
    assert "has started nothing" in caplog.text
    assert "ctx.continue_as_new" in caplog.text
