import json

import pytest

from celery_durable import Unique, executions, send_event, signals
from celery_durable.backends.merges import mail
from celery_durable.backends.retention import prune_in_batches
from tests.support.merging import as_first_release, cart, leftover_rows, results_of, runs_of


@pytest.fixture(params=[mail.FEW, 1], ids=["inbox", "mailbox"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(mail, "FEW", request.param)


def add(rig, task, item, user=1, **options):
    return send_event("add", item, to=task.s(user), app=rig.app, **options)


def never_read(rig, execution_id):
    findings = executions.explain(execution_id, app=rig.app).findings
    kinds = ("never_read", "not_passed_on")
    return [finding.message for finding in findings if finding.kind in kinds]


def test_the_first_event_starts_the_execution_and_later_ones_reach_it(rig):
    task = cart(rig)
    first, other = add(rig, task, "a"), add(rig, task, "other", user=2)
    rig.drain()
    sent = send_event.delay("add", "b", to=task.s(user="1"), app=rig.app)
    rig.drain()
    second = sent.get()
    assert first["execution_id"] == second["execution_id"] != other["execution_id"]
    assert (first["status"], second["status"]) == ("buffered", "delivered")
    assert task.delay(1).id == first["execution_id"]
    assert "execution_id" not in send_event("add", to="nobody", app=rig.app)
    rig.advance("2m")
    assert (results_of(rig, task), leftover_rows(rig)) == ([["a", "b"], ["other"]], {})


def test_every_way_of_sending_takes_a_signature(rig):
    task = cart(rig)
    rig.run(rig.task(lambda ctx: ctx.send_event("send", "add", "ctx", to=task.s(1))))
    produce = rig.task(lambda ctx: "add")
    (produce.s() | rig.app.tasks[send_event.name].s("chained", to=task.s(1))).delay()
    rig.drain()
    as_sent = json.loads(json.dumps(task.s(1)))
    rig.app.send_task(send_event.name, ["add", "bare"], {"to": as_sent})
    rig.drain()
    rig.advance("2m")
    assert results_of(rig, task) == [["ctx", "chained", "bare"]]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("is_dispatched", [True, False])
def test_what_a_stream_left_unread_goes_to_new_executions_in_order(rig, is_dispatched):
    task = cart(rig, most=2)
    for item in range(5):
        (send_event if is_dispatched else send_event.delay)("add", item, to=task.s(1), app=rig.app)
    rig.drain()
    rig.advance("2m")
    assert (results_of(rig, task), leftover_rows(rig)) == ([[0, 1], [2, 3], [4]], {})
    assert [never_read(rig, run.id) for run in runs_of(rig, task)] == [[], [], []]


@pytest.mark.usefixtures("either_way")
def test_the_inbox_and_unread_subscriptions_go_on_but_not_events_for_its_id(rig):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user, note=None):
        wanted, _ = ctx.subscribe("wanted", "add"), ctx.subscribe("spare", "add")
        return note, wanted.wait().payload

    for item in "abc":
        first = send_event("add", item, to=task.s(1, f"for {item}"), app=rig.app)["execution_id"]
    send_event("add", "by id", to=first, app=rig.app)
    rig.drain()
    assert results_of(rig, task) == [(f"for {item}", item) for item in "abc"]


def test_an_event_that_is_passed_on_is_announced_once(memory_rig):
    task, announced = cart(memory_rig, most=1), []

    def note(receipt, **_):
        announced.append(receipt["event_id"])

    signals.event_dispatched.connect(note)
    for item in "abc":
        add(memory_rig, task, item, event_id=item)
    memory_rig.drain()
    assert (results_of(memory_rig, task), announced) == ([["a"], ["b"], ["c"]], list("abc"))


def test_event_id_removes_repeats_across_executions(rig):
    task = cart(rig, most=1)
    first = add(rig, task, "a", event_id="once")
    rig.drain()
    repeat = add(rig, task, "a", event_id="once")
    delayed = send_event.delay("add", "a", to=task.s(1), event_id="once", app=rig.app).get()
    assert repeat == delayed == {**first, "status": "duplicate"}
    assert add(rig, task, "b", user=2, event_id="once")["status"] == "buffered"
    rig.drain()
    assert (results_of(rig, task), leftover_rows(rig)) == ([["a"], ["b"]], {})


def test_repeats_are_known_after_their_execution_is_pruned(rig):
    task = cart(rig, most=1)
    add(rig, task, "a", event_id="once")
    rig.drain()
    rig.skip("2h")
    assert sum(each.executions for each in prune_in_batches(rig.store, 3600, None)) == 1
    assert add(rig, task, "a", event_id="once")["status"] == "duplicate"


def test_one_that_was_started_for_events_and_read_none_keeps_them(rig, caplog):
    task = rig.task(lambda ctx, user: None, merge=Unique(per="user"))
    for item in "ab":
        add(rig, task, item, event_id=item)
    rig.drain()
    [run] = runs_of(rig, task)
    [message] = never_read(rig, run.id)
    assert message.startswith("2 event(s)")
    assert "(id 'a'), stay unread: it was started for them" in message
    assert leftover_rows(rig) == {}
    assert caplog.text.count("read none, so 2 event(s)") == 1


def test_one_that_was_started_by_a_call_passes_them_on_once(memory_rig):
    task = memory_rig.task(lambda ctx, user: None, merge=Unique(per="user"))
    task.delay(1)
    add(memory_rig, task, "a")
    memory_rig.drain()
    assert len(runs_of(memory_rig, task)) == 2


@pytest.mark.parametrize("how", ["fail", "cancel"])
def test_a_failed_or_cancelled_one_keeps_them_for_its_retry(rig, how, caplog):
    def check():
        if how == "fail" and not rig.ran["mended"]:
            raise ValueError("broken")

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        ctx.step("check", check)
        return ctx.wait_for_event("item", "add").payload

    first = add(rig, task, "a", event_id="a")["execution_id"]
    if how == "cancel":
        executions.cancel(first, app=rig.app)
    rig.drain()
    assert len(runs_of(rig, task)) == 1
    assert "(id 'a'), stay unread, and go to no other" in never_read(rig, first)[0]
    assert "1 event(s) that were sent to its signature stay unread" in caplog.text
    rig.effect("mended")
    executions.retry(first, app=rig.app)
    rig.drain()
    assert results_of(rig, task) == ["a"]


def test_events_go_to_the_successor_of_one_that_is_cancelled(rig):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        ctx.options(undo=lambda _: rig.effect("undo")).step("book", int)
        stream = ctx.listen("items", "add")
        return [stream.next().payload, stream.next().payload, ctx.step("n", rig.ran.get, "undo")]

    first = add(rig, task, "a")["execution_id"]
    rig.drain()
    executions.cancel(first, app=rig.app)
    assert first not in {add(rig, task, item)["execution_id"] for item in "bc"}
    rig.drain()
    assert results_of(rig, task) == [["b", "c", 1]]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("last", ["carried", "closed", "reopened"])
def test_nothing_is_lost_across_continue_as_new(rig, last):
    read = []

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user, is_last=False):
        if is_last:
            if last == "reopened":
                ctx.listen("items", "add")
            return
        stream = ctx.listen("items", "add")
        ctx.step("read", read.append, stream.next().payload)
        if last == "closed":
            stream.close()
        ctx.continue_as_new(user, is_last=True)

    for item in range(3):
        add(rig, task, item)
    rig.drain()
    assert (read, leftover_rows(rig)) == ([0, 1, 2], {})


