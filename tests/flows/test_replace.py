"""`self.replace`: an execution becomes another task, or steers a canvas."""

import dataclasses
from types import SimpleNamespace

import pytest
from celery import Task, chain, chord, group
from celery.exceptions import ChordError, Ignore, ImproperlyConfigured

from celery_durable import IdempotencyConflictError, UsageError, executions, send_event
from celery_durable.backends.waits import inbox


@dataclasses.dataclass
class Parcel:
    weight: int


def make_tasks(rig):
    heard = []

    @rig.app.task(name="replace.add", shared=False)
    def add(x, y):
        return rig.effect("add", x + y)

    @rig.app.task(name="replace.note", shared=False)
    def note(value, what="note"):
        heard.append((what, value))
        return value

    @rig.app.task(name="replace.who", bind=True, shared=False)
    def who(self, *_):
        return [self.request.id, self.request.replaced_task_nesting]

    @rig.task(name="double")
    def double(ctx, x):
        ctx.sleep("nap", "1h")
        return ctx.step("double", rig.effect, "double", 2 * x)

    @rig.task(name="flaky")
    def flaky(ctx, x):
        return ctx.step("try", lambda: x / (rig.ran["flaky"] - 1) if not rig.effect("flaky") else 0)

    def replacing(sig, **options):
        @rig.task(bind=True, **options)
        def first(self, ctx, *_):
            ctx.step("before", rig.effect, "before")
            self.replace(sig.clone())
            rig.effect("after")

        return first

    return SimpleNamespace(**locals())


@pytest.fixture
def t(memory_rig):
    return make_tasks(memory_rig)


def finish(rig):
    for _ in range(4):
        rig.advance("1h")


def test_the_replacement_gets_the_id_its_events_and_the_rest_of_the_chain(rig):
    t = make_tasks(rig)

    @rig.task
    def second(ctx, parcel: Parcel):
        approval = ctx.wait_for_event("before", "go", addressed_only=True)
        return [ctx.execution_id, parcel.weight + approval.payload]

    first = t.replacing(second.s(Parcel(2)).set(link=t.note.s("own link")))
    head = first.s().set(task_id="order", link=t.note.s("link"))
    result = chain(head, t.note.s("tail")).delay()
    rig.drain()
    shown = rig.get("order")
    assert (shown.task, shown.started_as, shown.status) == (second.name, first.name, "waiting")
    assert t.heard == []

    send_event("go", 3, to="order")
    rig.drain()

    assert result.get(timeout=5) == rig.get("order").result == ["order", 5]
    assert sorted(t.heard) == [(what, ["order", 5]) for what in ("link", "own link", "tail")]
    assert rig.ran == {"before": 1}


CANVASES = {
    "plain": (lambda t: t.add.s(1, 2), 3),
    "chain": (lambda t: t.add.s(1, 2) | t.double.s() | t.add.s(1), 7),
    "immutable": (lambda t: t.add.s(1, 2) | t.double.si(5), 10),
    "group": (lambda t: group(t.double.s(1), t.add.s(1, 2), t.double.s(3) | t.add.s(1)), [2, 3, 7]),
    "nested": (
        lambda t: group(t.add.s(1, 1), group(t.add.s(1, 2), t.double.s(2))),
        [2, 3, 4],
    ),
    "empty group": (lambda t: group(), []),
    "group at the end": (lambda t: t.add.s(1, 2) | group(t.double.s(), t.add.s(1)), [6, 4]),
    "chord": (lambda t: chord([t.double.s(1), t.add.s(1, 2)], t.add.s([9])), [2, 3, 9]),
    "chord in a chain": (
        lambda t: t.add.s(1, 1) | group(t.double.s(), t.add.s(1)) | t.add.s([9]) | t.double.s(),
        [4, 3, 9, 4, 3, 9],
    ),
    "durable map": (lambda t: t.double.map([1, 2]), [2, 4]),
    "starmap": (lambda t: t.add.starmap([(1, 2), (3, 4)]), [3, 7]),
    "chunks": (lambda t: t.add.chunks([(1, 2), (3, 4), (5, 6)], 2), [[3, 7], [11]]),
}


@pytest.mark.parametrize("name", CANVASES)
def test_a_caller_a_link_and_a_parent_get_the_replacements_result(t, name):
    rig, (build, expected) = t.rig, CANVASES[name]
    first = t.replacing(build(t))
    parent = rig.task(lambda ctx: ctx.call("child", first.s()))

    alone, called = first.apply_async(link=t.note.s()), parent.delay()
    finish(rig)

    assert rig.app.AsyncResult(alone.id).get(timeout=5) == expected
    assert called.get(timeout=5) == rig.get(alone).result == expected
    assert t.heard == [("note", expected)]
    assert (rig.ran["before"], rig.ran["after"]) == (2, 0)


@pytest.mark.parametrize("name", ["plain", "chain", "chord"])
def test_it_works_in_eager_mode(t, name):
    build, expected = CANVASES[name]
    result = t.replacing(build(t)).apply()
    finish(t.rig)
    assert result.get(timeout=5) == expected


