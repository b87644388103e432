"""In a Django `TestCase`, a step that runs in another thread must use the test's connection.

On one of its own it would not see the test's rows, and its writes would outlive the test. Threads
take turns: a step's begins when it first uses a database, and ends when its function returns.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple

from celery_durable.errors import UsageError

_PATIENCE_SECONDS = 60
_turn = threading.RLock()


class Loan(NamedTuple):
    lender: int
    wrappers: list[Any]


#: Django shows a coroutine none of its thread's connections.
inherited: ContextVar[Loan | None] = ContextVar("celery_durable_loan", default=None)


def under_test() -> bool:
    """Every Django test runner calls `setup_test_environment`, which leaves this mark."""
    state = getattr(sys.modules.get("django.test.utils"), "_TestState", None)
    return hasattr(state, "saved_data")


def find() -> Loan | None:
    """None under django-tenants, where each step sets its own tenant on its connection."""
    if not under_test() or "django_tenants.utils" in sys.modules:
        return None
    if (loan := inherited.get()) is not None:
        return loan
    from django.db import connections

    wrappers = list(filter(_is_the_only_way, connections.all(initialized_only=True)))
    return Loan(threading.get_ident(), wrappers) if wrappers else None


def _is_the_only_way(wrapper: Any) -> bool:
    """Two connections to a database in memory fail where they would have to wait for a lock."""
    is_in_memory = wrapper.vendor == "sqlite" and wrapper.is_in_memory_db()
    return is_in_memory or any(block._from_testcase for block in wrapper.atomic_blocks)


def turn_at(wrapper: Any) -> AbstractContextManager[None]:
    """For the store's own use of a connection that may be lent."""
    return _taking_turn() if under_test() and _is_the_only_way(wrapper) else nullcontext()


@contextmanager
def _taking_turn() -> Iterator[None]:
    if not _turn.acquire(timeout=_PATIENCE_SECONDS):
        raise UsageError(
            "A step has used the test's one connection, and is now waiting for something that "
            "needs it too. Use a TransactionTestCase, on a database that is not in memory."
        )
    try:
        yield
    finally:
        _turn.release()


@contextmanager
def borrowing(loan: Loan | None) -> Iterator[None]:
    if loan is None or loan.lender == threading.get_ident():
        yield
        return
    from django.db import connections

    with ExitStack() as stack:
        stack.callback(inherited.reset, inherited.set(loan))
        for wrapper in loan.wrappers:
            stack.callback(connections.__setitem__, wrapper.alias, connections[wrapper.alias])
            connections[wrapper.alias] = _Borrowed(wrapper, stack)  # type: ignore[assignment]
        yield


class _Borrowed:
    """Stands for a connection, and takes the turn when it is first used."""

    def __init__(self, wrapper: Any, stack: ExitStack[Any]) -> None:
        vars(self).update(_wrapper=wrapper, _stack=stack)

    def _taken(self) -> Any:
        if stack := vars(self).pop("_stack", None):
            stack.enter_context(_taking_turn())
            self._wrapper.inc_thread_sharing()
            stack.callback(self._wrapper.dec_thread_sharing)
        return self._wrapper

    def __getattr__(self, name: str) -> Any:
        return getattr(self._taken(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._taken(), name, value)
