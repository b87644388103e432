"""Apart from `databases`, which the benchmarks import without pytest."""

import pytest
from celery.app.defaults import DEFAULTS

#: For a test that takes no SQL of its own, beside a like one that runs on every database.
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

needs_spawn = pytest.mark.skipif(
    "worker_pool_start_method" not in DEFAULTS, reason="this Celery has no spawned pools"
)
