"""What the store should do, in plain Python. Time is in hours, and moves by whole ones."""

from contextlib import contextmanager
from dataclasses import dataclass, field

from celery_durable.core.keys import derive, split

LEASE = 0.5
NEVER = float("inf")
#: The name, colour and addressee of the events that start an execution.
TRIGGER = ("shipped", "blue", None)


@dataclass
class Event:
    number: int
    name: str
    colour: str
    to: str | None
    sent_at: int
    id: str
    #: Whether it tells of a child that gave no result.
    failure: bool = False
    pending: bool = True
    taken: bool = False


@dataclass
class Wait:
    """Whatever is under a key. One with no name takes no event."""

    kind: str
    name: str | None = None
    colour: str | None = None
    #: How many events had been sent when it subscribed.
    since: int = 0
    status: str = "waiting"
    event: str | None = None
    deadline: float = NEVER
    #: For each settled turn of a stream, its event's number, or None if it timed out.
    turns: list[int | None] = field(default_factory=list)

    def takes(self, event):
        wanted = event.name == self.name and self.colour in (None, event.colour)
        new = (event.to or event.number >= self.since) and event.number not in self.turns
        return self.status == "waiting" and wanted and new


@dataclass
class Run:
    id: str
    run_at: float
    status: str = "pending"
    parked_on: str | None = None
    #: If that is a group: its members, and whether it needs them all.
    group: tuple[list[str], bool] | None = None
    #: The waits of the members that were open at the park, and how many events they have had since.
    cancelling: bool = False
    parent: str | None = None
    restarts: int = 0
    waits: dict[str, Wait] = field(default_factory=dict)

    @property
    def ended(self):
        return self.status in ("completed", "cancelled")

    def lasting(self):
        return [
            key
            for key, wait in self.waits.items()
            if wait.kind in ("stream", "cancel_on") and wait.status == "waiting"
        ]

    def decided(self, members, every):
        settled = [self.waits[key].status for key in members if self.waits[key].status != "waiting"]
        if every and set(settled) == {"completed"}:
            return len(settled) == len(members)
        return bool(settled)


