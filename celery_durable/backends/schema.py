"""The tables. `migrations/` creates them, and a test keeps the two alike.

One more, `durable_version`, is Alembic's, and has the current revision.
"""

from __future__ import annotations

from collections.abc import Iterable

import sqlalchemy as sa

from celery_durable.backends.types import DIGEST, JSON, KEY, NAME, SEALED, SERIAL, TIME, WORD
from celery_durable.core.states import ENDED, EventStatus, Status, StepStatus

metadata = sa.MetaData()


def _one_of(column: str, words: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(repr(str(word)) for word in sorted(words))})"


def _partial(name: str, *columns: str, where: str) -> sa.Index:
    """MySQL has no partial indexes, and indexes every row."""
    return sa.Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


# One row, for the store itself.
store = sa.Table(
    "durable_store",
    metadata,
    sa.Column("id", DIGEST, primary_key=True),
    # Code whose newest migration is older than this one must not use the tables.
    sa.Column("oldest_revision", WORD, nullable=False),
    # How far pruning has got. See `retention`.
    sa.Column("pruned", JSON),
    # Keys the hashes of users' values. See `db.vault`.
    sa.Column("secret", SEALED),
)

# One row for each execution: its arguments, Celery options, status, claim, timer and outcome.
executions = sa.Table(
    "durable_executions",
    metadata,
    sa.Column("seq", SERIAL, primary_key=True),
    sa.Column("id", NAME, nullable=False),
    sa.Column("task", NAME, nullable=False),
    sa.Column("status", WORD, nullable=False),
    sa.Column("arguments", SEALED, nullable=False),
    sa.Column("fingerprint", DIGEST, nullable=False),
    sa.Column("route", SEALED, nullable=False),
    sa.Column("canvas", SEALED, nullable=False),
    sa.Column("result", SEALED),
    sa.Column("error", SEALED),
    # The keys of the step failures behind `error`, which a retry clears.
    sa.Column("blamed", JSON),
    sa.Column("progress", SEALED),
    sa.Column("ending", WORD),
    sa.Column("claim", sa.BigInteger),
    # A worker may claim the row from this time on: a timer, or the end of a lease. NULL while only
    # an event can wake it, and once its end has been reported to Celery.
    sa.Column("run_at", TIME),
    # When the sweeper hints it: at `run_at`, or later if a hint has been sent already.
    sa.Column("due_at", TIME),
    sa.Column("hinted_at", TIME),
    # The key that it is parked on.
    sa.Column("awaiting", KEY),
    # If that is a group: how many more of its members must settle before it is woken.
    _counter("needed"),
    # Like `awaiting`, but kept while it runs, to tell how far replay has to go.
    sa.Column("parked_on", KEY),
    sa.Column("parent_id", NAME),
    _counter("version"),
    _counter("passes"),
    _counter("retries"),
    _counter("recoveries"),
    _counter("restarts"),
    _counter("generation"),
    sa.Column("created_at", TIME, nullable=False),
    sa.Column("ended_at", TIME),
    # What passes leave for later ones. See `Claim`.
    sa.Column("seen", SEALED),
    sa.Column("tries", SEALED),
    sa.Column("unread", JSON),
    # The idempotency keys that outlive a restart by its parent. See `core.tokens`.
    sa.Column("tokens", JSON),
    # The plain task that `task` wraps, if it is the wrapper for those.
    sa.Column("plain_task", NAME),
    # The task that it was started as, once that has replaced itself.
    sa.Column("started_as", NAME),
    # Whether it may have rows in `tickets`.
    sa.Column("limited", sa.Boolean),
    # Whether its start came as a bare message. See `erasure.tombstones`.
    sa.Column("is_bare", sa.Boolean),
    # Its task's `merge=` with its slot; and the ids of the starts that its batch has gathered.
    sa.Column("merge", JSON),
    sa.Column("merged", JSON),
    # Of its output: the last item's number, the size of all, and the last that the cap has dropped.
    sa.Column("emitted", sa.BigInteger),
    sa.Column("emitted_size", sa.BigInteger),
    sa.Column("dropped", sa.BigInteger),
    # See `Output`. NULL is 1. Unlike `generation`, a retry leaves it alone.
    sa.Column("epoch", sa.Integer),
    sa.UniqueConstraint("id", name="durable_executions_id"),
    sa.CheckConstraint(_one_of("status", Status), name="durable_executions_status"),
    sa.CheckConstraint(
        f"({_one_of('status', ENDED)}) = (ended_at IS NOT NULL)", name="durable_executions_end"
    ),
    sa.CheckConstraint(
        "(status <> 'running' OR claim IS NOT NULL) AND (run_at IS NULL) = (due_at IS NULL)",
        name="durable_executions_timer",
    ),
    _partial("durable_executions_due", "due_at", where="due_at IS NOT NULL"),
    _partial("durable_executions_ended", "ended_at", where="ended_at IS NOT NULL"),
    _partial("durable_executions_children", "parent_id", where="parent_id IS NOT NULL"),
    sa.Index("durable_executions_by_status", "status", "seq"),
    sa.Index("durable_executions_by_task", "task", "seq"),
)