def test_the_last_task_of_a_chain_has_the_id(t):
    inner = t.replacing(t.add.s(1, 2) | t.who.s())
    result = t.rig.run(t.replacing(inner.s()))

    assert result.get(timeout=5) == [result.id, 2]
    assert (t.rig.get(result).task, t.rig.get(result).args) == ("replace.who", [3])


def test_a_chord_waits_for_a_members_replacement(t):
    header = [t.replacing(t.double.s(1) | t.add.s(1)).s(), t.add.s(2, 2)]
    result = chord(header, t.note.s()).delay()
    finish(t.rig)

    assert result.get(timeout=5) == [3, 4]
    assert len(t.heard) == 1


def test_a_failed_chain_calls_each_errback_once_and_can_be_retried(t):
    rig = t.rig
    replacement = t.add.s(1, 2) | t.flaky.s() | t.add.s(1)
    replacement.link_error(t.note.si("id", "own"))
    result = t.replacing(replacement).apply_async(link_error=t.note.si("id", "first's"))
    rig.drain()
    assert isinstance(result.result, ZeroDivisionError)
    assert sorted(t.heard) == [("first's", "id"), ("own", "id")]

    executions.retry(result.id)
    rig.drain()

    assert rig.get(result).result == 4
    assert rig.ran == {"before": 1, "add": 2, "flaky": 2}


def test_a_chord_fails_once_its_members_have_ended_and_can_be_retried(t):
    rig, body = t.rig, t.add.s([0]).set(link_error=[t.note.si("id", "body's")])
    result = rig.run(t.replacing(chord([t.flaky.s(3), t.double.s(2)], body)))
    assert rig.get(result).status == "waiting"

    finish(rig)
    assert isinstance(result.result, ChordError)
    assert "ZeroDivisionError" in str(result.result)
    assert t.heard == [("body's", "id")]

    executions.retry(result.id)
    rig.drain()
    assert rig.get(result).result == [3, 4, 0]
    assert rig.ran["double"] == 1


def test_a_cancel_reaches_the_canvas(t):
    result = t.rig.run(t.replacing(group(t.double.s(1), t.double.s(2)) | t.note.s()))

    executions.cancel(result.id)
    finish(t.rig)

    assert [each.status for each in executions.list(task=t.double)] == ["cancelled"] * 2
    assert (result.state, t.heard, t.rig.ran["double"]) == ("REVOKED", [], 0)


def test_a_cancel_that_comes_first_undoes_and_replaces_nothing(rig):
    t = make_tasks(rig)

    @rig.task(bind=True)
    def first(self, ctx):
        undoing = ctx.options(undo=lambda _: rig.effect("undo"))
        undoing.step("charge", executions.cancel, ctx.execution_id)
        self.replace(t.add.s(1, 2))

    result = rig.run(first)

    assert (rig.get(result).status, rig.get(result).task) == ("cancelled", first.name)
    assert rig.ran == {"undo": 1}


def test_a_late_hint_does_not_run_the_replaced_task_again(rig):
    t = make_tasks(rig)
    result = t.replacing(t.add.s(1, 2)).delay()
    [hint] = rig.take()
    rig.deliver(hint)
    for_the_replacement = rig.take()

    rig.deliver(hint)
    rig.queue.extend(for_the_replacement)
    rig.drain()

    assert result.get(timeout=5) == 3
    assert rig.ran == {"before": 1, "add": 1}


def test_a_late_hint_does_not_take_a_plain_replacement_to_the_wrong_queue(rig):
    t = make_tasks(rig)

    @rig.app.task(bind=True, shared=False)
    def plain(self):
        self.replace(t.add.s(1, 2).set(queue="other"))

    parent = rig.task(lambda ctx: ctx.call("child", plain.s())).delay()
    rig.deliver(rig.take()[0])
    [hint] = rig.take()
    rig.deliver(hint)

    rig.deliver(hint)
    assert not rig.ran
    rig.drain()
    assert parent.get(timeout=5) == 3


def test_a_durable_task_that_only_its_own_worker_knows_can_be_the_replacement(t):
    rig = t.rig
    result = t.replacing(rig.app.signature("far", (1,))).apply_async(link=t.note.s())
    rig.deliver(rig.take()[0])

    @rig.task(name="far")
    def far(ctx, x):
        return x + ctx.wait_for_event("go", "go").payload

    send_event("go", 2, to=result.id)
    rig.drain()

    assert (rig.get(result).result, t.heard) == (3, [("note", 3)])


def test_the_start_stays_idempotent(rig):
    t = make_tasks(rig)
    first = t.replacing(t.double.s(1))
    first.apply_async((7,), task_id="order")
    rig.drain()

    again = first.apply_async((7,), task_id="order")
    with pytest.raises(IdempotencyConflictError):
        t.double.apply_async((1,), task_id="order")
    finish(rig)

    assert again.get(timeout=5) == 2
    assert rig.ran == {"before": 1, "double": 1}


