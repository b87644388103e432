"""Starting, claiming, fencing and sweeping."""

from functools import partial

import pytest

from celery_durable.backends.executions.endings import mark_reported, postpone_report
from celery_durable.backends.executions.leases import Lease, renew_leases
from celery_durable.backends.executions.scheduling import release_dead_claim, store_starts
from celery_durable.backends.executions.sweeps import (
    note_repeated,
    note_unhinted,
    read_agenda,
    take_due,
)
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.reads.steps import steps_of
from celery_durable.core.durations import Deadline
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.records import Park, Record, Start
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import IdempotencyConflictError
from tests.support.driver import (
    HOUR,
    SECOND,
    back_off,
    claim,
    park_on,
    parked,
    running,
    start,
    step,
    subscribe,
    sweep,
)
from tests.support.statements import statements


def test_a_repeated_start_changes_nothing_and_a_different_one_is_refused(store):
    first = Start("refund-42", "refund", "[42]", "a")
    assert store_starts(store, [first]) == [True]
    held = claim(store, first.id)
    assert store_starts(store, [first]) == [False]
    with pytest.raises(IdempotencyConflictError, match="other arguments"):
        store_starts(store, [first._replace(arguments="[43]", fingerprint="b")])
    with pytest.raises(IdempotencyConflictError, match="task 'refund'"):
        store_starts(store, [first._replace(task="charge")])
    row = get_execution(store, first.id)
    assert (row.status, row.arguments, row.claim) == ("running", "[42]", held.token)


def test_a_claim_excludes_others_until_its_lease_lapses(store):
    held = running(store)
    assert (held.status, held.passes, held.recoveries) == ("running", 1, 0)
    assert claim(store, held.id) is None
    store.skew += store.lease + SECOND
    assert sweep(store) == [held.id]
    heir = claim(store, held.id)
    assert (heir.passes, heir.recoveries) == (2, 1)
    store.record(heir, step("pay"))
    assert get_execution(store, held.id).recoveries == 0


def test_renewing_extends_only_the_claims_that_still_hold(store):
    kept, lost = running(store), running(store)
    store.skew += HOUR
    claim(store, lost.id)
    store.skew += HOUR
    assert renew_leases(store, [Lease(each.id, each.token) for each in (kept, lost)]) == []
    assert claim(store, kept.id) is None
    assert claim(store, lost.id)


def test_a_checkpoint_renews_a_lease_that_is_running_out(store):
    held = running(store)
    store.skew += HOUR
    store.record(held, step("pay"))
    assert sweep(store) == []
    assert claim(store, held.id) is None


def test_a_lost_claim_writes_nothing(store, published):
    held = running(store)
    wait = subscribe(store, held)
    store.skew += HOUR
    claim(store, held.id)

    def everything():
        return get_execution(store, held.id)[:-1], steps_of(store, held.id), list(published)

    before = everything()
    for write in (
        partial(store.confirm, held),
        partial(store.record, held, step("pay")),
        partial(subscribe, store, held, "other"),
        partial(store.poll, held, wait, Deadline(after=0)),
        partial(store.reject, held, wait, "invalid"),
        partial(park_on, store, held, wait),
        partial(back_off, store, held),
        partial(store.mark_failing, held, '"boom"', ()),
        partial(store.finish, held, Status.COMPLETED, "1", False),
        partial(store.finish, held, Status.COMPLETED, "1", True),
    ):
        with pytest.raises(ClaimLost):
            write()
    mark_reported(store, held)
    postpone_report(store, held, HOUR)
    release_dead_claim(store, held.id, held.token, '"killed"')
    assert everything() == before


def test_an_abandoned_claim_is_hinted_at_once_and_counts_as_a_death(store, published):
    held = running(store)
    release_dead_claim(store, held.id, held.token, '"killed"')
    assert [hint.id for hint in published] == [held.id]
    heir = claim(store, held.id)
    assert (heir.recoveries, heir.error) == (1, '"killed"')


def test_a_stray_hint_cuts_no_delay_short(store):
    delayed = start(store, not_before=Deadline(after=HOUR))
    sleeper, failing = running(store), running(store)
    nap = Record("nap", Kind.SLEEP, StepStatus.SLEEPING, 0)
    nap = store.poll(sleeper, nap, Deadline(after=HOUR))
    assert park_on(store, sleeper, nap)
    assert back_off(store, failing)
    timed = [delayed, sleeper.id, failing.id, parked(store, timeout=HOUR)]
    endless = parked(store)

    store.skew += HOUR // 2
    note_unhinted(store, timed)
    note_repeated(store, timed)
    assert not any(claim(store, each) for each in timed)
    assert sweep(store) == []

    store.skew += HOUR
    assert sorted(sweep(store)) == sorted(timed)
    claims = [claim(store, each) for each in timed]
    assert all(claims)
    assert store.poll(claims[1], nap, Deadline(after=HOUR)).status == "completed"
    assert claim(store, endless) is None


def test_a_pass_that_steps_aside_for_a_shutdown_can_be_resumed_at_once(store):
    held = running(store)
    assert store.park(held, Park(Status.PENDING, until=Deadline(after=0)))
    assert sweep(store) == [held.id]
    assert claim(store, held.id).recoveries == 0


def test_a_lost_hint_is_swept_once_per_pause_and_the_pause_grows(store):
    assert not any(read_agenda(store))
    run = start(store)
    assert read_agenda(store).next_in > 0
    assert sweep(store) == []
    store.skew += 4 * store.redeliver_after
    (overdue,) = take_due(store, 10)
    assert overdue.hint.id == run
    assert overdue.hinted_at is not None
    assert sweep(store) == []
    note_repeated(store, [run])
    store.skew += 2 * store.redeliver_after
    assert sweep(store) == []
    note_unhinted(store, [run])
    assert take_due(store, 10) == [(overdue.hint, None)]


def test_a_sweep_takes_the_longest_overdue_first(store):
    last, first, second = (start(store, not_before=Deadline(after=n * HOUR)) for n in (3, 1, 2))
    store.skew += 4 * HOUR
    assert sweep(store, limit=2) == [first, second]
    assert sweep(store, limit=2) == [last]


def test_a_checkpoint_costs_one_commit_and_on_postgresql_one_statement(store):
    held, paid = running(store), step("pay")
    with statements() as seen:
        store.record(held, paid)
    # Connections autocommit, so a lone statement is its own commit.
    assert 0 < len(seen) <= {"postgresql": 1, "sqlite": 4, "mysql": 5}[store.dialect.name]
    assert list(store.history(held)) == [paid]
