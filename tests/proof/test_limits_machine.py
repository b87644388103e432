"""Any order of operations admits those whom the model admits, and wakes them and no others."""

import contextlib
import itertools
import os
import random
from unittest import mock

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db.urls import MEMORY
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.limits.upkeep import renumber
from celery_durable.backends.restarts import retry_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Deadline
from celery_durable.core.engine.permits import drop_unwanted
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.keys import TASK_KEY
from celery_durable.core.policy import Policy
from celery_durable.core.records import NextRun, Park, Terms
from celery_durable.core.states import Holder, Status
from tests.proof.limits_model import Model, Run
from tests.proof.world import empty, rows
from tests.support import driver, permits
from tests.support.books import check_books, rows_left
from tests.support.driver import HOUR

TERMS = {
    "one": Terms(1, None, None),
    "two": Terms(2, None, None),
    "tenant": Terms(1, None, None),
    "rate": Terms(None, 2, int(1.5 * HOUR)),
    "both": Terms(1, 2, int(2.5 * HOUR)),
}
ONE, TWO, RATE, BOTH = (("one", None), ("two", None), ("rate", None), ("both", None))
A, B, RATE_OF_A = ("tenant", "a"), ("tenant", "b"), ("rate", "a")
#: Few enough that lines form, and overlapping in each way that the store tells apart.
LISTS = [
    *[(ONE,), (RATE,), (A,), (BOTH,), (ONE, A), (ONE, B), (TWO, A), (TWO, B), (A, B)],
    *[(ONE, TWO), (ONE, RATE, A), (ONE, RATE, B), (RATE, BOTH), (TWO, A, RATE_OF_A)],
]

picks, flags, holders = range(420), [False, True], [Holder.STEP, Holder.BLOCK]
#: Whether the process dies just after its commit.
deaths = [False, False, False, True]
RULES = []


def rule(weight, when=None, **choices):
    """Hypothesis cannot weigh its rules, and without that a line seldom gets to move."""

    def register(method):
        RULES.append((method, weight, when, choices))
        return method

    return register


def choose(options, pick):
    options = list(options)
    return options[pick % len(options)]