@pytest.mark.parametrize("takes_another_path", [False, True])
def test_a_retry_that_never_comes_to_the_stream_passes_them_on(memory_rig, takes_another_path):
    rig, read = memory_rig, []

    @rig.task(merge=Unique(per="user"), bind=True)
    def task(self, ctx, user):
        if not self.request.retries:
            ctx.step("read", read.append, ctx.listen("items", "add").next().payload)
            raise ctx.retry(countdown=0)
        if takes_another_path:
            ctx.step("instead", int)

    for item in range(2):
        add(rig, task, item)
    rig.drain()
    assert read == [0, 1]


def test_pruning_keeps_what_a_stream_has_not_read(rig):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        item = ctx.listen("items", "add").next().payload
        ctx.sleep("rest", "10d")
        return item

    for item in "ab":
        add(rig, task, item)
    rig.drain()
    rig.skip("9d")
    list(prune_in_batches(rig.store, None, 86400))
    rig.advance("2d")
    rig.advance("11d")
    assert results_of(rig, task) == ["a", "b"]


def test_what_an_everlasting_execution_has_read_is_pruned(memory_rig):
    @memory_rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        ctx.listen("items", "add").next()
        ctx.continue_as_new(user)

    for item in range(3):
        add(memory_rig, task, item)
    memory_rig.advance("2d")
    assert sum(each.events for each in prune_in_batches(memory_rig.store, None, 86400)) == 3


