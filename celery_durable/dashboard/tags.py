"""What the templates use besides Django's own tags. Times are the store's microseconds."""

from __future__ import annotations

from django.template import Context, Library
from django.utils.html import format_html, format_html_join

from celery_durable.core.durations import to_datetime
from celery_durable.core.keys import show_key
from celery_durable.dashboard import responses
from celery_durable.insight.findings import span, utc
from celery_durable.insight.wording import pieces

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


def linked(context: Context, text: str) -> str:
    """A finding's words, with each id as a link."""

    def piece(words: str, route: str | None, target: str) -> str:
        if route is None:
            return words
        address = link(context, route, **{"seq" if route == "event" else "id": target})
        return str(format_html('<a href="{}">{}</a>', address, words))

    return str(format_html_join("", "{}", ([piece(*each)] for each in pieces(text))))


def labelled(name: str, value: str) -> str:
    return f"{name}={value}"


def ran(micros: int) -> str:
    return span(micros) if micros >= 1000 else "<1ms"


def badge(status: str) -> str:
    words = str(status).replace("_", " ")
    return str(format_html('<span class="badge {}">{}</span>', status, words))


def thousands(number: int) -> str:
    return f"{number:,}"


for _filter in (ran, labelled, span, clock, badge, thousands, show_key):
    register.filter(_filter)
for _tag in (linked, when, lasted, link):
    register.simple_tag(_tag, takes_context=True)
