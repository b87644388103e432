"""What the store should do, in plain Python. Time is in hours, and moves by whole ones."""

from dataclasses import dataclass, field

LEASE = 0.5
NEVER = float("inf")


@dataclass
class Event:
    number: int
    name: str
    colour: str
    to: str | None
    sent_at: int
    pending: bool = True
    taken: bool = False


@dataclass
class Wait:
    name: str
    colour: str | None
    #: How many events had been sent when it subscribed.
    since: int
    status: str = "waiting"
    event: int | None = None
    deadline: float = NEVER

    def takes(self, event):
        wanted = event.name == self.name and self.colour in (None, event.colour)
        return self.status == "waiting" and wanted and (event.to or event.number >= self.since)


@dataclass
class Run:
    id: str
    run_at: float
    status: str = "pending"
    parked_on: str | None = None
    cancelling: bool = False
    waits: dict[str, Wait] = field(default_factory=dict)

    @property
    def ended(self):
        return self.status in ("completed", "cancelled")


class Model:
    def __init__(self):
        self.now = 0
        self.runs = {}
        self.events = []
        self.hinted = []

    def start(self, run_id):
        new = run_id not in self.runs
        self.runs.setdefault(run_id, Run(run_id, self.now))
        return new

    def due(self):
        return {run.id for run in self.runs.values() if run.run_at <= self.now}

    def claim(self, run):
        if run.id not in self.due():
            return False
        if run.ended:
            run.run_at = NEVER  # It is claimed only to be reported.
        else:
            run.status, run.parked_on = "running", None
            self.renew(run)
        return True

    def renew(self, run):
        run.run_at = self.now + LEASE

    def send(self, name, colour, to):
        self.events.append(Event(len(self.events), name, colour, to, self.now))
        return self.events[-1]

    def dispatch(self):
        for event in self.events:
            if event.pending:
                event.pending = False
                for run in self.runs.values():
                    self._offer(run, event)

    def _offer(self, run, event):
        if run.ended or event.to not in (None, run.id):
            return
        for key, wait in run.waits.items():
            if wait.takes(event) and not event.taken:
                wait.status, wait.event = "completed", event.number
                event.taken = event.to is not None
                if run.parked_on == key:
                    self._wake(run, "pending")

    def _wake(self, run, status):
        run.status, run.parked_on, run.run_at = status, None, self.now
        self.hinted.append(run.id)

    def subscribe(self, run, key, name, colour):
        """It reads its inbox, and no event in there overtakes an earlier one."""
        self.renew(run)
        run.waits[key] = Wait(name, colour, since=len(self.events))
        inbox = [e.number for e in self.events if (e.to, e.name, e.taken) == (run.id, name, False)]
        for event in self.events[: max(inbox, default=-1) + 1]:
            if event.pending or event.number in inbox:
                self._offer(run, event)

    def poll(self, run, key, timeout):
        self.renew(run)
        wait = run.waits[key]
        if wait.status != "waiting":
            return
        if wait.deadline == NEVER and timeout is not None:
            wait.deadline = self.now + timeout
        if any(event.pending and event.sent_at <= wait.deadline for event in self.events):
            self.dispatch()
        if wait.status == "waiting" and wait.deadline <= self.now:
            wait.status = "timed_out"

    def park(self, run, key):
        wait = run.waits[key]
        if run.cancelling or wait.status != "waiting":
            self.renew(run)
            return False
        run.status, run.parked_on, run.run_at = "waiting", key, wait.deadline
        return True

    def cancel(self, run):
        if run.ended:
            return None
        run.cancelling = True
        if run.status != "running":
            self._wake(run, "cancelled")
        return run.status

    def finish(self, run):
        run.status, run.run_at = "cancelled" if run.cancelling else "completed", NEVER
