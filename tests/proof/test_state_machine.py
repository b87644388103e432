"""Any order of operations leaves the store as it leaves the model."""

import contextlib
import itertools

import pytest
import sqlalchemy as sa
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from celery_durable.backends import schema
from celery_durable.backends.executions.endings import cancel_execution, mark_reported
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.restarts import retry_execution
from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.backends.waits.triggers import Trigger, write_triggers
from celery_durable.core.durations import Deadline
from celery_durable.core.events import child_event
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.interrupts import ClaimLost, Unwind
from celery_durable.core.keys import derive
from celery_durable.core.policy import Policy
from celery_durable.core.records import Group, Interest, NextRun, Park, Record, Start
from celery_durable.core.states import Kind, Status, StepStatus
from tests.proof.model import LEASE, TRIGGER, Model
from tests.proof.world import empty, rows
from tests.support import driver
from tests.support.driver import HOUR

ids = st.sampled_from("abc")
names = st.sampled_from(["paid", "paid", "shipped"])
colours = st.sampled_from(["red", "blue"])
timeouts = st.sampled_from([1.5, None, 0.5, 0])
picks = st.integers(0, 5)
kinds = st.sampled_from([Kind.EVENT, Kind.STREAM, Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON])


def choose(options, pick):
    options = list(options)
    return options[pick % len(options)]


