"""Text for people. All of it passes through `safe`, so no stored text can drive the terminal."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

import click

from celery_durable.insight import findings

_GAP = "  "
#: A table's last column is wrapped down to this width. Below it, each row becomes a block.
_LEAST_WRAPPED = 20
_PREVIEW_LENGTH = 200


def safe(value: object) -> str:
    """One line, with escapes for controls, bidi marks and all that the terminal cannot encode."""
    text = str(value)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def line(text: str = "") -> None:
    click.echo(safe(text).rstrip())


def say(text: object, lead: str = "") -> None:
    """A paragraph, which hangs from `lead`."""
    margin = _width(lead)
    for index, part in enumerate(_wrap(safe(text), _columns() - margin)):
        line((" " * margin if index else lead) + part)


def heading(title: str) -> None:
    line()
    line(title)


def cut(text: str, length: int = _PREVIEW_LENGTH) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def note(text: str) -> None:
    """A remark that is no part of the answer, and so stays out of pipes."""
    click.echo("\n".join(_wrap(safe(text), _columns())), err=True)


def fields(pairs: Iterable[tuple[str, object]]) -> None:
    """Labelled values, without the empty ones."""
    shown = [(label, value) for label, value in pairs if value not in (None, "")]
    margin = max(len(label) for label, _ in shown)
    for label, value in shown:
        say(value, label.ljust(margin) + _GAP)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is cut off to fit, because people copy ids from it."""
    body = [["" if cell is None else safe(cell) for cell in row] for row in rows]
    *widths, last = (max(map(_width, column)) for column in zip(header, *body, strict=True))
    if sum(widths) + len(_GAP) * len(widths) + min(last, _LEAST_WRAPPED) > _columns():
        for index, row in enumerate(body):
            if index:
                line()
            fields(zip(header, row, strict=True))
        return
    for *cells, rest in [[title.upper() for title in header], *body]:
        sized = zip(cells, widths, strict=True)
        say(rest, "".join(cell + " " * (width - _width(cell)) + _GAP for cell, width in sized))


def moment(time: datetime | None) -> str:
    return "" if time is None else findings.utc(time)


def between(start: datetime, end: datetime) -> str:
    return span((end - start).total_seconds())


def span(seconds: float) -> str:
    return findings.span(seconds * 1e6)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _columns() -> int:
    """A pipe has no edge, so that `grep` finds each row whole."""
    if sys.stdout.isatty() or "COLUMNS" in os.environ:
        return shutil.get_terminal_size().columns
    return sys.maxsize


def _wrap(text: str, width: int) -> list[str]:
    if len(text) <= width:
        return [text]
    width = max(width, _LEAST_WRAPPED)
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me")
    )
