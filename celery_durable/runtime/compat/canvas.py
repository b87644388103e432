"""Where Celery's canvas does not suit durable tasks.

It calls errbacks and the items of a map like functions, and in eager mode it misplaces ids.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

from celery import Celery, canvas
from celery.backends.base import Backend

from celery_durable.runtime.compat import require

require("celery.backends.base:Backend", "_call_task_errbacks")
require("celery.canvas", "_basemap", "_chain", "_chord")


def before_errback(amend: Callable[[Celery, Any, Any, BaseException, Any], Any]) -> None:
    """`amend(app, errback, request, exc, traceback)` gives the signature to use in its place."""
    call = Backend._call_task_errbacks

    @functools.wraps(call)
    def call_amended(backend: Any, request: Any, exc: BaseException, traceback: Any) -> Any:
        errbacks = [amend(backend.app, each, request, exc, traceback) for each in request.errbacks]
        if errbacks != list(request.errbacks):
            request = copy.copy(request)
            request.errbacks = errbacks
        return call(backend, request, exc, traceback)

    Backend._call_task_errbacks = call_amended


def after_map(amend: Callable[[Any], None]) -> None:
    """`amend(signature)` may change each new map or starmap, of which chunks are made too."""
    make = canvas._basemap.__init__

    @functools.wraps(make)
    def make_amended(signature: Any, *args: Any, **options: Any) -> None:
        make(signature, *args, **options)
        amend(signature)

    canvas._basemap.__init__ = make_amended


def before_freeze(check: Callable[[Any], None]) -> None:
    """`check(signature)` may refuse a single task that is about to be given its id."""
    freeze, apply_chain = canvas.Signature.freeze, canvas._chain.apply

    @functools.wraps(freeze)
    def freeze_checked(signature: Any, *args: Any, **options: Any) -> Any:
        check(signature)
        return freeze(signature, *args, **options)

    @functools.wraps(apply_chain)
    def apply_checked(chain: Any, *args: Any, **options: Any) -> Any:
        for signature in chain.tasks:  # In eager mode a chain freezes none of them.
            check(canvas.maybe_signature(signature, app=chain.app))
        return apply_chain(chain, *args, **options)

    canvas.Signature.freeze, canvas._chain.apply = freeze_checked, apply_checked


def place_eager_ids() -> None:
    """Give the id of a chain or a chord to its last task alone, as a worker does.

    Celery's `apply` gives a chain's to every task, which makes each a repeat of the first, and
    drops a chord's. Plain tasks are included, since any may hand its id to a durable replacement.
    """
    apply_chain, apply_chord = canvas._chain.apply, canvas._chord.apply

    @functools.wraps(apply_chain)
    def chain_with_id(chain: Any, *args: Any, task_id: Any = None, **options: Any) -> Any:
        if task_id := task_id or chain.id:
            chain = chain.clone()
            chain.options.pop("task_id", None)
            for last in [task for task in chain.tasks if not _is_empty_group(task)][-1:]:
                last.id = last.id or task_id
        return apply_chain(chain, *args, **options)

    @functools.wraps(apply_chord)
    def chord_with_id(
        chord: Any,
        args: Any = None,
        kwargs: Any = None,
        propagate: bool = True,
        body: Any = None,
        **options: Any,
    ) -> Any:
        if task_id := options.get("task_id") or chord.id:
            body = (chord.body if body is None else body).clone()
            body.id = body.id or task_id
        return apply_chord(chord, args, kwargs, propagate, body, **options)

    canvas._chain.apply, canvas._chord.apply = chain_with_id, chord_with_id


def _is_empty_group(task: Any) -> bool:
    return isinstance(task, canvas.group) and not task.tasks
