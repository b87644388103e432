"""For commands that change much: asking first, showing progress, and stopping cleanly."""

from __future__ import annotations

import selectors
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click

from celery_durable.cli import terminal
from celery_durable.errors import DurableError

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Count, but change nothing.")

_PIPE_SECONDS = 5
_PROGRESS_EVERY_SECONDS = 1.0


def confirm(what: str, *, yes: bool) -> None:
    """`what` goes on from "About to". An answer may also come through a pipe."""
    terminal.note(f"About to {what}.")
    if yes:
        return
    click.echo("Go on? [y/N] ", nl=False, err=True)
    answer = _read_answer()
    if not (answer and sys.stdin.isatty()):
        click.echo(err=True)
    if not answer:
        raise click.ClickException("No answer came, so nothing was changed. To go on, add --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise click.ClickException("Nothing was changed.")


def _read_answer() -> str:
    if sys.stdin is None or sys.stdin.closed:
        return ""
    # It raises for what is not a pipe or a terminal, and on Windows.
    with suppress(OSError, ValueError), selectors.DefaultSelector() as selector:
        selector.register(sys.stdin, selectors.EVENT_READ)
        if not (sys.stdin.isatty() or selector.select(_PIPE_SECONDS)):
            return ""
    try:
        return sys.stdin.readline()
    except (OSError, ValueError):
        return ""


class Progress:
    """Called with how far a job has got, which it shows now and then."""

    def __init__(self, verb: str) -> None:
        self._verb, self._shown_at = verb, time.monotonic()
        self.must_stop = False

    def __call__(self, handled: int, total: int | None = None) -> None:
        if self.must_stop and handled != total:
            raise KeyboardInterrupt
        if time.monotonic() - self._shown_at >= _PROGRESS_EVERY_SECONDS:
            self._shown_at = time.monotonic()
            terminal.note(f"{self._verb} {handled:,}{'' if total is None else f' of {total:,}'}...")


class _InterruptedError(click.ClickException):
    exit_code = 130


@contextmanager
def interruptible(verb: str, so_far: Callable[[], str]) -> Iterator[Progress]:
    """Ctrl-C stops the job at its next report, so that the count is exact; a second, at once."""
    progress = Progress(verb)

    def stop(*_: object) -> None:
        if progress.must_stop:
            raise KeyboardInterrupt
        progress.must_stop = True

    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGINT, stop) if is_main else None
    try:
        yield progress
    except KeyboardInterrupt:
        message = f"Interrupted. {so_far()} Run the same command again to do the rest."
        raise _InterruptedError(terminal.safe(message)) from None
    except DurableError:
        terminal.note(so_far())
        raise
    finally:
        if usual is not None:
            signal.signal(signal.SIGINT, usual)
