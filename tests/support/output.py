"""Reading an execution's output in tests."""

import contextlib

from celery_durable import WaitTimeoutError, executions

#: For what is sure to come.
PATIENCE = 30


def so_far(app, result, after=None):
    """All that is stored by now, whether or not the execution has ended."""
    found = []
    with contextlib.suppress(WaitTimeoutError):
        found.extend(executions.follow(result, after=after, timeout=0, app=app))
    return found


def said(app, result):
    return [each.value for each in so_far(app, result)]
