"""The store's operations, gathered from the files that hold their SQL."""

from __future__ import annotations

from contextlib import suppress

from celery_durable.backends import endings, inspecting, outbox, queries, retention, starts
from celery_durable.backends import restarts as restarting
from celery_durable.backends.db.database import Database, Sequel
from celery_durable.backends.events import log as sending
from celery_durable.backends.executions import checkpoints, claims
from celery_durable.backends.executions import endings as cancelling
from celery_durable.backends.executions import parks as parking
from celery_durable.backends.executions import step_transactions as atomically
from celery_durable.backends.executions import sweeps as sweeping
from celery_durable.backends.reads import events as surveying
from celery_durable.backends.waits import deadlines as waiting
from celery_durable.backends.waits import dispatch, triggers
from celery_durable.backends.waits import subscriptions as subscribing
from celery_durable.errors import DurableError


class SqlStore(Database):
    start = starts.start
    claim = claims.claim
    confirm = claims.confirm
    peek = claims.peek
    set_progress = claims.set_progress
    renew = claims.renew
    abandon = claims.abandon

    history = checkpoints.history
    records = checkpoints.records
    record_and_send = outbox.record_and_send
    record = checkpoints.record
    step_transaction = atomically.step_transaction
    recorded = atomically.recorded
    subscribe = subscribing.subscribe
    reject = subscribing.reject
    close_wait = subscribing.close_wait
    poll = waiting.poll
    park = parking.park
    back_off = parking.back_off

    condemn = endings.condemn
    finish = endings.finish
    mark_reported = endings.mark_reported
    postpone_report = endings.postpone_report
    cancel = cancelling.cancel
    retry = restarting.retry
    continue_as_new = restarting.continue_as_new

    store_event = outbox.store_event
    queue_event = outbox.queue_event
    admit_queued = outbox.admit_queued
    admit = outbox.admit
    receipt = sending.receipt
    dispatch_batch = dispatch.dispatch_batch
    dispatch_neglected = dispatch.dispatch_neglected
    dispatch = dispatch.dispatch

    save_triggers = triggers.save_triggers
    drop_trigger = triggers.drop_trigger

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
    totals = surveying.totals
    list_events = surveying.list_events
    matches_of = surveying.matches_of
    children_of = surveying.children_of
    standing = inspecting.standing
    standings = inspecting.standings
    telling_steps = inspecting.telling_steps
    settled_since = inspecting.settled_since
    events_around = inspecting.events_around
    inbox = inspecting.inbox
    recent_names = inspecting.recent_names
    own_matches = inspecting.own_matches

    def follow_up(self, sequel: Sequel) -> None:
        super().follow_up(sequel)
        # The commit stands whatever happens here, and the sweeper finds what is left.
        with suppress(DurableError):
            for seq in sequel.events:
                self.dispatch(seq)
