"""The store's operations, gathered from the files that hold their SQL."""

from __future__ import annotations

from celery_durable.backends import (
    atomically,
    checkpoints,
    claims,
    control,
    dispatch,
    endings,
    outbox,
    parking,
    queries,
    retention,
    sending,
    starts,
    subscribing,
    sweeping,
    waiting,
)
from celery_durable.backends.database import Database


class SqlStore(Database):
    start = starts.start
    claim = claims.claim
    confirm = claims.confirm
    renew = claims.renew
    abandon = claims.abandon

    history = checkpoints.history
    record = checkpoints.record
    step_transaction = atomically.step_transaction
    recorded = atomically.recorded
    subscribe = subscribing.subscribe
    reject = subscribing.reject
    poll = waiting.poll
    park = parking.park
    back_off = parking.back_off

    condemn = endings.condemn
    finish = endings.finish
    mark_reported = endings.mark_reported
    postpone_report = endings.postpone_report
    cancel = control.cancel
    retry = control.retry

    store_event = outbox.store_event
    queue_event = outbox.queue_event
    admit_queued = outbox.admit_queued
    admit = outbox.admit
    receipt = sending.receipt
    dispatch_batch = dispatch.dispatch_batch
    dispatch_neglected = dispatch.dispatch_neglected
    dispatch = dispatch.dispatch

    agenda = sweeping.agenda
    take_due = sweeping.take_due
    note_repeated = sweeping.note_repeated
    note_unhinted = sweeping.note_unhinted
    note_event_unhinted = sweeping.note_event_unhinted

    prune = retention.prune

    now = queries.now
    execution = queries.execution
    steps_of = queries.steps_of
    list_executions = queries.list_executions
