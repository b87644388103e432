"""The dashboard on a server of its own, for one person on this machine."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import sys
from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import django
from celery import Celery
from django.apps import apps
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.core.handlers.wsgi import WSGIRequest
from django.db import connections
from django.http import HttpResponse
from django.http.request import split_domain_port
from django.urls import Resolver404, resolve
from django.utils.crypto import constant_time_compare

from celery_durable.core.logs import logger
from celery_durable.dashboard import urls
from celery_durable.dashboard.access import stale_form
from celery_durable.dashboard.responses import ASSETS, asset, problem
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.settings import read_flower_url

_ADDRESS = "127.0.0.1"
#: On any port, so that a tunnel works. Any other name may be a site that has rebound its DNS.
_HOSTS = (_ADDRESS, "localhost", "[::1]")


def serve(app: Celery, *, port: int = 0, flower_url: str | None = None) -> None:
    """Print the address and answer until interrupted. Port 0 takes any free one."""
    _set_up_django()
    _show_the_log()
    flower_url = read_flower_url(app, flower_url)
    runtime_of(app).store.open()
    try:
        server = _Server((_ADDRESS, port), _Handler)
    except (OSError, OverflowError) as error:
        raise ConfigurationError(
            f"The dashboard cannot listen on port {port}: {error}. Choose another port."
        ) from None
    with server, contextlib.suppress(KeyboardInterrupt):
        site = _Site(app, server.server_port, flower_url)
        server.set_app(site)
        address = f"http://{_ADDRESS}:{server.server_port}/?token={site.token}"
        sys.stdout.write(f"The dashboard is at {address}\nPress Ctrl-C to stop it.\n")
        sys.stdout.flush()
        server.serve_forever()


def _set_up_django() -> None:
    """A project's own settings stay, because they may say where the store is."""
    if not settings.configured and not os.environ.get(ENVIRONMENT_VARIABLE):
        settings.configure(USE_I18N=False, LOGGING_CONFIG=None, TIME_ZONE=None)
    if not apps.ready:
        django.setup()


def _show_the_log() -> None:
    """Actions are logged at INFO, and only a worker's command sets logging up."""
    logger.disabled = False  # by a project's `disable_existing_loggers`
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
    handlers = [*logger.handlers, *(logging.root.handlers if logger.propagate else ())]
    streams = [getattr(each, "stream", None) for each in handlers if each.level <= logging.INFO]
    if sys.stderr not in streams and sys.stdout not in streams:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("[%(asctime)s: %(levelname)s] %(message)s"))
        logger.addHandler(handler)


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Handler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """A request's line may hold the token, or text that drives a terminal."""


class _Site:
    """It uses none of a project's middleware, URLs, hosts or cookies: they suit another address."""

    def __init__(self, app: Celery, port: int, flower_url: str | None) -> None:
        self.token = secrets.token_urlsafe(32)
        self._csrf_token = secrets.token_urlsafe(32)
        # Browsers share cookies between ports.
        self._cookie = f"durable_dashboard_{port}"
        self._app = app
        self._flower_url = flower_url

    def __call__(self, environ: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        request = WSGIRequest(environ)
        request.path = request.path_info  # without a project's FORCE_SCRIPT_NAME
        self._app.set_current()
        try:
            response = self._answer(request)
        except (BadRequest, SuspiciousOperation):
            response = problem(request, 400, "The request is malformed or too large.")
        finally:
            connections.close_all()
        cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
        start(f"{response.status_code} {response.reason_phrase}", [*response.items(), *cookies])
        return [] if request.method == "HEAD" else [response.content]

    def _answer(self, request: WSGIRequest) -> HttpResponse:
        if split_domain_port(request.headers.get("Host", ""))[0] not in _HOSTS:
            request.path = "/"
            return problem(request, 400, f"The dashboard answers only at {_ADDRESS} and localhost.")
        if (name := request.path.removeprefix("/")) in ASSETS:
            return asset(request, name)
        try:
            view = resolve(request.path_info, urls).func
        except Resolver404:
            view, request.path = _no_such_page, "/"
        in_address = constant_time_compare(request.GET.get("token", ""), self.token)
        in_cookie = constant_time_compare(request.COOKIES.get(self._cookie, ""), self.token)
        if not (in_address or in_cookie):
            return problem(request, 403, "Open the address that was printed, with its token.")
        if request.method == "POST" and not self._is_from_own_form(request):
            return stale_form(request)
        vars(request)["durable_visit"] = Visit(
            request, self._app, "the token's holder", True, self._csrf_token, self._flower_url
        )
        response: HttpResponse = view(request)
        if in_address:
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
        return response

    def _is_from_own_form(self, request: WSGIRequest) -> bool:
        own = f"http://{request.headers['Host']}"
        return request.headers.get("Origin", own) == own and bool(
            constant_time_compare(request.POST.get("csrfmiddlewaretoken", ""), self._csrf_token)
        )


def _no_such_page(request: WSGIRequest) -> HttpResponse:
    return problem(request, 404, "There is no such page.")
