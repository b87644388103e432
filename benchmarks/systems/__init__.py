"""The same work for each system, written as its own documentation would have it.

Each module has `VARIANTS` (its settings; the first is the one used), `set_up()`, `workers()` (the
commands to run), `start(work, n)`, `SENDS`, `UNFINISHED` (SQL) and perhaps `UNPARKED` (SQL).
"""

import json
import os

POSTGRES = os.environ.get("BENCH_POSTGRES", "")
REDIS = os.environ.get("BENCH_REDIS", "")
STEPS_IN_A_LONG_RUN = 500


def variant(variants):
    return json.loads(os.environ.get("BENCH_VARIANT", "null")) or variants[0]


def trivial(value):
    return value