def test_the_inbox_goes_on_if_the_first_release_ends_the_execution(rig):
    task = rig.task(lambda ctx, user: ctx.wait_for_event("item", "add").payload, merge=Unique())
    for item in "ab":
        add(rig, task, item)
    with as_first_release():
        rig.drain()
    assert results_of(rig, task) == ["a"]
    add(rig, task, "c")
    rig.drain()
    assert (results_of(rig, task), leftover_rows(rig)) == (["a", "b", "c"], {})


def test_events_are_passed_on_after_their_signature_has_expired(memory_rig):
    @memory_rig.task(merge=Unique(), expires=60)
    def task(ctx):
        item = ctx.wait_for_event("item", "add").payload
        ctx.sleep("rest", "1h")
        return item

    for item in "ab":
        send_event("add", item, to=task.s(), app=memory_rig.app)
    for _ in range(3):
        memory_rig.drain()
        memory_rig.advance("61m")
    assert results_of(memory_rig, task) == ["a", "b"]


@pytest.mark.parametrize("how", ["continue_as_new", "replace"])
@pytest.mark.parametrize("opener", ["subscribe", "listen"])
def test_what_a_closed_handle_has_not_read_outlasts_a_fresh_start(memory_rig, how, opener):
    rig = memory_rig

    @rig.task
    def reader(ctx):
        return ctx.wait_for_event("item", "add").payload

    @rig.task(merge=Unique(per="user"), bind=True)
    def task(self, ctx, user, is_last=False):
        if is_last:
            return ctx.wait_for_event("item", "add").payload
        getattr(ctx, opener)("unwanted", "add").close()
        if how == "replace":
            raise self.replace(reader.s())
        return ctx.continue_as_new(user, is_last=True)

    first = add(rig, task, "a")["execution_id"]
    rig.drain()
    assert executions.get(first, app=rig.app).result == "a"


def test_a_carried_stream_whose_filter_changes_loses_nothing(rig):
    read = []

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user, wanted=None):
        event = ctx.listen("items", "add", filter=wanted).next()
        ctx.step("read", read.append, event.payload["n"])
        if wanted is None:
            ctx.continue_as_new(user, {"n": event.payload["n"] + 1})

    for n in range(4):
        add(rig, task, {"n": n})
    rig.drain()
    assert (read, leftover_rows(rig)) == ([0, 1, 2, 3], {})


def test_what_a_cancelled_one_had_not_read_is_reported_and_outlasts_from_step(rig, caplog):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        item = ctx.listen("items", "add").next().payload
        ctx.sleep("rest", "1h")
        return item

    first = [add(rig, task, item)["execution_id"] for item in "abc"][-1]
    rig.drain()
    executions.cancel(first, app=rig.app)
    rig.drain()
    is_reported = "2 event(s) that were sent to its signature stay unread" in caplog.text
    executions.retry(first, from_step="items", app=rig.app)
    for _ in range(2):
        rig.drain()
        rig.advance("61m")
    assert (results_of(rig, task), is_reported) == (["b", "c"], True)


@pytest.mark.parametrize("before", [Unique(within="1h"), Unique(replace=True)], ids=repr)
def test_one_that_was_started_under_an_earlier_rule_passes_them_on(memory_rig, before):
    rig = memory_rig
    task = rig.task(lambda ctx, user: ctx.wait_for_event("item", "add").payload, merge=before)
    task.delay(1)
    task.merge = Unique()
    for item in "ab":
        add(rig, task, item)
    rig.drain()
    assert results_of(rig, task) == ["a", "b"]
