"""A deployment in which a test says which release does each part of a cohort's work."""

import contextlib

import sqlalchemy as sa

from celery_durable.backends.schema import executions
from tests.release.fleet import outcomes
from tests.release.fleet.outcomes import LEDGER
from tests.release.fleet.processes import TASKS, Sender, environment
from tests.release.fleet.relay import Relay
from tests.support.deployment import Deployment
from tests.support.nodes import RedisBackend, RedisBroker
from tests.support.waiting import until

_BUSY = sa.text(
    "SELECT count(*) FROM durable_executions WHERE claim IS NOT NULL AND id NOT LIKE '%in_a_step'"
)
_LIVE = sa.select(executions.c.id).where(executions.c.ended_at.is_(None))


class Rollout(contextlib.ExitStack):
    def __init__(self, url, redis_server):
        super().__init__()
        broker, backend = RedisBroker(redis_server), RedisBackend(redis_server)
        self.callback(broker.teardown)
        self.callback(backend.teardown)
        settings = {"durable_lease": "60s"}  # Nothing dies here, so no lease may lapse.
        self.deployment = self.enter_context(
            Deployment(url, broker, backend, tasks=TASKS, settings=settings)
        )
        self.effects = self.deployment.effects
        self.relay = self.enter_context(contextlib.closing(Relay(broker)))
        self.engine = sa.create_engine(url, isolation_level="AUTOCOMMIT")
        self.callback(self.engine.dispose)
        LEDGER.create(self.engine)
        self.senders = {
            "old": self.enter_context(Sender(self.deployment, "old")),
            "new": self.enter_context(Sender(self.deployment, "new", durable_auto_migrate=False)),
        }
        self.workers = {
            release: self.deployment.add_worker(queues=[release], env=environment(release))
            for release in self.senders
        }

    def stop(self, release):
        self.workers[release].stop()
        self.relay.take_back(release)

    def read(self, statement):
        with self.engine.connect() as connection:
            return connection.execute(statement).scalars().all()

    def live_ids(self):
        return self.read(_LIVE)

    def until(self, condition, what):
        return until(lambda: self.relay.pump() or condition(), what)

    def begin(self, cohort, *, sender, runner, how="direct"):
        """Start a cohort, and give each execution its first pass."""

        def has_parked():
            done = outcomes.effects_of(self.effects, cohort)
            return done.keys() >= {*outcomes.PARKED, "plain-child"} and self.read(_BUSY) == [0]

        self.relay.runner = self.relay.dispatcher = runner
        self.relay.paused.add(cohort)
        if cohort in self.relay.stopped:
            self.relay.stopped.remove(cohort)
        else:
            self.senders[sender].start(cohort)
        self.until(has_parked, f"{cohort} to park")
        self.senders[sender].send_early(cohort, how)

    def finish(self, cohort, *, sender, runner, dispatcher=None):
        """Without a `dispatcher`, the sender matches its own events."""
        self.relay.runner, self.relay.dispatcher = runner, dispatcher or sender
        self.relay.paused.remove(cohort)
        self.senders[sender].send_the_rest(cohort, "delay" if dispatcher else "direct")
        self.wait_for_the_end(cohort)

    def wait_for_the_end(self, cohort):
        with contextlib.suppress(AssertionError):  # The list says more.
            self.until(lambda: not outcomes.wrong_ends(self.deployment, cohort), "the end")
        assert not (wrong := outcomes.wrong_ends(self.deployment, cohort)), wrong

    def logs(self):
        return "".join(path.read_text() for path in self.deployment.directory.glob("worker*.log"))
