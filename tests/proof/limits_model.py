"""What limits promise, written with one list and no index. Time goes by hours."""

from collections import defaultdict
from dataclasses import dataclass

from celery_durable.core.keys import TASK_KEY
from tests.support.driver import HOUR


@dataclass
class Run:
    id: str
    #: Which limits its task has, as pairs of a name and a value.
    limits: tuple
    #: Also "queued": `pending` with no timer.
    status: str = "pending"
    is_cancelled: bool = False
    #: The hour from which it can be claimed, if it is running, sleeping or has a timeout.
    due: int | None = None

    @property
    def has_ended(self):
        return self.status in ("failed", "cancelled")


@dataclass
class Ticket:
    run: Run
    key: str
    holder: str
    limits: tuple
    gates: frozenset
    status: str = "waiting"


class Model:
    def __init__(self):
        self.now = 0
        self.runs = {}
        #: Oldest first.
        self.tickets = []
        self.terms = {}
        self.admissions = defaultdict(list)
        #: Starts whose senders died before they were put in line, with their demands.
        self.unqueued = {}
        #: Whether there is work that only the sweeper will do.
        self.is_behind = False
        self.woken = []

    def ticket(self, run, key):
        return next((each for each in self.tickets_of(run) if each.key == key), None)

    def tickets_of(self, run):
        return [each for each in self.tickets if each.run is run]

    def has_room(self, gate):
        concurrency, rate, period = self.terms[gate]
        statuses = [each.status for each in self.tickets if gate in each.gates]
        if concurrency and len(statuses) - statuses.count("waiting") >= concurrency:
            return False
        recent = [at for at in self.admissions[gate] if (self.now - at) * HOUR < period]
        return not rate or len(recent) + statuses.count("granted") < rate

    def has_rate(self, ticket):
        return any(self.terms[gate].rate for gate in ticket.gates)

    def renumber(self, demands):
        self.terms |= {demand.gate: demand.terms for demand in demands}

    def join(self, run, key, holder, limits, demands):
        """A step's attempt that was cut short has used its turn at a rate, but keeps its place."""
        self.renumber(demands)
        if (ticket := self.ticket(run, key)) is None:
            gates = frozenset(demand.gate for demand in demands)
            self.tickets.append(Ticket(run, key, holder, limits, gates))
        elif (holder, ticket.status) == ("step", "held") and self.has_rate(ticket):
            ticket.status = "waiting"
        return self.ticket(run, key)

    def use(self, ticket):
        if ticket.status == "granted":
            ticket.status = "held"
            for gate in ticket.gates:
                self.admissions[gate] += [self.now] if self.terms[gate].rate else []
        return ticket.status == "held"

    def drop(self, run, is_over=lambda ticket: True):
        self.tickets = [each for each in self.tickets if not (each.run is run and is_over(each))]

    def review(self, run):
        if run.has_ended:
            self.drop(run)
        if (demands := self.unqueued.pop(run.id, None)) and run.status == "queued":
            self.join(run, TASK_KEY, "task", run.limits, demands)

    def waiters(self):
        waiting = (each for each in self.tickets if each.status == "waiting")
        return [each for each in waiting if not each.run.has_ended]

    def fits(self, ticket):
        return all(map(self.has_room, ticket.gates))

    def serve(self):
        """All who fit are admitted, oldest first."""
        for ticket in self.waiters():
            if self.fits(ticket):
                self._admit(ticket)

    def follow(self, stored):
        """While the sweeper is behind, the store may admit fewer, or serve another line first."""
        passed_over = set()
        for ticket in self.waiters():
            if stored.get((ticket.run.id, ticket.key), "waiting") == "waiting":
                passed_over.add(ticket.gates)
            else:
                assert self.fits(ticket), f"There was no room for {ticket}"
                assert ticket.gates not in passed_over, f"{ticket} has jumped its line"
                self._admit(ticket)
        for run in self.runs.values():
            if run.has_ended:  # Whoever comes upon its place in line removes it.
                self.drop(run, lambda t: t.status == "waiting" and (t.run.id, t.key) not in stored)

    def _admit(self, ticket):
        ticket.status = "granted" if self.has_rate(ticket) else "held"
        if ticket.run.status in ("queued", "waiting"):
            self.wake(ticket.run)

    def wake(self, run):
        run.status, run.due = "pending", None
        self.woken.append(run.id)
