"""Choosing the thread of Django's async ORM. Import it only where Django is installed."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from asgiref.sync import AsyncToSync, SyncToAsync, ThreadSensitiveContext

from celery_durable.runtime.compat import require

require("asgiref.sync:SyncToAsync", "context_to_thread_executor", "thread_sensitive_context")
require("asgiref.sync:AsyncToSync", "executors")


def has_own_thread() -> bool:
    """Whether `sync_to_async` would use a request's or a test's thread, and not the shared one."""
    request = SyncToAsync.thread_sensitive_context.get(None)
    is_in_request = request is not None and not getattr(request, "_exited", False)
    return is_in_request or bool(getattr(AsyncToSync.executors, "current", None))


def use_thread(thread: ThreadPoolExecutor) -> None:
    """For `sync_to_async` in this asyncio task, and in those that it starts."""
    key = ThreadSensitiveContext()  # type: ignore[no-untyped-call,unused-ignore]
    SyncToAsync.context_to_thread_executor[key] = thread
    SyncToAsync.thread_sensitive_context.set(key)
