"""What `durable_encryption_keys` costs in time and in space. Each trial has keys, or has none."""

import time

_SIZE = (
    "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
    "WHERE relkind = 'r' AND relname LIKE 'durable%'"
)


def _stored(trial):
    trial.database.execute("VACUUM FULL")
    return int(trial.database.execute(_SIZE).fetchone()[0])


def costs(trial, runs):
    """For each work: the ms and the stored bytes of one execution."""
    works = {
        "Five small steps": (runs, lambda count: trial.runs_per_second("five", count)),
        "A wait, with a filter": (runs // 2, lambda count: trial.waits_per_second("delay", count)),
        "Five steps of 100 KB": (runs // 10, lambda count: trial.runs_per_second("orders", count)),
    }
    figures = {}
    for name, (count, work) in works.items():
        before = _stored(trial)
        time.sleep(1)  # Until the database has finished with the vacuum.
        figures[name] = [1000 / work(count), (_stored(trial) - before) / count]
    return figures
