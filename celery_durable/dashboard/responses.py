"""Responses. The engine is our own, so a project's `TEMPLATES` cannot turn escaping off."""

from __future__ import annotations

import functools
import re
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.template import Context, Engine
from django.urls import get_script_prefix
from django.utils.encoding import escape_uri_path

from celery_durable.dashboard.visit import Visit

_HERE = Path(__file__).parent
ASSETS = {
    "style.css": "text/css",
    "lists.css": "text/css",
    "detail.css": "text/css",
    "live.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "script-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
#: Controls, marks that reorder text, and surrogates, which have no UTF-8 form.
_DECEPTIVE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


@functools.cache
def _engine() -> Engine:
    return Engine(dirs=[_HERE / "templates"], builtins=["celery_durable.dashboard.tags"])


def link(request: HttpRequest, route: str = "", /, **query: object) -> str:
    mount = escape_uri_path(request.path.rpartition("/")[0])
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{mount}/{route}?{given}" if given else f"{mount}/{route}"


def respond(text: str, content_type: str, status: int = 200) -> HttpResponse:
    shown = _DECEPTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return HttpResponse(shown, f"{content_type}; charset=utf-8", status, headers=_HEADERS)


def render(visit: Visit, template: str, values: dict[str, Any], status: int = 200) -> HttpResponse:
    given = {"visit": visit, "csrf_token": visit.csrf_token, **values}
    return _html(visit.request, template, given, status)


def problem(request: HttpRequest, status: int, message: str, back: str = "") -> HttpResponse:
    values = {"title": HTTPStatus(status).phrase, "message": message, "back": back}
    return _html(request, "problem.html", values, status)


def asset(request: HttpRequest, name: str) -> HttpResponse:
    """Served from here, so that it needs no `collectstatic`."""
    response = respond((_HERE / "assets" / name).read_text(encoding="utf-8"), ASSETS[name])
    response["Cache-Control"] = "max-age=300"
    return response


def _site(request: HttpRequest) -> str | None:
    """The front page of the project that has mounted the dashboard, if one has."""
    is_mounted = hasattr(request, "user") and link(request) != get_script_prefix()
    return str(get_script_prefix()) if is_mounted else None


def _html(request: HttpRequest, template: str, values: dict[str, Any], status: int) -> HttpResponse:
    values = {"request": request, "site": _site(request), **values}
    context = Context(values, use_l10n=False, use_tz=False)
    return respond(_engine().get_template(template).render(context), "text/html", status)