class LimitsMachine:
    def __init__(self, store):
        empty(store)
        self.store, self.model = store, Model()
        self.published = []
        store.publish = self.published.extend
        self.terms = dict(TERMS)
        self.held, self.stale = {}, []
        #: The permits that each claim has taken, and the ticket that it was last refused.
        self.taken, self.refused = {}, {}
        self.numbers = itertools.count()
        self.story = []

    def demands(self, limits):
        return sorted(permits.demand(name, *self.terms[name], value) for name, value in limits)

    def stored_tickets(self):
        ticket = schema.tickets.c
        found = rows(self.store, sa.select(ticket.execution_id, ticket.key, ticket.status))
        return {(run_id, key): status for run_id, key, status in set(map(tuple, found))}

    def serve(self):
        if self.model.is_behind:
            self.model.follow(self.stored_tickets())
        else:
            self.model.serve()

    @contextlib.contextmanager
    def dying(self, dies):
        """Its hints are not lost, so that wake-ups can still be counted."""

        def only_publish(post_commit, deferred):
            self.published.extend(post_commit.hints.values())

        self.model.is_behind |= dies
        with mock.patch.object(
            self.store, "follow_up", only_publish if dies else self.store.follow_up
        ):
            yield

    def release(self, run, status, hours=None):
        run.status, run.due = status, hours and self.model.now + hours
        self.stale.append(self.held.pop(run.id))

    def running(self):
        return [self.model.runs[run_id] for run_id in self.held]

    def working(self):
        return [run for run in self.running() if not run.is_cancelled]

    def in_line(self):
        return [run for run in self.working() if self.refused[run.id]]

    def permits_in_hand(self):
        return [(run, key) for run in self.running() for key in self.taken[run.id]]

    def claimable(self):
        return [
            run
            for run in self.model.runs.values()
            if run.status == "pending" or (run.due is not None and run.due <= self.model.now)
        ]

    def live(self):
        return [run for run in self.model.runs.values() if not run.has_ended]

    def ended(self):
        return [run for run in self.model.runs.values() if run.has_ended]

    def play(self, chance, steps):
        self.lists = chance.sample(LISTS, chance.randint(2, 5))
        for _ in range(steps):
            possible = [each for each in RULES if each[2] is None or each[2](self)]
            [(method, _, _, choices)] = chance.choices(possible, [each[1] for each in possible])
            arguments = {name: chance.choice(options) for name, options in choices.items()}
            self.story.append(f"{method.__name__}({arguments})")
            method(self, **arguments)
            self.check_the_store_agrees_with_the_model()
        self.end_everything()

    @rule(2, which=picks, dies=deaths)
    def start_a_limited_task(self, which, dies, run_id=None):
        run = Run(run_id or f"run-{next(self.numbers):03}", choose(self.lists, which), "queued")
        self.model.runs[run.id] = run
        self.model.unqueued[run.id] = demands = self.demands(run.limits)
        with self.dying(dies):
            permits.queue(self.store, *demands, execution_id=run.id)
        if not dies:
            self.model.review(run)
        self.serve()

    @rule(8, which=picks, holder=holders, parks=flags)
    def arrive(self, which, holder, parks):
        run = Run(driver.start(self.store, f"run-{next(self.numbers):03}"), ())
        self.model.runs[run.id] = run
        self.resume(run)
        if not self.ask(run, "first", holder, choose(self.lists, which)) and parks:
            self.wait_in_line(run, None)

    @rule(10, claimable, pick=picks)
    def claim(self, pick):
        self.resume(choose(self.claimable(), pick))

    def resume(self, run):
        """As a pass does, it asks for its task's limits, and then for what it had asked before."""
        if (claim := driver.claim(self.store, run.id)) is None:
            assert run.status == "running"  # A write has renewed its lease.
            return
        if run.id in self.held:
            self.stale.append(self.held[run.id])
        self.held[run.id] = claim
        self.taken[run.id], self.refused[run.id] = [], None
        run.status, run.due = "running", self.model.now + 1
        if run.is_cancelled:
            self.finish(run, dies=False)
        elif run.limits and not self.ask(run, TASK_KEY, Holder.TASK, run.limits):
            self.release(run, "queued")
        else:
            for each in self.model.tickets_of(run):
                if each.key != TASK_KEY and not self.ask(run, each.key, each.holder, each.limits):
                    break

    def ask(self, run, key, holder, limits):
        demands = self.demands(limits)
        is_taken = self.store.take(self.held[run.id], key, holder, demands)
        ticket = self.model.join(run, key, holder, limits, demands)
        self.serve()
        assert is_taken == self.model.use(ticket)
        self.taken[run.id] += [key] if is_taken and key != TASK_KEY else []
        self.refused[run.id] = None if is_taken else ticket
        return is_taken

    @rule(3, working, pick=picks, which=picks, holder=holders)
    def take(self, pick, which, holder):
        run = choose(self.working(), pick)
        if ticket := self.refused[run.id]:
            self.ask(run, ticket.key, ticket.holder, ticket.limits)
        else:
            self.ask(run, f"key-{next(self.numbers)}", holder, choose(self.lists, which))

    @rule(6, in_line, pick=picks, timeout=[None, 1])
    def park(self, pick, timeout):
        self.wait_in_line(choose(self.in_line(), pick), timeout)

    def wait_in_line(self, run, hours):
        ticket = self.refused[run.id]
        self.tidy_up(run, ticket.key)
        until = hours and Deadline(after=HOUR // 2)
        park = Park(Status.WAITING, until=until, ticket=ticket.key)
        assert self.store.park(self.held[run.id], park) == (ticket.status == "waiting")
        if ticket.status == "waiting":
            self.release(run, "waiting", hours)

    def tidy_up(self, run, awaited):
        """Before a park, only permits that last across waits are kept."""
        known = self.store.tickets(self.held[run.id])
        drop_unwanted(self.store, self.held[run.id], [] if awaited is None else [awaited])
        self.model.drop(run, lambda each: each.key not in known)
        assert all(
            each.key == awaited or (each.holder != Holder.STEP and each.status == "held")
            for each in self.model.tickets_of(run)
        )
        self.taken[run.id] = [key for key in self.taken[run.id] if key in known]
        self.serve()

    @rule(1, working, pick=picks)
    def sleep(self, pick):
        run = choose(self.working(), pick)
        self.tidy_up(run, None)
        park = Park(Status.SLEEPING, until=Deadline(after=HOUR // 2))
        assert self.store.park(self.held[run.id], park)
        self.release(run, "sleeping", 1)

    @rule(1, in_line, pick=picks)
    def time_out(self, pick):
        run = choose(self.in_line(), pick)
        ticket, self.refused[run.id] = self.refused[run.id], None
        self.store.give_back(self.held[run.id], [ticket.key])
        self.model.drop(run, lambda each: each is ticket)
        self.serve()

    @rule(10, permits_in_hand, pick=picks, dies=deaths)
    def free(self, pick, dies):
        run, key = choose(self.permits_in_hand(), pick)
        with self.dying(dies):
            if self.model.ticket(run, key).holder == Holder.STEP:
                self.store.record(self.held[run.id], driver.step(key))
            else:
                self.store.give_back(self.held[run.id], [key])
        self.taken[run.id].remove(key)
        self.model.drop(run, lambda each: each.key == key)
        self.serve()

    @rule(1, working, pick=picks)
    def continue_as_new(self, pick):
        run = choose(self.working(), pick)
        assert self.store.continue_as_new(
            self.held[run.id], NextRun("[]", "{}", Deadline()), set(), {}
        )
        self.release(run, "pending")
        self.model.wake(run)
        self.model.drop(run, lambda each: each.key != TASK_KEY)
        self.serve()

    @rule(3, running, pick=picks, dies=deaths)
    def end(self, pick, dies):
        self.finish(choose(self.running(), pick), dies)

    def finish(self, run, dies):
        claim, status = self.held[run.id], "cancelled" if run.is_cancelled else "failed"
        self.store.mark_failing(claim, '"boom"', ())
        with self.dying(dies):
            assert self.store.finish(claim, Status(status), None, True)
        # It keeps its claim in order to report, so that is no stale one.
        run.status, run.due = status, None
        del self.held[run.id]
        self.model.drop(run)  # In that transaction, unlike a cancel's.
        self.after_the_end(run, dies)

    def after_the_end(self, run, dies):
        self.model.unqueued.pop(run.id, None)
        if not dies:
            self.model.review(run)
        self.serve()

    @rule(2, live, pick=picks, dies=deaths)
    def cancel(self, pick, dies):
        run = choose(self.live(), pick)
        with self.dying(dies):
            cancel_execution(self.store, run.id, None)
        run.is_cancelled = True
        if run.status != "running":
            self.model.wake(run)  # To report its end.
            run.status = "cancelled"
            self.after_the_end(run, dies)

    @rule(1, ended, pick=picks)
    def retry(self, pick):
        run = choose(self.ended(), pick)
        retry_execution(self.store, run.id)
        run.is_cancelled = False
        self.model.wake(run)

    @rule(1, ended, pick=picks, which=picks)
    def prune_and_use_the_id_again(self, pick, which):
        run = choose(self.ended(), pick)
        permits.remove(self.store, run.id)
        self.model.drop(run)
        self.start_a_limited_task(which, dies=False, run_id=run.id)

    @rule(3, is_swept=[True, True, False])
    def let_an_hour_pass_and_every_lease_lapse(self, is_swept):
        self.store.skew += HOUR
        self.model.now += 1
        self.model.is_behind |= not is_swept
        if is_swept:
            self.sweep()

    @rule(3)
    def sweep(self):
        permits.sweep_limits(self.store)
        for run in sorted(self.model.runs.values(), key=lambda run: run.id):
            self.model.review(run)
        self.serve()
        self.model.is_behind = False
        assert not list(filter(self.model.fits, self.model.waiters()))

    @rule(1, name=list(TERMS), number=[1, 2, 3], is_noticed=flags)
    def deploy_new_numbers(self, name, number, is_noticed):
        """Until the sweeper has noticed, only those who ask bring them."""
        self.sweep()
        concurrency, rate, period = TERMS[name]
        self.terms[name] = Terms(concurrency and number, rate and number, period)
        if is_noticed:
            while renumber(self.store, self.terms):
                pass
            self.model.renumber(self.demands({*itertools.chain(*LISTS)}))
            self.serve()

    @rule(1, lambda self: self.stale, pick=picks, which=picks)
    def use_a_lost_claim(self, pick, which):
        claim, demands = choose(self.stale, pick), self.demands(choose(self.lists, which))
        for key in list(claim.tickets or ()):
            with pytest.raises(ClaimLost):
                self.store.record(claim, driver.step(key))
            with pytest.raises(ClaimLost):
                self.store.give_back(claim, [key])
        with pytest.raises(ClaimLost):
            self.store.take(claim, "late", Holder.STEP, demands)
        # It may have brought new numbers, as any worker may.
        self.model.is_behind |= any(self.model.terms.get(d.gate) != d.terms for d in demands)
        self.model.renumber(demands)

    def check_the_store_agrees_with_the_model(self):
        model, run = self.model, schema.executions.c
        assert self.stored_tickets() == {(t.run.id, t.key): t.status for t in model.tickets}
        stored = rows(self.store, sa.select(run.id, run.status, run.run_at))
        assert {
            run_id: "queued" if (status, run_at) == ("pending", None) else status
            for run_id, status, run_at in stored
        } == {each.id: each.status for each in model.runs.values()}
        assert sorted(hint.id for hint in self.published) == sorted(model.woken)
        check_books(self.store, settled=not model.is_behind)

    def end_everything(self):
        for run in self.running():
            self.finish(run, dies=False)
        while self.live():
            self.cancel(0, dies=False)
        self.store.skew += 3 * HOUR
        permits.sweep_limits(self.store)
        assert rows_left(self.store) == {}


@pytest.fixture
def store(database_url, monkeypatch):
    with contextlib.closing(SqlStore(database_url, Policy(lease=1800), print)) as store:
        if database_url == MEMORY:  # So that all within an hour happens in one tick of the clock.
            monkeypatch.setattr(type(store.dialect), "clock", str(10**15))
        yield store


def test_limits_admit_as_the_model_does(store):
    plays = 30 if store.connections.url == MEMORY else 2
    is_long = os.environ.get("HYPOTHESIS_PROFILE") == "long"
    for seed in random.sample(range(10**9), 40 * plays) if is_long else range(plays):
        machine = LimitsMachine(store)
        try:
            machine.play(random.Random(seed), steps=80)
        except Exception as error:
            raise AssertionError("\n".join([f"With seed {seed}:", *machine.story])) from error
