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
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Deadline
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.policy import Policy
from celery_durable.core.records import Start
from celery_durable.core.states import Status
from tests.proof.model import LEASE, Model
from tests.proof.world import empty, rows
from tests.support import driver
from tests.support.driver import HOUR

ids = st.sampled_from("abc")
names = st.sampled_from(["paid", "paid", "shipped"])
colours = st.sampled_from(["red", "blue"])
timeouts = st.sampled_from([1.5, None, 0.5, 0])
picks = st.integers(0, 5)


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
        self.keys = (f"wait-{number}" for number in itertools.count())

    def open_waits(self):
        return [
            (self.model.runs[run_id], key)
            for run_id in self.held
            for key, record in self.seen[run_id].items()
            if record.status == "waiting"
        ]

    @initialize(parked_on=picks)
    def begin_with_one_running_and_one_parked(self, parked_on):
        for pick, run_id in enumerate("ab"):
            self.start(run_id)
            self.claim(pick)
            self.subscribe(pick, "paid", None)
            self.subscribe(pick, "shipped", None)
        self.park(parked_on)

    @rule(run_id=ids)
    def start(self, run_id):
        assert self.store.start(Start(run_id, "task", "[]", "same")) == self.model.start(run_id)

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
            self.store.mark_reported(claim)
        elif claim.ending:
            self.end(claim)
        else:
            self.held[run.id] = claim
            self.seen[run.id] = {record.key: record for record in self.store.history(claim)}

    @precondition(lambda self: self.held)
    @rule(pick=picks, name=names, colour=st.none() | colours)
    def subscribe(self, pick, name, colour):
        claim, key = choose(self.held.values(), pick), next(self.keys)
        wanted = colour and {"colour": colour}
        self.seen[claim.id][key] = driver.subscribe(self.store, claim, key, name, wanted)
        self.model.subscribe(self.model.runs[claim.id], key, name, colour)

    @precondition(open_waits)
    @rule(pick=picks, timeout=timeouts)
    def poll(self, pick, timeout):
        run, key = choose(self.open_waits(), pick)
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
        assert parked == self.model.park(run, key)
        if parked:
            self.stale.append(self.held.pop(run.id))

    @rule(name=names, colour=colours, to=st.none() | ids, at_once=st.booleans())
    def send(self, name, colour, to, at_once):
        event = self.model.send(name, colour, to)
        driver.put(self.store, name, {"colour": colour}, to, str(event.number))
        if at_once:
            self.dispatch()

    @precondition(lambda self: any(event.pending for event in self.model.events))
    @rule()
    def dispatch(self):
        self.store.dispatch_batch()
        self.model.dispatch()

    @rule()
    def let_an_hour_pass_and_every_lease_lapse(self):
        self.store.skew += HOUR
        self.model.now += 1
        assert set(driver.sweep(self.store)) == self.model.due()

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
        assert self.store.cancel(run.id, None) == self.model.cancel(run)

    @precondition(lambda self: self.held and len(self.model.events) > 3)
    @rule(pick=picks)
    def finish(self, pick):
        self.end(self.held.pop(choose(self.held, pick)))

    def end(self, claim):
        run = self.model.runs[claim.id]
        assert self.store.finish(claim, Status.COMPLETED, "1", True) != run.cancelling
        if run.cancelling:
            assert self.store.finish(claim, Status.CANCELLED, None, True)
        self.store.mark_reported(claim)
        self.model.finish(run)
        self.stale.append(claim)

    def select(self, table, *columns):
        return set(map(tuple, rows(self.store, sa.select(*(table.c[name] for name in columns)))))

    @invariant()
    def the_store_agrees_with_the_model(self):
        runs = self.model.runs.values()
        waits = [(run, key, wait) for run in runs for key, wait in run.waits.items()]
        assert self.select(schema.executions, "id", "status", "awaiting") == {
            (run.id, run.status, run.parked_on) for run in runs
        }
        assert self.select(schema.steps, "execution_id", "key", "status", "event_id") == {
            (run.id, key, wait.status, None if wait.event is None else str(wait.event))
            for run, key, wait in waits
        }
        assert self.select(schema.subscriptions, "execution_id", "key") == {
            (run.id, key) for run, key, wait in waits if wait.status == "waiting" and not run.ended
        }
        assert sorted(hint.id for hint in self.published) == sorted(self.model.hinted)


@pytest.mark.hypothesis
def test_the_store_behaves_as_the_model_does(database_url):
    # An example here is dozens of transactions, so it takes a share of the profile's number.
    share = settings(max_examples=settings().max_examples // 5, stateful_step_count=40)
    policy = Policy(lease=LEASE * 3600)
    with contextlib.closing(SqlStore(database_url, policy, print)) as store:
        run_state_machine_as_test(lambda: StoreMachine(store), settings=share)
