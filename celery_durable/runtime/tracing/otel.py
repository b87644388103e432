"""OpenTelemetry. Its Celery instrumentation makes each pass's span."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from opentelemetry import propagate, trace
from opentelemetry.instrumentation.utils import suppress_instrumentation

from celery_durable.runtime.tracing.tool import ERROR_TYPE, Attributes, Server, Tool


def _tracer() -> Any:
    """The Celery instrumentation's, which may have a provider that is not the global one."""
    module = sys.modules.get("opentelemetry.instrumentation.celery")
    instrumentor = getattr(getattr(module, "CeleryInstrumentor", None), "_instance", None)
    return getattr(instrumentor, "_tracer", None) or _GLOBAL_TRACER


_GLOBAL_TRACER = trace.get_tracer("celery_durable")


class OpenTelemetry(Tool):
    def is_recording(self) -> bool:
        return bool(trace.get_current_span().is_recording())

    def span(
        self, operation: str, name: str, attributes: Attributes, **options: Any
    ) -> AbstractContextManager[object]:
        block: AbstractContextManager[object] = _tracer().start_as_current_span(
            f"{operation}/{name}", attributes=attributes, **options
        )
        return block

    def annotate(self, attributes: Attributes) -> None:
        trace.get_current_span().set_attributes(attributes)

    def fail(self, error_type: str) -> None:
        self.annotate({ERROR_TYPE: error_type})
        trace.get_current_span().set_status(trace.StatusCode.ERROR)

    def link(self, headers: Mapping[str, str], attributes: Attributes) -> None:
        sender = trace.get_current_span(propagate.extract(headers)).get_span_context()
        if sender.is_valid:
            trace.get_current_span().add_link(sender, attributes)

    def headers(self) -> Mapping[str, str]:
        headers: dict[str, str] = {}
        propagate.inject(headers)
        return headers

    def sending(self, event: str, attributes: Attributes) -> AbstractContextManager[object]:
        """It may begin a trace, as `.delay()` does. A triggered execution then has one for life."""
        return self.span("send_event", event, attributes, kind=trace.SpanKind.PRODUCER)

    def quietly(self, server: Server) -> AbstractContextManager[object]:
        block: AbstractContextManager[object] = suppress_instrumentation()
        return block
