"""Lets a pool's processes see that their worker is shutting down."""

from __future__ import annotations

from celery_durable.runtime.sharing import Flag

flag: Flag | None = None


def prepare() -> None:
    global flag  # noqa: PLW0603
    flag = Flag(False)


def begin(**_: object) -> None:
    if flag is not None:
        flag.set(True)


def is_draining() -> bool:
    return bool(flag)
