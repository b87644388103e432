"""What an execution's page says after an action.

The address names only what was asked. The words come from the store as it is now, so they hold for
a second click and after a refresh, and no link can put words of its own on the page.
"""

from __future__ import annotations

from typing import NamedTuple

from celery_durable.backends.db.sql import Row
from celery_durable.backends.merges.mail import read_mail
from celery_durable.backends.reads.events import own_matches
from celery_durable.core.states import Status
from celery_durable.dashboard.visit import Visit
from celery_durable.insight.findings import reason


class Notice(NamedTuple):
    text: str
    #: The status whose colour it has.
    tone: str = Status.COMPLETED


def notice(visit: Visit, execution: Row) -> Notice | None:
    if visit.number("restarts") != execution.restarts:  # It has been retried since.
        return None
    asked = visit.request.GET.get("done")
    if asked == "send":
        return _sent(visit, execution)
    if asked == "retry" and execution.restarts:
        return _retried(visit, execution)
    if asked == "pass-on" and execution.merge and execution.ended_at:
        if read_mail(visit.store, execution.id).unread:
            return Notice("Some of its events are still unread.", Status.WAITING)
        return Notice("No event is left unread here: any that it had were passed on.")
    return _cancelled(execution) if asked == "cancel" else None


def _sent(visit: Visit, execution: Row) -> Notice | None:
    for match in own_matches(visit.store, execution.id, [visit.number("event") or 0]):
        if match.rejection:
            text = (
                f"The event was sent, but the task's schema refused it: {reason(match.rejection)}."
            )
            return Notice(text, Status.FAILED)
        again = " It had already been sent, so it came only once." * ("again" in visit.request.GET)
        return Notice(f"The event was delivered.{again}")
    return None


def _retried(visit: Visit, execution: Row) -> Notice:
    once = " A repeated request changed nothing." * ("again" in visit.request.GET)
    if execution.ending == Status.FAILED:
        return Notice(f"It was retried, and has failed again.{once}", Status.FAILED)
    if execution.ending:
        return Notice(f"It has been cancelled since.{once}", Status.WAITING)
    if execution.status == Status.PENDING:
        return Notice(f"Retried. The execution will run again.{once}")
    return Notice(f"It was retried, and is now {execution.status}.{once}")


def _cancelled(execution: Row) -> Notice | None:
    is_live = execution.ended_at is None
    if execution.ending == Status.CANCELLED:
        rest = " No new step will start. It ends once a running step and its undos are done."
        return Notice(f"Cancelled.{rest * is_live}")
    if execution.ending and is_live:
        text = "It was already failing, so it ends as failed once its undos are done."
        return Notice(f"{text} Its children are cancelled, and the reason is kept.", Status.WAITING)
    if is_live:
        return None
    text = (
        f"It had already {'failed' if execution.ending else 'completed'}, so it is not cancelled."
    )
    return Notice(text, Status.WAITING)
