"""`rekey`: rewriting the store under the first of `durable_encryption_keys`."""

from __future__ import annotations

import time
from collections import Counter

import click
from celery import Celery

from celery_durable.backends.db.database import Database
from celery_durable.backends.old_hashes import key_old_hashes
from celery_durable.backends.rekeying import Tally, rekey_once
from celery_durable.cli import documents, terminal, worker_keys
from celery_durable.cli.options import json_option
from celery_durable.cli.terminal import counted
from celery_durable.cli.worker_keys import Keys
from celery_durable.core.keyring import PLAIN, SETTING
from celery_durable.runtime.runtime import runtime_of

PROGRESS_EVERY_SECONDS = 2.0
_MOST_ROUNDS = 6
#: Between two rounds, for the locks that the first has met to end.
PAUSE_SECONDS = 1.0


class _Progress:
    def __init__(self) -> None:
        self._told_at = time.monotonic()

    def tell(self, text: str) -> None:
        if time.monotonic() - self._told_at >= PROGRESS_EVERY_SECONDS:
            terminal.note(f"{text} so far...")
            self._told_at = time.monotonic()


@click.command()
@click.option("--dry-run", is_flag=True, help="Count, but rewrite nothing.")
@json_option
@click.pass_obj
def rekey(app: Celery, dry_run: bool, as_json: bool) -> None:
    """Rewrite stored values under the newest key.

    It works in small batches beside the workers, and is safe to interrupt.

    It refuses to start while a worker lacks the first key. It exits with 1 if a value cannot be
    read, a row stays locked, or a process still writes under another key. Drop no key then.
    Messages in the broker need no key.

    JSON: key, done, droppable, dry_run, rewritten, missing and damaged. The last three count values
    by key id, or "plain".
    """
    store, own = runtime_of(app).store, worker_keys.own(app)
    if not own.reads:
        raise click.ClickException(
            f"{SETTING} is not set. Give it the new key, and after that any old ones. To decrypt "
            f"the store, give it ['{PLAIN}', the old key]."
        )
    store.vault.check()  # Or a mistyped key would seal the plain rows.
    workers = worker_keys.ask(app)
    if (gaps := worker_keys.gaps(workers, {own.writes})) and not dry_run:
        raise click.ClickException(
            f"Nothing was rewritten. {' '.join(gaps)} Deploy it everywhere, and run this again."
        )
    rewritten, last = _rewrite_all(store, dry_run=dry_run)
    unreadable = _unreadable(last)
    unfinished = [] if dry_run else _unfinished(last)
    hindrances = [*unreadable, *unfinished, *gaps, *worker_keys.strays(workers, own)]
    is_done = not hindrances and not (dry_run and rewritten)
    droppable = [key_id for key_id in own.reads if key_id != own.writes and is_done]
    if as_json:
        documents.print_json(
            {
                "key": own.writes,
                "rewritten": dict(rewritten),
                "missing": dict(last.missing),
                "damaged": dict(last.damaged),
                "done": is_done,
                "droppable": droppable,
                "dry_run": dry_run,
            }
        )
    else:
        verb, total = "Would rewrite" if dry_run else "Rewrote", counted(rewritten.total(), "value")
        sources = ", ".join(f"{count:,} from {source}" for source, count in rewritten.items())
        terminal.say(f"{verb} {total}{f' ({sources})' if sources else ''}.")
        if is_done:
            terminal.say(_all_clear(own, droppable, len(workers)))
    if hindrances:
        raise click.ClickException(f"{' '.join(hindrances)} Drop no key yet.")


def _rewrite_all(store: Database, *, dry_run: bool) -> tuple[Counter[str], Tally]:
    """Gives all that was rewritten, and the last round: one with nothing to do, if all is well."""
    progress, rewritten = _Progress(), Counter[str]()
    if store.keyring.seals and not dry_run:
        store.vault.mark_encrypted()
        hashes = 0
        for count in key_old_hashes(store):
            hashes += count
            progress.tell(f"Replaced the plain hashes of {counted(hashes, 'row')}")
    for number in range(1, _MOST_ROUNDS + 1):
        tally = Tally()
        for part in rekey_once(store, dry_run=dry_run):
            tally.add(part)
            stale = (
                f"{'found' if dry_run else 'rewrote'} {counted(tally.rewritten.total(), 'value')}"
            )
            progress.tell(f"Round {number}: looked at {counted(tally.rows, 'row')}, and {stale}")
        rewritten += tally.rewritten
        if dry_run or not (tally.rewritten or tally.busy):
            break
        if tally.busy:
            time.sleep(PAUSE_SECONDS)
    return rewritten, tally


def _unreadable(last: Tally) -> list[str]:
    missing = (
        f"Could not read {counted(count, 'value')} under the key {key_id}: add it to {SETTING}."
        for key_id, count in last.missing.items()
    )
    damaged = (
        f"Could not read {counted(count, 'damaged value')} under the key {key_id}: restore the "
        "rows from a backup, or delete their executions."
        for key_id, count in last.damaged.items()
    )
    return [*missing, *damaged]


def _unfinished(last: Tally) -> list[str]:
    found = []
    if last.rewritten:
        found.append(
            f"New values keep coming that are {' or '.join(map(_named, last.rewritten))}. Deploy "
            f"this {SETTING} to every process, and run this again."
        )
    if last.busy:
        found.append(
            f"Other transactions kept {counted(last.busy, 'row')} locked. Look for one that was "
            "left open, and run this again."
        )
    return found


def _named(source: str) -> str:
    return source if source == PLAIN else f"under the key {source}"


def _all_clear(own: Keys, droppable: list[str], workers: int) -> str:
    done = f"Every value in the store is {own.writing}."
    if not droppable:
        return done
    asked = (
        f"{counted(workers, 'worker')} answered, and had it" if workers else "no worker answered"
    )
    keys = ", ".join(f"the key {key_id}" for key_id in droppable)
    return (
        f"{done} You can drop {keys}, provided that every process has this {SETTING} ({asked}). "
        "No message in the broker needs a key, but your backups do."
    )
