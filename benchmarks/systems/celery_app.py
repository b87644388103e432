"""The Celery app that both Celery systems use. Neither has a result backend."""

import sys

from celery import Celery

from benchmarks.marks import mark
from benchmarks.systems import REDIS

VARIANTS = [
    {"pool": "prefork", "concurrency": 4, "workers": 1},
    {"pool": "prefork", "concurrency": 2, "workers": 1},
    {"pool": "prefork", "concurrency": 8, "workers": 1},
    {"pool": "solo", "concurrency": 1, "workers": 3},
    {"pool": "solo", "concurrency": 1, "workers": 2},
]

app = Celery("bench", broker=REDIS)
app.conf.update(worker_prefetch_multiplier=16, broker_connection_retry_on_startup=True)


@app.task(name="link")
def link(n, last=False):
    if last:
        mark("done", n)
    return n


def worker_commands(module, settings):
    command = [
        *(sys.executable, "-m", "celery", "-A", module, "worker", "--loglevel=WARNING"),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        *(f"--pool={settings['pool']}", f"--concurrency={settings['concurrency']}"),
    ]
    return [[*command, f"--hostname=w{i}@localhost"] for i in range(settings["workers"])]
