"""Apart from `databases`, which the benchmarks import without pytest."""

import pytest

#: For a test that takes no SQL of its own, beside a like one that runs on every database.
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
