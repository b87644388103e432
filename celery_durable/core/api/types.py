"""What type checkers need to follow a child's result from its task to the wait for it."""

from __future__ import annotations

from typing import Any, Protocol

from typing_extensions import TypeVar

T = TypeVar("T")
R_co = TypeVar("R_co", covariant=True)
Args_co = TypeVar("Args_co", covariant=True)

#: The `args` of a signature, unless it is known to be partial.
Complete = tuple[Any, ...]


class _Descriptor(Protocol):
    """Celery's own `args`, to pyright, which reads Celery's source where there are no stubs."""

    def __get__(self, instance: Any, owner: Any, /) -> Any: ...


#: A bound is the only way to refuse a partial signature. Where Celery has no types, mypy lets a
#: subclass of its `Signature` pass for anything.
AllArguments = TypeVar("AllArguments", bound=Complete | _Descriptor, default=Complete)


class Startable(Protocol[R_co, Args_co]):
    """A Celery signature, of a durable task or a plain one."""

    @property
    def args(self) -> Args_co: ...
    def __call__(self) -> R_co: ...


class Gives(Protocol[T]):
    """A handle whose outcome is exactly a `T`, so that handles of mixed types do not match."""

    _gives: T
