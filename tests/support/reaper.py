"""A process that cleans up after its parent, even one that was killed outright.

It reads lines of `+item` and `-item`, where an item is a process group's id or a directory.
Its input closes when the parent ends, and it then removes whatever is still listed.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def signal_groups(groups, signum):
    """Return the groups that still exist."""
    alive = []
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signum)
            alive.append(group)
    return alive


def main():
    items = set()
    for line in sys.stdin:
        (items.add if line[0] == "+" else items.discard)(line[1:].rstrip("\n"))

    # Ask first: a PostgreSQL that is killed leaves shared memory behind.
    groups = signal_groups([int(item) for item in items if item.isdigit()], signal.SIGINT)
    deadline = time.monotonic() + 2
    while groups and time.monotonic() < deadline:
        time.sleep(0.05)
        groups = signal_groups(groups, 0)
    signal_groups(groups, signal.SIGKILL)

    for item in items:
        if not item.isdigit():
            shutil.rmtree(item, ignore_errors=True)


if __name__ == "__main__":
    main()
