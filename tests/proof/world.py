"""Where a scenario plays: a rig whose senders, passes, dispatchers and sweeps can each die."""

import contextlib
import itertools
import math
import uuid
from collections import Counter
from unittest import mock

import sqlalchemy as sa

from celery_durable import UsageError, executions, send_event
from celery_durable.backends import schema
from celery_durable.backends.db.urls import MEMORY
from celery_durable.core.engine import replay
from celery_durable.core.states import ENDED, UNSETTLED, EventStatus
from celery_durable.runtime.transport.messages import HEADER
from tests.proof.faults import Crash, Faults, crash
from tests.support.books import rows_left
from tests.support.merging import leftover_rows
from tests.support.rig import RiggedHarness


def empty(store):
    """Much quicker than a new database."""

    def unit(tx):
        for table in reversed(schema.store.metadata.sorted_tables):
            if table is not schema.store:
                tx.run(table.delete())

    store.work(unit)


def rows(store, query):
    return store.work(lambda tx: tx.run(query).all(), atomic=False)


class World(RiggedHarness):
    """Time in a scenario goes by hours, so that the minutes of a recovery change nothing."""

    def __init__(self, url, scenario):
        super().__init__(url)
        self.scenario = scenario
        self.faults = Faults()
        self.sweeper._prune_at = math.inf  # It goes by the host's clock, and would move the points.
        self.sweeper._sync_at = math.inf  # Likewise.
        self.store.vault.mark_encrypted()  # Or only the first play would have that commit.

    def play(self, faults):
        """Run the scenario from nothing, check what holds for all, and give its outcome."""
        empty(self.store)
        self.id, self.faults = uuid.uuid4().hex, faults
        self.ran, self.broken = Counter(), []
        self._settled, self._must_recover, self._sends = {}, False, itertools.count()
        # On a slow host a pass would confirm its claim now and then, and so move the points.
        with faults.watching(), mock.patch.object(replay, "FRESH_SECONDS", math.inf):
            self.scenario.script(self)
            self.drain()
        assert not self.broken
        self._check_nothing_is_left()
        return self._outcome()

    # For a scenario's tasks.

    def do(self, ctx, key, fn=lambda: None):
        return ctx.step(key, self.counted(ctx, key, fn))

    def counted(self, ctx, key, fn):
        """A step's function that counts its runs, and must not run once it is recorded."""

        def counted():
            self.effect(key)
            if (ctx.execution_id, key) in self._read_settled():
                self.broken.append(f"the recorded step {key!r} ran again")
            return fn()

        return counted

    # For its script. Nothing reaches a worker until `drain` or `advance`.

    def call(self, fn, *args, **kwargs):
        """A sender whose call did not return makes the same call again."""
        while self._dies(lambda: fn(*args, **kwargs)):
            pass

    def start(self, task, *args, **options):
        self.call(task.apply_async, args, task_id=self.id, **options)

    def send(self, name, payload=None, *, to=None, by=send_event.delay):
        self.call(by, name, payload, to=to, event_id=f"event-{next(self._sends)}")

    @contextlib.contextmanager
    def callers_transaction(self):
        """It says BEGIN and COMMIT in SQL, which is how the faults find a commit."""
        own = self.store.connections
        if own.url == MEMORY:
            shared = own.engine.raw_connection().dbapi_connection
            engine = sa.create_engine(own.url, poolclass=sa.StaticPool, creator=lambda: shared)
            sa.event.listen(engine, "handle_error", lambda e: setattr(e, "is_disconnect", False))
        else:
            engine = sa.create_engine(own.url, poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection
            try:
                connection.exec_driver_sql("COMMIT")
            except sa.exc.OperationalError:
                crash(self.faults)  # It lost the reply, so it knows no more than if it had died.
            connection.commit()

    def cancel(self):
        self.call(executions.cancel, self.id)

    def retry(self, from_step=None):
        if self._dies(lambda: executions.retry(self.id, from_step)):
            try:
                executions.retry(self.id, from_step)
            except UsageError:  # The first call had gone through.
                assert self.get(self.id).status == "pending"

    def drain(self):
        self._work()
        if self._must_recover:
            self._must_recover = False
            self.skip(max(self.store.policy.lease, self.store.policy.redeliver_after) + 1)
            self._work()

    def _new_worker(self):
        worker = super()._new_worker()
        receive = worker.receive

        def publish(message):
            self.faults.reach("before", "publish", message.headers["task"])
            receive(message)
            self.faults.reach("after", "publish", message.headers["task"])

        worker.receive = publish
        return worker

    def _work(self):
        for _ in range(1000):
            if self.queue:
                message = self.queue.popleft()
                # A hint dies with its worker. Any other message is the broker's to deliver again.
                if self._dies(self.deliver, message) and HEADER not in message.headers:
                    self.queue.append(message)
            elif not self._dies(self._sweep) and not self.queue:
                return
        raise AssertionError("the messages never stop")

    def _sweep(self):
        struck = self.faults.struck
        while self.sweeper.sweep() == 0:
            pass
        # A sweep that loses a reply hints late. Anyone else must get over that with no delay.
        self._must_recover |= self.faults.struck != struck

    def _dies(self, process, *args):
        try:
            process(*args)
        except Crash:
            assert self.faults.dead
        died, self.faults.dead = self.faults.dead, False
        self._must_recover |= died
        self._check_outcomes_are_final()
        return died

    def _read_settled(self):
        step = schema.steps.c
        query = sa.select(step.execution_id, step.key, step.status, step.result, step.event_id)
        return {row[:2]: row[2:] for row in rows(self.store, query) if row.status not in UNSETTLED}

    def _check_outcomes_are_final(self):
        before, self._settled = self._settled, self._read_settled()
        for (execution_id, key), outcome in before.items():
            if key not in self.scenario.reopens:
                assert self._settled.get((execution_id, key)) == outcome, f"{key!r} changed"

    def _check_nothing_is_left(self):
        run, event = schema.executions.c, schema.events.c
        for status, claim, due_at in rows(self.store, sa.select(run.status, run.claim, run.due_at)):
            assert status in ENDED, f"an execution is stuck: {status}"
            assert (claim, due_at) == (None, None), "an end was never reported"
        assert not rows(self.store, schema.subscriptions.select()), "a subscription is left"
        assert not leftover_rows(self), "an idle value has left a row"
        pending = sa.select(event.name).where(event.status == str(EventStatus.PENDING))
        assert not rows(self.store, pending), "an event was never dispatched"
        assert not rows_left(self.store), "a limit has left rows"

    def _outcome(self):
        execution = self.get(self.id)
        self.kinds = {step.kind for step in execution.steps}
        reported = self.app.backend.get_task_meta(self.id, cache=False)
        result = reported["result"]
        return {
            "status": execution.status,
            "retries": execution.retries,
            "reported": reported["status"],
            "result": type(result) if isinstance(result, Exception) else result,
            "executions": len(rows(self.store, sa.select(schema.executions.c.id))),
            "events": len(rows(self.store, sa.select(schema.events.c.seq))),
            "steps": {
                step.key: (step.kind, step.status, step.result, step.attempts)
                for step in execution.steps
                if step.key not in self.scenario.varies
            },
        }