@pytest.mark.parametrize("count", [4, 2 * inbox.LONG])
def test_addressed_events_that_were_not_read_wait_for_the_replacement_in_order(rig, count):
    @rig.task
    def second(ctx):
        paid = ctx.wait_for_event("items", "paid", addressed_only=True).payload
        items = ctx.listen("other key", "item", addressed_only=True)
        return [paid, *(items.next().payload["n"] for _ in range(count))]

    @rig.task(bind=True)
    def first(self, ctx):
        ctx.subscribe("paid", "paid")
        ctx.listen("items", "item", filter={"odd": 0}).next()
        ctx.wait_for_event("one odd", "item", filter={"n": 1})
        self.replace(second.s())

    result = first.delay()
    send_event("paid", "yes", to=result.id)
    for n in range(count + 1):
        send_event("item", {"n": n, "odd": n % 2}, to=result.id)
    rig.drain()
    send_event("item", {"n": "last", "odd": 0}, to=result.id)
    rig.drain()

    assert rig.get(result).result == ["yes", *range(2, count + 1), "last"]


def test_a_lookback_under_the_same_key_finds_a_broadcast_that_was_not_read(rig):
    second = rig.task(lambda ctx: ctx.wait_for_event("paid", "paid", lookback="1h").payload)

    @rig.task(bind=True)
    def first(self, ctx):
        ctx.subscribe("paid", "paid")
        ctx.send_event("pay", "paid", 5)
        self.replace(second.s())

    assert rig.get(rig.run(first)).result == 5


def test_the_replacement_has_its_own_delay_and_expiry(t):
    rig = t.rig
    result = rig.run(t.replacing(t.add.s(1, 2).set(countdown=3600)))
    assert (rig.get(result).status, rig.ran["add"]) == ("pending", 0)
    finish(rig)
    assert result.get(timeout=5) == 3

    expired = rig.run(t.replacing(t.add.s(1, 2).set(countdown=3600, expires=60)))
    finish(rig)
    assert (expired.state, rig.ran["add"]) == ("REVOKED", 1)


def test_a_canvas_is_steered_from_the_replaced_tasks_queue(t):
    @t.rig.task(bind=True)
    def where(self, ctx, *_):
        return self.request.delivery_info["routing_key"]

    first = t.replacing(group(where.s().set(queue="a"), where.s()), name="first")
    t.rig.app.conf.task_routes = {"first": {"queue": "own"}}
    first.delay()
    t.rig.deliver(t.rig.take()[0])
    [steering] = t.rig.queue
    t.rig.drain()

    assert steering.delivery_info["routing_key"] == "own"
    assert executions.list(task="celery_durable.group")[0].result == ["a", "celery"]


def test_on_replace_can_change_the_replacement_and_on_success_does_not_run(t):
    class Hooked(Task):
        def on_replace(self, sig):
            return super().on_replace(sig.clone((10,)))

        def on_success(self, *_):
            t.heard.append("success")

    assert t.rig.run(t.replacing(t.add.s(1), base=Hooked)).get(timeout=5) == 11
    assert t.heard == []


def test_a_plain_child_can_replace_itself(t):
    @t.rig.app.task(bind=True, shared=False)
    def plain(self, x):
        raise self.replace(t.add.s(x, 2) | t.double.s())

    parent = t.rig.run(t.rig.task(lambda ctx: ctx.call("child", plain.s(1))))
    finish(t.rig)

    assert parent.get(timeout=5) == 6
    assert t.rig.get(t.rig.step(parent, "child").child_id).started_as == plain.name


def test_a_plain_child_is_listed_under_its_own_name(rig):
    t = make_tasks(rig)
    parent = rig.task(lambda ctx, n: [ctx.call("a", t.add.s(n, y=2)), ctx.call("b", t.who.s())])
    for n in range(3):
        rig.run(parent, n)

    newest, second = executions.list(task=t.add, limit=2)
    [oldest] = executions.list(task="replace.add", status="completed", before=second.id)

    assert (newest.task, newest.args, newest.kwargs) == ("replace.add", [2], {"y": 2})
    assert (second.result, oldest.result) == (3, 2)


@pytest.mark.parametrize("in_group", [False, True])
def test_an_ignored_task_stops_the_chain_or_chord(t, in_group):
    @t.rig.app.task(shared=False)
    def skip():
        raise Ignore

    head = group(t.add.s(1, 1), skip.s()) if in_group else skip.s()
    result = t.replacing(head | t.note.s()).apply_async(link=t.note.s())
    t.rig.drain()

    assert (t.rig.get(result).status, t.heard) == ("completed", [])


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda self, ctx: self.replace(self), UsageError, "takes a signature"),
        (lambda self, ctx: self.replace(chain()), ImproperlyConfigured, "empty chain"),
        (lambda self, ctx: self.replace(self.s(1, 2)), TypeError, "positional"),
        (lambda self, ctx: ctx.step("s", self.replace, self.s()), UsageError, "the step 's'"),
        (lambda self, ctx: self.add_to_chord(self.s()), ValueError, "in no chord"),
    ],
)
def test_a_mistake_fails_the_task_by_name(memory_rig, body, error, words):
    result = memory_rig.run(memory_rig.task(body, bind=True))

    with pytest.raises(error, match=words):
        result.get(timeout=5)
