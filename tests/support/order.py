"""The order in which xdist hands out files.

Its own is by number of tests. That leaves the tests of real processes, which are few to a file and
mostly wait, until the end, when there is no other work for the cores.
"""

from collections import Counter

#: A test of real processes takes about as long as this many others.
WEIGHT = 10
OF_REAL_PROCESSES = (
    "tests/agents/test_example.py",
    "tests/chaos/",
    "tests/django/",
    "tests/docs/test_examples.py",
    "tests/e2e/",
    "tests/release/test_rolling_upgrade.py",
    "tests/shop/",
)


def put_slow_files_first(items):
    """The tests of a file keep their order."""
    cost = Counter()
    for item in items:
        cost[item.path] += WEIGHT if item.nodeid.startswith(OF_REAL_PROCESSES) else 1
    items.sort(key=lambda item: (-cost[item.path], item.path))
