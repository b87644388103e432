"""Sentry. Its Celery integration makes each pass's spans.

It has two kinds of span: those of a transaction, which are version 2's default, and streamed ones.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import sentry_sdk

from celery_durable.core.interrupts import Interrupt
from celery_durable.runtime.tracing.tool import ERROR_TYPE, Attributes, Server, Tool

_ORIGIN = "auto.queue.celery_durable"
_TRACE_HEADER = "sentry-trace"
#: Where version 2, whose spans have no links, gets them as JSON.
_LINKS = "sentry.links"


def _current() -> Any:
    scope = sentry_sdk.get_current_scope()
    return getattr(scope, "streamed_span", None) or scope.span


def _is_streamed(span: Any) -> bool:
    return hasattr(span, "set_attributes")


class Sentry(Tool):
    def __init__(self) -> None:
        if not hasattr(sentry_sdk, "new_scope"):
            raise ImportError("Steps and events are traced only with sentry-sdk 2 or later.")
        # A park unwinds the task, and so passes through any span that the task has open.
        if register := getattr(sentry_sdk.utils, "_register_control_flow_exception", None):
            register(Interrupt)

    def is_recording(self) -> bool:
        span = _current()
        return span is not None and bool(span.sampled)

    @contextmanager
    def span(self, operation: str, name: str, attributes: Attributes) -> Iterator[None]:
        operation = f"durable.{operation}"
        # The current span is kept in the scope, which parallel steps would otherwise share.
        with sentry_sdk.new_scope():
            if _is_streamed(_current()):
                span = sentry_sdk.traces.start_span(
                    name=name, attributes={"sentry.op": operation, "sentry.origin": _ORIGIN}
                )
            else:
                span = sentry_sdk.start_span(op=operation, name=name, origin=_ORIGIN)
            with span:
                self.annotate(attributes)
                yield

    def annotate(self, attributes: Attributes) -> None:
        span = _current()
        for name, value in attributes.items():
            (span.set_attribute if _is_streamed(span) else span.set_data)(name, value)

    def fail(self, error_type: str) -> None:
        self.annotate({ERROR_TYPE: error_type})
        span = _current()
        span.status = "error" if _is_streamed(span) else "internal_error"

    def link(self, headers: Mapping[str, str], attributes: Attributes) -> None:
        if _TRACE_HEADER not in headers:
            return
        trace_id, span_id, *sampled = headers[_TRACE_HEADER].split("-")
        link: dict[str, Any] = {"trace_id": trace_id, "span_id": span_id, "attributes": attributes}
        if sampled:
            link["sampled"] = sampled == ["1"]
        span = _current()
        if hasattr(span, "add_link"):
            span.add_link(link)
        else:
            known = span.get_attributes() if _is_streamed(span) else span.to_json().get("data", {})
            self.annotate({_LINKS: json.dumps([*json.loads(known.get(_LINKS, "[]")), link])})

    def headers(self) -> Mapping[str, str]:
        client = sentry_sdk.get_client()
        celery = client.get_integration("celery")
        if not client.is_active() or (celery and not celery.propagate_traces):
            return {}
        return dict(sentry_sdk.get_current_scope().iter_trace_propagation_headers())

    def quietly(self, server: Server) -> AbstractContextManager[object]:
        """Outside a span, SQL would begin a trace. The store's own engines are muted instead."""
        return _outside_spans() if server == "broker" and self.is_recording() else nullcontext()


@contextmanager
def _outside_spans() -> Iterator[None]:
    """A Redis command's span would quote the message, which shows the task's arguments."""
    with sentry_sdk.new_scope() as scope:
        scope.span = None
        yield
