"""Asking in tests whose own thread must also do the workers' work."""

from celery_durable import NoReplyError, WaitTimeoutError, executions

NOT_YET, NEVER = "not yet", "never"


def ask_now(to, event_id="1", payload=None, event="question"):
    """Sends it, or repeats it, and gives how it stands."""
    try:
        return executions.ask(to, event, payload, event_id=event_id, timeout=0)
    except WaitTimeoutError:
        return NOT_YET
    except NoReplyError:
        return NEVER
