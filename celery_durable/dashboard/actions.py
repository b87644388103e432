"""What a visitor can do to one execution. A change ends in a redirect, so no reload repeats it."""

from __future__ import annotations

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable import executions
from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.events import get_event, seq_of, whole_payload
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.backends.reads.steps import wait_at
from celery_durable.backends.restarts import retry_execution
from celery_durable.backends.waits.by_hand import ByHand, send_to_wait
from celery_durable.core.events import make_envelope
from celery_durable.core.logs import logger
from celery_durable.core.names import brief
from celery_durable.dashboard.access import action
from celery_durable.dashboard.detail import typed_json
from celery_durable.dashboard.detail.offers import Offer
from celery_durable.dashboard.pages.execution import show_execution
from celery_durable.dashboard.responses import link
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import (
    EventValidationError,
    LimitExceededError,
    SerializationError,
    UnknownEventError,
    UsageError,
)
from celery_durable.insight.wording import for_buttons
from celery_durable.runtime.tracing.headers import sending

_REFUSALS = (
    EventValidationError,
    LimitExceededError,
    SerializationError,
    UnknownEventError,
    UsageError,
)


class _LackingError(UsageError):
    """A refusal that the sender may overrule."""


@action
def send(visit: Visit) -> HttpResponse:
    row, refusal = _execution(visit), None
    sent: ByHand | None
    try:
        sent = _send(visit, row)
    except _REFUSALS as error:
        sent, refusal = _sent_before(visit, row), error
    if sent is not None and sent.is_repeat and not _has_its_payload(visit, sent.seq):
        sent, refusal = None, UsageError("That form has already sent another payload.")
    if sent is None:
        is_lacking = isinstance(refusal, _LackingError)
        return show_execution(visit, f"Nothing was sent. {refusal}", is_lacking=is_lacking)
    what = f"send to the wait {brief(visit.required('key'))} of"
    return _done(visit, what, "send", row.restarts, is_repeat=sent.is_repeat, event=sent.seq)


def _send(visit: Visit, row: Row) -> ByHand:
    store, form, key = visit.store, visit.request.POST, visit.required("key")
    if (wait := wait_at(store, row.id, key)) is None:
        raise UsageError(f"The wait {brief(key)} is no longer open.")
    source = visit.number("source")
    offer = Offer(store, wait, None if source is None else get_event(store, source))
    payload = offer.read(form.get("payload", ""))
    if (lacking := offer.lacking(payload)) and "anyway" not in form:
        raise _LackingError(
            f"The payload lacks {', '.join(map(brief, lacking))}, which the task may need. Put "
            "that back, or tick “Send it without those fields”."
        )
    # The form's event id makes a double click one event.
    envelope = make_envelope(
        store.values, wait.event, payload, row.id, form.get("event_id") or None
    )
    with sending(envelope) as traced:
        sent = send_to_wait(store, traced, key)
    if sent.refusal:
        raise UsageError(sent.refusal)
    return sent


def _sent_before(visit: Visit, row: Row) -> ByHand | None:
    """By the time of a second click, the task may have left the wait far behind."""
    name, event_id = visit.name("name"), visit.request.POST.get("event_id")
    seq = seq_of(visit.store, name, row.id, event_id) if name and event_id else None
    return None if seq is None else ByHand(seq, is_repeat=True)


def _has_its_payload(visit: Visit, seq: int) -> bool:
    stored = visit.store.values.load(whole_payload(visit.store, seq), plain=True)
    try:
        typed = typed_json.parsed(visit.request.POST.get("payload", ""))
        return bool(typed_json.typed_like(typed, stored) == stored)
    except UsageError:
        return False


@action
def cancel(visit: Visit) -> HttpResponse:
    reason = visit.request.POST.get("reason", "").strip() or f"from the dashboard, by {visit.who}"
    was_live = executions.cancel(visit.required("id"), reason, app=visit.app)
    return _done(visit, "cancel", "cancel", _execution(visit).restarts, is_repeat=not was_live)


@action
def retry(visit: Visit) -> HttpResponse:
    """The form has the count of retries, so a second click cannot retry a second failure."""
    execution_id, key = visit.required("id"), visit.name("from_step")
    try:
        is_new = retry_execution(visit.store, execution_id, key, visit.number("restarts"))
    except _REFUSALS as error:
        return show_execution(visit, refusal=for_buttons(str(error)))
    return _done(visit, "retry", "retry", _execution(visit).restarts, is_repeat=not is_new)


@action
def pass_on(visit: Visit) -> HttpResponse:
    try:
        count = executions.pass_on(visit.required("id"), app=visit.app)
    except UsageError as error:
        return show_execution(visit, refusal=str(error))
    what = "pass on the events of"
    return _done(visit, what, "pass-on", _execution(visit).restarts, is_repeat=not count)


def _execution(visit: Visit) -> Row:
    return get_execution(visit.store, visit.required("id"), SUMMARY)


def _done(
    visit: Visit, what: str, done: str, restarts: int, *, is_repeat: bool, event: int | None = None
) -> HttpResponse:
    execution_id, outcome = visit.required("id"), "nothing changed" if is_repeat else "done"
    logger.info("Dashboard: %r asked to %s %r: %s.", visit.who, what, execution_id, outcome)
    asked = {"done": done, "restarts": restarts, "event": event, "again": 1 if is_repeat else None}
    address = link(visit.request, "execution", id=execution_id, **asked)
    return HttpResponseRedirect(address, status=303)
