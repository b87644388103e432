"""Memory that a worker shares with its pool's processes, whether they are forked or spawned."""

from __future__ import annotations

import mmap
import os
import tempfile
from contextlib import suppress
from typing import IO, Any

from celery_durable.runtime.compat.spawning import portable


class SharedFile:
    """It has no name, so nothing is left of it when the worker is killed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.descriptor = file.fileno()

    @classmethod
    def create(cls) -> SharedFile:
        if not hasattr(os, "pwrite"):
            raise OSError("This platform cannot share files.")
        with suppress(AttributeError, OSError):  # Linux needs no writable disk.
            return cls(os.fdopen(os.memfd_create("celery-durable"), "rb", 0))
        return cls(tempfile.TemporaryFile())

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (portable(self.descriptor),)

    def __del__(self) -> None:
        self._file.close()


def _reopen(sent: Any) -> SharedFile:
    descriptor = sent.detach()
    os.set_inheritable(descriptor, False)
    return SharedFile(os.fdopen(descriptor, "rb", 0))


class Flag:
    """Make it before the pool starts. Where no file can be made, only forked children share it."""

    def __init__(self, value: bool) -> None:
        file = None
        with suppress(OSError):
            made = SharedFile.create()
            os.pwrite(made.descriptor, bytes([value]), 0)
            file = made
        self.__setstate__((file, value))

    def __bool__(self) -> bool:
        return bool(self._memory[0])

    def set(self, value: bool) -> None:
        self._memory[0] = value

    def __getstate__(self) -> tuple[SharedFile | None, bool]:
        return self._file, bool(self)

    def __setstate__(self, state: tuple[SharedFile | None, bool]) -> None:
        self._file, value = state
        self._memory = mmap.mmap(self._file.descriptor if self._file else -1, 1)
        if self._file is None:
            self.set(value)
