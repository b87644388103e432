"""What an app, a base class or a receiver adds to a start is there on every pass."""

import contextlib
from contextvars import ContextVar

import pytest
from celery import Celery, Task, chain, chord, current_task, group, signals
from kombu import Producer

from celery_durable import IdempotencyConflictError, UsageError, executions, send_event
from celery_durable.runtime.client.triggers import save_triggers
from celery_durable.runtime.transport import messages

tenant = ContextVar("tenant", default=None)


@contextlib.contextmanager
def working_for(name):
    token = tenant.set(name)
    try:
        yield
    finally:
        tenant.reset(token)


def active(*_):
    return tenant.get()


def with_tenant(options):
    mine = {"tenant": tenant.get()} if tenant.get() else {}
    return {**options, "headers": {**(options.get("headers") or {}), **mine}}


class TenantBase(Task):
    def apply_async(self, *args, **options):
        return super().apply_async(*args, **with_tenant(options))


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:

        def connect(signal, receiver):
            signal.connect(receiver, weak=False)
            stack.callback(signal.disconnect, receiver)

        yield connect


@pytest.fixture
def rig(memory_rig, connect):
    """Its tasks run for the tenant that their header names."""
    tokens = []

    def enter(task, **_):
        tokens.append(tenant.set((task.request.headers or {}).get("tenant")))

    connect(signals.task_prerun, enter)
    connect(signals.task_postrun, lambda **_: tenant.reset(tokens.pop()))
    return memory_rig


@pytest.fixture
def patch_send_task(monkeypatch):
    def patch(change):
        original = Celery.send_task
        monkeypatch.setattr(
            Celery, "send_task", lambda *args, **options: original(*args, **change(options))
        )

    return patch


@pytest.fixture
def by_receiver(connect):
    connect(
        signals.before_task_publish, lambda headers, **_: headers.update(with_tenant({})["headers"])
    )


@pytest.fixture(params=["send_task", "base", "receiver"])
def base(request, patch_send_task):
    """The base class for the test's tasks, once one of the three ways adds the tenant."""
    if request.param == "send_task":
        patch_send_task(with_tenant)
    elif request.param == "receiver":
        request.getfixturevalue("by_receiver")
    return TenantBase if request.param == "base" else Task


def test_the_start_decides_the_context_of_every_pass(rig, base):
    seen = []

    def look(where):
        seen.append((where, tenant.get()))
        return where

    @rig.task(base=base, bind=True)
    def order(self, ctx, is_first):
        if is_first:
            ctx.wait_for_event("paid", "paid")
            ctx.step("woken", look, "woken")
            ctx.sleep("nap", "1h")
            ctx.step("slept", look, "slept")
            if not self.request.retries:
                raise self.retry(countdown=1, headers={"own": 1})
            ctx.step("retried", look, "retried")
            ctx.continue_as_new(False)
        ctx.options(undo=lambda _: look("undone")).step("continued", look, "continued")
        if len(seen) < 5:
            raise ValueError

    with working_for("acme"):
        result = order.delay(True)
    with working_for("globex"):
        rig.drain()
        send_event("paid", app=rig.app)
        rig.take()  # So it is the sweeper that repeats the wake-up.
        rig.advance("1h")
        rig.advance("1h")
        rig.advance("1s")
        executions.retry(result, from_step="continued", app=rig.app)
        rig.drain()

    places = ["woken", "slept", "retried", "continued", "undone", "continued"]
    assert seen == [(place, "acme") for place in places]


def test_what_a_task_starts_inherits_its_context(rig, base):
    seen = []

    @rig.app.task(base=base, shared=False)
    def plain(where):
        seen.append((where, tenant.get()))

    @rig.task(base=base)
    def durable(ctx, where):
        ctx.sleep("nap", "1h")
        seen.append((where, tenant.get()))

    @rig.task(base=base)
    def parent(ctx):
        ctx.sleep("nap", "1h")
        ctx.start("durable", durable.s("durable child"))
        ctx.call("plain", plain.s("plain child"))
        ctx.step("delay", lambda: durable.delay("step").id)

    with working_for("acme"):
        chain(parent.s().set(link=plain.si("link")), durable.si("chain")).delay()
    with working_for("globex"):
        for _ in range(3):
            rig.advance("1h")

    places = ["chain", "durable child", "link", "plain child", "step"]
    assert sorted(seen) == [(place, "acme") for place in places]


def test_a_replacement_has_the_context_of_the_task_it_replaces(rig, base):
    seen = []

    @rig.app.task(base=base, shared=False)
    def plain(where):
        seen.append((where, tenant.get()))

    @rig.task(base=base, bind=True)
    def durable(self, ctx, where, then=None):
        ctx.sleep("nap", "1h")
        ctx.step("look", plain.run, where)
        if then is not None:
            self.replace(rig.app.signature(then))

    header = [plain.si("plain member"), durable.si("durable member")]
    canvas = chord(header, durable.si("body", plain.si("plain")))
    with working_for("acme"):
        chain(durable.si("first", durable.si("durable", canvas)), plain.si("after")).delay()
    with working_for("globex"):
        for _ in range(5):
            rig.advance("1h")

    places = ["first", "durable", "plain member", "durable member", "body", "plain", "after"]
    assert seen == [(place, "acme") for place in places]


