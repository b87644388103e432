"""Lets a pool's processes see that their worker is shutting down."""

from __future__ import annotations

import mmap

# Anonymous memory is shared with every child that is forked later.
_flag: mmap.mmap | None = None


def prepare() -> None:
    global _flag  # noqa: PLW0603
    _flag = mmap.mmap(-1, 1)


def begin(**_: object) -> None:
    if _flag is not None:
        _flag[0] = 1


def is_draining() -> bool:
    return _flag is not None and bool(_flag[0])
