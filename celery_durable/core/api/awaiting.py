"""What the awaited methods of `AsyncContext` return, and noticing a forgotten `await`."""

from __future__ import annotations

import dis
import functools
import itertools
import sys
from collections.abc import Callable, Coroutine, Generator
from types import FrameType
from typing import Any, NoReturn, TypeVar, cast

from celery_durable.core.engine.branches import peeking
from celery_durable.core.engine.branches.driver import Driver
from celery_durable.core.engine.replay import Pass
from celery_durable.core.names import brief
from celery_durable.errors import UsageError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Coroutine[Any, Any, Any]])


class Calls:
    """One pass's driver, and the calls that were made but not awaited yet."""

    def __init__(self, current: Pass) -> None:
        self._pass = current
        self.driver = Driver(current)
        self.callers = self.driver.callers
        self.numbers = itertools.count()
        self.unawaited: dict[int, str] = {}
        #: Whether the task has let go of one of those.
        self.dropped: str | None = None

    def check(self) -> None:
        """At the end of the body. After an error or a cancel, a call may be rightly skipped."""
        call = self.dropped or next(iter(self.unawaited.values()), None)
        if call is not None and self.callers.has_gone_smoothly:
            raise self.forgotten(call)

    def forgotten(self, call: str) -> Exception:
        branching = self._pass.branching
        branching.mistake = branching.mistake or UsageError(
            f"{call} was never awaited. In an `async def` task, put `await` before it."
        )
        return branching.mistake


class Awaited(Coroutine[Any, Any, T]):
    """A coroutine that objects to being used as its own result, or thrown away."""

    def __init__(self, calls: Calls, make: Callable[[], Coroutine[Any, Any, T]], call: str) -> None:
        self._calls, self._make, self._call = calls, make, call
        self._branch = calls.callers.branch
        self._turn = self._branch and self._branch.turns
        self._number = next(calls.numbers)
        calls.unawaited[id(self)] = call

    def __hash__(self) -> int:
        """Not by address: `as_completed` begins its calls in the order of a set."""
        return self._number

    def __repr__(self) -> str:
        return f"<{self._call}, to be awaited>"

    @functools.cached_property
    def _coroutine(self) -> Coroutine[Any, Any, T]:
        """Made late, or Python too would warn of one that is rightly skipped."""
        return self._make()

    def __await__(self) -> Generator[Any, None, T]:
        return self._begun().__await__()

    def send(self, value: Any) -> Any:
        return self._begun().send(value)

    def throw(self, *error: Any) -> Any:
        return self._begun().throw(*error)

    def close(self) -> None:
        self._begun().close()

    def _begun(self) -> Coroutine[Any, Any, T]:
        self._calls.unawaited.pop(id(self), None)
        return self._coroutine

    def _refuse(self, *_: object) -> NoReturn:
        error = self._calls.forgotten(self._call)
        self._calls.driver.abort(error)
        raise error

    __bool__ = __getitem__ = __iter__ = __format__ = __enter__ = __exit__ = _refuse

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (str, int, float, dict, list)):
            self._refuse()
        return self is other

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "gi_", "ag_")):
            raise AttributeError(name)
        if not name.startswith("cr_"):  # anyio and debuggers look into a task's coroutine.
            self._refuse()
        return getattr(self._coroutine, name)

    def __del__(self) -> None:
        calls = self._calls
        if calls.unawaited.pop(id(self), None) is None:
            return
        calls.dropped = calls.dropped or self._call
        # Anywhere else, an error or a cancel may have come before the `await`.
        frame = sys._getframe(0).f_back
        branch = calls.callers.branch
        is_at_once = branch is not None and (branch, branch.turns) == (self._branch, self._turn)
        if is_at_once and frame and _discards(frame):
            calls.driver.abort(calls.forgotten(self._call))


def _discards(frame: FrameType) -> bool:
    """Whether it is at the end of a statement whose value nobody takes."""
    return frame.f_code.co_code[frame.f_lasti] == dis.opmap["POP_TOP"]


def awaited(method: F) -> F:
    """For an `async def` method of an object that has `_calls`."""

    @functools.wraps(method)
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        for given in (*args, *kwargs.values()):
            if type(given) is Awaited:
                given._refuse()
        make = functools.partial(method, self, *args, **kwargs)
        return Awaited(self._calls, make, _name(self, method, args))

    return cast(F, peeking.as_coroutine_function(call))


def _name(owner: Any, method: Callable[..., Any], args: tuple[Any, ...]) -> str:
    if key := getattr(owner, "key", None):
        return f"{method.__name__}() of {key!r}"
    first = brief(args[0]) if args and isinstance(args[0], str) else "..."
    return f"ctx.{method.__name__}({first})"
