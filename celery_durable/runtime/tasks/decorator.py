"""`@durable_task`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, ParamSpec, TypeVar, overload

from celery import Celery, Task
from celery.local import Proxy

from celery_durable.core import limits
from celery_durable.core.merging import Batch
from celery_durable.core.names import brief
from celery_durable.core.records import PLAIN
from celery_durable.core.values.annotations import ArgumentsOf, ReturnOf, signature_of
from celery_durable.errors import UsageError
from celery_durable.runtime import twins
from celery_durable.runtime.app_choice import HAS_TASKS, likely_app
from celery_durable.runtime.client import flow_options, labelling, merging
from celery_durable.runtime.client.triggers import parse_on
from celery_durable.runtime.compat.apps import on_every_app
from celery_durable.runtime.compat.spawning import declare_task
from celery_durable.runtime.compat.validation import take_validation
from celery_durable.runtime.passes import canvases, children, maps
from celery_durable.runtime.passes.celery_pass import pass_of
from celery_durable.runtime.tasks.base import called_directly, task_class
from celery_durable.runtime.tasks.body import Body
from celery_durable.runtime.tasks.types import (
    AsyncContinuing,
    AsyncFunction,
    BatchDecorator,
    BindingBatchDecorator,
    BindingDecorator,
    Continuing,
    Decorator,
    DurableTask,
    Function,
)

P = ParamSpec("P")
Next = ParamSpec("Next")
R = TypeVar("R")


@overload
def durable_task(fn: AsyncFunction[P, R], /) -> DurableTask[P, R]: ...
@overload
def durable_task(fn: AsyncContinuing[P, Next, R], /) -> DurableTask[P, R]: ...
@overload
def durable_task(fn: Function[P, R], /) -> DurableTask[P, R]: ...
@overload
def durable_task(fn: Continuing[P, Next, R], /) -> DurableTask[P, R]: ...
@overload
def durable_task(
    *, merge: Batch, bind: Literal[True], app: Celery | None = None, **options: Any
) -> BindingBatchDecorator: ...
@overload
def durable_task(
    *, merge: Batch, bind: Literal[False] = False, app: Celery | None = None, **options: Any
) -> BatchDecorator: ...
@overload
def durable_task(
    *, bind: Literal[True], app: Celery | None = None, **options: Any
) -> BindingDecorator: ...
@overload
def durable_task(
    *, bind: Literal[False] = False, app: Celery | None = None, **options: Any
) -> Decorator: ...
def durable_task(fn: Any = None, /, *, app: Celery | None = None, **options: Any) -> Any:
    """Make a function of `(ctx, ...)` a durable Celery task. Takes any Celery task option.

    It registers with every app, like `shared_task`, or with `app` alone.

    `labels` is a path into the arguments, or a list of them, and each path is its label's name.
    With `Batch`, it leads into each item. An argument that is absent is left out. So is one that
    cannot be a label, with a warning.
    """
    if fn is None:
        return functools.partial(durable_task, app=app, **options)
    _check(fn, bind=bool(options.get("bind")))
    options["trigger"] = parse_on(options.pop("on", None), options.pop("on_filter", None))
    if options["trigger"]:
        _check_takes_payload(fn, bind=bool(options.get("bind")))
    name, parameters = getattr(fn, "__name__", brief(fn)), signature_of(fn).parameters.values()
    own = inspect.Signature([*parameters][1 + bool(options.get("bind")) :])
    flow_options.check_declared(name, options)
    limit = options.get("limit", getattr(options.get("base"), "limit", None))
    limits.check_for_task(limits.in_option(limit), name, own)
    rule = options.get("merge", getattr(options.get("base"), "merge", None))
    merging.check_declared(rule, name, own)
    labelling.check_declared(options.get("labels"), rule, name, own)

    def copy_in(app: Celery) -> Task:
        return app.tasks[options.get("name") or app.gen_task_name(fn.__name__, fn.__module__)]

    def register_if_meant(each: Celery) -> None:
        if app is not None and each in (app, twins.acting_for(app)):
            vars(each)[HAS_TASKS] = True
            _register(fn, options, each)

    if app is not None:
        vars(app)[HAS_TASKS] = True
        if not twins.may_have_twin():
            return _register(fn, options, app)
        on_every_app(register_if_meant)
        return Proxy(lambda: copy_in(twins.acting_for(app)))
    on_every_app(functools.partial(_register, fn, {**options, "copy_in": staticmethod(copy_in)}))
    return Proxy(lambda: copy_in(likely_app()))


def _check(fn: Any, *, bind: bool) -> None:
    if not callable(fn) or isinstance(fn, Proxy):
        raise UsageError(
            "@durable_task goes on a plain function, and takes its options by keyword: "
            "@durable_task(name=...)."
        )
    name = getattr(fn, "__name__", brief(fn))
    if inspect.isgeneratorfunction(fn) or inspect.isasyncgenfunction(fn):
        raise UsageError(
            f"The durable task {name} cannot be a generator. Return a list instead, or pass each "
            "item to ctx.emit."
        )
    leading = list(signature_of(fn).parameters.values())[: 1 + bind]
    if len(leading) <= bind or any(p.kind > p.POSITIONAL_OR_KEYWORD for p in leading):
        wanted = "self, ctx" if bind else "ctx"
        raise UsageError(f"The durable task {name} must take ctx: def {name}({wanted}, ...).")


def _check_takes_payload(fn: Callable[..., Any], *, bind: bool) -> None:
    try:
        signature_of(fn).bind(*[None] * (2 + bind))
    except TypeError:
        raise UsageError(
            f"With on=, {fn.__name__} is passed the event's payload and nothing else: "
            f"def {fn.__name__}(ctx, payload)."
        ) from None


def register_builtin(app: Celery) -> None:
    options = {"name": PLAIN, "bind": True, "max_retries": None, "trigger": None}
    _register(children.run_child, options, app)
    steering: dict[str, Callable[..., Any]] = {
        canvases.CHAIN: canvases.run_chain,
        canvases.GROUP: canvases.run_group,
    }
    for name, fn in steering.items():
        _register(fn, {"name": name, "bind": True, "trigger": None}, app)
    for name in (maps.MAP, maps.STARMAP):
        base = type("MapTask", (maps.MapTask, app.Task), {})
        _register(maps.run_map, {"name": name, "bind": True, "trigger": None, "base": base}, app)


def _register(fn: Callable[..., Any], options: dict[str, Any], app: Celery) -> Any:
    options = {name: value for name, value in options.items() if name not in ("shared", "lazy")}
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

    signature = signature_of(fn)
    parameters = list(signature.parameters.values())
    del parameters[bind]
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    if signature.return_annotation is not signature.empty:
        run.__annotations__["return"] = signature.return_annotation
    body = Body(fn, bind, inspect.signature(run), take_validation(app, fn, run, options))
    call_signature = signature.replace(parameters=parameters[bind:])
    base = task_class(app, options)
    return declare_task(
        app,
        run,
        base=base,
        returns=ReturnOf(fn),
        call_signature=call_signature,
        parameter_types=ArgumentsOf(fn, call_signature),
        **options,
    )