# One row for each key of an execution: a step's outcome, or a wait with its filter and deadline.
steps = sa.Table(
    "durable_steps",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("key", KEY, primary_key=True),
    sa.Column("kind", WORD, nullable=False),
    sa.Column("status", WORD, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("result", SEALED),
    sa.Column("error", SEALED),
    _counter("attempts"),
    _counter("spent"),
    _flag("undoable"),
    sa.Column("child_id", NAME),
    sa.Column("deadline", TIME),
    # A subscription takes the broadcasts numbered above `since`, or sent from `earliest` on.
    sa.Column("event", NAME),
    sa.Column("filter", SEALED),
    sa.Column("since", sa.BigInteger),
    sa.Column("earliest", TIME),
    _flag("addressed_only"),
    _flag("scanning"),
    # Whether its waiter has a schema, and so may refuse an event.
    _flag("typed"),
    # How many turns of a stream are settled. For a child, the last position when a retry marked it.
    _counter("filled"),
    # The group that the execution last parked on with this among its members, or `ANY_BRANCH`.
    sa.Column("awaited_by", KEY),
    # The event that settled it, whose payload is in `result`.
    sa.Column("event_seq", sa.BigInteger),
    sa.Column("event_id", NAME),
    sa.Column("sent_at", TIME),
    sa.Column("created_at", TIME, nullable=False),
    sa.Column("updated_at", TIME, nullable=False),
    # What passes have made of `result`.
    sa.Column("seen", SEALED),
    # For a member of a map, until its turn: the child's start. See `executions.maps`.
    sa.Column("child_start", SEALED),
    # When an async body got its outcome, among those of its other branches. See `branches.order`.
    sa.Column("handed", sa.Integer),
    # How long a step's last attempt ran, by its worker's clock.
    sa.Column("duration", TIME),
    sa.CheckConstraint(_one_of("status", StepStatus), name="durable_steps_status"),
    _partial("durable_steps_open", "execution_id", "status", "event", where="event IS NOT NULL"),
)

# Finds the open subscriptions that a broadcast may match: one row per any-of combination.
subscriptions = sa.Table(
    "durable_subscriptions",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("key", KEY, primary_key=True),
    sa.Column("bucket", DIGEST, primary_key=True),
    sa.Column("shape", JSON, nullable=False),
    sa.Index("durable_subscriptions_bucket", "bucket", "execution_id"),
)

# One row for each event, with its sender's trace headers. The addressed ones are also the inbox.
events = sa.Table(
    "durable_events",
    metadata,
    # The order of sending. A number is never used twice.
    sa.Column("seq", SERIAL, primary_key=True),
    # A hash of the name, the addressee and the event id.
    sa.Column("identity", DIGEST, nullable=False),
    sa.Column("send_id", NAME, nullable=False),
    sa.Column("event_id", NAME, nullable=False),
    sa.Column("name", NAME, nullable=False),
    sa.Column("addressee", NAME),
    sa.Column("payload", SEALED, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    _flag("checked"),
    sa.Column("status", WORD, nullable=False),
    sa.Column("error", SEALED),
    # How far a fan-out has got: the last bucket and execution that it reached.
    sa.Column("fanned_bucket", DIGEST),
    sa.Column("fanned_execution", NAME),
    sa.Column("sent_at", TIME, nullable=False),
    # Set until it is dispatched: when the sweeper stops waiting for the dispatcher task.
    # A pending event without it has reached everyone but those for whom it is held.
    sa.Column("due_at", TIME),
    # See `Envelope`.
    sa.Column("headers", SEALED),
    sa.Column("start", SEALED),
    sa.UniqueConstraint("identity", name="durable_events_identity"),
    sa.CheckConstraint(_one_of("status", EventStatus), name="durable_events_status"),
    _partial("durable_events_pending", "status", "seq", where="status = 'pending'"),
    _partial("durable_events_due", "due_at", where="due_at IS NOT NULL"),
    _partial(
        "durable_events_inbox", "addressee", "name", "status", "seq", where="addressee IS NOT NULL"
    ),
    sa.Index("durable_events_by_name", "name", "sent_at"),
    sqlite_autoincrement=True,
)

# Which waits an event settled. It makes delivery safe to repeat, and gives the receipt its count.
matches = sa.Table(
    "durable_matches",
    metadata,
    sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("key", KEY, primary_key=True),
    # Why the waiter's schema refused it, if it did.
    sa.Column("rejection", SEALED),
)

# What an execution is owed, because its row was locked: an event, or with the number 0, a hint.
holds = sa.Table(
    "durable_holds",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Index("durable_holds_event", "event_seq"),
)

# Lists of events that spare a wait from searching: those of a long inbox, under a hash of the
# values that a filter compares, and those that a dispatcher has set aside. See `events.shelves`.
shelves = sa.Table(
    "durable_shelves",
    metadata,
    sa.Column("shelf", DIGEST, primary_key=True),
    sa.Column("event_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Index("durable_shelves_event", "event_seq"),
)

# Events from a caller's transaction, until they are committed and can be given their number.
outbox = sa.Table(
    "durable_outbox",
    metadata,
    sa.Column("seq", SERIAL, primary_key=True),
    sa.Column("send_id", NAME, nullable=False),
    sa.Column("event_id", NAME, nullable=False),
    sa.Column("name", NAME, nullable=False),
    sa.Column("addressee", NAME),
    sa.Column("payload", SEALED, nullable=False),
    _flag("checked"),
    sa.Column("sent_at", TIME, nullable=False),
    sa.Column("headers", SEALED),
    sa.Column("start", SEALED),
    # The event's, so that a process which cannot open `start` can still give it its number.
    sa.Column("identity", DIGEST),
)

# For each value of a task with `merge=` that is in use. See `merges.slots.Slot`.
merges = sa.Table(
    "durable_merges",
    metadata,
    sa.Column("digest", DIGEST, primary_key=True),
    sa.Column("execution_id", NAME),
    sa.Column("predecessor_id", NAME),
    sa.Column("opened_at", TIME),
    sa.Column("not_before", TIME),
    _counter("item_count"),
    sa.Column("size", sa.BigInteger, nullable=False, server_default="0"),
)

# Reasons to look at a slot, such as an end, or a start that a trigger has left. See `merges`.
merge_chores = sa.Table(
    "durable_merge_chores",
    metadata,
    sa.Column("id", DIGEST, primary_key=True),
    sa.Column("digest", DIGEST, nullable=False),
    # An execution that may have ended, perhaps before this send to it was committed.
    sa.Column("execution_id", NAME),
    sa.Column("send_id", NAME),
    # Or an event, with the start that it has triggered. With neither, a `within=` has run out.
    sa.Column("event", NAME),
    sa.Column("event_seq", sa.BigInteger),
    sa.Column("start", SEALED),
    sa.Column("created_at", TIME, nullable=False),
    sa.Column("due_at", TIME, nullable=False),
    sa.Index("durable_merge_chores_due", "due_at"),
    sa.Index("durable_merge_chores_value", "digest", "due_at"),
    sa.Index("durable_merge_chores_execution", "execution_id"),
)

# The items of batches that are still gathering. See `merges.batches`.
batch_items = sa.Table(
    "durable_batch_items",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("start_id", NAME, nullable=False),
    sa.Column("item", SEALED, nullable=False),
)

# A limit, for one value, while anyone holds it, waits for it or counts towards its rate.
gates = sa.Table(
    "durable_gates",
    metadata,
    sa.Column("id", DIGEST, primary_key=True),
    sa.Column("name", NAME, nullable=False),
    sa.Column("value", SEALED),
    sa.Column("concurrency", sa.Integer),
    sa.Column("rate", sa.Integer),
    sa.Column("period", TIME),
    # Those three as text, if a deploy may replace them. See `Demand.is_declared`.
    sa.Column("declared", DIGEST),
    # Its tickets that are waiting, its others, and those of the others that have yet to run.
    _counter("waiters"),
    _counter("holders"),
    _counter("reserved"),
    # Its rows in `admissions`.
    _counter("admitted"),
    sa.Column("last_place", TIME, nullable=False, server_default="0"),
    # When the sweeper is to look at it, as when its rate has room again.
    sa.Column("due_at", TIME),
    sa.Index("durable_gates_by_name", "name", "declared"),
    # For people, who look for the longest lines.
    _partial("durable_gates_by_line", "waiters", where="waiters > 0"),
    _partial("durable_gates_due", "due_at", where="due_at IS NOT NULL"),
)

# A permit, or a place in line for one, has a row for each of its gates. See `limits.desk`.
tickets = sa.Table(
    "durable_tickets",
    metadata,
    sa.Column("id", DIGEST, primary_key=True),
    sa.Column("gate", DIGEST, primary_key=True),
    sa.Column("execution_id", NAME, nullable=False),
    sa.Column("key", KEY, nullable=False),
    sa.Column("holder", WORD, nullable=False),
    sa.Column("status", WORD, nullable=False),
    # All of its gates, with a space between them; and while it waits, a hash of that.
    sa.Column("gates", JSON, nullable=False),
    sa.Column("line", DIGEST),
    # Orders those who wait. It is about the time at which it was asked for.
    sa.Column("place", TIME, nullable=False),
    # Set for the first of a line, at the gate that has stopped it.
    sa.Column("family", DIGEST),
    sa.Index("durable_tickets_by_execution", "execution_id"),
    sa.Index("durable_tickets_by_gate", "gate", "status", "place"),
    sa.Index("durable_tickets_by_line", "line", "place"),
    _partial("durable_tickets_firsts", "gate", "family", "place", where="family IS NOT NULL"),
)

# When each permit of a gate with a rate was used, until a period has passed.
admissions = sa.Table(
    "durable_admissions",
    metadata,
    sa.Column("gate", DIGEST, primary_key=True),
    sa.Column("at", TIME, primary_key=True, autoincrement=False),
    sa.Column("ticket", DIGEST, primary_key=True),
)

# Executions whose tickets have yet to follow their start or cancel. See `limits.reviews`.
reviews = sa.Table(
    "durable_reviews",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    # For a start: its limits.
    sa.Column("demands", SEALED),
    sa.Column("noted_at", TIME, nullable=False),
    sa.Index("durable_reviews_by_time", "noted_at", "execution_id"),
)

# What executions have emitted, and their replies.
output = sa.Table(
    "durable_output",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    # For a reply, a hash that names the event which it answers. For an item, empty.
    sa.Column("answers", DIGEST, primary_key=True),
    # See `Item`. A reply has 0 for both.
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("size_before", sa.BigInteger, nullable=False),
    sa.Column("value", SEALED),
    # Only a reply may have this, in the place of a value.
    sa.Column("error", SEALED),
    sa.Column("step", KEY),
    sa.Column("attempt", sa.Integer),
    sa.Column("epoch", sa.Integer),
    sa.Column("replied_at", TIME),
    _partial("durable_output_replies", "answers", where="answers <> ''"),
    _partial("durable_output_by_age", "execution_id", "replied_at", where="replied_at IS NOT NULL"),
)

# One row for each emit of a task's body, and each run of a step that has emitted. See `Mark`.
output_marks = sa.Table(
    "durable_output_marks",
    metadata,
    sa.Column("execution_id", NAME, primary_key=True),
    sa.Column("key", KEY, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("attempt", sa.Integer),
    sa.Column("note", DIGEST),
)

# One row for each value of each label. See `executions.labels`.
labels = sa.Table(
    "durable_labels",
    metadata,
    sa.Column("execution_seq", sa.BigInteger, primary_key=True, autoincrement=False),
    # Hashes of the name with the value, and of the value alone.
    sa.Column("digest", DIGEST, primary_key=True),
    sa.Column("value_digest", DIGEST, nullable=False),
    sa.Column("name", NAME, nullable=False),
    sa.Column("value", SEALED, nullable=False),
    # The execution's. A worker of the first release prunes no labels, and a `seq` may come again.
    sa.Column("created_at", TIME, primary_key=True, autoincrement=False),
    sa.Index("durable_labels_by_digest", "digest", "execution_seq"),
    sa.Index("durable_labels_by_value", "value_digest", "execution_seq"),
)

# One row for each task that has `on=`. See `waits.triggers`.
triggers = sa.Table(
    "durable_triggers",
    metadata,
    sa.Column("task", NAME, primary_key=True),
    sa.Column("event", NAME, nullable=False),
    sa.Column("filter", SEALED, nullable=False),
    sa.Column("route", SEALED, nullable=False),
    sa.Column("canvas", SEALED, nullable=False),
    # When a worker last confirmed that its code has this trigger.
    sa.Column("seen_at", TIME, nullable=False),
    sa.Column("limits", SEALED),
    sa.Column("labels", SEALED),
    sa.Column("merge", SEALED),
)