class Model:
    def __init__(self):
        self.now = 0
        self.runs = {}
        self.events = []
        self.hinted = []
        self.triggered = 0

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
        number = len(self.events)
        self.events.append(Event(number, name, colour, to, self.now, id=str(number)))
        return self.events[-1]

    def dispatch(self):
        batch = [event for event in self.events if event.pending]
        for event in batch:
            event.pending = False
            self.triggered += (event.name, event.colour, event.to) == TRIGGER
        self._deliver(self.runs.values(), batch)

    def _deliver(self, runs, batch):
        """A cancel takes effect once the whole batch is stored."""
        with self._transaction():
            doomed = [run for event in batch for run in runs if self._offer(run, event)]
            ended = self._cancel_trees(doomed)
        self._tell_parents(ended)

    @contextmanager
    def _transaction(self):
        """It hints an execution once, however often it wakes it."""
        before = len(self.hinted)
        yield
        self.hinted[before:] = set(self.hinted[before:])

    def _catch_up(self, run):
        """Its undispatched events reach it before it stops listening."""
        self._deliver([run], [event for event in self.events if event.pending])

    def _offer(self, run, event):
        """Whether it matched a `cancel_on`."""
        if run.ended or event.to not in (None, run.id):
            return False
        cancels = False
        for key, wait in list(run.waits.items()):
            if wait.takes(event) and not event.taken:
                event.taken = event.to is not None
                cancels |= wait.kind == "cancel_on"
                if wait.kind == "stream":
                    wait.turns.append(event.number)
                    self._settle(run, derive(key, len(wait.turns)), event)
                else:
                    self._settle(run, key, event)
        return cancels

    def _settle(self, run, key, event):
        wait = run.waits.setdefault(key, Wait("turn"))
        wait.status, wait.event = "failed" if event.failure else "completed", event.id
        if run.parked_on and run.group:
            if run.decided(*run.group):
                self._wake(run, "pending")
        elif run.parked_on == key:
            self._wake(run, "pending")

    def _wake(self, run, status):
        run.status, run.parked_on, run.run_at = status, None, self.now
        self.hinted.append(run.id)

    def subscribe(self, run, key, kind, name, colour):
        """It reads its inbox, and no event in there overtakes an earlier one."""
        self.renew(run)
        run.waits[key] = Wait(kind, name, colour, since=len(self.events))
        inbox = [e.number for e in self.events if (e.to, e.name, e.taken) == (run.id, name, False)]
        earlier = self.events[: max(inbox, default=-1) + 1]
        self._deliver([run], [event for event in earlier if event.pending or event.number in inbox])

    def start_child(self, run, key, child_id):
        self.subscribe(run, key, "child", child_id, None)
        self.runs[child_id] = Run(child_id, self.now, parent=run.id)
        self.hinted.append(child_id)

    def record(self, run, key, kind, status="completed"):
        self.renew(run)
        run.waits[key] = Wait(kind, status=status)

    def close(self, run, key):
        self.renew(run)
        if run.waits[key].kind == "cancel_on":
            self._catch_up(run)
        if run.waits[key].status == "waiting":
            run.waits[key].status = "closed"

    def poll(self, run, key, timeout):
        self.renew(run)
        wait = run.waits.setdefault(key, Wait("turn"))
        if wait.status != "waiting":
            return
        if wait.deadline == NEVER and timeout is not None:
            wait.deadline = self.now + timeout
        if any(event.pending and event.sent_at <= wait.deadline for event in self.events):
            self.dispatch()
        if wait.status == "waiting" and wait.deadline <= self.now:
            wait.status = "timed_out"
            if wait.kind == "turn":
                run.waits[split(key)[0]].turns.append(None)

    def park(self, run, key, group=None):
        if run.cancelling or run.decided(*group or ([key], False)):
            self.renew(run)
            return False
        run.status, run.parked_on, run.group = "waiting", key, group
        run.run_at = NEVER if group else run.waits[key].deadline
        return True

    def back_off(self, run, hours):
        if not run.cancelling:
            run.status, run.run_at = "retrying", self.now + hours
        return not run.cancelling

    def cancel(self, run):
        if run.ended:
            return None
        self._tell_parents(self._cancel_trees([run]))
        return run.status

    def _cancel_trees(self, runs):
        """Gives those that end at once. It goes through ended children, to reach their own."""
        runs, ended = list(runs), []
        for run in runs:
            runs += [kin for kin in self.runs.values() if kin.parent == run.id]
            if run.ended:
                continue
            if not run.cancelling and run.status != "running":
                undos = any(wait.kind == "undoable" for wait in run.waits.values())
                self._wake(run, "pending" if undos else "cancelled")
                ended += [] if undos else [run]
            run.cancelling = True
        return ended

    def finish(self, run):
        run.status, run.run_at = "cancelled" if run.cancelling else "completed", NEVER
        self._tell_parents([run])

    def _tell_parents(self, ended):
        children = [run for run in ended if run.parent]
        for child in children:
            event = self.send(child.id, None, child.parent)
            event.id, event.failure = f"end-{child.restarts}", child.cancelling
        if children:
            self.dispatch()

    def continue_as_new(self, run, read, turns):
        self._catch_up(run)
        if run.cancelling:
            self.renew(run)
            return False
        lasting = run.lasting()

        def carries_over(key, wait):
            if wait.kind == "turn":
                stream, turn = split(key)
                return stream in lasting and int(turn) > turns[stream]
            unread = (wait.kind, wait.status) == ("event", "completed") and key not in read
            return unread or key in lasting

        run.waits = {key: wait for key, wait in run.waits.items() if carries_over(key, wait)}
        self._wake(run, "pending")
        return True

    def retry_from_the_first_step(self, run):
        self.runs[run.id] = Run(run.id, self.now, parent=run.parent, restarts=run.restarts + 1)
        self.hinted.append(run.id)
        forgotten = [self.runs[wait.name] for wait in run.waits.values() if wait.kind == "child"]
        self._tell_parents(self._cancel_trees(forgotten))
