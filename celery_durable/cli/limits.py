"""`limits`: those in use, each with its holders and its line."""

from __future__ import annotations

from collections.abc import Sequence

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option, limit_option
from celery_durable.core.durations import to_datetime
from celery_durable.core.limits import declared_terms
from celery_durable.core.names import did_you_mean
from celery_durable.errors import LimitExceededError, UsageError
from celery_durable.insight.limits import FEW, Party, Usage, find, usages
from celery_durable.runtime.runtime import runtime_of


@click.command()
@click.argument("name", required=False)
@click.argument("value", required=False)
@limit_option
@json_option
@click.pass_obj
def limits(app: Celery, name: str | None, value: str | None, limit: int, as_json: bool) -> None:
    """List limits, their holders and lines.

    The longest lines come first. Give a NAME, and a VALUE if it has values, to see more of one.

    Write a VALUE as it is shown, such as "acme, 7". One that is not text, a whole number or a UUID
    is sought among 10,000 of the limit's values, and the 10,000 longest lines. "woken" marks a
    holder that no worker has taken yet. A waiter for several limits is in the line of each.

    JSON: a list of name, value, concurrency, rate, rate_used, room_at, held, waiting, holders and
    line. The last two list execution_id, key, status, woken and asked_at, and are cut to three
    where several limits are listed.
    """
    store = runtime_of(app).store
    try:
        found = find(store, name, value, limit + 1)
    except (UsageError, LimitExceededError) as error:
        raise click.UsageError(terminal.safe(error)) from None
    # A limit as a whole has no VALUE to ask for it by, so its NAME shows it in full.
    is_one = name is not None and found and (len(found) == 1 or found[0].value is None)
    one = usages(store, found[:1], limit, limit) if is_one else []
    several = usages(store, found[len(one) : limit], FEW, FEW)
    if as_json:
        documents.print_json([documents.usage(usage) for usage in (*one, *several)])
        return
    for usage in one:
        _print_one(usage)
    if one and several:
        terminal.heading("Values")
    if several:
        header = ["Name", "Value", "Held", "Rate", "In line", "Longest wait", "Holders"]
        terminal.table(header, map(_row, several))
    if found[limit:]:
        terminal.note("There are more. Give a NAME and a VALUE, or raise --limit.")
    elif not found:
        known = declared_terms()
        guess = did_you_mean(name, known) if name and name not in known else ""
        terminal.note(
            f"No {'such ' if name else ''}limit is in use in {store.shown_url}. One that is idle "
            f"is not stored.{guess}"
        )


def _held(usage: Usage) -> str:
    most = usage.gate.concurrency
    return f"{usage.gate.holders:,}{'' if most is None else f' of {most:,}'}"


def _rate(usage: Usage) -> str | None:
    return usage.rate and f"{usage.used:,} of {usage.rate}"


def _age(usage: Usage, party: Party) -> str:
    return terminal.span((usage.gate.now - party.since) / 1e6)


def _row(usage: Usage) -> list[object]:
    gate, holders = usage.gate, [party.execution_id for party in usage.holders]
    if usage.more_holders:
        holders.append(f"{usage.more_holders:,} more")
    wait = _age(usage, usage.line[0]) if usage.line else None
    numbers = [_held(usage), _rate(usage), f"{gate.waiters:,}", wait]
    return [gate.name, gate.value, *numbers, ", ".join(holders)]


def _print_one(usage: Usage) -> None:
    gate = usage.gate
    terminal.fields(
        [
            ("Name", gate.name),
            ("Value", gate.value),
            ("Held", _held(usage)),
            ("Rate", _rate(usage)),
            ("Room at", gate.room_at and terminal.moment(to_datetime(gate.room_at))),
            ("In line", f"{gate.waiters:,}"),
        ]
    )
    _print_parties("Holders", usage, usage.holders, usage.more_holders)
    _print_parties("Line", usage, usage.line, usage.more_in_line)


def _print_parties(heading: str, usage: Usage, parties: Sequence[Party], more: int) -> None:
    def row(party: Party) -> list[object]:
        status = f"{party.status} (woken)" if party.is_woken else party.status
        return [party.execution_id, status, f"{_age(usage, party)} ago", party.key or "(the task)"]

    if parties:
        terminal.heading(heading)
        terminal.table(["Id", "Status", "Asked", "For"], map(row, parties))
    if parties and more:
        terminal.line(f"and {more:,} more")
