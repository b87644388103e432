"""CPU time, from the counters that the system keeps for each process."""

import contextlib

import psutil


def own_seconds(pid):
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def family_seconds(pid):
    """Of a process and all that it has started, also those that have ended."""
    parent = psutil.Process(pid)
    while True:
        # A child's time moves to its parent's counters when it is reaped, so read again if one was.
        with contextlib.suppress(psutil.NoSuchProcess):
            children = parent.children()
            total = sum(parent.cpu_times()[:4]) + sum(family_seconds(it.pid) for it in children)
            if set(children) <= set(parent.children()):
                return total
        if not parent.is_running():
            raise psutil.NoSuchProcess(pid)
