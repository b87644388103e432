"""What goes wrong. Faults overlap, and each is healed after a while."""

import contextlib
import random
import signal
import threading
import time
from collections import Counter
from functools import partial

import psutil

from tests.chaos.logs import Tail
from tests.chaos.stalls import STALLS
from tests.chaos.watch import Watch
from tests.chaos.workflows import SLOW_SECONDS

_AIM_SECONDS = 2
KINDS = ("child-kill", "worker-kill", "freeze", "broker-flush", "database-crash", *STALLS)


class Faults:
    """Deals each of these kinds of fault once, in random order, and then shuffles again."""

    def __init__(self, stage, kinds, seed, *, every, lease):
        self._stage = stage
        self._deployment = stage.deployment
        self._database = stage.database
        self._random = random.Random(f"faults {seed}")
        self._seed = seed
        self._every = every
        self._lease = lease
        self._harmed = set()
        self._healing = []
        self._errors = []
        self._stopping = threading.Event()
        self._abandoned = threading.Event()
        self._tail = Tail(stage.deployment.effects)
        self._slow_step_began = threading.Event()
        self._slow_step = {"pid": None, "owner": None}
        self._takeovers = {}
        self.kinds = [kind for kind in KINDS if kind in kinds]
        self.counts = Counter()
        #: Whether a stall is waiting for its bystanders, which it does up to a deadline.
        self.watching = False

    @property
    def seconds_per_round(self):
        """Roughly how long it takes to deal every kind."""
        stalls = STALLS.keys() & self.kinds
        return self._every * len(self.kinds) + 4 * self._lease * len(stalls)

    @property
    def all_dealt(self):
        return len(self.counts) == len(self.kinds)

    def observe(self, entry):
        """Told of each entry in the log of side effects, as it appears."""
        if entry["name"] == "pass" and entry["owner"] in self._takeovers:
            self._takeovers.pop(entry["owner"]).set()
        if (
            entry["name"] == "ran"
            and entry["value"]["seconds"] == SLOW_SECONDS
            and time.time() - entry["time"] < SLOW_SECONDS / 2
        ):
            self._slow_step = entry
            self._slow_step_began.set()

    def stop(self):
        self._stopping.set()

    def abandon(self):
        """Stop, without waiting for a stall's bystanders."""
        self._abandoned.set()
        self.stop()

    def run(self):
        """Returns after `stop`, with everything healed."""
        try:
            self._deal()
        finally:
            for timer in self._healing:
                timer.join()
        if self._errors:
            raise self._errors[0]

    def _deal(self):
        deck = []
        while not self._stopping.wait(self._every * self._random.uniform(0.5, 1.5)):
            deck = deck or self._random.sample(self.kinds, len(self.kinds))
            kind = deck.pop()
            if kind in STALLS:
                fault = partial(self._stall, kind)
            else:
                fault = getattr(self, kind.replace("-", "_"))
            # Its own generator, so that the seed fixes the sequence whatever the timing.
            chance = random.Random(self._random.random())
            while not fault(chance):
                if self._stopping.wait(0.1):
                    return
            self.counts[kind] += 1

    def _stall(self, kind, chance):
        """Begins once every earlier fault is healed."""
        if self._harmed:
            return False
        linger = chance.uniform(0, 2 * self._lease)
        watch = Watch(
            self._stage,
            kind,
            self.counts[kind],
            chance,
            seed=self._seed,
            tail=self._tail,
            abandoned=self._abandoned,
        )
        self.watching = True
        with contextlib.ExitStack() as stall:
            stall.enter_context(watch)
            stall.enter_context(STALLS[kind](watch))
            # As the database's harm, so that no crash ends it early.
            self._heal(watch.prefix, self._database, stall.pop_all().close, linger)
        self.watching = False
        return True

    def child_kill(self, chance):
        worker, pid = self._aim(chance)
        if worker:
            self._log("child-kill", worker=worker.name(), pids=[pid])
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).send_signal(signal.SIGKILL)
        return worker

    def worker_kill(self, chance):
        worker, _ = self._aim(chance)
        if worker:
            self._log("worker-kill", worker=worker.name(), pids=worker.pids())
            worker.kill()
            self._heal(
                f"worker-kill of {worker.name()}", worker, worker.start, chance.uniform(0, 1)
            )
        return worker

    def freeze(self, chance):
        """Past the lease, so that another worker takes over before this one wakes."""
        worker, _ = self._aim(chance)
        taken_over = threading.Event()

        def thaw():
            taken_over.wait(2 * self._lease)
            time.sleep(chance.uniform(0, 2 * SLOW_SECONDS))
            worker.thaw()

        if worker:
            worker.freeze()
            self._takeovers[self._slow_step["owner"]] = taken_over
            self._log("freeze", worker=worker.name(), pids=worker.pids())
            self._heal(f"freeze of {worker.name()}", worker, thaw, self._lease)
        return worker

    def broker_flush(self, chance):
        self._log("broker-flush")
        self._deployment.broker.flush()
        return True

    def database_crash(self, chance):
        if id(self._database) in self._harmed:
            return False
        self._log("database-crash")
        self._database.kill()
        # Mostly brief, but now and then for longer than a lease.
        seconds = self._lease * 1.3 * chance.random() ** 3
        self._heal("database-crash", self._database, self._database.start, seconds)
        return True

    def _aim(self, chance):
        """A sound worker and one of its children, in the middle of a step if one comes soon."""
        self._slow_step_began.clear()
        self._slow_step_began.wait(_AIM_SECONDS)
        owners = {
            pid: worker
            for worker in self._deployment.workers
            if id(worker) not in self._harmed and worker.running
            for pid in worker.pids()[1:]
        }
        if not owners:
            return None, None
        pid = self._slow_step["pid"]
        pid = pid if pid in owners else chance.choice(list(owners))
        return owners[pid], pid

    def _heal(self, name, victim, cure, seconds):
        def heal():
            try:
                cure()
            except Exception as error:
                self._errors.append(error)
                self.stop()
            else:
                self._log("healed", fault=name)
                self._harmed.remove(id(victim))

        self._harmed.add(id(victim))
        self._healing.append(threading.Timer(seconds, heal))
        self._healing[-1].start()

    def _log(self, name, **details):
        self._deployment.effects.record("faults", name, details)
