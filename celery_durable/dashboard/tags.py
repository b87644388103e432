"""What the templates use besides Django's own tags. Times are the store's microseconds."""

from __future__ import annotations

from django.template import Context, Library
from django.utils.html import format_html

from celery_durable.core.durations import to_datetime
from celery_durable.core.keys import show_key
from celery_durable.dashboard import responses
from celery_durable.insight.findings import span, utc

register = Library()


def clock(micros: int) -> str:
    return utc(to_datetime(micros))


def when(context: Context, micros: int) -> str:
    ago = context["now"] - micros
    words = f"{span(ago)} ago" if ago >= 0 else f"in {span(-ago)}"
    return str(format_html('<time title="{}">{}</time>', clock(micros), words))


def lasted(context: Context, start: int, end: int | None) -> str:
    return span((context["now"] if end is None else end) - start)


def link(context: Context, route: str, **query: object) -> str:
    return responses.link(context["request"], route, **query)


def badge(status: str) -> str:
    words = str(status).replace("_", " ")
    return str(format_html('<span class="badge {}">{}</span>', status, words))


def thousands(number: int) -> str:
    return f"{number:,}"


for _filter in (span, clock, badge, thousands, show_key):
    register.filter(_filter)
for _tag in (when, lasted, link):
    register.simple_tag(_tag, takes_context=True)
