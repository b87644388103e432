"""What Celery and Django keep for each thread: the task and app, language, time zone and tenant.

It is not in `celery_durable.django`, because a project can use Django without installing that app.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from celery import Task

from celery_durable.core.engine.surroundings import Surroundings
from celery_durable.runtime import lent_connections
from celery_durable.runtime.compat.apps import app_of_thread, as_app_of_thread, running_tasks
from celery_durable.runtime.compat.tasks import running

T = TypeVar("T")


def capture(task: Task) -> Surroundings:
    return _Celery(task, _Django() if _has_django() else Surroundings())


def of_caller() -> Surroundings:
    """For code that may be outside any task."""
    others = _Django() if _has_django() else Surroundings()
    return _Celery(tasks[-1], others) if (tasks := running_tasks()) else _App(others)


def of_celery() -> Surroundings:
    """For code outside any task, that goes to a thread which has Django's part already."""
    return _App(Surroundings())


def belongs_with_the_orm() -> bool:
    """Whether async code has its tenant and transaction where Django's async ORM would run."""
    if not _has_django() or _tenants():
        return False
    from celery_durable.runtime.compat.async_orm import has_own_thread

    return "django_tenants.utils" in sys.modules or has_own_thread()


def close_djangos_connections() -> None:
    """This thread's. Django itself does that only at the end of a request."""
    if _has_django():
        from django.db import connections

        connections.close_all()


def _has_django() -> bool:
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    return registry is not None and registry.ready


class _App(Surroundings):
    def __init__(self, others: Surroundings) -> None:
        self._app, self._others = app_of_thread(), others

    def call(self, fn: Callable[..., T], /, *args: Any) -> T:
        with as_app_of_thread(self._app or app_of_thread()):
            return self._others.call(fn, *args)


class _Celery(Surroundings):
    def __init__(self, task: Task, others: Surroundings) -> None:
        self._task, self._request, self._app = task, task.request, app_of_thread()
        self._others = others

    def call(self, fn: Callable[..., T], /, *args: Any) -> T:
        with as_app_of_thread(self._app), running(self._task, self._request):
            return self._others.call(fn, *args)

    async def await_(self, awaitable: Awaitable[T]) -> T:
        return await self._others.await_(awaitable)

    def set_apart(self) -> None:
        self._others.set_apart()


class _Django(Surroundings):
    def __init__(self) -> None:
        from django.utils import timezone, translation

        self._language: str | None = translation.get_language()
        # `get_current_timezone` would load the default one, which a project need not have.
        self._zone = getattr(vars(timezone)["_active"], "value", None)
        self._loan = lent_connections.find()
        self._tenants = _tenants()

    def call(self, fn: Callable[..., T], /, *args: Any) -> T:
        before = _Django()
        try:
            self._activate()
            with lent_connections.borrowing(self._loan):
                return fn(*args)
        finally:
            before._activate()

    async def await_(self, awaitable: Awaitable[T]) -> T:
        self._activate()  # Only in this task's context, so there is nothing to put back.
        lent_connections.inherited.set(self._loan)
        if not ("django_tenants.utils" in sys.modules or lent_connections.under_test()):
            from celery_durable.runtime import orm_thread

            return await orm_thread.await_(awaitable)
        from celery_durable.runtime.compat.async_orm import use_thread

        # Other steps share the async ORM's thread. This step's tenant needs its own.
        # So does a test, whose database cannot be dropped while that thread is connected.
        thread = _OrmThread(self._loan, self._activate)
        use_thread(thread)
        try:
            return await awaitable
        finally:
            closed = thread.close_connections() if thread.was_used else None
            thread.shutdown(wait=False)
            if closed is not None:
                await asyncio.shield(asyncio.wrap_future(closed))

    def set_apart(self) -> None:
        """A tenant is kept on the connection object, which a task would share with its parent."""
        from django.db import connections

        for shared in _tenant_connections():
            own: Any = connections.create_connection(shared.alias)
            own.set_tenant(shared.tenant, shared.include_public_schema)
            connections[shared.alias] = own

    def _activate(self) -> None:
        from django.utils import timezone, translation

        now = _Django()
        if now._language != self._language:
            translation.activate(self._language) if self._language else translation.deactivate_all()
        if now._zone is not self._zone:
            timezone.activate(self._zone) if self._zone else timezone.deactivate()
        _set_tenants(self._tenants)


class _OrmThread(ThreadPoolExecutor):
    def __init__(self, loan: lent_connections.Loan | None, activate: Callable[[], None]) -> None:
        super().__init__(1, "celery-durable-orm", initializer=activate)
        self._loan, self.was_used = loan, False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        tenants, self.was_used = _tenants(), True  # The caller may be in a `schema_context`.

        def call() -> T:
            _set_tenants(tenants)
            with lent_connections.borrowing(self._loan):
                return fn(*args, **kwargs)

        return super().submit(call)

    def close_connections(self) -> Future[None]:
        return super().submit(close_djangos_connections)


def _set_tenants(tenants: dict[str, tuple[Any, bool]]) -> None:
    from django.db import connections

    for alias in {*_tenants(), *tenants}:
        connection: Any = connections[alias]
        if alias in tenants:
            connection.set_tenant(*tenants[alias])
        else:
            connection.set_schema_to_public()


def _tenant_connections() -> list[Any]:
    if "django_tenants.utils" not in sys.modules:
        return []
    from django.db import connections

    return [each for each in connections.all(initialized_only=True) if hasattr(each, "set_tenant")]


def _tenants() -> dict[str, tuple[Any, bool]]:
    """For each database that is not as a new connection would be, what `set_tenant` was given."""
    return {
        each.alias: (each.tenant, each.include_public_schema)
        for each in _tenant_connections()
        if not (
            each.schema_name == sys.modules["django_tenants.utils"].get_public_schema_name()
            and not hasattr(each.tenant, "pk")  # The public schema can have a tenant's row too.
        )
    }
