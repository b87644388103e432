"""Finding the tracing libraries that are in use, and keeping their errors from spreading."""

from __future__ import annotations

import functools
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from celery.exceptions import SoftTimeLimitExceeded

from celery_durable.core.logs import Throttle, logger
from celery_durable.runtime.tracing.tool import Server, Tool

#: By the module that shows the application to have the library. Many packages import
#: OpenTelemetry's API without any tracing, but only an instrumentation imports this one.
_TOOLS = {
    "opentelemetry.instrumentation.instrumentor": "otel:OpenTelemetry",
    "sentry_sdk": "sentry:Sentry",
}
_WARN_EVERY_SECONDS = 60
_warnings = Throttle()


@contextmanager
def harmless() -> Iterator[None]:
    try:
        yield
    except SoftTimeLimitExceeded:  # The task's own, which only happens to arrive here.
        raise
    except Exception as error:
        if _warnings.allows("tracing", _WARN_EVERY_SECONDS):
            logger.warning("Tracing failed, so a trace may be incomplete: %r", error)


@functools.cache
def _load(path: str) -> Tool | None:
    with harmless():
        tool: Tool = pkgutil.resolve_name(f"{__package__}.{path}")()
        return tool
    return None


def in_use() -> list[Tool]:
    """Asked each time, since an application may set tracing up at any point."""
    return [
        tool for module, path in _TOOLS.items() if module in sys.modules and (tool := _load(path))
    ]


def recording() -> list[Tool]:
    found = []
    for tool in in_use():
        with harmless():
            if tool.is_recording():
                found.append(tool)
    return found


@contextmanager
def each(
    tools: list[Tool], block: Callable[[Tool], AbstractContextManager[object]]
) -> Iterator[list[Tool]]:
    """Enter a block for each tool, and give those that got in. None sees what the caller raises."""

    def leave(inner: ExitStack) -> None:
        with harmless():
            inner.close()

    entered = []
    with ExitStack() as stack:
        for tool in tools:
            stack.callback(leave, inner := ExitStack())
            with harmless():
                inner.enter_context(block(tool))
                entered.append(tool)
        yield entered


def fail(tools: list[Tool], error: BaseException) -> None:
    """Mark the current span with the error's class. Its message may quote the arguments."""
    for tool in tools:
        with harmless():
            tool.fail(type(error).__qualname__)


def quietly(server: Server) -> AbstractContextManager[object]:
    """For this library's own talk with servers. Outside a pass, each call would begin a trace."""
    tools = in_use()
    return each(tools, lambda tool: tool.quietly(server)) if tools else nullcontext()
