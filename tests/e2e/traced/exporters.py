"""The real libraries, with their output in the log of effects, in one form for both."""

import json
import threading
from types import SimpleNamespace

from tests.support.effects import record

SECRET = "hunter2"
#: The keys of steps. The exporters raise for the spans of the first two.
UNLUCKY = ["breaks-at-start", "breaks-at-end", "after"]
#: Its `span(name)` starts a span as an application would.
application = SimpleNamespace()


def export(**span):
    record("tracing", "span", span)


def set_up_opentelemetry():
    from opentelemetry.instrumentation.celery import CeleryInstrumentor
    from opentelemetry.instrumentation.psycopg import PsycopgInstrumentor
    from opentelemetry.instrumentation.redis import RedisInstrumentor
    from opentelemetry.instrumentation.sqlalchemy import SQLAlchemyInstrumentor
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

    class ToFile(SpanProcessor):
        def on_start(self, span, parent_context=None):
            if span.name.endswith("/breaks-at-start"):
                raise RuntimeError("a processor's bug")

        def on_end(self, span):
            if span.name.endswith("/breaks-at-end"):
                raise RuntimeError("a processor's bug")
            export(
                name=span.name,
                trace=f"{span.context.trace_id:032x}",
                id=f"{span.context.span_id:016x}",
                parent=span.parent and f"{span.parent.span_id:016x}",
                failed=not span.status.is_ok or bool(span.events),
                attributes=dict(span.attributes),
                links=[f"{link.context.trace_id:032x}" for link in span.links],
                thread=threading.current_thread().name,
            )

    provider = TracerProvider()  # Not the global one, which the instrumentations do not need.
    provider.add_span_processor(ToFile())
    application.span = provider.get_tracer("shop").start_as_current_span
    for kind in (
        CeleryInstrumentor,
        PsycopgInstrumentor,
        RedisInstrumentor,
        SQLAlchemyInstrumentor,
    ):
        # They may lag behind the newest release of what they instrument.
        kind().instrument(tracer_provider=provider, skip_dep_check=True)


def set_up_sentry():
    import sentry_sdk

    def export_span(span, name, attributes):
        if (operation := span.get("op") or attributes.get("sentry.op", "")).startswith("durable."):
            name = f"{operation.removeprefix('durable.')}/{name}"
        links = span.get("links") or json.loads(attributes.get("sentry.links", "[]"))
        export(
            name=name,
            trace=span["trace_id"],
            id=span["span_id"],
            parent=span.get("parent_span_id"),
            failed=span.get("status") not in (None, "ok"),
            attributes=attributes,
            links=[link["trace_id"] for link in links],
            thread=attributes.get("thread.name"),
        )

    class ToFile(sentry_sdk.Transport):
        def capture_envelope(self, envelope):
            for item in envelope.items:
                body = json.loads(item.get_bytes())
                if item.type == "event":
                    record("tracing", "error", body)
                elif item.type == "span":
                    for span in body["items"]:
                        values = {name: it["value"] for name, it in span["attributes"].items()}
                        export_span(span, span["name"], values)
                elif item.type == "transaction":
                    for span in body["spans"]:
                        export_span(span, span["description"], span.get("data", {}))
                    root = body["contexts"]["trace"]
                    export_span(root, body["transaction"], root.get("data", {}))

    def before_send_span(span, hint):
        if span["name"] == "breaks-at-end":
            raise RuntimeError("a callback's bug")
        return span

    # Version 2 has this callback only for streamed spans.
    more = {} if sentry_sdk.VERSION.startswith("2.") else {"before_send_span": before_send_span}
    sentry_sdk.init(dsn="", transport=ToFile(), traces_sample_rate=1, **more)
    application.span = lambda name: sentry_sdk.start_span(name=name)