class StoreMachine(RuleBasedStateMachine):
    def __init__(self, store):
        super().__init__()
        empty(store)
        self.store, self.model = store, Model()
        self.published = []
        store.publish = self.published.extend
        self.held, self.stale = {}, []
        #: The records as each claim's pass last saw them, which may be out of date.
        self.seen = {}
        self.numbers = itertools.count(1)
        name, colour, _ = TRIGGER
        wanted = Filter.parse({"colour": colour}).text
        write_triggers(store, [Trigger("triggered", name, wanted, "{}", "{}")])

    def draft(self, kind, status=StepStatus.WAITING, **fields):
        number = next(self.numbers)
        return Record(f"{kind}-{number}", kind, status, number, **fields)

    def holder(self, pick):
        claim = choose(self.held.values(), pick)
        return claim, self.model.runs[claim.id]

    def release(self, run, parked, expected):
        assert parked == expected
        if parked:
            self.stale.append(self.held.pop(run.id))

    def open_waits(self, kinds=(Kind.EVENT, Kind.TURN, Kind.CHILD)):
        return [
            (self.model.runs[run_id], key)
            for run_id in self.held
            for key, record in self.seen[run_id].items()
            if record.status == "waiting" and record.kind in kinds
        ]

    def open_streams(self):
        return self.open_waits([Kind.STREAM])

    def open_handles(self):
        return self.open_waits([Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON, Kind.CHILD])

    def turns_read(self, run, key):
        seen = self.seen[run.id]
        turn = seen[key].spent
        while (record := seen.get(derive(key, turn + 1))) and record.status != "waiting":
            turn += 1
        return turn

    @initialize(parked_on=picks)
    def begin_with_one_running_and_one_parked(self, parked_on):
        for pick, run_id in enumerate("ab"):
            self.start(run_id)
            self.claim(pick)
            self.subscribe(pick, Kind.EVENT, "paid", None)
            self.subscribe(pick, Kind.EVENT, "shipped", None)
            self.subscribe(pick, Kind.STREAM, "paid", None)
        self.park(parked_on)

    @rule(run_id=ids)
    def start(self, run_id):
        created = store_starts(self.store, [Start(run_id, "task", "[]", "same")], hint=False)
        assert created == [self.model.start(run_id)]

    @rule(pick=picks)
    def claim(self, pick):
        run = choose(self.model.runs.values(), pick)
        claim = driver.claim(self.store, run.id)
        assert (claim is not None) == self.model.claim(run)
        if claim is None:
            return
        if run.id in self.held:
            self.stale.append(self.held.pop(run.id))
        if run.ended:
            mark_reported(self.store, claim)
        elif claim.ending:
            self.end(claim)
        else:
            self.held[run.id] = claim
            self.seen[run.id] = {record.key: record for record in self.store.history(claim)}

    @precondition(lambda self: self.held)
    @rule(pick=picks, kind=kinds, name=names, colour=st.none() | colours)
    def subscribe(self, pick, kind, name, colour):
        (claim, run), record = self.holder(pick), self.draft(kind)
        if self.opens(claim, record, Interest(name, Filter.parse(colour and {"colour": colour}))):
            self.model.subscribe(run, record.key, kind, name, colour)

    @precondition(lambda self: self.held and len(self.model.runs) < 6)
    @rule(pick=picks)
    def start_a_child(self, pick):
        (claim, run), record = self.holder(pick), self.draft(Kind.CHILD)
        child = Start(record.key, "task", "[]", "same", parent_id=run.id)
        interest = Interest(child_event(child.id), Filter.parse(None), addressed_only=True)
        if self.opens(claim, record, interest, child):
            self.model.start_child(run, record.key, child.id)

    def opens(self, claim, record, *what):
        if self.model.runs[claim.id].cancelling:
            with pytest.raises(Unwind):
                self.store.subscribe(claim, record, *what)
            return False
        self.seen[claim.id][record.key] = self.store.subscribe(claim, record, *what)
        return True

    @precondition(open_handles)
    @rule(pick=picks)
    def close(self, pick):
        run, key = choose(self.open_handles(), pick)
        seen = self.seen[run.id]
        seen[key] = self.store.close_wait(self.held[run.id], seen[key])
        self.model.close(run, key)

    @precondition(lambda self: self.held)
    @rule(pick=picks, kind=st.sampled_from([Kind.STEP, Kind.PATCH]))
    def record_an_undoable_step_or_a_patch(self, pick, kind):
        claim, run = self.holder(pick)
        record = self.draft(kind, StepStatus.COMPLETED, result="1", undoable=kind == Kind.STEP)
        self.store.record(claim, record)
        self.model.record(run, record.key, "undoable" if record.undoable else kind)

    @precondition(lambda self: self.held)
    @rule(pick=picks)
    def fail_a_step_and_back_off(self, pick):
        (claim, run), record = self.holder(pick), self.draft(Kind.STEP, StepStatus.RETRYING)
        self.store.record(claim, record)
        self.model.record(run, record.key, Kind.STEP, "retrying")
        park = Park(Status.RETRYING, until=Deadline(after=int(1.5 * HOUR)))
        self.release(run, self.store.park(claim, park), self.model.back_off(run, 1.5))

    @precondition(open_streams)
    @rule(pick=picks, timeout=timeouts)
    def take_a_turn(self, pick, timeout):
        run, stream = choose(self.open_streams(), pick)
        seen, key = self.seen[run.id], derive(stream, self.turns_read(run, stream) + 1)
        seen.setdefault(key, Record(key, Kind.TURN, StepStatus.WAITING, seen[stream].position))
        self.look_at(run, key, timeout)

    @precondition(open_waits)
    @rule(pick=picks, timeout=timeouts)
    def poll(self, pick, timeout):
        self.look_at(*choose(self.open_waits(), pick), timeout)

    def look_at(self, run, key, timeout):
        seen = self.seen[run.id]
        deadline = None if timeout is None else Deadline(after=int(timeout * HOUR))
        seen[key] = self.store.poll(self.held[run.id], seen[key], deadline)
        self.model.poll(run, key, timeout)
        assert seen[key].status == run.waits[key].status

    @precondition(open_waits)
    @rule(pick=picks)
    def park(self, pick):
        run, key = choose(self.open_waits(), pick)
        parked = driver.park_on(self.store, self.held[run.id], self.seen[run.id][key])
        self.release(run, parked, self.model.park(run, key))

    @precondition(open_waits)
    @rule(pick=picks, every=st.booleans())
    def park_on_a_group(self, pick, every):
        run, _ = choose(self.open_waits(), pick)
        members = [key for owner, key in self.open_waits() if owner is run][-2:]
        key = self.draft(Kind.ALL if every else Kind.ANY).key
        park = Park(Status.WAITING, key, group=Group(members, every))
        parked = self.store.park(self.held[run.id], park)
        self.release(run, parked, self.model.park(run, key, (members, every)))

    @precondition(lambda self: self.held)
    @rule(pick=picks, name=names, colour=colours, to=st.none() | ids)
    def send_from_a_pass(self, pick, name, colour, to):
        (claim, run), event = self.holder(pick), self.model.send(name, colour, to)
        record = self.draft(Kind.SEND, StepStatus.COMPLETED, result="null")
        envelope = driver.envelope(name, {"colour": colour}, to, event.id)
        self.store.record_and_send(claim, record, envelope)
        self.model.record(run, record.key, Kind.SEND)
        self.model.dispatch()

    @precondition(lambda self: self.held and len(self.model.events) > 1)
    @rule(pick=picks)
    def continue_as_new(self, pick):
        claim, run = self.holder(pick)
        seen = self.seen[run.id]
        for key in run.lasting()[1:]:  # Several would have no order among them.
            seen[key] = self.store.close_wait(claim, seen[key])
            self.model.close(run, key)
        read = {key for key, record in seen.items() if record.status != "waiting"}
        turns = {key: self.turns_read(run, key) for key in run.lasting()}
        renewed = self.store.continue_as_new(claim, NextRun("[]", "{}", Deadline()), read, turns)
        self.release(run, renewed, self.model.continue_as_new(run, read, turns))

    def retriable(self):
        return [run for run in self.model.runs.values() if run.status == "cancelled" and run.waits]

    @precondition(retriable)
    @rule(pick=picks)
    def retry_from_the_first_step(self, pick):
        run = choose(self.retriable(), pick)
        first = min(steps_of(self.store, run.id), key=lambda row: (row.position, row.key))
        retry_execution(self.store, run.id, first.key)
        self.model.retry_from_the_first_step(run)

    @rule(name=names, colour=colours, to=st.none() | ids, at_once=st.booleans())
    def send(self, name, colour, to, at_once):
        event = self.model.send(name, colour, to)
        driver.put(self.store, name, {"colour": colour}, to, event.id)
        if at_once:
            self.dispatch()

    @precondition(lambda self: any(event.pending for event in self.model.events))
    @rule()
    def dispatch(self):
        dispatch_batch(self.store)
        self.model.dispatch()

    @rule()
    def let_an_hour_pass_and_every_lease_lapse(self):
        self.store.skew += HOUR
        self.model.now += 1
        assert set(driver.sweep(self.store)) - self.triggered() == self.model.due()

    @precondition(lambda self: self.stale)
    @rule(pick=picks)
    def write_with_a_lost_claim(self, pick):
        claim = choose(self.stale, pick)
        with pytest.raises(ClaimLost):
            self.store.record(claim, driver.step("late"))
        with pytest.raises(ClaimLost):
            driver.subscribe(self.store, claim, "late")
        with pytest.raises(ClaimLost):
            self.store.finish(claim, Status.COMPLETED, "1", True)

    # Not too early, or most of an example would be spent on executions that have ended.
    @precondition(lambda self: len(self.model.events) > 1)
    @rule(pick=picks)
    def cancel(self, pick):
        run = choose(self.model.runs.values(), pick)
        assert cancel_execution(self.store, run.id, None) == self.model.cancel(run)

    @precondition(lambda self: self.held and len(self.model.events) > 3)
    @rule(pick=picks)
    def finish(self, pick):
        self.end(self.held.pop(choose(self.held, pick)))

    def end(self, claim):
        run = self.model.runs[claim.id]
        assert self.store.finish(claim, Status.COMPLETED, "1", True) != run.cancelling
        if run.cancelling:
            assert self.store.finish(claim, Status.CANCELLED, None, True)
        mark_reported(self.store, claim)
        self.model.finish(run)
        self.stale.append(claim)

    def select(self, table, *columns):
        return set(map(tuple, rows(self.store, sa.select(*(table.c[name] for name in columns)))))

    def triggered(self):
        found = self.select(schema.executions, "id", "task")
        return {run_id for run_id, task in found if task == "triggered"}

    @invariant()
    def the_store_agrees_with_the_model(self):
        runs = self.model.runs.values()
        waits = [(run, key, wait) for run in runs for key, wait in run.waits.items()]
        triggered = self.triggered()
        assert len(triggered) == self.model.triggered
        assert self.select(schema.executions, "id", "status", "awaiting") == {
            *((run.id, run.status, run.parked_on) for run in runs),
            *((run_id, "pending", None) for run_id in triggered),
        }
        assert self.select(schema.steps, "execution_id", "key", "status", "event_id") == {
            (run.id, key, wait.status, wait.event) for run, key, wait in waits
        }
        assert self.select(schema.subscriptions, "execution_id", "key") == {
            (run.id, key)
            for run, key, wait in waits
            if wait.status == "waiting" and wait.kind not in ("turn", "child") and not run.ended
        }
        assert sorted(hint.id for hint in self.published) == sorted(
            [*self.model.hinted, *triggered]
        )


