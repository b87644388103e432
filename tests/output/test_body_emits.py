"""An emit in the body is stored once, whatever replays, retries and deploys come after it."""

import contextlib
import itertools

import pytest

from celery_durable import WaitTimeoutError, executions, send_event
from celery_durable.core import large_values, output
from celery_durable.errors import LimitExceededError, SerializationError
from tests.support.output import said, so_far
from tests.support.statements import statements


@pytest.fixture
def rig(memory_rig):
    return memory_rig


def wake(rig, result, payload=None):
    send_event.delay("go", payload, to=result.id)
    rig.drain()


def fails(times):
    runs = itertools.count()

    def step():
        if next(runs) < times:
            raise ValueError("declined")

    return step


def test_it_is_stored_before_the_next_step_a_park_and_any_end(rig):
    @rig.task
    def task(ctx, error):
        ctx.emit("first")
        assert ctx.step("look", said, rig.app, ctx.execution_id) == ["first"]
        ctx.emit("parking")
        ctx.wait_for_event("go", "go")
        ctx.emit("last")
        if error:
            raise ValueError(error)

    for error, status in ((None, "completed"), ("boom", "failed")):
        result = rig.run(task, error)
        assert said(rig.app, result) == ["first", "parking"]
        wake(rig, result)
        assert rig.get(result).status == status
        assert said(rig.app, result) == ["first", "parking", "last"]


def test_equal_values_and_values_that_differ_on_each_pass_count_once_each(rig):
    clock = itertools.count()

    @rig.task
    def task(ctx):
        stream = ctx.listen("go", "go")
        for _ in range(3):
            ctx.emit("tick")
            ctx.emit(next(clock))
            ctx.emit("tick")
            stream.next()

    result = rig.run(task)
    for _ in range(3):
        wake(rig, result)

    assert said(rig.app, result) == [each for n in (0, 2, 5) for each in ("tick", n, "tick")]


def test_a_retry_repeats_nothing_of_the_common_path_and_swallows_nothing_of_its_own(rig):
    charge = fails(2)

    @rig.task(bind=True)
    def task(self, ctx):
        ctx.emit("begun")
        ctx.step("reserve", int)
        ctx.emit("reserved")
        ctx.emit(f"try {self.request.retries}")
        try:
            ctx.step("charge", charge)
        except ValueError:
            ctx.emit("declined")
            raise ctx.retry(countdown=0) from None
        ctx.emit("charged")
        ctx.wait_for_event("go", "go")

    result = rig.run(task)
    wake(rig, result)

    assert said(rig.app, result) == [
        *("begun", "reserved", "try 0", "declined"),
        *("try 1", "declined", "try 2", "charged"),
    ]


def test_a_retry_from_a_step_emits_again_only_what_follows_that_step(rig):
    ship = fails(2)

    @rig.task
    def task(ctx):
        for key in ("reserve", "charge"):
            ctx.step(key, ctx.emit, f"in {key}")
            ctx.emit(f"after {key}")
        ctx.step("ship", ship)

    result = rig.run(task)
    cursor = so_far(rig.app, result)[-1].cursor
    executions.retry(result.id)
    rig.drain()
    assert so_far(rig.app, result, cursor) == []
    executions.retry(result.id, from_step="charge")
    rig.drain()

    news = [(each.value, each.attempt) for each in so_far(rig.app, result, cursor)]
    assert news == [("in charge", 2), ("after charge", None)]


def run_script(ctx, script):
    """`a!` is a step, `w?` a wait, `s+` and `s.` a subscription and its wait; the rest emits."""
    for word in script.split():
        if word.endswith("!"):
            ctx.step(word, int)
        elif word.endswith("?"):
            ctx.wait_for_event(word, "go")
        elif word == "s+":
            subscription = ctx.subscribe("s", "go")
        elif word == "s.":
            subscription.wait()
        else:
            ctx.emit(word)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("A a! B w? C", "N A a! N B N w? C", "A B N N N C"),
        ("A a! B w? C", "a! w? C", "A B C"),
        ("A w? A", "w? A", "A A"),
        ("s+ A s. B", "s+ s. B", "A B"),
        ("A B w? C", "A n! B w? C", "A B C"),
        ("a! A b! B w? C", "A B w? C", "A B C"),
        ("A w? B", "A B", "A B"),
        ("A w? B", "Z w? B", "A B"),
    ],
)
def test_a_deploy_repeats_nothing_and_swallows_nothing_that_is_to_come(rig, old, new, expected):
    script = old
    task = rig.task(lambda ctx: run_script(ctx, f"{script} again? end"))
    result = rig.run(task)
    script = new
    wake(rig, result)
    wake(rig, result)

    assert said(rig.app, result) == [*expected.split(), "end"]


