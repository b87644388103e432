"""What goes wrong. Faults overlap, and each is healed after a while."""

import contextlib
import random
import signal
import threading
import time
from collections import Counter

import psutil

from tests.chaos.workflows import SLOW_SECONDS

_AIM_SECONDS = 2


class Faults:
    """Deals every kind of fault once, in random order, and then shuffles again."""

    def __init__(self, deployment, database, seed, *, every, lease):
        self._deployment = deployment
        self._database = database
        self._random = random.Random(f"faults {seed}")
        self._every = every
        self._lease = lease
        self._harmed = set()
        self._healing = []
        self._stopping = threading.Event()
        self._slow_step_began = threading.Event()
        self._slow_step = {"pid": None, "owner": None}
        self._takeovers = {}
        self.kinds = [
            self.child_kill,
            self.worker_kill,
            self.freeze,
            self.broker_flush,
            self.database_crash,
        ]
        self.counts = Counter()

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

    def run(self):
        """Returns after `stop`, with everything healed."""
        deck = []
        while not self._stopping.wait(self._every * self._random.uniform(0.5, 1.5)):
            deck = deck or self._random.sample(self.kinds, len(self.kinds))
            fault = deck.pop()
            # Its own generator, so that the seed fixes the sequence whatever the timing.
            chance = random.Random(self._random.random())
            while not fault(chance):
                if self._stopping.wait(0.1):
                    break
            else:
                self.counts[fault.__name__.replace("_", " ")] += 1
        for timer in self._healing:
            timer.join()

    def child_kill(self, chance):
        worker, pid = self._aim(chance)
        if worker:
            self._log("child kill", pids=[pid])
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).send_signal(signal.SIGKILL)
        return worker

    def worker_kill(self, chance):
        worker, _ = self._aim(chance)
        if worker:
            self._log("worker kill", pids=worker.pids())
            worker.kill()
            self._heal(worker, worker.start, chance.uniform(0, 1))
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
            self._log("freeze", pids=worker.pids())
            self._heal(worker, thaw, self._lease)
        return worker

    def broker_flush(self, chance):
        self._log("broker flush")
        self._deployment.broker.flush()
        return True

    def database_crash(self, chance):
        if id(self._database) in self._harmed:
            return False
        self._log("database crash")
        self._database.kill()
        # Mostly brief, but now and then for longer than a lease.
        self._heal(self._database, self._database.start, self._lease * 1.3 * chance.random() ** 3)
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

    def _heal(self, victim, cure, seconds):
        def heal():
            cure()
            self._harmed.remove(id(victim))

        self._harmed.add(id(victim))
        self._healing.append(threading.Timer(seconds, heal))
        self._healing[-1].start()

    def _log(self, name, pids=()):
        self._deployment.effects.record("faults", name, {"pids": pids})
