"""Any order of merged starts, sends, cancels, rollbacks and runs gives what a plain model gives."""

import contextlib
import functools
import itertools
from dataclasses import dataclass, field

import pytest
import sqlalchemy as sa
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from celery_durable import Batch, Debounce, Unique, executions, send_event, using
from celery_durable.backends.db.urls import MEMORY
from celery_durable.backends.merges import mail
from tests.proof.world import empty
from tests.support.merging import leftover_rows, results_of
from tests.support.rig import RiggedHarness

#: Times are in hours. The timers fall between two, so that real time decides nothing.
SIZE, PERIOD, MAX_WAIT = 3, 1.5, 2.5
values = st.sampled_from("ab")
endings = st.sampled_from([None, None, "commit", "rollback"])


@dataclass
class Run:
    """An execution that has not ended. Its id is None until a caller has been told it."""

    id: str | None
    opened: int
    due: float = 0
    items: list = field(default_factory=list)


class Tasks:
    def __init__(self, rig):
        @rig.task(merge=Batch(SIZE, MAX_WAIT * 3600, per="0"))
        def batch(ctx, items):
            return [item for _, item in items]

        @rig.task(merge=Debounce(PERIOD * 3600, per="value", max_wait=MAX_WAIT * 3600))
        def debounce(ctx, value, item):
            return [item]

        @rig.task(merge=Unique(per="value"))
        def pair(ctx, value):
            stream = ctx.listen("items", "add")
            return [stream.next().payload for _ in range(2)]

        self.batch, self.debounce, self.pair = batch, debounce, pair


class MergingMachine(RuleBasedStateMachine):
    def __init__(self, rig, tasks, engine):
        super().__init__()
        empty(rig.store)
        rig.take()
        self.rig, self.tasks, self.engine = rig, tasks, engine
        self.now, self.items, self.ids = 0, itertools.count(), set()
        #: By kind and value, the run that a start would merge into; and the full batches.
        self.open, self.full = {}, []
        self.results = {kind: [] for kind in vars(tasks)}

    def call(self, kind, value, ending, start):
        """Gives the run that has taken it, or None if it was rolled back."""
        if self.engine is None or ending is None:
            taker = start()
        else:
            with self.engine.connect() as connection, using(connection, app=self.rig.app):
                taker = start()
                getattr(connection, ending)()
            if ending == "rollback":
                return None
        run = self.open.setdefault((kind, value), Run(None, self.now))
        assert taker == run.id or (run.id is None and taker not in self.ids)
        run.id = taker
        self.ids.add(taker)
        return run

    @rule(value=values, ending=endings)
    def add_to_a_batch(self, value, ending):
        item, task = next(self.items), self.tasks.batch
        if run := self.call("batch", value, ending, lambda: task.delay([value, item]).id):
            run.items, run.due = [*run.items, item], run.opened + MAX_WAIT
            if len(run.items) == SIZE:
                self.full.append(self.open.pop(("batch", value)))

    @rule(value=values, ending=endings, hours=st.integers(1, 3))
    def debounce_hourly(self, value, ending, hours):
        for item in itertools.islice(self.items, hours):
            start = functools.partial(self.tasks.debounce.delay, value, item)
            if run := self.call("debounce", value, ending, lambda it=start: it().id):
                run.items, run.due = [item], min(self.now + PERIOD, run.opened + MAX_WAIT)
            self.let_an_hour_pass_with_no_worker()

    @rule(value=values, ending=endings)
    def start_the_unique_one(self, value, ending):
        self.call("pair", value, ending, lambda: self.tasks.pair.delay(value).id)

    @rule(value=values, ending=endings, count=st.integers(1, 3))
    def send_or_start(self, value, ending, count):
        items, to = [next(self.items) for _ in range(count)], self.tasks.pair.s(value)

        def send():
            receipts = [send_event("add", item, to=to, app=self.rig.app) for item in items]
            [taker] = {receipt["execution_id"] for receipt in receipts}
            return taker

        if run := self.call("pair", value, ending, send):
            run.items += items

    @rule(kind=st.sampled_from(["batch", "debounce", "pair"]), value=values)
    def cancel(self, kind, value):
        if (run := self.open.get((kind, value))) and run.id:
            assert executions.cancel(self.open.pop((kind, value)).id, app=self.rig.app)

    @rule()
    def let_an_hour_pass_with_no_worker(self):
        self.now += 1
        self.rig.skip("1h")

    @rule(are_hints_lost=st.booleans())
    def run_all_that_is_due(self, are_hints_lost):
        if are_hints_lost:
            self.rig.take()
        self.rig.drain()
        self.rig.advance(self.rig.store.policy.redeliver_after + 1)
        self.results["batch"] += [run.items for run in self.full]
        self.full = []
        for (kind, value), run in list(self.open.items()):
            while kind == "pair" and len(run.items) >= 2:
                self.results[kind].append(run.items[:2])
                run.id, run.items = None, run.items[2:]
            if kind != "pair" and run.due < self.now:
                self.results[kind].append(self.open.pop((kind, value)).items)
            elif run.id is None and not run.items:
                del self.open[kind, value]
        for kind, task in vars(self.tasks).items():
            assert sorted(results_of(self.rig, task)) == sorted(self.results[kind])

    def teardown(self):
        self.run_all_that_is_due(are_hints_lost=False)

    @invariant()
    def idle_values_leave_no_rows(self):
        assert self.open or self.full or leftover_rows(self.rig) == {}


@pytest.mark.hypothesis
def test_merging_behaves_as_the_model_does(database_url, monkeypatch):
    monkeypatch.setattr(mail, "FEW", 1)  # So that its short backlogs have mailboxes.
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        rig.sweeper.for_tests()
        url, tasks = rig.store.connections.url, Tasks(rig)
        # Nobody else can open a store that is in memory.
        engine = None if url == MEMORY else sa.create_engine(url, poolclass=sa.NullPool)
        examples = settings().max_examples // (3 if url == MEMORY else 10)
        share = settings(max_examples=examples, stateful_step_count=30)
        run_state_machine_as_test(lambda: MergingMachine(rig, tasks, engine), settings=share)
