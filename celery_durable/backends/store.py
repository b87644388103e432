"""The SQL store."""

from __future__ import annotations

from contextlib import suppress

from celery_durable.backends import replacements, restarts, resumption
from celery_durable.backends.db.database import Database, PostCommit
from celery_durable.backends.db.sql import chunks
from celery_durable.backends.executions import (
    backlogs,
    checkpoints,
    claims,
    endings,
    histories,
    parks,
    step_checks,
    step_transactions,
)
from celery_durable.backends.executions.labels import set_labels, stored_labels
from celery_durable.backends.executions.maps import members, windows
from celery_durable.backends.limits import permits
from celery_durable.backends.limits.reviews import review
from celery_durable.backends.merges import sends
from celery_durable.backends.merges.tidying import tidy
from celery_durable.backends.output import appending, replies
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.waits import deadlines, subscriptions, withdrawals
from celery_durable.backends.waits.dispatch import dispatch_in_order
from celery_durable.core.records import STARTS
from celery_durable.errors import DurableError


class SqlStore(Database):
    """A database with our tables. The functions of this package take it as their first argument.

    `core` may not import them, so those that a pass needs are bound here as the `Store` protocol.
    """

    #: The advice for a caller whose own transaction is on another database.
    how_to_share = "Set durable_database_url to the application's."

    history = backlogs.history
    records = histories.records
    texts = histories.texts
    record = permits.record
    record_and_send = sends.record_and_send
    record_and_reply = replies.record_and_reply
    pin = checkpoints.pin
    note_order = checkpoints.note_order
    step_transaction = step_transactions.step_transaction
    recorded = step_transactions.recorded
    transaction_turn = step_checks.transaction_turn
    check_key = step_checks.check_key
    confirm = claims.confirm
    peek = claims.peek
    set_progress = claims.set_progress
    labels = stored_labels
    set_labels = set_labels
    append_output = appending.append_output
    output_marks = appending.marks_of
    subscribe = subscriptions.subscribe
    resume_child = resumption.resume_child
    store_map = members.store_map
    advance_map = windows.advance_map
    reject = subscriptions.reject
    close_wait = subscriptions.close_wait
    withdraw_wait = withdrawals.withdraw_wait
    forget_wait = withdrawals.forget_wait
    tickets = permits.tickets_of
    take = permits.take
    give_back = permits.give_back
    poll = deadlines.poll
    park = parks.park
    back_off = parks.back_off
    continue_as_new = restarts.continue_as_new
    replace = replacements.replace
    mark_failing = endings.mark_failing
    amend = endings.amend
    finish = permits.finish

    def follow_up(self, post_commit: PostCommit, *, deferred: bool) -> None:
        hints = list(post_commit.hints.values())
        if deferred and (ids := [hint.id for hint in hints if hint.reason in STARTS]):
            # A savepoint may have undone a start.
            found = (find_executions(self, Selection(ids=some), len(some)) for some in chunks(ids))
            stored = {row.id for rows in found for row in rows}
            hints = [hint for hint in hints if hint.reason not in STARTS or hint.id in stored]
        if hints:
            self.publish(hints)
        for seq, event in post_commit.dispatched.items():
            self.on_dispatched(seq, *event)
        # The commit stands whatever happens here, and the sweeper finds what is left.
        with suppress(DurableError):
            review(self, post_commit.reviews)
            for remainder in post_commit.remainders:
                remainder()
        with suppress(DurableError):
            for seq in post_commit.events:
                dispatch_in_order(self, seq)
        with suppress(DurableError):
            tidy(self, post_commit.merges)