def test_output_outlives_continue_as_new_and_replace_and_each_run_says_its_own(rig):
    def speak(ctx):
        ctx.emit("hello")
        ctx.step("speak", ctx.emit, "word")

    @rig.task(bind=True)
    def task(self, ctx, rounds):
        speak(ctx)
        ctx.emit("bye")
        if rounds:
            ctx.continue_as_new(rounds - 1)
        self.replace(last.s())

    last = rig.task(speak)
    result = rig.run(task, 1)

    each_round = [("hello", None), ("word", 1), ("bye", None)]
    found = [(each.value, each.attempt) for each in executions.follow(result.id)]
    assert found == (each_round * 3)[:-1]


def test_a_finally_block_emits_only_when_it_is_really_left(rig):
    @rig.task
    def task(ctx):
        try:
            ctx.wait_for_event("go", "go", timeout="1h")
        finally:
            ctx.emit("left")

    result = rig.run(task)
    assert (rig.get(result).status, said(rig.app, result)) == ("waiting", [])
    rig.advance("2h")
    assert (rig.get(result).error.type, said(rig.app, result)) == ("WaitTimeoutError", ["left"])


def test_a_replay_for_undos_emits_nothing_but_the_undos_do_even_an_earlier_trys(rig):
    passes = itertools.count()

    @rig.task(bind=True)
    def task(self, ctx):
        if next(passes) > 1:
            ctx.emit("only in a replay for undos")
        key = f"hold-{self.request.retries}"
        ctx.options(undo=lambda _: ctx.emit("released")).step(key, int)
        if not self.request.retries:
            raise ctx.retry(countdown=0)
        ctx.wait_for_event("go", "go")

    result = rig.run(task)
    executions.cancel(result.id)
    rig.drain()

    assert [(each.value, each.step) for each in executions.follow(result.id)] == [
        ("released", "hold-1#undo"),
        ("released", "hold-0#undo"),
    ]


def test_what_the_cap_has_dropped_is_not_emitted_again(rig, monkeypatch):
    monkeypatch.setattr(output, "MOST_ITEMS", 2)
    result = rig.run(rig.task(lambda ctx: run_script(ctx, "A a! B b! C D w? E")))
    cursor = so_far(rig.app, result)[-1].cursor
    wake(rig, result)

    assert [each.value for each in so_far(rig.app, result, cursor)] == ["E"]


def test_a_body_that_emits_more_than_the_cap_at_once_repeats_none_of_it(rig, monkeypatch):
    monkeypatch.setattr(output, "MOST_ITEMS", 2)
    result = rig.run(rig.task(lambda ctx: run_script(ctx, "A B C D w? E")))
    cursor = so_far(rig.app, result)[-1].cursor
    wake(rig, result)

    assert [each.value for each in so_far(rig.app, result, cursor)] == ["E"]


def test_a_body_that_emits_much_does_not_hold_it_all(rig, monkeypatch):
    monkeypatch.setattr(large_values, "BUDGET", 25)

    @rig.task
    def task(ctx):
        for _ in range(4):
            ctx.emit("ten chars.")
        stored = len(said(rig.app, ctx.execution_id))
        rig.ran["stored"] = rig.ran["stored"] or stored
        ctx.wait_for_event("go", "go")

    result = rig.run(task)
    wake(rig, result)

    assert (rig.ran["stored"], len(said(rig.app, result))) == (3, 4)


def test_a_value_that_cannot_be_stored_raises_at_the_call(rig):
    rig.app.conf.durable_max_value_bytes = 2000

    @rig.task
    def task(ctx):
        with pytest.raises(SerializationError, match="output"):
            ctx.emit(object())
        with pytest.raises(LimitExceededError, match="durable_max_value_bytes"):
            ctx.step("large", ctx.emit, "x" * 2000)
        ctx.emit("fine")

    result = rig.run(task)

    assert (rig.get(result).status, said(rig.app, result)) == ("completed", ["fine"])


def test_a_task_that_emits_nothing_never_touches_the_tables(rig):
    @rig.task
    def task(ctx, again):
        ctx.transaction("write", lambda connection: None)
        with contextlib.suppress(WaitTimeoutError):
            ctx.wait_for_event("go", "go", timeout=0)
        if again:
            ctx.continue_as_new(False)

    result = task.delay(True)
    with statements() as seen:
        while rig.queue:
            rig.deliver(rig.queue.popleft())

    assert rig.get(result).status == "completed"
    assert [sql for sql in seen if "durable_output" in sql] == []
