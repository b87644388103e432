"""Many executions under random faults, then the audit."""

import time
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from celery_durable import ExecutionNotFoundError, executions
from tests.chaos.audit import Audit
from tests.chaos.faults import Faults
from tests.chaos.stage import say, stage, start_workers
from tests.chaos.witness import LEDGER
from tests.chaos.world import World

LEASE_SECONDS = 3
SETTINGS = {
    "durable_lease": LEASE_SECONDS,
    "durable_redeliver_after": 2,
    # Faults aim at running steps, so bad luck alone could use up the default.
    "durable_max_recoveries": 50,
}
_IN_FLIGHT = 150
#: With no start and no end for this long, what is left is stuck.
_PATIENCE_SECONDS = 60
_PROGRESS_SECONDS = 5
_EXAMPLES = 5
_REPORTED_AS = {"completed": "SUCCESS", "failed": "FAILURE", "cancelled": "REVOKED"}


def run(options):
    say(f"Seed {options.seed}: {options.executions:,} executions on {options.workers} workers")
    tasks = ["tests.chaos.workflows", *(["tests.chaos.unfenced"] if options.unfenced else [])]
    with stage(tasks, SETTINGS, options.keep_logs) as (deployment, database):
        engine = sa.create_engine(database.url, poolclass=sa.NullPool)
        LEDGER.create(engine)
        start_workers(deployment, options.workers, concurrency=2)
        faults = Faults(
            deployment, database, options.seed, every=options.fault_every, lease=LEASE_SECONDS
        )
        world = World(deployment.effects, options.seed, options.executions, faults.observe)
        with ThreadPoolExecutor(1) as thread:
            dealing = thread.submit(faults.run)
            try:
                _drive(world, faults, dealing, options)
            finally:
                faults.stop()
        dealing.result()
        endings = _endings(deployment.app, world)
        quitters = [worker for worker in deployment.workers if not worker.running]
        for worker in quitters:
            say(f"{worker.name()} ended by itself:\n{worker.logs()[-3000:]}")
        with engine.connect() as connection:
            ledger = connection.execute(LEDGER.select()).all()
        audit = Audit(deployment.effects.entries(), endings, ledger)
    _report(audit, faults)
    if world.unstarted:
        say(f"Gave up with {len(world.unstarted):,} executions not started")
    passed = audit.passed and not quitters and not world.unstarted
    say(f"Audit {'passed' if passed else 'FAILED'} (seed {options.seed})")
    return passed


def _drive(world, faults, dealing, options):
    began = moved = shown = time.monotonic()
    # A small run is spread out, so that every kind of fault finds work to disturb.
    rate = options.executions / (options.fault_every * (len(faults.kinds) + 2))
    progress = None
    while world.unstarted or world.unended or not faults.all_dealt:
        now = time.monotonic()
        world.attend()
        started, ended = len(world.started), len(world.ended.intersection(world.started))
        if world.unstarted and len(world.unended) < _IN_FLIGHT and started < rate * (now - began):
            world.start_next()
        else:
            time.sleep(0.01)
        if not world.unstarted and faults.all_dealt:
            faults.stop()
        if (started, ended) != progress:
            progress, moved = (started, ended), now
        if now - moved > _PATIENCE_SECONDS or (dealing.done() and dealing.exception()):
            return
        if now - shown > _PROGRESS_SECONDS:
            shown, dealt = now, faults.counts.total()
            say(f"{now - began:5.0f} s: {started:,} started, {ended:,} ended, {dealt} faults")


def _endings(app, world):
    """The last to end may still have a lease to wait out before Celery has their results."""
    endings, unsettled = {}, world.seen.union(world.started)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while unsettled:
        endings |= {execution_id: _ending(app, execution_id) for execution_id in unsettled}
        unsettled = [
            execution_id
            for execution_id in unsettled
            if execution_id in world.ended
            and endings[execution_id][0] not in (*_REPORTED_AS, None)
            and time.monotonic() < deadline
        ]
        time.sleep(0.1)
    return endings


def _ending(app, execution_id):
    try:
        execution = executions.get(execution_id)
    except ExecutionNotFoundError:
        return None, None
    if execution.status not in _REPORTED_AS:
        return str(execution.status), execution.error
    reported = app.backend.get_task_meta(execution_id, cache=False)
    completed = execution.status == "completed"
    if reported["status"] != _REPORTED_AS[execution.status] or (
        completed and reported["result"] != execution.result
    ):
        return f"{reported['status']} to Celery, with {reported['result']!r}", None
    return str(execution.status), execution.result if completed else execution.error


def _report(audit, faults):
    for title, counts in (("Faults", faults.counts), ("Counts", audit.counts)):
        say(title)
        for name, count in sorted(counts.items()):
            say(f"  {name}: {count:,}")
    say("Violations")
    for rule, found in audit.violations.items():
        say(f"  {rule}: {len(found):,}")
        for violation in found[:_EXAMPLES]:
            say(f"    {violation}")
