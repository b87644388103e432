"""`send`: an event, matched in this process so that its receipt can be shown."""

from __future__ import annotations

import os
import select
import sys
from typing import Any, BinaryIO

import click
from celery import Celery

from celery_durable.cli import documents, payloads, terminal
from celery_durable.cli.options import json_option
from celery_durable.core.events import make_envelope
from celery_durable.runtime.client.sender import send_now
from celery_durable.runtime.runtime import runtime_of

_MEANINGS = {
    "delivered": "It settled {waits}.",
    "unmatched": "No wait matched it. If one should have, run explain on its execution.",
    "buffered": "It stays in the execution's inbox until a wait takes it.",
    "duplicate": "An event with this id was sent before, so this one was dropped.",
    "finished": "The execution has already ended.",
    "unknown_execution": "No execution has that id. The event is kept in case one starts.",
    "queued": "It is stored, and is matched once the transaction in its way has ended.",
}


@click.command()
@click.argument("event")
@click.argument("payload", required=False)
@click.option("--file", type=click.File("rb"), metavar="PATH", help="Read the payload from a file.")
@click.option("--to", metavar="ID", help="Address it to one execution.")
@click.option("--event-id", metavar="ID", help="Makes the send safe to repeat.")
@json_option
@click.pass_obj
def send(
    app: Celery,
    event: str,
    payload: str | None,
    file: BinaryIO | None,
    to: str | None,
    event_id: str | None,
    as_json: bool,
) -> None:
    """Send an event.

    PAYLOAD is JSON, or - to read it from standard input. Without one, the payload is null. A file
    may be UTF-8 or UTF-16.

    JSON: event_id, status and matched.
    """
    runtime = runtime_of(app)
    envelope = make_envelope(runtime.store.values, event, _read(payload, file), to, event_id)
    receipt = send_now(runtime, envelope)
    if as_json:
        documents.print_json(receipt)
        return
    meaning = _MEANINGS[receipt["status"]].format(
        waits=terminal.counted(receipt["matched"], "wait")
    )
    terminal.fields(
        [("Status", f"{receipt['status']}. {meaning}"), ("Event id", receipt["event_id"])]
    )


def _read(payload: str | None, file: BinaryIO | None) -> Any:
    if file is not None and payload is not None:
        raise click.UsageError("Give the payload once: as an argument, or with --file.")
    if file is not None:
        return payloads.parse(file.read(), "The file")
    if payload == "-":
        return payloads.parse(sys.stdin.buffer.read(), "Standard input")
    if payload is not None:
        return payloads.parse(os.fsencode(payload), "The payload")
    if _input_is_waiting():
        raise click.UsageError(
            "There is data on standard input. Add - to send it as the payload, or null for none."
        )
    return None


def _input_is_waiting() -> bool:
    """Reading it unasked could hang, or eat a shell loop's input. Ignoring it loses a payload."""
    try:
        ready = not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0]
        return bool(ready and sys.stdin.read(1))
    except UnicodeDecodeError:
        return True
    except (AttributeError, OSError, ValueError):  # It is closed, or is not a file.
        return False
