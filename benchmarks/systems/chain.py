"""Plain Celery, which is not durable: a chain of five tasks."""

from benchmarks.systems import variant
from benchmarks.systems.celery_app import VARIANTS, app, link, worker_commands

__all__ = ["app"]

SENDS = {}
UNFINISHED = "SELECT 0"


def set_up():
    pass


def workers():
    return worker_commands(__name__, variant(VARIANTS))


def start(work, n):
    if work == "plain":
        link.delay(n, last=True)
    else:
        (link.s(n) | link.s() | link.s() | link.s() | link.s(last=True)).delay()
