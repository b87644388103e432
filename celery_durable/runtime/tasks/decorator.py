"""`@durable_task`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, TypeVar, overload

from celery import Celery, Task
from celery.local import Proxy

from celery_durable.core.api.context import Context
from celery_durable.core.names import brief
from celery_durable.core.values.annotations import ArgumentsOf, ReturnOf
from celery_durable.errors import UsageError
from celery_durable.runtime.app_choice import HAS_TASKS, likely_app
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.triggers import parse_on
from celery_durable.runtime.compat.apps import on_every_app
from celery_durable.runtime.compat.validation import take_validation
from celery_durable.runtime.passes import children
from celery_durable.runtime.passes.celery_pass import pass_of
from celery_durable.runtime.tasks.base import called_directly, task_class
from celery_durable.runtime.tasks.body import Body

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class DurableTask(Protocol[P, R_co]):
    """A durable task, as type checkers see it: a Celery task whose callers pass no `ctx`."""

    name: str

    def delay(self, *args: P.args, **kwargs: P.kwargs) -> Result[R_co]: ...
    def apply_async(
        self,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result[R_co]: ...
    def __getattr__(self, name: str) -> Any: ...


@overload
def durable_task(fn: Callable[Concatenate[Context, P], R], /) -> DurableTask[P, R]: ...
@overload
def durable_task(
    *, bind: Literal[True], app: Celery | None = None, **options: Any
) -> Callable[[Callable[Concatenate[Any, Context, P], R]], DurableTask[P, R]]: ...
@overload
def durable_task(
    *, bind: Literal[False] = False, app: Celery | None = None, **options: Any
) -> Callable[[Callable[Concatenate[Context, P], R]], DurableTask[P, R]]: ...
def durable_task(fn: Any = None, /, *, app: Celery | None = None, **options: Any) -> Any:
    """Make a function of `(ctx, ...)` a durable Celery task. Takes any Celery task option.

    It registers with every app, like `shared_task`, or with `app` alone.
    """
    if fn is None:
        return functools.partial(durable_task, app=app, **options)
    _check(fn, bind=bool(options.get("bind")))
    options["trigger"] = parse_on(options.pop("on", None), options.pop("on_filter", None))
    if options["trigger"]:
        _check_takes_payload(fn, bind=bool(options.get("bind")))
    if app is not None:
        vars(app)[HAS_TASKS] = True
        return _register(fn, options, app)

    def copy_in(app: Celery) -> Task:
        return app.tasks[options.get("name") or app.gen_task_name(fn.__name__, fn.__module__)]

    on_every_app(functools.partial(_register, fn, {**options, "copy_in": staticmethod(copy_in)}))
    return Proxy(lambda: copy_in(likely_app()))


def _check(fn: Any, *, bind: bool) -> None:
    if not callable(fn) or isinstance(fn, Proxy):
        raise UsageError(
            "@durable_task goes on a plain function, and takes its options by keyword: "
            "@durable_task(name=...)."
        )
    name = getattr(fn, "__name__", brief(fn))
    if inspect.iscoroutinefunction(fn) or inspect.isasyncgenfunction(fn):
        raise UsageError(
            f"The durable task {name} cannot be `async def`. Make it a plain `def`, and pass "
            "coroutine functions to ctx.step, which awaits them."
        )
    if inspect.isgeneratorfunction(fn):
        raise UsageError(f"The durable task {name} cannot be a generator. Return a list instead.")
    leading = list(inspect.signature(fn).parameters.values())[: 1 + bind]
    if len(leading) <= bind or any(p.kind > p.POSITIONAL_OR_KEYWORD for p in leading):
        wanted = "self, ctx" if bind else "ctx"
        raise UsageError(f"The durable task {name} must take ctx: def {name}({wanted}, ...).")


def _check_takes_payload(fn: Callable[..., Any], *, bind: bool) -> None:
    try:
        inspect.signature(fn).bind(*[None] * (2 + bind))
    except TypeError:
        raise UsageError(
            f"With on=, {fn.__name__} is passed the event's payload and nothing else: "
            f"def {fn.__name__}(ctx, payload)."
        ) from None


def register_builtin(app: Celery) -> None:
    options = {"name": children.PLAIN, "bind": True, "max_retries": None, "trigger": None}
    _register(children.run_child, options, app)


def _register(fn: Callable[..., Any], options: dict[str, Any], app: Celery) -> Any:
    options = {name: value for name, value in options.items() if name != "shared"}
    name = options.setdefault("name", app.gen_task_name(fn.__name__, fn.__module__))
    bind = bool(options.get("bind"))

    @functools.wraps(fn)
    def run(*args: Any, **kwargs: Any) -> Any:
        # The task's body, as Celery sees it. This is where the user's function gets its `ctx`.
        celery_pass = pass_of(app.tasks[name])
        if celery_pass is None:
            raise called_directly(name)
        if celery_pass.instead is not None:
            return celery_pass.instead()
        return body.call(celery_pass, args, kwargs)

    signature = inspect.signature(fn)
    parameters = list(signature.parameters.values())
    del parameters[bind]
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    if signature.return_annotation is not signature.empty:
        run.__annotations__["return"] = signature.return_annotation
    body = Body(fn, bind, inspect.signature(run), take_validation(app, run, options))
    call_signature = signature.replace(parameters=parameters[bind:])
    base = task_class(app, options)
    return app.task(
        run,
        base=base,
        shared=False,
        returns=ReturnOf(fn),
        call_signature=call_signature,
        parameter_types=ArgumentsOf(fn, call_signature),
        **options,
    )
