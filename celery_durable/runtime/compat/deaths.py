"""Telling a worker's own unwinding from something that the user's code has let out."""

from __future__ import annotations

import asyncio
import itertools
import signal
import threading
import traceback

from celery_durable.core.engine.loops.threaded import was_held
from celery_durable.core.interrupts import Interrupt
from celery_durable.core.names import is_instance

_ORDINARY = (Exception, asyncio.CancelledError, SystemExit, GeneratorExit, KeyboardInterrupt)


def is_death(raised: BaseException, *, in_worker: bool) -> bool:
    """Outside a worker, a class that is not Python's own is the caller's, such as pytest's."""
    if members := getattr(raised, "exceptions", ()):
        return any(is_death(member, in_worker=in_worker) for member in members)
    if isinstance(raised, Exception):
        return False
    if isinstance(raised, Interrupt) or is_instance(raised, "greenlet", "GreenletExit"):
        return True
    if isinstance(raised, KeyboardInterrupt) and _ctrl_c_raises_here():
        return True
    if _is_pools_timeout(raised) or _is_from_a_signal_handler(raised) or was_held(raised):
        return True
    return not in_worker and not isinstance(raised, _ORDINARY)


def _ctrl_c_raises_here() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _is_pools_timeout(raised: BaseException) -> bool:
    """The hard limit of the gevent pool, as opposed to a timeout that the user's code has set."""
    return is_instance(raised, "gevent", "Timeout") and any(
        frame.f_code.co_name == "apply_timeout"
        and getattr(raised, "seconds", None) == frame.f_locals.get("timeout")
        for frame, _ in traceback.walk_stack(None)
    )


def _is_from_a_signal_handler(raised: BaseException) -> bool:
    """Python passes a handler the frame that it interrupts, and calls it from that frame."""
    frames = (frame for frame, _ in traceback.walk_tb(raised.__traceback__))
    return any(
        each is caller
        for caller, frame in itertools.pairwise(frames)
        for value in frame.f_locals.values()
        for each in (value if type(value) is tuple else (value,))
    )
