"""An upgrade under load, while workers are killed: `make chaos ARGS="--only upgrade"`.

Both releases take the same queue, so chance decides who does each part of an execution.
"""

import contextlib
import itertools
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from tests.chaos.stage import Stage, say
from tests.release.fleet import outcomes
from tests.release.fleet.outcomes import LEDGER
from tests.release.fleet.processes import TASKS, Sender, environment
from tests.support.waiting import until

SETTINGS = {
    "durable_lease": 3,
    "durable_redeliver_after": 2,
    "durable_max_recoveries": 50,
    # So that a kill loses no plain task of a canvas.
    "task_acks_late": True,
    "task_reject_on_worker_lost": True,
}
_DRIVERS, _CHILDREN = 3, 2
#: Redis takes up to 100 s to restore a dead worker's messages.
_PATIENCE_SECONDS = 180
_UNPARKED = sa.text(
    "SELECT count(*) FROM durable_executions "
    "WHERE id LIKE :ids AND status IN ('pending', 'running')"
)


def run(options):
    count = max(options.executions // 5 // len(outcomes.EFFECTS), 6 * _DRIVERS)
    say(f"Seed {options.seed}: {count} cohorts on {options.database} and {options.broker}")
    where = {"database": options.database, "broker": options.broker, "logs": options.keep_logs}
    with Stage(TASKS, SETTINGS, **where) as stage, contextlib.ExitStack() as stack:
        load = _Load(stage, stack, random.Random(options.seed), count)
        load.run()
        problems = list(load.audit())
        stage.failed = bool(problems)
    for problem in problems:
        say(problem)
    say(f"Audit {'FAILED' if problems else 'passed'} (seed {options.seed})")
    return not problems


class _Load:
    def __init__(self, stage, stack, chance, count):
        self.engine, self.deployment, self.chance = stage.engine, stage.deployment, chance
        self.cohorts = [f"cohort-{number:04}" for number in range(count)]
        self.releases = ["old"]
        self.kills = Counter()
        self.senders = [
            {each: stack.enter_context(Sender(self.deployment, each)) for each in ("old", "new")}
            for _ in range(_DRIVERS)
        ]
        self.migrator = stack.enter_context(Sender(self.deployment, "new"))
        self.workers = {"old": [], "new": []}
        LEDGER.create(self.engine)

    def _add_workers(self, release):
        settings = {}
        if options := self.deployment.settings.get("broker_transport_options"):
            settings["broker_transport_options"] = {**options, "visibility_timeout": 5}
        for _ in range(2):
            worker = self.deployment.start_worker(
                concurrency=_CHILDREN, env=environment(release), settings=settings
            )
            self.workers[release].append(worker)

    def run(self):
        """A round is a cohort for each driver, and something that happens meanwhile."""
        rounds = [self.cohorts[at : at + _DRIVERS] for at in range(0, len(self.cohorts), _DRIVERS)]
        steps = {1: self._bring_in_the_new, len(rounds) - 2: self._retire_the_old}
        self._add_workers("old")
        with ThreadPoolExecutor(_DRIVERS) as threads:
            for number, cohorts in enumerate(rounds):
                driven = threads.map(self._drive, self.senders, cohorts)
                time.sleep(self.chance.uniform(0, 2))
                steps.get(number, self._kill)()
                list(driven)

    def _bring_in_the_new(self):
        self.migrator.migrate()
        self.releases = ["old", "new"]
        self._add_workers("new")

    def _retire_the_old(self):
        self.releases = ["new"]
        for worker in self.workers["old"]:
            worker.stop()

    def _kill(self):
        release = self.chance.choice(self.releases)
        worker = self.chance.choice(self.workers[release])
        worker.kill()
        self.kills[release] += 1
        worker.start()

    def _drive(self, senders, cohort):
        def call(name, *args):
            getattr(senders[self.chance.choice(self.releases)], name)(cohort, *args)

        call("start")
        until(lambda: self._has_parked(cohort), f"{cohort} to park", _PATIENCE_SECONDS)
        for name in ("send_early", "send_the_rest"):
            call(name, self.chance.choice(["direct", "delay"]))

    def _has_parked(self, cohort):
        with self.engine.connect() as connection:
            return not connection.execute(_UNPARKED, {"ids": f"{cohort}.%"}).scalar()

    def audit(self):
        """A kill may repeat the step in flight, but none that a later step shows was recorded."""
        give_up, counts = time.monotonic() + _PATIENCE_SECONDS, Counter()
        for cohort in self.cohorts:
            while wrong := outcomes.wrong_ends(self.deployment, cohort):
                if time.monotonic() > give_up:
                    break
                time.sleep(0.5)
            yield from wrong
            for name, done in outcomes.effects_of(self.deployment.effects, cohort).items():
                course = tuple(key for key, _ in itertools.groupby(effect for effect, _ in done))
                if course != outcomes.EFFECTS[name]:
                    yield f"{cohort}.{name} did {done}"
                counts["tasks"] += 1
                counts["steps in flight repeated"] += len(done) - len(course)
                counts[f"begun by {done[0][1]}, ended by {done[-1][1]}"] += 1
        with self.engine.connect() as connection:
            booked = sorted(connection.execute(LEDGER.select()).scalars())
        if booked != [f"{cohort}.transaction" for cohort in self.cohorts]:
            yield f"The ledger holds {booked}"
        if counts["steps in flight repeated"] > self.kills.total() * _CHILDREN:
            yield "More steps were repeated than the kills explain"
        if not (counts["begun by old, ended by new"] and counts["begun by new, ended by old"]):
            yield "No execution passed between the releases in one of the directions"
        for name, count in (*sorted(counts.items()), ("kills", dict(self.kills))):
            say(f"  {name}: {count}")