def test_a_canvas_keeps_a_context_that_only_a_base_class_activates(memory_rig):
    class Base(Task):
        def apply_async(self, *args, **options):
            return super().apply_async(*args, **options | {"headers": {"tenant": tenant.get()}})

        def __call__(self, *args, **kwargs):
            with working_for(self.request.headers["tenant"]):
                return super().__call__(*args, **kwargs)

    plain = memory_rig.app.task(active, base=Base, shared=False)
    canvas = group(plain.s(), plain.s() | plain.s())
    order = memory_rig.task(lambda self, ctx: self.replace(canvas), base=Base, bind=True)
    with working_for("acme"):
        result = order.delay()
    memory_rig.drain()
    assert result.get() == ["acme", "acme"]


def test_a_plain_child_finds_its_headers_where_a_worker_would_put_them(rig):
    @rig.app.task(bind=True, shared=False)
    def plain(self):
        return self.request.get("__log__"), self.request.headers["__log__"]

    child = plain.s().set(headers={"__log__": 1})
    assert rig.run(rig.task(lambda ctx: ctx.call("child", child))).get() == [1, 1]


def test_a_child_that_only_other_workers_know_goes_through_the_app(rig, by_receiver):
    unknown = rig.app.signature("elsewhere", queue="far", countdown=0)
    with working_for("acme"):
        rig.task(lambda ctx: ctx.start("child", unknown).id).delay()
    rig.deliver(*rig.take())
    [hint] = rig.take()
    assert (hint.headers["tenant"], hint.delivery_info["routing_key"]) == ("acme", "far")


def test_whoever_wakes_an_execution_adds_nothing_to_it(rig, by_receiver):
    @rig.task
    def order(ctx):
        ctx.wait_for_event("paid", "paid")
        return tenant.get(), current_task.request.get("tenant")

    result = rig.run(order)
    with working_for("globex"):
        send_event("paid", app=rig.app)
    [hint] = rig.take()
    assert "tenant" not in hint.headers
    hint.headers["tenant"] = "globex"  # As the first release would have.
    rig.deliver(hint)
    assert result.get() == [None, None]


def test_a_start_by_the_first_release_keeps_the_headers_of_its_message():
    route = '{"options":{},"headers":{},"request":{}}'
    assert messages.without_strays({"tenant": "acme"}, route) == {"tenant": "acme"}


def test_each_call_has_one_pair_of_signals_even_if_it_is_refused(rig, connect):
    heard = []
    connect(signals.before_task_publish, lambda sender, body, **_: heard.append((sender, body[0])))
    connect(signals.after_task_publish, lambda **_: heard.append("after"))
    plain = rig.app.task(active, name="plain", shared=False)

    @rig.task(name="order")
    def order(ctx, n):
        ctx.call("child", plain.s(n + 1))
        ctx.sleep("nap", "1h")

    result = order.apply_async((1,), task_id="one")
    rig.drain()
    rig.advance("1h")
    with pytest.raises(IdempotencyConflictError):
        order.apply_async((3,), task_id="one")

    assert result.successful()
    assert heard == [("order", (1,)), "after", ("plain", (2,)), "after", ("order", (3,)), "after"]


def test_what_overrides_and_receivers_change_is_stored(rig, connect, patch_send_task):
    def before(body, headers, properties, **_):
        body[1]["user"] = "ann"
        headers.setdefault("headers", {})["inner"] = 1
        properties.update(priority=3, MessageGroupId="acme")

    connect(signals.before_task_publish, before)
    patch_send_task(lambda options: {**options, "queue": "acme", "countdown": 3600})
    result = rig.run(rig.task(lambda ctx, user=None: (user, current_task.request.headers)))
    assert result.state == "PENDING"

    rig.skip("61m")
    rig.sweeper.sweep()
    [hint] = rig.take()
    assert hint.delivery_info["routing_key"] == "acme"
    assert (hint.properties["priority"], hint.properties["MessageGroupId"]) == (3, "acme")
    rig.deliver(hint)
    assert result.get() == ["ann", {"inner": 1}]


@pytest.mark.parametrize("delay", ["DelaySeconds", "delay_seconds"])
def test_of_sqs_properties_only_those_that_can_be_repeated_are(rig, connect, delay):
    def before(properties, **_):
        properties["MessageDeduplicationId"] = "once"

    connect(signals.before_task_publish, before)
    lasting = {"MessageGroupId": "acme", "message_attributes": {"a": {"StringValue": "b"}}}
    rig.task(lambda ctx: ctx.sleep("nap", "10m")).apply_async(**lasting, **{delay: 600})

    for _ in ("start", "wake-up"):
        assert not rig.take()
        rig.skip("11m")
        rig.sweeper.sweep()
        [hint] = rig.take()
        assert lasting.items() <= hint.properties.items()
        assert not {"MessageDeduplicationId", delay} & set(hint.properties)
        rig.deliver(hint)


