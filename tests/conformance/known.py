"""The tests of Celery's suite that may pass on plain tasks and fail on durable ones."""

_CHORD, _TASKS = "test_canvas.py::test_chord::", "test_tasks.py::test_tasks::"
_REPEAT = "A repeat gives the first execution's result"

#: Each with the words in which docs/celery.md states the difference.
DIFFERENCES = {
    # These start a frozen signature twice, and so repeat its task id.
    f"{_CHORD}test_reapplying_frozen_chord_dispatches_body_again": _REPEAT,
    **{
        f"{_CHORD}test_mutable_errback_called_by_chord_from_{place}[errback_{style}_style]": _REPEAT
        for place in ("chain", "chain_tail")
        for style in ("old", "new")
    },
    **{
        f"test_tasks.py::test_task_redis_result_backend::test_asyncresult_{call}_cancels_"
        "subscription": "It subscribes to Redis only when you wait for it"
        for call in ("get", "forget")
    },
    "test_inspect.py::test_Inspect::test_scheduled": "`inspect scheduled` does not list it",
    f"{_TASKS}test_ignore_result": "The store keeps the outcome regardless",
    f"{_TASKS}test_simple_call": "Refused, since it may have to park",
    # Only after a park. The first counts on sleeping tasks to keep the worker busy, and the others
    # on seeing no state between PENDING and RETRY, in a poll that may fall on one.
    f"{_TASKS}test_expired": "A parked execution holds no worker",
    f"{_TASKS}test_retry": "It always does after a resume",
    f"{_TASKS}test_retry_with_unpickleable_exception": "It always does after a resume",
}

#: They look into the message, which for a durable task only names the execution.
READ_THE_MESSAGE = (
    "test_canvas.py::test_stamping_mechanism::test_linking_stamped_sig",
    "test_canvas.py::test_stamping_mechanism::test_err_linking_stamped_sig",
)

KNOWN = (*DIFFERENCES, *READ_THE_MESSAGE)