@pytest.fixture
def store(database_url):
    with contextlib.closing(SqlStore(database_url, Policy(lease=LEASE * 3600), print)) as store:
        yield store


@pytest.mark.hypothesis
def test_the_store_behaves_as_the_model_does(store):
    # An example here is dozens of transactions, so it takes a share of the profile's number.
    share = settings(max_examples=settings().max_examples // 5, stateful_step_count=40)
    run_state_machine_as_test(lambda: StoreMachine(store), settings=share)


SEND_UNDISPATCHED = ("send", "paid", "red", None, False)
CANCEL_ON = ("subscribe", 0, Kind.CANCEL_ON, "paid", None)
#: Orders that the quick profile is too short to find. Each begins with "a" parked and "b" running.
RARE_ORDERS = {
    "one event wakes and cancels": [CANCEL_ON, ("park", 0), SEND_UNDISPATCHED, ("dispatch",)],
    "a cancel_on closes ahead of the dispatcher": [CANCEL_ON, SEND_UNDISPATCHED, ("close", 3)],
    "it continues as new ahead of the dispatcher": [
        SEND_UNDISPATCHED,
        ("continue_as_new", 0),
        ("dispatch",),
    ],
    "a cancel passes through an ended child": [
        ("start_a_child", 0),
        ("claim", 2),
        ("start_a_child", 1),
        ("finish", 1),
        ("cancel", 1),
    ],
    "a stream in a group gets two events": [
        ("take_a_turn", 0, None),
        ("park_on_a_group", 0, True),
        *[SEND_UNDISPATCHED] * 2,
        ("dispatch",),
    ],
    "a start over cancels a child that was retried by hand": [
        ("start_a_child", 0),
        ("claim", 2),
        ("fail_a_step_and_back_off", 1),
        ("fail_a_step_and_back_off", 0),
        ("cancel", 1),
        ("retry_from_the_first_step", 1),
        ("retry_from_the_first_step", 0),
    ],
    "a cancelled one starts over": [("cancel", 0), ("retry_from_the_first_step", 0), ("claim", 0)],
}


@pytest.mark.parametrize("order", RARE_ORDERS)
def test_it_does_so_in_rare_orders_too(store, order):
    machine = StoreMachine(store)
    machine.begin_with_one_running_and_one_parked(0)
    for name, *arguments in RARE_ORDERS[order]:
        getattr(machine, name)(*arguments)
        machine.the_store_agrees_with_the_model()
