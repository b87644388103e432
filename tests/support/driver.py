"""Shorthand for using a store as passes and senders do, without any task."""

import itertools
import json
import uuid

from celery_durable.backends.events.log import store_event
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.backends.executions.sweeps import take_due
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.waits.dispatch import dispatch_in_order
from celery_durable.backends.waits.lone import send_lone
from celery_durable.core.durations import Deadline
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.records import Envelope, Interest, NextRun, Park, Record, Start
from celery_durable.core.states import Kind, Status, StepStatus

SECOND = 10**6
HOUR = 3600 * SECOND

_numbers = itertools.count(1)


def unique(prefix):
    return f"{prefix}-{next(_numbers):06}"


def step(key, result="1", status=StepStatus.COMPLETED, **fields):
    return Record(key, Kind.STEP, status, next(_numbers), result, **fields)


def start(store, execution_id=None, **fields):
    execution_id = execution_id or unique("run")
    store_starts(store, [Start(execution_id, "task", "[]", "same")._replace(**fields)], hint=False)
    return execution_id


def claim(store, execution_id):
    return claim_execution(store, execution_id, next(_numbers))


def running(store, execution_id=None):
    return claim(store, start(store, execution_id))


def subscribe(store, held, key="reply", event="paid", filter=None, **options):
    record = Record(key, Kind.EVENT, StepStatus.WAITING, next(_numbers))
    return store.subscribe(held, record, Interest(event, Filter.parse(filter), **options))


def park_on(store, held, record):
    until = None if record.deadline is None else Deadline(at=record.deadline)
    return store.park(held, Park(Status(record.status), record.key, until))


def parked(store, event="paid", timeout=None, **options):
    """Give the id of an execution that is parked on the key "reply"."""
    held = running(store)
    record = subscribe(store, held, event=event, **options)
    if timeout is not None:
        record = store.poll(held, record, Deadline(after=timeout))
    assert park_on(store, held, record)
    return held.id


def back_off(store, held, blamed=()):
    return store.back_off(held, NextRun("[]", "{}", Deadline(after=HOUR)), blamed)


def fail(store, held, blamed=()):
    store.mark_failing(held, '"boom"', blamed)
    assert store.finish(held, Status.FAILED, None, True)


def envelope(event="paid", payload=None, to=None, event_id=None):
    send_id = uuid.uuid4().hex
    return Envelope(send_id, event, json.dumps(payload), to, event_id or send_id, True)


def put(store, *args, **kwargs):
    """Send an event whose dispatcher has not run yet, and give its number."""
    return store_event(store, envelope(*args, **kwargs)).seq


def send(store, *args, **kwargs):
    """Send and dispatch an event, and give its receipt's status and count."""
    event = envelope(*args, **kwargs)
    seq, receipt = send_lone(store, event)
    receipt = receipt or dispatch_in_order(store, seq or store_event(store, event).seq)
    return receipt["status"], receipt["matched"]


def stored(store, execution_id, key="reply"):
    (row,) = (row for row in steps_of(store, execution_id) if row.key == key)
    return Record(*(getattr(row, name) for name in Record._fields))


def status(store, execution_id):
    return get_execution(store, execution_id).status


def hinted(published, execution_id):
    return [hint.id for hint in published].count(execution_id)


def sweep(store, limit=100):
    return [item.hint.id for item in take_due(store, limit)]
