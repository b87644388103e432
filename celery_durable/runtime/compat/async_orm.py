"""Choosing the thread of Django's async ORM. Import it only where Django is installed."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from asgiref.sync import SyncToAsync, ThreadSensitiveContext

from celery_durable.runtime.compat import require

require("asgiref.sync:SyncToAsync", "context_to_thread_executor", "thread_sensitive_context")


def use_thread(thread: ThreadPoolExecutor) -> None:
    """For `sync_to_async` in this asyncio task, and in those that it starts."""
    key = ThreadSensitiveContext()  # type: ignore[no-untyped-call,unused-ignore]
    SyncToAsync.context_to_thread_executor[key] = thread
    SyncToAsync.thread_sensitive_context.set(key)
