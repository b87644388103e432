"""Waiting on conditions, so that no test has to guess how long something takes."""

import time


def until(condition, what, timeout=30):
    """Poll `condition` and return its first truthy value. `what` completes "waiting for ..."."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Gave up after {timeout} s of waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return value


def until_past(moment):
    """For a test whose premise is that a deadline, in epoch seconds, has gone by."""
    until(lambda: time.time() > moment, "the deadline to pass")
