"""Keys that the library derives from a user's key. No user's key can equal one."""

from __future__ import annotations

import uuid

from celery_durable.core.names import check_name
from celery_durable.core.records import Claim
from celery_durable.errors import UsageError

SEPARATOR = "\x1f"
# Part of every idempotency key and child id that was ever given out: never change it.
_NAMESPACE = uuid.UUID("6f1f7c0e-5b0a-4c53-9f0e-3d1a2b8c7e44")


def check_key(key: object) -> str:
    text = check_name(key, "key")
    if SEPARATOR in text:
        raise UsageError(f"The key {text!r} holds the reserved character \\x1f. Leave it out.")
    return text


def derive(key: str, part: int | str) -> str:
    """The key of a stream's nth turn, of a step's undo, or of a child's cancel."""
    return f"{key}{SEPARATOR}{part}"


#: The key of the ticket for a task's own limits.
TASK_KEY = derive("", "task")
#: In the place of a wait's key, where an event has triggered an execution.
TRIGGER_KEY = derive("", "trigger")
#: Marks a wait that wakes its execution by itself, though that is parked on another branch's key.
ANY_BRANCH = derive("", "branch")


def undo_key(key: str) -> str:
    return derive(key, "undo")


def child_key(key: str) -> str:
    """Names a child in its default id, and among the failures that a retry clears."""
    return derive(key, "child")


def stopped_key(key: str) -> str:
    """Like `child_key`, for a child that is to run again only if a deploy has stopped it."""
    return derive(key, "stopped")


def split(key: str) -> tuple[str, str]:
    """The user's key, and the part that was added to it, if any."""
    base, _, part = key.partition(SEPARATOR)
    return base, part


def show_key(key: str) -> str:
    return key.replace(SEPARATOR, "#")


def stable_id(*parts: object) -> str:
    return str(uuid.uuid5(_NAMESPACE, "\0".join(map(str, parts))))


def id_for_key(claim: Claim, key: str, generation: int | None = None) -> str:
    """The same on every pass, and new after `continue_as_new` or `from_step`."""
    generation = claim.generation if generation is None else generation
    return stable_id(claim.id, claim.created_at, generation, key)
