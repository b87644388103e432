"""Lets a prefork worker see which leases its children hold, and when they last renewed them.

It is a file with a slot for each child. The pool's own messages would not do: the worker reads none
while it reconnects to the broker, so it would learn late that a pass has begun or ended.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress

from celery.utils.log import current_process_index

from celery_durable.backends.executions.leases import Lease
from celery_durable.core.logs import logger

#: For children that are spawned, and so inherit only this: the worker's pid, and the file's path.
_VARIABLE = "CELERY_DURABLE_ROSTER"
_SLOT = 16_384

#: The worker's pid, and the file's descriptor.
_file: tuple[int, int] | None = None
_temporary: list[object] = []


def create() -> bool:
    """In the worker, before its pool starts."""
    global _file  # noqa: PLW0603
    if _file is not None and _file[0] == os.getpid():
        return True
    if not hasattr(os, "pwrite"):
        return False
    try:
        descriptor, path = _new_file()
    except OSError as error:
        logger.warning("A step that holds the GIL may lose its lease. Set TMPDIR: %s", error)
        return False
    _file = (os.getpid(), descriptor)
    os.environ[_VARIABLE] = f"{os.getpid()}:{path}"
    return True


def _new_file() -> tuple[int, str]:
    with suppress(AttributeError, OSError):  # Linux needs no writable disk.
        descriptor = os.memfd_create("celery-durable-roster")
        return descriptor, f"/proc/{os.getpid()}/fd/{descriptor}"
    file = tempfile.NamedTemporaryFile(prefix="celery-durable-roster-")  # noqa: SIM115
    _temporary.append(file)
    return file.fileno(), file.name


def write(renewed: Mapping[Lease, float]) -> None:
    """In any process. Only a child of the pool has a slot."""
    global _file  # noqa: PLW0603
    if (slot := current_process_index(base=0)) is None:
        return
    with suppress(OSError):  # Then its own heartbeat is all that it has.
        if _file is None:
            worker, _, path = os.environ.get(_VARIABLE, "").partition(":")
            if worker == str(os.getppid()):
                _file = (os.getppid(), os.open(path, os.O_WRONLY))
        if _file is not None and _file[0] == os.getppid():
            line = json.dumps([os.getpid(), [[*lease, at] for lease, at in renewed.items()]])
            os.pwrite(_file[1], f"{line}\n".encode()[:_SLOT], slot * _SLOT)


def read() -> dict[Lease, float]:
    """In the worker: the leases of the children that are running."""
    assert _file is not None
    found = {}
    for offset in range(0, os.fstat(_file[1]).st_size, _SLOT):
        with suppress(ValueError, TypeError):  # It is unused, or was being written.
            pid, leases = json.loads(os.pread(_file[1], _SLOT, offset).partition(b"\n")[0])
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
