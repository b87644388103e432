"""One trace for an execution, a span for each step that runs, and links to events' senders.

If the sender was not traced, the first pass begins the trace. A triggered execution continues its
sender's. With OpenTelemetry's `use_span_links=True`, each pass is a trace of its own.

A park is no error, and `durable.key` names its wait. A step's span has `durable.attempt`, and
`error.type` if it fails. A pass links to the senders of up to 128 events. Sweeps, heartbeats, hints
and the store's own SQL make no span.

In Sentry the operations are `durable.step`, `durable.undo` and `durable.send_event`. Its version 2
has no links, so they are JSON in `sentry.links`. A step that is retried or caught makes no event.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from celery.exceptions import SoftTimeLimitExceeded

from celery_durable.backends.db.database import Database
from celery_durable.backends.events.log import read_senders
from celery_durable.backends.executions.claims import set_route
from celery_durable.core.engine.hooks import Attempt, Hook, Outcome, Progress
from celery_durable.core.keys import show_key, split
from celery_durable.core.records import Claim
from celery_durable.core.states import Kind
from celery_durable.runtime.tracing import tools
from celery_durable.runtime.tracing.headers import describe_event, missing_from
from celery_durable.runtime.tracing.tool import Tool

#: OpenTelemetry keeps no more by default.
_MOST_LINKS = 128
#: A trace is not worth keeping a worker waiting for a store that has gone silent.
_STORE_SECONDS = 1


class TracingHook(Hook):
    """The tools' Celery integrations make the span of a pass, which this adds to."""

    def __init__(self, store: Callable[[], Database]) -> None:
        self._store = store

    def around_pass(self, claim: Claim, outcome: Outcome) -> AbstractContextManager[None]:
        found = tools.recording()
        return self._pass(found, claim, outcome) if found else nullcontext()

    def around_body(self, current: Progress) -> AbstractContextManager[None]:
        claim = current.claim
        if claim.ending and tools.recording():  # No wait takes the event that cancels it.
            cancels = (each for each in current.history if each.kind == Kind.CANCEL_ON)
            claim.taken.update(each.event_seq for each in cancels if each.event_seq)
        elif not claim.ending and tools.in_use():
            with tools.harmless():
                self._keep_trace(claim)
        return nullcontext()

    def around_step(self, claim: Claim, attempt: Attempt) -> AbstractContextManager[None]:
        found = tools.recording()
        return _step(found, claim, attempt) if found else nullcontext()

    @contextmanager
    def _pass(self, found: list[Tool], claim: Claim, outcome: Outcome) -> Iterator[None]:
        yield
        # The outcome is stored, so a time limit has nothing left to stop.
        with suppress(SoftTimeLimitExceeded):
            attributes = {"durable.execution_id": claim.id, "durable.status": str(outcome.status)}
            if outcome.park and outcome.park.key:
                attributes["durable.key"] = show_key(outcome.park.key)
            for tool in found:
                with tools.harmless():
                    tool.annotate({**attributes, "durable.pass": claim.passes})
            if claim.taken:
                with tools.harmless():
                    self._link(found, sorted(claim.taken)[:_MOST_LINKS])

    def _keep_trace(self, claim: Claim) -> None:
        """If its sender gave it no trace, later passes continue the one that this pass began."""
        route = json.loads(claim.route)
        headers = route.get("headers", {})
        if more := missing_from(headers):
            store, text = self._store(), json.dumps({**route, "headers": headers | more})
            with store.within(_STORE_SECONDS):
                set_route(store, claim, text)

    def _link(self, found: list[Tool], seqs: list[int]) -> None:
        store = self._store()
        with store.within(_STORE_SECONDS):
            senders = read_senders(store, seqs)
        for sender in senders:
            attributes = describe_event(sender.name, sender.event_id)
            for tool in found:
                with tools.harmless():
                    tool.link(json.loads(sender.headers), attributes)


@contextmanager
def _step(found: list[Tool], claim: Claim, attempt: Attempt) -> Iterator[None]:
    record = attempt.record
    key = show_key(record.key)
    operation, name = ("undo", split(record.key)[0]) if record.kind == Kind.UNDO else ("step", key)
    attributes: dict[str, str | int] = {
        "durable.execution_id": claim.id,
        "durable.key": key,
        "durable.attempt": record.attempts,
    }
    with tools.each(found, lambda tool: tool.span(operation, name, attributes)) as spanned:
        try:
            yield
        finally:
            if attempt.failure is not None:
                tools.fail(spanned, attempt.failure)
