"""Time the migration of a large store, and what the first release's processes notice of it.

A sender and a worker run one execution after another meanwhile. It starts servers of its own.
"""

import argparse
import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from tests.chaos.stage import say
from tests.release.databases import own_database
from tests.release.fleet.processes import TASKS, Sender, environment
from tests.support import servers
from tests.support.databases import DATABASES
from tests.support.deployment import Deployment
from tests.support.nodes import RedisBackend, RedisBroker

#: Each table's rows of one real execution are copied, with these columns made unique.
_COPIED = {
    "durable_executions": ("id", ["id"]),
    "durable_steps": ("execution_id", ["execution_id"]),
    "durable_events": ("addressee", ["addressee", "identity"]),
}
_BATCH = 10_000


def _fill(connection, original, count):
    numbers = sa.Table("numbers", sa.MetaData(), sa.Column("text", sa.String(10)))
    numbers.create(connection)
    connection.execute(numbers.insert(), [{"text": f"{n:05}"} for n in range(min(count, _BATCH))])
    for name, (owner, unique) in _COPIED.items():
        table = sa.Table(name, sa.MetaData(), autoload_with=connection)
        columns = [column for column in table.c if column.name != "seq"]
        is_original = table.c[owner] == sa.literal(original, sa.String)
        for batch in range(max(count // _BATCH, 1)):
            own = sa.literal(f"{batch:05}") + numbers.c.text
            values = [own if column.name in unique else column for column in columns]
            copies = sa.select(*values).select_from(table.join(numbers, is_original))
            connection.execute(table.insert().from_select(columns, copies))
        say(f"  {name}: {connection.scalar(sa.select(sa.func.count()).select_from(table)):,} rows")


def _slowest_run(sender, label, done):
    seconds = []
    while not done.is_set():
        seconds.append(sender.time_a_run(f"{label}-{len(seconds)}"))
    return f"{len(seconds)} runs, of which the slowest took {max(seconds):.2f} s"


@contextlib.contextmanager
def _watching(sender, label):
    with ThreadPoolExecutor(1) as thread:
        runs = thread.submit(_slowest_run, sender, label, done := threading.Event())
        try:
            time.sleep(1)
            yield
            time.sleep(1)
        finally:
            done.set()
    say(f"  {label}: {runs.result()}")


def measure(url, redis, options):
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    settings = {"durable_lease": "30s"}
    with (
        Deployment(
            url, RedisBroker(redis), RedisBackend(redis), tasks=TASKS, settings=settings
        ) as site,
        Sender(site, "old") as old,
        Sender(site, "new") as new,
        engine.connect() as connection,
    ):
        worker = site.start_worker(env=environment("old"))
        old.time_a_run("original")
        worker.stop()
        _fill(connection, "original.addressed", options.executions)
        worker.start()
        with _watching(old, "before"):
            time.sleep(2)
        with _watching(old, "meanwhile"):
            connection.exec_driver_sql("BEGIN")
            connection.exec_driver_sql("SELECT 1 FROM durable_executions LIMIT 1").all()
            backup = threading.Timer(options.backup, connection.exec_driver_sql, ["COMMIT"])
            backup.start()
            began = time.monotonic()
            new.migrate()
            say(f"  The migration took {time.monotonic() - began:.2f} s")
            backup.join()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.release.timing", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--executions", type=int, default=1_000_000)
    parser.add_argument("--backup", type=float, default=0, help="seconds that a reader stays")
    options = parser.parse_args()
    with servers.Redis() as redis:
        for kind in options.only:
            say(kind)
            with own_database(kind) as url:
                measure(url, redis, options)


if __name__ == "__main__":
    main()
