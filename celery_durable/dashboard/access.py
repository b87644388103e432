"""Who may see and who may act. Every view but the assets goes through here.

Every action is a POST with a CSRF check. A visitor who is not logged in goes to the admin's login
page, or to `LOGIN_URL` if there is no admin.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, cast

from django.conf import settings
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware, get_token
from django.urls import NoReverseMatch, reverse
from django.utils.decorators import decorator_from_middleware
from django.views.decorators.csrf import csrf_exempt

from celery_durable.core.logs import logger
from celery_durable.dashboard.responses import link, problem
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import (
    ConfigurationError,
    DurableError,
    EncryptionKeyError,
    ExecutionNotFoundError,
    StoreUnavailableError,
)
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.settings import read_flower_url

VIEW = "celery_durable.view_dashboard"
ACT = "celery_durable.act_on_dashboard"

Handler = Callable[[Visit], HttpResponse]
View = Callable[[HttpRequest], HttpResponse]

_STATUSES = {ExecutionNotFoundError: 404, StoreUnavailableError: 503, ConfigurationError: 500}
_STATUSES[EncryptionKeyError] = 503


def page(handler: Handler) -> View:
    return _guard(handler, ("GET", "HEAD"), (VIEW,))


def question(handler: Handler) -> View:
    """The page that asks before an action."""
    return _guard(handler, ("GET", "HEAD"), (VIEW, ACT))


def action(handler: Handler) -> View:
    return _guard(handler, ("POST",), (VIEW, ACT))


def _guard(handler: Handler, methods: tuple[str, ...], permissions: tuple[str, ...]) -> View:
    def answer(visit: Visit) -> HttpResponse:
        if visit.request.method in methods:
            return handler(visit)
        refusal = problem(visit.request, 405, f"This address takes only {methods[0]}.")
        refusal["Allow"] = ", ".join(methods)
        return refusal

    def answer_staff(request: HttpRequest) -> HttpResponse:
        app = runtime_of().app
        user: Any = request.user
        who, may_act = user.get_username(), user.has_perm(ACT)
        return answer(Visit(request, app, who, may_act, get_token(request), read_flower_url(app)))

    # Whether or not the project has the middleware.
    checked = cast(View, decorator_from_middleware(_CsrfCheck)(answer_staff))

    @functools.wraps(handler)
    def view(request: HttpRequest) -> HttpResponse:
        try:
            # The standalone server has made its own checks.
            if isinstance(visit := getattr(request, "durable_visit", None), Visit):
                return answer(visit)
            return _refusal(request, permissions) or checked(request)
        except DurableError as error:
            return problem(request, _STATUSES.get(type(error), 400), str(error))

    # Outside ATOMIC_REQUESTS a send is matched at once, so its outcome can be shown.
    # A project's CSRF middleware would refuse first, and with a bare page: `_CsrfCheck` does it.
    guarded: View = csrf_exempt(non_atomic_requests(view))
    return guarded


class _CsrfCheck(CsrfViewMiddleware):
    def _reject(self, request: HttpRequest, reason: str) -> HttpResponse:
        logger.warning("Dashboard: a form failed the CSRF check: %r.", reason)
        return stale_form(request)


def stale_form(request: HttpRequest) -> HttpResponse:
    message = (
        "Nothing was done: the form failed the CSRF check. That happens to a page that was "
        "opened before a login, or a restart. Open it again, and repeat your click."
    )
    return problem(request, 403, message, back=_page_of_the_form(request))


def _refusal(request: HttpRequest, permissions: tuple[str, ...]) -> HttpResponse | None:
    user = getattr(request, "user", None)
    if user is None:
        return problem(request, 403, "The dashboard needs Django's AuthenticationMiddleware.")
    if not user.is_authenticated:
        # It imports the auth models, which the standalone server does not install.
        from django.contrib.auth.views import redirect_to_login

        return redirect_to_login(_after_login(request), _login_url())
    if not (user.is_active and getattr(user, "is_staff", False)):
        return problem(request, 403, "The dashboard is for staff only.")
    for permission in permissions:
        if not user.has_perm(permission):
            return problem(request, 403, f"Ask an administrator for the permission {permission}.")
    return None


def _after_login(request: HttpRequest) -> str:
    """A form cannot be sent again by a redirect, so it leads to the page that has the form."""
    if request.method != "POST":
        return request.get_full_path()
    return _page_of_the_form(request, logged_out=1)


def _page_of_the_form(request: HttpRequest, **more: int) -> str:
    if "do" in request.GET:
        return link(request, "bulk", **{**request.GET.dict(), **more})
    execution_id = request.GET.get("id")
    return link(request, "execution" if execution_id else "", id=execution_id, **more)


def _login_url() -> str:
    try:
        return str(reverse("admin:login"))
    except NoReverseMatch:
        return str(settings.LOGIN_URL)
