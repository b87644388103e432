"""Waiting for an execution to get somewhere, through the public API."""

from celery_durable import ExecutionNotFoundError, executions
from tests.support.waiting import until


def until_status(execution_id, status):
    """Return the execution once it has that status."""
    seen = None

    def reached():
        nonlocal seen
        try:
            seen = executions.get(execution_id)
        except ExecutionNotFoundError:
            return False
        return seen.status == status

    try:
        until(reached, f"{execution_id} to be {status}")
    except AssertionError as error:
        raise AssertionError(f"{error}; it is {seen}") from None
    return seen


def step_statuses(execution_id):
    return {step.key: step.status for step in executions.get(execution_id).steps}


def until_broker_is_empty(broker):
    until(lambda: broker.depth() == broker.unacked() == 0, "the broker to hold no message")


def until_state(result, state):
    # A new handle each time, because one that has seen an end keeps it.
    until(lambda: result.app.AsyncResult(result.id).state == state, f"Celery to show {state}")
