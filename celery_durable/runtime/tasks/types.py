"""`@durable_task`, its tasks and their signatures, as type checkers see them."""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

from typing_extensions import Self

from celery_durable.core.api.async_context import AsyncContext
from celery_durable.core.api.context import Context
from celery_durable.core.api.types import Complete
from celery_durable.runtime.client.results import Result

P = ParamSpec("P")
Rest = ParamSpec("Rest")
Next = ParamSpec("Next")
R = TypeVar("R")
Item = TypeVar("Item")
R_co = TypeVar("R_co", covariant=True)

if TYPE_CHECKING:
    from celery import canvas

    class Signature(canvas.Signature[R_co], Generic[R_co]):  # type: ignore[misc]
        """A subclass of Celery's, so that `chain` and the rest take it where they have types."""

        @property
        def args(self) -> Complete: ...
        def __call__(self, *args: Any, **kwargs: Any) -> R_co: ...
        def set(self, *args: Any, **options: Any) -> Self: ...
        def delay(self, *args: Any, **kwargs: Any) -> Any: ...
        def apply_async(self, *args: Any, **options: Any) -> Any: ...
        def clone(self, *args: Any, **options: Any) -> Any: ...
        def __or__(self, other: Any) -> Any: ...
        def __ror__(self, other: Any) -> Any: ...
        def __getattr__(self, name: str) -> Any: ...

    class MissingArguments(Sequence[Any], ABC):
        """The `args` of a signature whose first arguments are to come from elsewhere."""

    class Partial(Signature[R_co]):
        """It can join a list of signatures that is to become a chain, but it cannot be a child."""

        @property
        def args(self) -> MissingArguments: ...  # type: ignore[override]


class DurableTask(Protocol[P, R_co]):
    """A durable task, as type checkers see it: a Celery task whose callers pass no `ctx`.

    `.s` may leave out the first one, two or three arguments, or all, for a chain, a chord or an
    error callback. For any other partial use `.signature`, which is not checked. A child's
    signature must be complete. With `merge=Batch(...)`, a start takes one item of the list, by
    position.

    With `--strict`, a function that takes `**kwargs` needs a positional-only `ctx`: `def task(ctx:
    Context, /, **kwargs: str)`.
    """

    name: str

    def delay(self, *args: P.args, **kwargs: P.kwargs) -> Result[R_co]: ...
    def apply_async(
        self,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result[R_co]: ...
    def si(self, *args: P.args, **kwargs: P.kwargs) -> Signature[R_co]: ...

    @overload
    def s(self, *args: P.args, **kwargs: P.kwargs) -> Signature[R_co]: ...
    # A chain or a chord adds one argument in front, and an error callback gets three.
    @overload
    def s(self) -> Partial[R_co]: ...  # type: ignore[overload-cannot-match]
    @overload
    def s(
        self: _Takes[Concatenate[Any, Rest]], *args: Rest.args, **kwargs: Rest.kwargs
    ) -> Partial[R_co]: ...
    @overload
    def s(
        self: _Takes[Concatenate[Any, Any, Rest]], *args: Rest.args, **kwargs: Rest.kwargs
    ) -> Partial[R_co]: ...
    @overload
    def s(
        self: _Takes[Concatenate[Any, Any, Any, Rest]], *args: Rest.args, **kwargs: Rest.kwargs
    ) -> Partial[R_co]: ...

    def __getattr__(self, name: str) -> Any: ...


class _Takes(Protocol[P]):
    def delay(self, *args: P.args, **kwargs: P.kwargs) -> Any: ...


class TheTasksOwnParameters:
    """Nobody writes this in a `Context[...]`, so only a bare `Context` matches one that has it."""


Function = Callable[Concatenate[Context[TheTasksOwnParameters], P], R]
BoundFunction = Callable[Concatenate[Any, Context[TheTasksOwnParameters], P], R]
Later = Coroutine[Any, Any, R]
AsyncFunction = Callable[Concatenate[AsyncContext[TheTasksOwnParameters], P], Later[R]]
BoundAsyncFunction = Callable[Concatenate[Any, AsyncContext[TheTasksOwnParameters], P], Later[R]]


class Continuing(Protocol[P, Next, R_co]):
    """A function whose `Context[...]` names the arguments of `continue_as_new`.

    It must have both shapes. Callers see the first, which keeps its keywords and defaults.
    """

    @overload
    def __call__(self, ctx: Context, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...
    @overload
    def __call__(self, ctx: Context[Next], /, *args: Next.args, **kwargs: Next.kwargs) -> Any: ...


class BoundContinuing(Protocol[P, Next, R_co]):
    @overload
    def __call__(self, task: Any, ctx: Context, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...
    @overload
    def __call__(
        self, task: Any, ctx: Context[Next], /, *args: Next.args, **kwargs: Next.kwargs
    ) -> Any: ...


class AsyncContinuing(Protocol[P, Next, R_co]):
    @overload
    def __call__(self, ctx: AsyncContext, /, *args: P.args, **kwargs: P.kwargs) -> Later[R_co]: ...
    @overload
    def __call__(
        self, ctx: AsyncContext[Next], /, *args: Next.args, **kwargs: Next.kwargs
    ) -> Any: ...


class BoundAsyncContinuing(Protocol[P, Next, R_co]):
    @overload
    def __call__(
        self, task: Any, ctx: AsyncContext, /, *args: P.args, **kwargs: P.kwargs
    ) -> Later[R_co]: ...
    @overload
    def __call__(
        self, task: Any, ctx: AsyncContext[Next], /, *args: Next.args, **kwargs: Next.kwargs
    ) -> Any: ...


class Decorator(Protocol):
    @overload
    def __call__(self, fn: AsyncFunction[P, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: AsyncContinuing[P, Next, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: Function[P, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: Continuing[P, Next, R], /) -> DurableTask[P, R]: ...


class BindingDecorator(Protocol):
    @overload
    def __call__(self, fn: BoundAsyncFunction[P, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: BoundAsyncContinuing[P, Next, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: BoundFunction[P, R], /) -> DurableTask[P, R]: ...
    @overload
    def __call__(self, fn: BoundContinuing[P, Next, R], /) -> DurableTask[P, R]: ...


class BatchDecorator(Protocol):
    """The function takes the list, and a start passes one item."""

    @overload
    def __call__(self, fn: Callable[[Any, list[Item]], Later[R]], /) -> DurableTask[[Item], R]: ...
    @overload
    def __call__(self, fn: Callable[[Any, list[Item]], R], /) -> DurableTask[[Item], R]: ...


class BindingBatchDecorator(Protocol):
    @overload
    def __call__(
        self, fn: Callable[[Any, Any, list[Item]], Later[R]], /
    ) -> DurableTask[[Item], R]: ...
    @overload
    def __call__(self, fn: Callable[[Any, Any, list[Item]], R], /) -> DurableTask[[Item], R]: ...
