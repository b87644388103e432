"""A sweeper or a heartbeat that is not getting through shows in `stats`, `explain` and `check`."""

from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.leases import Lease, renew_leases
from celery_durable.cli import worker_health
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.worker import health


def kinds(cli, execution_id):
    return [finding["kind"] for finding in cli.json("explain", execution_id)["findings"]]


def test_a_timer_that_no_sweeper_has_looked_at_is_told_from_a_backlog(cli, rig, refund):
    refund(1)
    rig.skip("25h")
    assert round(cli.json("stats")["sweep_lag_seconds"] / 3600) == 1
    assert "celery_durable_sweep_lag_seconds 36" in cli("stats", "--prometheus").stdout
    assert "sweeper" in cli("stats").stdout
    assert "A timer is 1h" in worker_health.problems(rig.app, {})[0].text

    rig.sweeper.sweep()  # No worker takes its hint.
    stats = cli.json("stats")
    assert (stats["sweep_lag_seconds"], round(stats["timer_lag_seconds"] / 3600)) == (0, 1)
    assert "sweeper" not in cli("stats").stdout
    assert "no_sweeper" not in kinds(cli, "refund-1")

    rig.skip("1h")
    assert "no_sweeper" in kinds(cli, "refund-1")


def test_a_lease_that_is_not_renewed_shows_before_it_lapses(cli, rig):
    rig.app.conf.durable_lease = "1h"
    result = rig.task(lambda ctx: None).delay()
    claim_execution(rig.store, result.id, 1)
    rig.skip("50m")
    assert kinds(cli, result.id) == ["lease_overdue"]
    assert "celery_durable_overdue_leases 1" in cli("stats", "--prometheus").stdout
    assert "heartbeat" in cli("stats").stdout

    renew_leases(rig.store, [Lease(result.id, 1)])
    assert (kinds(cli, result.id), cli.json("stats")["overdue_leases"]) == ([], 0)


def test_what_a_worker_admits_is_named_and_an_older_worker_is_passed_over(rig):
    rig.sweeper.troubles.began("fire timers", StoreUnavailableError("It did not answer."))
    rig.sweeper.troubles.began("prune", KeyError("hunter2"))
    report = health.report(rig.store, rig.sweeper, rig.runtime.heartbeat.renewer)

    timers, pruning = worker_health.problems(rig.app, {"new": {health.FIELD: report}, "old": {}})

    assert timers.text.startswith("The sweeper of new has failed to fire timers")
    assert timers.text.endswith("It did not answer.")
    assert (timers.is_vital, pruning.is_vital, "hunter2" in pruning.text) == (True, False, False)
