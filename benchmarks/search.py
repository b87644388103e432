"""Whether a search by label takes longer beside a million executions than beside a thousand."""

import os
import statistics
import time

from celery_durable import durable_task, executions

FEW, MILLION = 1000, int(os.environ.get("BENCH_EXECUTIONS", "1000000"))

# Copies of one real execution. Each has an order of its own, and all have the same tenant.
_COPY = """
    INSERT INTO durable_executions ({columns})
    SELECT {values} FROM durable_executions, generate_series(%(first)s::int, %(last)s) AS i
    WHERE id = 'common'
"""
_LABEL = """
    INSERT INTO durable_labels (execution_seq, created_at, name, value, digest, value_digest)
    SELECT copy.seq, copy.created_at, name, value,
        CASE name WHEN 'tenant' THEN digest ELSE repeat(md5(copy.id), 2) END,
        CASE name WHEN 'tenant' THEN value_digest ELSE repeat(md5(copy.id || '.'), 2) END
    FROM durable_executions AS copy, durable_labels
    WHERE copy.seq > %(after)s
        AND execution_seq = (SELECT seq FROM durable_executions WHERE id = 'common')
"""
SEARCHES = {
    "one order": ({"labels": {"order": 7}}, 1),
    "a label that all share": ({"labels": {"tenant": "big"}}, 50),
    "that label, and a rare status": ({"labels": {"tenant": "big"}, "status": "cancelled"}, 1),
    "that label, and one order": ({"labels": {"tenant": "big", "order": 7}}, 1),
}


def _add_copies(database, first, last):
    [after] = database.execute("SELECT max(seq) FROM durable_executions").fetchone()
    found = database.execute("SELECT * FROM durable_executions LIMIT 0").description
    columns = [column.name for column in found if column.name != "seq"]
    values = ", ".join("md5(i::text)" if name == "id" else name for name in columns)
    copy = _COPY.format(columns=", ".join(columns), values=values)
    database.execute(copy, {"first": first, "last": last})
    database.execute(_LABEL, {"after": after})
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")


def _median_ms(app, filters, count):
    def once():
        began = time.perf_counter()
        assert len(executions.list(**filters, limit=50, app=app)) == count
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(200))


def labels(trial, runs):
    app, figures = trial.system.app, {}

    @durable_task(app=app, name="labelled", queue="unserved", labels=["order", "tenant"])
    def labelled(ctx, order, tenant):
        pass

    for name, order in (("rare", 7), ("cancelled", 8), ("common", 9)):
        labelled.apply_async((order, "big"), task_id=name, countdown=86400)
    executions.cancel("cancelled", app=app)
    for label, first, last in (("few", 1, FEW), ("many", FEW + 1, MILLION)):
        _add_copies(trial.database, first, last)
        for name, search in SEARCHES.items():
            figures[f"{name} ms, {label}"] = _median_ms(app, *search)
    return figures
