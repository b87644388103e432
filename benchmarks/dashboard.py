"""How long the dashboard takes to serve its main pages, beside a thousand executions and a million.

Of each hundred, 90 have completed, 9 wait and one has failed. They have steps, and no labels.
"""

import contextlib
import http.client
import re
import statistics
import sys
import time
from collections import defaultdict

from benchmarks.scale import add_copies
from benchmarks.search import FEW, MILLION
from celery_durable import executions
from tests.support.processes import Process
from tests.support.servers import HOST
from tests.support.waiting import until

# The query of each page, and a text that shows that it has found its executions.
PAGES = {
    "Executions": ("?", "execution?id="),
    "Executions that wait": ("?status=waiting", "execution?id="),
    "Failures": ("failures?", "ValueError"),
    "An execution": ("execution?id=waiting", "before"),
    "A search for the start of an id": ("?q=c4ca42", "c4ca4238"),
    "A search that finds nothing": ("?q=nobody@example.com", "nobody@example.com"),
}


def _make_originals(trial):
    """Each one's id is its status. Give how many of a hundred are copies of it."""
    system, (done, parked) = trial.system, trial.numbers(2)
    system.wait.apply_async([done], task_id="completed")
    system.wait.apply_async([parked], task_id="waiting")
    system.declined.apply_async([0], task_id="failed")
    trial.until_parked([done, parked])
    system.SENDS["direct"](done)
    shares = {"completed": 90, "waiting": 9, "failed": 1}
    until(lambda: all(executions.get(name).status == name for name in shares), "the originals")
    return shares


def _median_ms(port, address, expected):
    def once():
        began = time.perf_counter()
        with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
            connection.request("GET", address)
            response = connection.getresponse()
            page = response.read().decode()
        assert response.status == 200, page
        assert expected in page, page
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(15))


def pages(trial, runs):
    shares, figures, made = _make_originals(trial), defaultdict(list), 0
    command = [sys.executable, "-m", "celery", "-A", trial.system.__name__, "durable", "dashboard"]
    server = Process(command, trial.folder / "dashboard.log")
    server.start()
    try:
        found = server.wait_for(
            lambda: re.search(r":(\d+)/\?(\S+)\n", server.logs()), "its address"
        )
        for more in (FEW, MILLION - FEW):
            for original, share in shares.items():
                first, made = made + 1, made + more * share // 100
                add_copies(trial, original, first, made)
            for name, (query, expected) in PAGES.items():
                figures[name].append(_median_ms(int(found[1]), f"/{query}&{found[2]}", expected))
    finally:
        server.kill()
    return figures
