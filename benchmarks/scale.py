"""celery-durable alone: whether its costs stay flat as things grow."""

import random
import statistics
import threading
import time
from collections import defaultdict

from celery_durable import send_event
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.runtime.runtime import runtime_of

FEW, MANY, MILLION = 1000, 10_000, 1_000_000
_ROUNDS = 7

# Copies of one real execution, each with an id and a filter of its own. Its timeout is put
# far enough off that none falls due.
_CLONE = """
    INSERT INTO durable_{table} ({columns})
    SELECT {values} FROM durable_{table} AS original, generate_series(%(first)s::int, %(last)s) AS i
    WHERE original.{owner} = %(id)s
"""
_OWNERS = {"executions": "id", "steps": "execution_id", "subscriptions": "execution_id"}
_OWN_VALUES = {
    "id": "md5(i::text)",
    "execution_id": "md5(i::text)",
    "bucket": "left(bucket, 32) || left(md5(i::text), 16)",
    "due_at": "due_at + 86400000000 + i",
    "run_at": "run_at + 86400000000 + i",
}


def add_copies(trial, original, first, last):
    for table, owner in _OWNERS.items():
        found = trial.database.execute(f"SELECT * FROM durable_{table} LIMIT 0").description
        columns = [column.name for column in found if column.name != "seq"]
        values = ", ".join(_OWN_VALUES.get(name, name) for name in columns)
        statement = _CLONE.format(
            table=table, owner=owner, columns=", ".join(columns), values=values
        )
        trial.database.execute(statement, {"first": first, "last": last, "id": original})
    # As autovacuum and the checkpointer would have done by the time that so many had gathered.
    trial.database.execute("VACUUM ANALYZE")
    trial.database.execute("CHECKPOINT")


def _sweep_ms(store):
    def once():
        began = time.perf_counter()
        read_agenda(store)
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(1000))


def _copy_aside(trial):
    trial.database.execute("CREATE SCHEMA aside; CREATE SCHEMA passing")
    # Both sets of tables draw from it by its name, so it must stay when they move.
    trial.database.execute("ALTER SEQUENCE durable_executions_seq_seq OWNED BY NONE")
    for table in _OWNERS:
        trial.database.execute(
            f"CREATE TABLE aside.durable_{table} (LIKE durable_{table} INCLUDING ALL);"
            f"INSERT INTO aside.durable_{table} SELECT * FROM durable_{table}"
        )


def _swap_with_aside(trial):
    with trial.database.transaction():
        for source, target in (("public", "passing"), ("aside", "public"), ("passing", "aside")):
            for table in _OWNERS:
                trial.database.execute(f"ALTER TABLE {source}.durable_{table} SET SCHEMA {target}")


def parked(trial, runs):
    """The same work beside a thousand parked executions, and beside a million.

    The two sets of tables take turns, so that a slow spell of the machine falls on both alike.
    """
    store = runtime_of(trial.system.app).store
    [n] = trial.numbers(1)
    original = trial.system.wait.delay(n).id
    trial.until_parked([n])
    add_copies(trial, original, 1, FEW)
    trial.waits_per_second("delay", runs // 2)
    megabytes = trial.worker_megabytes()
    _copy_aside(trial)
    add_copies(trial, original, FEW + 1, MILLION)
    rounds = defaultdict(list)
    for label in ("few", "many") * _ROUNDS:
        _swap_with_aside(trial)
        trial.waits_per_second("delay", 30)  # The statements are planned again.
        rounds[f"B ms, {label}"].append(1000 / trial.waits_per_second("delay", runs // 4))
        rounds[f"C ms, {label}"].append(trial.median_wake_ms("direct"))
        rounds[f"idle sweep ms, {label}"].append(_sweep_ms(store))
    figures = {name: statistics.median(values) for name, values in rounds.items()}
    return {**figures, "worker MB, few": megabytes, "worker MB, many": trial.worker_megabytes()}


def crowds(trial, runs):
    """One event for many waiters, and many timers that are due at once."""
    figures = {}
    for label, size in (("few", FEW), ("many", MANY)):
        others = trial.start("wait", 1)
        numbers = trial.start("crowd", size)
        trial.until_parked(numbers + others)
        began = time.monotonic()
        (
            sender := threading.Thread(
                target=send_event, args=["everyone"], kwargs={"app": trial.system.app}
            )
        ).start()
        time.sleep(0.1)
        sent = time.monotonic()
        trial.system.SENDS["direct"](others[0])
        figures[f"another event's dispatch ms, {label}"] = (time.monotonic() - sent) * 1000
        sender.join()
        trial.until_done(numbers + others)
        figures[f"fan-out ms each, {label}"] = (time.monotonic() - began) * 1000 / size
        figures[f"worker MB after fan-out, {label}"] = trial.worker_megabytes()
        figures[f"timer ms each, {label}"] = _all_due_at_once(trial, size)
    return figures


def _all_due_at_once(trial, size):
    numbers = trial.start("sleeper", size)
    trial.until_parked(numbers)
    # Their deadlines are brought forward, to a moment that every sweeper has had time to see.
    due = int((time.time() + 3) * 1e6)
    with trial.database.transaction():
        trial.database.execute(
            "UPDATE durable_steps SET deadline = %s WHERE status = 'sleeping'", [due]
        )
        trial.database.execute(
            "UPDATE durable_executions SET run_at = %s, due_at = %s WHERE status = 'sleeping'",
            [due, due],
        )
    trial.until_done(numbers)
    return (time.time() - due / 1e6) * 1000 / size


def timing(trial, runs):
    """How late timers fire on idle workers, and how long replay takes."""
    numbers, choose = trial.numbers(200), random.Random(1)
    for n in numbers:
        trial.system.timer.delay(n, choose.uniform(0.05, 3))
        time.sleep(0.04)
    trial.until_done(numbers)
    late = trial.marks.wait("late", numbers)
    figures = {"timer lateness p99 ms": statistics.quantiles(late, n=100)[-1] * 1000}
    for label, steps in (("few", FEW), ("many", MANY)):
        numbers = trial.numbers(5)
        for n in numbers:
            trial.system.replay.delay(n, steps)
        trial.until_parked(numbers)
        times = []
        for n in numbers:
            time.sleep(0.2)
            times.append(trial.wake_ms("direct", n))
        figures[f"replay ms, {steps:,} steps"] = statistics.median(times)
        figures[f"replay ms per 1,000 steps, {label}"] = statistics.median(times) * 1000 / steps
    return figures
