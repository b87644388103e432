"""Many executions under random faults, then the audit."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from celery_durable import ExecutionNotFoundError, StoreUnavailableError, executions
from tests.chaos.audit import Audit
from tests.chaos.faults import Faults
from tests.chaos.stage import Stage, say
from tests.chaos.witness import LEDGER
from tests.chaos.world import World
from tests.support.books import TABLES

LEASE_SECONDS = 3
SETTINGS = {
    "durable_lease": LEASE_SECONDS,
    "durable_database_timeout": 2,
    "durable_redeliver_after": 2,
    # Faults aim at running steps, so bad luck alone could use up the default.
    "durable_max_recoveries": 50,
}
_IN_FLIGHT = 150
#: With no start and no end for this long, what is left is stuck.
_PATIENCE_SECONDS = 60
_PROGRESS_SECONDS = 5
_EXAMPLES = 10
_REPORTED_AS = {"completed": "SUCCESS", "failed": "FAILURE", "cancelled": "REVOKED"}


def run(options):
    say(
        f"Seed {options.seed}: {options.executions:,} executions on {options.workers} workers, "
        f"{options.database} and {options.broker}"
    )
    tasks = [
        "tests.chaos.workflows",
        "tests.chaos.async_workflows",
        "tests.chaos.bystanders",
        "tests.chaos.limit_workflows",
        "tests.chaos.merging_workflows",
    ]
    with Stage(
        [*tasks, *(["tests.chaos.unfenced"] if options.unfenced else [])],
        SETTINGS,
        database=options.database,
        broker=options.broker,
        # Ample, even beside those that went silent, and yet quick to use up.
        connections=40 + 20 * options.workers,
        logs=options.keep_logs,
    ) as stage:
        passed = _run_on(stage, options)
        stage.failed = not passed
    say(f"Audit {'passed' if passed else 'FAILED'} (seed {options.seed})")
    return passed


def _run_on(stage, options):
    deployment = stage.deployment
    LEDGER.create(stage.engine)
    proxied = "silent-connections" in options.faults
    stage.start_workers(options.workers, concurrency=2, proxied=proxied)
    faults = Faults(
        stage, options.faults, options.seed, every=options.fault_every, lease=LEASE_SECONDS
    )
    world = World(deployment.effects, options.seed, options.executions, faults.observe)
    with ThreadPoolExecutor(1) as thread:
        dealing = thread.submit(faults.run)
        try:
            _drive(world, faults, dealing, options)
        finally:
            faults.abandon()
    problems = [
        f"{worker.name()} ended by itself:\n{worker.logs()[-3000:]}"
        for worker in deployment.workers
        if not worker.running
    ]
    if error := dealing.exception():
        problems.append(f"A fault went wrong:\n{''.join(traceback.format_exception(error))}")
    if world.unstarted:
        problems.append(f"Gave up with {len(world.unstarted):,} executions not started")
    if not faults.all_dealt:
        problems.append("Gave up before every kind of fault was dealt")
    for problem in problems:
        say(problem)
    endings = _endings(deployment.app, world)
    with stage.engine.connect() as connection:
        ledger = connection.execute(LEDGER.select()).all()
    audit = Audit(deployment.effects.entries(), endings, ledger, _left_by_limits(stage.engine))
    _report(audit, faults)
    lines = [f"{rule}: {each}\n" for rule, found in audit.violations.items() for each in found]
    (deployment.directory / "violations.log").write_text("".join(lines))
    return audit.passed and not problems


def _drive(world, faults, dealing, options):
    began = moved = shown = time.monotonic()
    # A small run is spread out, so that every kind of fault finds work to disturb.
    rate = options.executions / (faults.seconds_per_round + 2 * options.fault_every)
    progress, healed = None, False
    while world.unstarted or world.unended or not healed:
        healed = dealing.done()  # Before the log is read, which then has all that a stall started.
        now = time.monotonic()
        world.attend()
        started, ended = len(world.started), len(world.ended.intersection(world.started))
        if world.unstarted and len(world.unended) < _IN_FLIGHT and started < rate * (now - began):
            world.start_next()
        else:
            time.sleep(0.01)
        if not world.unstarted and faults.all_dealt:
            faults.stop()
        if (started, ended) != progress or faults.watching:
            progress, moved = (started, ended), now
        if now - moved > _PATIENCE_SECONDS or (healed and dealing.exception()):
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
    except StoreUnavailableError as error:
        return f"unknown: {error}", None
    if execution.status not in _REPORTED_AS:
        return str(execution.status), execution.error
    reported = app.backend.get_task_meta(execution_id, cache=False)
    completed = execution.status == "completed"
    if reported["status"] != _REPORTED_AS[execution.status] or (
        completed and reported["result"] != execution.result
    ):
        return f"{reported['status']} to Celery, with {reported['result']!r}", None
    return str(execution.status), execution.result if completed else execution.error


def _left_by_limits(engine):
    """A rate's rows stay for its period, and the last end may be left to a sweeper."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        with engine.connect() as connection:
            counts = {table.name: len(connection.execute(table.select()).all()) for table in TABLES}
        if not any(counts.values()) or time.monotonic() > deadline:
            return {name: count for name, count in counts.items() if count}
        time.sleep(0.1)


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
