"""A `ctx` call that a branch awaits, and making it as a `def` body would have."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from celery_durable.core.engine.branches.body import Answer, Branch
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.surroundings import Surroundings
from celery_durable.core.records import Demand

T = TypeVar("T")

Outcome = tuple[Any, BaseException | None]


class Work(NamedTuple):
    """A call of the sync API. If it must wait it raises `Suspend`, and is made again later."""

    call: Callable[[], Any]
    #: The keys of the records that its outcome is in, if it is a call that may have to wait.
    keys: Sequence[str] = ()
    #: For a stream, whose next turn is known only once earlier calls are over: gives those keys.
    find_keys: Callable[[], Sequence[str]] | None = None
    #: Calls on one handle take their turns.
    line: str | None = None
    #: Whether its functions run beside the body. They go on if the branch is cancelled.
    is_steps: bool = False
    #: Whether its step runs in the task's own thread, as long as the body has no branches.
    is_transactional: bool = False
    #: The key of a `ctx.acquire` that it enters or leaves.
    block: str | None = None
    #: Whether it only tidies up: it is made even if the branch is cancelled.
    is_tidying: bool = False
    #: Frees what it holds in the store, if the branch is cancelled and the task goes on.
    withdraw: Callable[[], None] | None = None


@dataclass(eq=False)
class Request:
    work: Work
    number: int
    branch: Branch
    answer: Answer
    #: What the branch had around it: context variables, a tenant, an exception that it had caught.
    context: Context
    surroundings: Surroundings
    handling: BaseException | None
    keys: Sequence[str] = ()
    #: The keys that it has added to `Pass.used`.
    entered: dict[str, None] = field(default_factory=dict)
    #: For steps: the blocks that were around the call. They are in those until they have ended.
    blocks: dict[str, tuple[Demand, ...]] | None = None
    is_cancelled: bool = False
    #: Whether only the body's return has cancelled it. Its steps then still run.
    is_left_over: bool = False


class Stage:
    """Shows the pass to each call as its own branch sees it."""

    def __init__(self, current: Pass) -> None:
        self._pass = current
        #: The permits that are held, each with the branch that took it.
        self._held: dict[str, tuple[tuple[Demand, ...], Branch]] = {}
        #: Their keys, and those of the permits that are asked for.
        self.blocks: set[str] = set()
        #: How many of the keys in `Pass.used` are of calls that have not returned.
        self.entered = 0
        current.branching.other_blocks, current.branching.latest_key = self.blocks, ""

    def call(self, request: Request, fn: Callable[[], T]) -> T:
        current, branch, before = self._pass, request.branch, len(self._pass.used)
        around = self._around(request) if request.blocks is None else request.blocks
        current.permits, current.branching.reentering = dict(around), request.entered
        if around:
            current.branching.other_blocks = self.blocks - around.keys()
        try:
            as_there = functools.partial(_handling, request.handling, fn)
            return request.context.run(lambda: request.surroundings.call(as_there))
        finally:
            for key in around.keys() - current.permits.keys():
                del self._held[key]
                self.blocks.discard(key)
            for key in current.permits.keys() - around.keys():
                self._held[key] = current.permits[key], branch
                branch.blocks = frozenset({key, *(branch.blocks & self._held.keys())})
            current.permits, current.branching.reentering = {}, ()
            current.branching.other_blocks = self.blocks
            added = list(itertools.islice(reversed(current.used), len(current.used) - before))
            request.entered.update(dict.fromkeys(reversed(added)))
            self.entered += len(added)

    def holds(self, key: str) -> bool:
        return key in self._held

    def begin_steps(self, request: Request) -> None:
        request.blocks = self._around(request)
        self._pass.branching.blocks_with_steps.update(list(request.blocks))

    def end_steps(self, request: Request) -> None:
        self._pass.branching.blocks_with_steps -= Counter(list(request.blocks or ()))

    def free_left_blocks(self) -> bool:
        """Those whose last steps have ended. False if there are none."""
        branching = self._pass.branching
        keys = [key for key in branching.put_off if key not in branching.blocks_with_steps]
        for key in keys:
            branching.put_off.pop(key)()
        return bool(keys)

    def _around(self, request: Request) -> dict[str, tuple[Demand, ...]]:
        # A task that only took a permit, as under `gather`, has passed it on.
        return {
            key: demands
            for key, (demands, taker) in self._held.items()
            if key in request.branch.blocks or key == request.work.block or taker.task.done()
        }


def _handling(error: BaseException | None, fn: Callable[[], T]) -> T:
    """Call it as if in the branch's `except` block, since the engine looks at `sys.exc_info`."""
    if error is None:
        return fn()
    traceback, context = error.__traceback__, error.__context__
    try:
        raise error
    except BaseException:
        object.__setattr__(error, "__context__", context)
        error.with_traceback(traceback)
        return fn()
