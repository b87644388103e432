"""Findings are worded for whoever reads them: in a terminal, or on a page with buttons."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote, unquote

from celery_durable.insight.findings import quoted

_is_for_a_page: ContextVar[bool] = ContextVar("celery_durable_for_a_page", default=False)
# Control characters, which `quoted` escapes, so that no user's text can make a link.
_LINK = re.compile("\x02(execution|event) ([^\x1d]*)\x1d([^\x03]*)\x03")


@contextmanager
def for_a_page() -> Iterator[None]:
    """Findings made in here name buttons, and hold links for `pieces` to take apart."""
    token = _is_for_a_page.set(True)
    try:
        yield
    finally:
        _is_for_a_page.reset(token)


def worded(text: str, *, on_a_page: str) -> str:
    return on_a_page if _is_for_a_page.get() else text


def for_buttons(refusal: str) -> str:
    """The store's refusal of a retry, whose advice is for Python."""
    advice = "To run that step again, use “Retry” from there."
    refusal = re.sub("Retry with from_step=.*", advice, refusal)
    refusal = re.sub("`celery durable pass-on`.*", "“Pass events on”.", refusal)
    return refusal.removesuffix(" See executions.get(id).steps.")


def execution_link(execution_id: str) -> str:
    return _link("execution", execution_id, quoted(execution_id))


def event_link(seq: int, event_id: str) -> str:
    return _link("event", str(seq), quoted(event_id))


def _link(page: str, target: str, text: str) -> str:
    return worded(text, on_a_page=f"\x02{page} {quote(target)}\x1d{text}\x03")


def pieces(text: str) -> Iterator[tuple[str, str | None, str]]:
    """Each run of text, with the page that it links to, if any, and the id or number there."""
    end = 0
    for link in _LINK.finditer(text):
        yield text[end : link.start()], None, ""
        yield link[3], link[1], unquote(link[2])
        end = link.end()
    yield text[end:], None, ""
