"""An async body's tasks on the thread's loop: running them, and knowing when they are blocked."""

from __future__ import annotations

import asyncio
import functools
import inspect
import itertools
import sysconfig
import threading
import time
from collections.abc import Callable, Collection, Coroutine, Iterator, ValuesView
from concurrent.futures import Future
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any

from celery_durable.core.engine.branches import peeking
from celery_durable.core.engine.branches.promises import Promises
from celery_durable.core.engine.loops.job import Job, Turn, is_resumption, owner
from celery_durable.core.interrupts import Interrupt
from celery_durable.errors import UsageError

#: How long the other branches are held back for one that awaits something other than `ctx`.
PATIENCE_SECONDS = 1.0
#: A round that has also taken this many turns of the loop is spinning, not merely slow.
_MANY_TURNS = 1000
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


@dataclass(eq=False)
class Branch:
    """One asyncio task of the body."""

    parent: Branch | None
    coroutine: Coroutine[Any, Any, Any] | None
    task: asyncio.Task[Any] = field(init=False)
    turns: int = 0
    #: Whether it awaits something that is neither `ctx` nor another branch, such as a socket.
    is_away: bool = False
    #: Whether it has kept the others waiting too long. They no longer wait while it is away.
    is_slow: bool = False
    #: Whether another branch got an outcome meanwhile, which in another pass may come later.
    is_overtaken: bool = False
    #: The keys of the `ctx.acquire` blocks that it has entered, or was started in.
    blocks: frozenset[str] = frozenset()

    def lineage(self) -> Iterator[Branch]:
        branch: Branch | None = self
        while branch is not None:
            yield branch
            branch = branch.parent

    def place(self) -> str:
        """The line of the user's code at which it waits."""
        stack = peeking.frames(self.coroutine)
        own = [each for each in stack if not each.f_code.co_filename.startswith(_LIBRARIES)]
        frame = (own or stack)[-1] if stack else None
        return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "an unknown line"


class Answer(asyncio.Future[Any]):
    """What a branch awaits in a `ctx` call."""


class _Task(asyncio.Task[Any]):
    """asyncio keeps tasks in sets. By address, a `TaskGroup` would cancel them in any order."""

    def __init__(self, number: int, *args: Any, **options: Any) -> None:
        self._number = number
        super().__init__(*args, **options)

    def __hash__(self) -> int:
        return self._number


_turn: ContextVar[tuple[Branch, int] | None] = ContextVar("celery_durable_turn", default=None)


