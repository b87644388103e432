"""Measuring memory in this process, and histories that count as large at a size that is quick."""

import contextlib
import gc
import tracemalloc
from types import SimpleNamespace

from celery_durable.core import large_values


def shrink_budget(monkeypatch, budget, tiny=large_values.TINY):
    monkeypatch.setattr(large_values, "BUDGET", budget)
    monkeypatch.setattr(large_values, "TINY", tiny)


@contextlib.contextmanager
def measured():
    """Gives `peak`, in bytes. The collector is off: no number of bytes would make it run."""
    figures = SimpleNamespace()
    gc.disable()
    tracemalloc.start()
    try:
        yield figures
        figures.peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