def test_a_start_uses_neither_celerys_producers_nor_its_result_backend(rig, monkeypatch):
    monkeypatch.setattr(Celery, "producer_pool", property(lambda _: 1 / 0))
    monkeypatch.setattr(type(rig.app.backend), "on_task_call", lambda *_: 1 / 0)
    result = rig.task(lambda ctx: 7).apply_async(countdown=5)
    rig.advance("5s")
    assert result.get() == 7


def test_protocol_1_has_the_context_too(rig, by_receiver, monkeypatch):
    monkeypatch.setattr(rig.app.amqp, "create_task_message", rig.app.amqp.as_task_v1)
    with working_for("acme"):
        result = rig.task(lambda ctx, n: (n, tenant.get())).delay(1)
    rig.drain()
    assert result.get() == [1, "acme"]


def test_an_override_with_its_own_producer_is_refused(rig, patch_send_task):
    producer = Producer(rig.app.connection_for_write())
    patch_send_task(lambda options: {**options, "producer": producer})
    with pytest.raises(UsageError, match="replaced the option `producer`"):
        rig.task(lambda ctx: None).delay()
    assert not rig.queue


def test_what_a_receiver_starts_does_not_take_a_childs_place(rig, connect):
    pay = rig.task(lambda ctx, amount: rig.effect(amount, amount))

    def add_a_fee(body, **_):
        if list(body[0]) == [100]:
            pay.delay(1)

    connect(signals.before_task_publish, add_a_fee)
    parent = rig.run(rig.task(lambda ctx: ctx.call("pay", pay.s(100))))

    assert (rig.get(parent).result, rig.ran) == (100, {100: 1, 1: 1})


def test_a_child_that_its_base_class_holds_back_fails_the_parent(rig):
    class Never(Task):
        def apply_async(self, *args, **options):
            pass

    child = rig.app.task(active, name="child", base=Never, shared=False)
    with pytest.raises(UsageError, match="child was not started"):
        rig.run(rig.task(lambda ctx: ctx.call("child", child.s()))).get()


def test_eager_mode_goes_through_apply_and_sends_no_signal(rig, connect):
    class Base(Task):
        def apply(self, *args, **options):
            return super().apply(*args, **with_tenant(options))

    heard = []
    connect(signals.before_task_publish, lambda sender, **_: heard.append(sender))
    rig.app.conf.task_always_eager = True
    plain = rig.app.task(active, base=Base, shared=False)

    @rig.task(base=Base)
    def order(ctx):
        ctx.wait_for_event("paid", "paid")
        return tenant.get(), ctx.call("child", plain.s())

    started = []
    rig.task(lambda ctx, payload: started.append(tenant.get()), on="paid")
    with working_for("acme"):
        result = order.delay()
    with working_for("globex"):
        send_event.apply_async(["paid"], headers={"tenant": "globex"})
    assert (result.get(), started, heard) == (["acme", "acme"], ["globex"], [])


def test_what_follows_an_event_has_its_senders_context(rig, patch_send_task):
    patch_send_task(with_tenant)
    after = rig.app.task(active, shared=False)
    with working_for("acme"):
        result = chain(send_event.s("paid"), after.si()).delay()
    rig.drain()
    assert result.get() == "acme"


SENDS = {
    "direct": lambda app: send_event("signup", app=app),
    "delay": lambda app: send_event.delay("signup", app=app),
    "send_task": lambda app: app.send_task(send_event.name, ["signup"]),
    "ctx": lambda app: app.tasks["announce"].delay(),
}


@pytest.mark.parametrize("way", SENDS)
def test_a_trigger_has_the_context_of_its_send_whoever_dispatches_it(rig, by_receiver, way):
    seen = []

    @rig.task(on="signup")
    def welcome(ctx, payload):
        ctx.sleep("nap", "1h")
        seen.append(tenant.get())

    rig.task(lambda ctx: ctx.send_event("send", "signup"), name="announce")
    save_triggers(rig.app, rig.store)
    for name in ("acme", None):
        with working_for(name):
            SENDS[way](rig.app)
    if way == "delay":
        rig.take()  # Which leaves them to the sweeper.
    with working_for("globex"):
        for _ in range(3):
            rig.advance("1h")
    assert sorted(seen, key=str) == [None, "acme"]


def test_an_event_is_sent_at_once_though_an_override_holds_it_back(rig, monkeypatch, caplog):
    result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("paid", "paid").payload))
    monkeypatch.setattr(Celery, "send_task", lambda *_, **__: None)
    send_event.delay("paid", 7, app=rig.app)
    rig.drain()
    assert result.get() == 7
    assert "without the headers" in caplog.text


def test_an_event_is_not_lost_to_what_a_receiver_leaves_on_its_request(rig, connect):
    result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("paid", "paid").payload))
    connect(signals.task_prerun, lambda task, **_: task.request.update(session=object()))
    rig.app.send_task(send_event.name, ["paid", 7])
    rig.drain()
    assert result.get() == 7