class Body(Job):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.away: set[Branch] = set()
        self.threads: set[int] = set()
        self.has_cancelled = False
        self.turns = 0
        #: By the id of the coroutine.
        self._branches: dict[int, Branch] = {}
        #: Those that have taken a turn since it was last seen what they await.
        self._moved: set[Branch] = set()
        self._pause: Future[None] = Future()
        self._alarm: asyncio.TimerHandle | None = None
        self._is_probing = False
        self._own_context = Context()
        self._numbers = itertools.count()
        #: Once the pass has stopped: why, and the branches that were then waiting for others.
        self._stopped: BaseException | None = None
        self._to_unwind: set[Branch] = set()

    @property
    def exit(self) -> BaseException | None:
        """A `SystemExit` or `KeyboardInterrupt` that a branch has raised."""
        return self._exit

    @property
    def has_moved(self) -> bool:
        return bool(self._moved) or self._root is None

    @property
    def tasks(self) -> Collection[asyncio.Task[Any]]:
        return self._tasks

    @property
    def is_busy(self) -> bool:
        """Whether some branch may yet go on without a word from `ctx`."""
        return bool(self.away or self._calls or self.timed())

    @property
    def shares_the_loop(self) -> bool:
        return any(self not in (job, job.parent) for job in self._peers.copy())

    def calling_branch(self) -> Branch | None:
        turn = _turn.get()
        is_here = turn and owner.get() is self and asyncio._get_running_loop() is self._loop
        return turn[0] if turn and is_here else None

    def places(self) -> list[str]:
        return sorted({branch.place() for branch in self._branches.values()})

    def timed(self) -> set[Branch]:
        """The branches that have a timer running, as `asyncio.timeout` does."""
        return set(filter(None, map(self._branch_of, peeking.timers(self._loop))))

    def only_sleeps(self, longer_than: float) -> bool:
        """Whether each branch that is away is in an `asyncio.sleep` with so long to go."""
        asleep = set(map(self._branch_of, peeking.sleeps(self._loop, longer_than)))
        return bool(self.away) and self.away <= asleep

    def unwind(self, reason: BaseException) -> None:
        """Or `gather(return_exceptions=True)` and `wait` would return, and the body go on."""
        self._stopped = reason
        self._to_unwind = {
            branch
            for branch in self._branches.values()
            if not branch.is_away and not isinstance(peeking.awaited_future(branch.task), Answer)
        }

    def answer(self) -> Answer:
        return Answer(loop=self._loop)

    def interrupt_steps(self, error: BaseException) -> bool:
        """Have each step that is a running coroutine raise it. False if there is none."""
        steps = [job for job in self._peers.copy() if job.parent is self]
        for job in steps:
            job.interrupt(error)
        return bool(steps)

    def resume(self, first: Callable[[], None] | None, seconds: float | None) -> Future[None]:
        """Gives what is done once `first`, or a move, has come to rest; or after that time."""
        pause = self._pause = Future[None]()
        self._loop.call_soon_threadsafe(
            self._begin, first, seconds, pause, context=self._own_context
        )
        return pause

    def adopt(self, coroutine: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
        """`as_completed` puts its coroutines in a set too, so all are started with the first."""
        if id(coroutine) not in self._branches:
            for each in _started_with(coroutine):
                if id(each) not in self._branches:
                    self._start_branch(each, options)
        return self._branches[id(coroutine)].task

    def _new_task(self, coroutine: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
        return _Task(next(self._numbers), coroutine, loop=self._loop, **options)

    def _start_branch(self, coroutine: Coroutine[Any, Any, Any], options: dict[str, Any]) -> None:
        parent = self.calling_branch()
        branch = self._branches[id(coroutine)] = Branch(parent, coroutine)
        if parent is not None:
            branch.blocks, branch.is_slow = parent.blocks, parent.is_slow
        self._stir(branch)
        branch.task = super().adopt(coroutine, **options)
        branch.task.add_done_callback(functools.partial(self._ended, branch))

    def take_turn(self, coroutine: Coroutine[Any, Any, Any], turn: Turn, warned: bool) -> Any:
        def take() -> Any:
            self.threads.add(threading.get_ident())
            return turn()

        branch = self._branches[id(coroutine)]
        if branch in self._to_unwind:
            self._to_unwind.remove(branch)
            if self._stopped is not None and is_resumption(turn):
                # A lock gives up the turn that it has just been granted only for a cancel.
                error = (
                    asyncio.CancelledError() if peeking.is_at_a_lock(coroutine) else self._stopped
                )
                turn = functools.partial(coroutine.throw, error)
        branch.turns += 1
        self.turns += 1
        _turn.set((branch, branch.turns))
        owner.set(self)  # The task may have been given a context of its own.
        self._stir(branch)
        return super().take_turn(coroutine, take, warned)

    def _ended(self, branch: Branch, task: asyncio.Task[Any]) -> None:
        del self._branches[id(branch.coroutine)]
        branch.coroutine = None
        self.has_cancelled |= task.cancelled() and task is not self._root
        # Or asyncio would log each park as an error that nobody has seen.
        if not task.cancelled() and self._is_ours(getattr(task, "_exception", None)):
            task.exception()

    def _is_ours(self, error: BaseException | None) -> bool:
        is_stop = isinstance(error, Interrupt) or (error is not None and error is self._stopped)
        return is_stop or any(map(self._is_ours, getattr(error, "exceptions", ())))

    def _begin(
        self, first: Callable[[], None] | None, seconds: float | None, pause: Future[None]
    ) -> None:
        if first is not None:
            first()
        if self._alarm is not None:
            self._alarm.cancel()
        if seconds is not None:
            self._alarm = self._loop.call_later(seconds, _settle, pause)
        if first is not None or seconds == 0 or self._moved:
            self._probe_soon()

    def _stir(self, branch: Branch) -> None:
        self._moved.add(branch)
        self._probe_soon()

    def _probe_soon(self) -> None:
        if not self._is_probing:
            self._is_probing = True
            self._loop.call_soon(self._probe, 0, time.monotonic(), context=self._own_context)

    def _probe(self, turns: int, began: float) -> None:
        """Runs after each turn of the loop, until no callback of the body's is left to run."""
        is_spinning = turns > _MANY_TURNS and time.monotonic() - began > PATIENCE_SECONDS
        if not is_spinning and any(map(self._holds_up, peeking.ready(self._loop))):
            self._loop.call_soon(self._probe, turns + 1, began, context=self._own_context)
            return
        moved, self._moved, self._is_probing = self._moved, set(), False
        promises = functools.cache(self._promises)
        for branch in moved:
            branch.is_away = self._is_away(branch, promises)
            (self.away.add if branch.is_away else self.away.discard)(branch)
            branch.is_slow |= is_spinning and branch.is_away
            branch.is_overtaken &= branch.is_away
        _settle(self._pause)

    def _holds_up(self, context: Context) -> bool:
        branch = self._branch_of(context)
        return context.get(owner) is self and not (branch and branch.is_away and branch.is_slow)

    def _branch_of(self, context: Context) -> Branch | None:
        turn = context.get(_turn)
        return turn[0] if turn and context.get(owner) is self else None

    def _promises(self) -> Promises:
        return Promises(
            branch.coroutine
            for branch in self._branches.values()
            if (future := peeking.awaited_future(branch.task))
            and all(map(self._is_own, peeking.futures_behind(branch.coroutine, future)))
        )

    def _is_own(self, future: asyncio.Future[Any]) -> bool:
        return isinstance(future, Answer) or future in self._tasks

    def _is_away(self, branch: Branch, promises: Callable[[], Promises]) -> bool:
        if branch.task.done():
            return False
        future = peeking.awaited_future(branch.task)
        if future is None:
            return True
        if self._is_own(future):
            return False
        for part in peeking.futures_behind(branch.coroutine, future):
            if not (self._is_own(part) or promises().has(part, branch.coroutine)):
                if part is not future:  # Its end need not wake the branch.
                    part.add_done_callback(lambda _: self._stir(branch), context=self._own_context)
                return True
        # Some clients wait on an `asyncio.Event`, which their socket's callback sets.
        latest = (branch, branch.turns)
        return any(context.get(_turn) == latest for context in peeking.sockets(self._loop))


def _started_with(coroutine: Coroutine[Any, Any, Any]) -> list[Coroutine[Any, Any, Any]]:
    given = peeking.argument_of_as_completed()
    if isinstance(given, (list, tuple, dict, ValuesView)):
        return [*filter(asyncio.iscoroutine, given), coroutine]
    if given is not None and inspect.iscoroutine(coroutine):  # A `ctx` call has a fixed hash.
        raise UsageError(
            f"asyncio.as_completed was given coroutines in a {type(given).__name__}, and would "
            "start them in another order on each pass. Pass it a list."
        )
    return [coroutine]


def _settle(pause: Future[None]) -> None:
    if not pause.done():
        pause.set_result(None)
