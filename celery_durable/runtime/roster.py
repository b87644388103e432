"""Lets a prefork worker see which leases its children hold, and when they last renewed them.

It is a file with a slot for each child. The pool's own messages would not do: the worker reads none
while it reconnects to the broker, so it would learn late that a pass has begun or ended.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from celery.utils.log import current_process_index

from celery_durable.backends.executions.leases import Lease
from celery_durable.core.logs import logger
from celery_durable.runtime.sharing import SharedFile

_SLOT = 16_384


class Roster(NamedTuple):
    worker_pid: int
    file: SharedFile


current: Roster | None = None


def create() -> bool:
    """In the worker, before its pool starts."""
    global current  # noqa: PLW0603
    if not hasattr(os, "pwrite"):
        return False
    if current is None or current.worker_pid != os.getpid():
        try:
            current = Roster(os.getpid(), SharedFile.create())
        except OSError as error:
            logger.warning("A step that holds the GIL may lose its lease. Set TMPDIR: %s", error)
            return False
    return True


def write(renewed: Mapping[Lease, float]) -> None:
    """In any process. Only a child of the pool has a slot."""
    slot = current_process_index(base=0)
    if slot is None or current is None or current.worker_pid != os.getppid():
        return
    leases = [[*lease, at] for lease, at in renewed.items()]
    line = json.dumps([os.getpid(), leases]) if leases else ""
    with suppress(OSError):  # Then its own heartbeat is all that it has.
        os.pwrite(current.file.descriptor, f"{line}\n".encode()[:_SLOT], slot * _SLOT)


def read() -> dict[Lease, float]:
    """In the worker: the leases of the children that are running."""
    assert current is not None
    found, descriptor = {}, current.file.descriptor
    for offset in range(0, os.fstat(descriptor).st_size, _SLOT):
        with suppress(ValueError, TypeError):  # It is unused, or was being written.
            pid, leases = json.loads(os.pread(descriptor, _SLOT, offset).partition(b"\n")[0])
            if leases and _is_running(pid):
                found.update({Lease(id_, token): at for id_, token, at in leases})
    return found


def _is_running(child: int) -> bool:
    """Neither dead nor stopped: one that is stopped is as frozen as a frozen host."""
    try:
        if not hasattr(os, "waitid"):  # macOS, before Python 3.13.
            os.kill(child, 0)
            return True
        # With WNOWAIT, the pool can still collect its exit.
        return (
            os.waitid(os.P_PID, child, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is None
        )
    except OSError:
        return False
