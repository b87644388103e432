"""The same work for each system, written as its own documentation would have it.

Each module has `VARIANTS` (its settings; the first is the one used), `set_up()`, `workers()` (the
commands to run), `start(work, n)`, `SENDS` and `UNFINISHED` (SQL). One that can wait also has
`start_batch(work, numbers)`, `send_batch(numbers)` and perhaps `UNPARKED` (SQL).
"""

import json
import os

POSTGRES = os.environ.get("BENCH_POSTGRES", "")
REDIS = os.environ.get("BENCH_REDIS", "")
STEPS_IN_A_LONG_RUN = 500
BATCH = 100
LARGE_RESULTS, LARGE_RESULT_BYTES = 1000, 10_000


def variant(variants):
    return json.loads(os.environ.get("BENCH_VARIANT", "null")) or variants[0]


def trivial(value):
    return value


def large_result():
    return os.urandom(LARGE_RESULT_BYTES // 2).hex()
