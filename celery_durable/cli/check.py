"""`check`: whether an event can get from this process to a worker.

Each probe gives a status and a sentence, or raises a `DurableError`. Some are followed by a
search for flaws of the setup, each of which gets a line only if it is found.
"""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

import click
from celery import Celery

from celery_durable.backends.dialects import green
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.migrations import head
from celery_durable.backends.reads.preflight import find_flaws
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.retention import remove_event
from celery_durable.cli import documents, terminal, worker_health, worker_keys
from celery_durable.cli.options import json_option, read_duration
from celery_durable.cli.terminal import counted, span
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.records import Envelope
from celery_durable.errors import ConfigurationError, DurableError
from celery_durable.runtime.client.sender import DISPATCHER
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.compat.tasks import task_options
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.broker import connect
from celery_durable.runtime.worker import misplaced

OK, WARNING, FAILED, SKIPPED = "ok", "warning", "failed", "skipped"
EVENT = f"{RESERVED_PREFIX}check"
_REPLY_SECONDS = 2.0
_POLL_SECONDS = 0.02

Verdict = tuple[str, str]


class Outcome(NamedTuple):
    name: str
    status: str
    detail: str


def run_probes(app: Celery, timeout: float) -> Iterator[Outcome]:
    stats: dict[str, Any] = {}  # By worker. `_workers` asks for them.
    known: set[str] = set()  # And for the tasks that they have.
    probes: dict[str, tuple[Callable[[Celery, float], Verdict], list[str]]] = {
        "store": (_store, []),
        "schema": (_schema, ["store"]),
        "broker": (_broker, []),
        "workers": (partial(_workers, stats, known), ["broker"]),
        "event": (_event, ["store", "schema", "broker", "workers"]),
    }
    searches: dict[str, Callable[[Celery], Iterator[Outcome]]] = {
        "schema": _database_flaws,
        "workers": partial(_pool_flaws, stats),
    }
    failed: dict[str, str] = {}
    for name, (probe, needs) in probes.items():
        if missing := [failed[need] for need in needs if need in failed]:
            status, detail = SKIPPED, f"It needs the {missing[0]}."
        elif app.conf.task_always_eager and name not in ("store", "schema"):
            status, detail = SKIPPED, "task_always_eager is on, so tasks run in their caller."
        else:
            try:
                status, detail = probe(app, timeout)
            except DurableError as error:
                status, detail = FAILED, str(error)
        outcomes = [Outcome(name, status, detail)]
        if status in (OK, WARNING) and name in searches:
            try:
                outcomes += searches[name](app)
            except DurableError as error:
                outcomes.append(Outcome("setup", FAILED, str(error)))
        for each in outcomes:
            if each.status == FAILED:
                failed.setdefault(name, each.name)
        yield from outcomes
    if "store" not in failed and failed.get("schema") != "keys":
        yield from _keys(app, stats)
    if not {"store", "schema"} & {*failed} and (unknown := worker_health.unknown_tasks(app, known)):
        yield Outcome("tasks", FAILED if unknown.is_vital else WARNING, unknown.text)
    if problem := misplaced.problem(app):
        yield Outcome("limits", FAILED, problem)
    elif problem := misplaced.rivals():
        yield Outcome("limits", WARNING, problem)


def _store(app: Celery, timeout: float) -> Verdict:
    store = runtime_of(app).store
    with suppress(ConfigurationError):  # It answered. The next probe checks its tables.
        read_clock(store)
    if store.shown_url == "memory://" and not app.conf.task_always_eager:
        return FAILED, "It is in memory, where no worker can see it. Set durable_database_url."
    return OK, store.shown_url


def _schema(app: Celery, timeout: float) -> Verdict:
    runtime_of(app).store.open()
    return OK, f"At revision {head()} or later."


def _database_flaws(app: Celery) -> Iterator[Outcome]:
    for flaw in find_flaws(runtime_of(app).store):
        yield Outcome(flaw.name, FAILED if flaw.is_fatal else WARNING, flaw.detail)


def _pool_flaws(stats: dict[str, Any], app: Celery) -> Iterator[Outcome]:
    """It takes each worker to have the driver that this process has."""
    try:
        driver = runtime_of(app).store.connections.engine.dialect.driver
    except DurableError:  # The first probe has said so.
        return
    warnings = {pool: text for pool in green.POOLS if (text := green.warning(pool, driver))}
    for pool, text in warnings.items():
        names = [name for name, each in stats.items() if pool in str(each.get("pool"))]
        if names:
            yield Outcome("pool", WARNING, f"{', '.join(sorted(names))}: {text}")


def _keys(app: Celery, stats: dict[str, Any]) -> Iterator[Outcome]:
    store = runtime_of(app).store
    try:
        if store.is_open:
            store.vault.check()
    except DurableError as error:
        yield Outcome("keys", FAILED, str(error))
        return
    own, workers = worker_keys.own(app), worker_keys.in_answers(app, stats)
    everyone = {"this process": own, **workers}
    if not any(keys.reads for keys in everyone.values()):
        return
    gaps = worker_keys.gaps(everyone, {keys.writes for keys in everyone.values()})
    strays = worker_keys.strays(workers, own)
    lines = [f"This process writes {own.writing}.", *strays, *gaps]
    if others := [key_id for key_id in own.reads if key_id != own.writes]:
        lines.append(f"It also reads {', '.join(others)}: `rekey --dry-run` counts what is left.")
    if own.writes and app.conf.result_backend and not app.conf.task_ignore_result:
        lines.append("The result backend gets results and errors in plain text.")
    yield Outcome("keys", FAILED if gaps else WARNING if strays else OK, " ".join(lines))


def _broker(app: Celery, timeout: float) -> Verdict:
    try:
        url = _shown_url(app)
    except ImportError as error:
        return FAILED, (
            f"Its driver is not installed: {error}. Install Celery's extra for this broker, as "
            "in: pip install 'celery[redis]'"
        )
    except Exception:  # And this error may quote one.
        return FAILED, "broker_url cannot be read. Check its scheme; in a password, / is %2F."
    try:
        connect(app, timeout).close()
    except Exception as error:  # Each transport has errors of its own.
        return FAILED, f"Cannot reach {url}: {_cause(app, error)}. Check broker_url."
    return OK, url


def _shown_url(app: Celery) -> str:
    connection = app.connection_for_write()
    # kombu writes its mask even with no password. Some transports keep a whole URL as the host.
    has_password = connection.info()["password"] or "@" in (connection.hostname or "")
    url: str = connection.as_uri(mask="**" if has_password else "")
    return url.partition("?")[0]  # Options may hold a password.


def _workers(stats: dict[str, Any], known: set[str], app: Celery, timeout: float) -> Verdict:
    try:
        with closing(connect(app, timeout)) as connection:
            broadcasts = connection.supports_exchange_type("fanout")
            if not (broadcasts and app.conf.worker_enable_remote_control):
                unasked = SKIPPED, "They cannot be asked without Celery's remote control."
                return _with_health(app, unasked, {})
            asking = {"connection": connection, "timeout": min(timeout / 2, _REPLY_SECONDS)}
            tasks = app.control.inspect(**asking).registered()
            queues = tasks and app.control.inspect(list(tasks), **asking).active_queues()
            answers = tasks and app.control.inspect(list(tasks), **asking).stats()
    except Exception as error:  # Each transport has errors of its own.
        return FAILED, f"They could not be asked: {_cause(app, error)}."
    if not tasks:
        return FAILED, "No worker answered. Start one: celery -A <your app> worker"
    stats.update(answers or {})
    known.update(name.partition(" [")[0] for names in tasks.values() for name in names)
    old = worker_health.old_workers(tasks, stats)
    return _with_health(app, _coverage(app, tasks, queues or {}), stats, old)


def _with_health(
    app: Celery,
    verdict: Verdict,
    answers: dict[str, Any],
    others: Iterable[worker_health.Problem] = (),
) -> Verdict:
    if not (found := [*worker_health.problems(app, answers), *others]):
        return verdict
    has_failed = verdict[0] == FAILED or any(each.is_vital for each in found)
    texts = [verdict[1], *(each.text for each in found)]
    return FAILED if has_failed else WARNING, " ".join(f"{text.rstrip('.')}." for text in texts)


def _coverage(app: Celery, tasks: dict[str, Any], queues: dict[str, Any]) -> Verdict:
    """Whether each task's queue has a worker that knows the task."""

    def is_served(task: str, queue: str) -> bool:
        return any(
            queue in (each["name"] for each in queues.get(worker, ()))
            and task in (name.partition(" [")[0] for name in names)
            for worker, names in tasks.items()
        )

    ours = [name for name, task in app.tasks.items() if is_durable(task)]
    routes = {name: _queue_of(app, name) for name in [DISPATCHER, *sorted(ours)]}
    unserved = [name for name, queue in routes.items() if queue and not is_served(name, queue)]
    answered = f"{counted(len(tasks), 'worker')} answered"
    if not unserved:
        return OK, f"{answered}: {', '.join(sorted(tasks))}"
    listed = ", ".join(f"{name} (queue {routes[name]})" for name in unserved)
    return (
        FAILED if DISPATCHER in unserved else WARNING,
        f"{answered}, but none takes {listed}. Start one on that queue, with the task imported.",
    )


def _queue_of(app: Celery, task: str) -> str | None:
    """None where the route names an exchange, or depends on the arguments."""
    with suppress(Exception):  # A router is the user's code.
        options = task_options(app.tasks[task])
        return str(app.amqp.router.route(dict(options), task, (), {})["queue"].name)
    return None


def _event(app: Celery, timeout: float) -> Verdict:
    store, send_id, began = runtime_of(app).store, str(uuid.uuid4()), time.monotonic()
    envelope = Envelope(send_id, EVENT, "null", None, send_id, checked=True)
    seq = app.tasks[DISPATCHER].post(envelope, {"ignore_result": True}).seq
    if seq is None:
        return SKIPPED, "No worker can see an event that is sent inside a transaction."
    try:
        while read_receipt(store, seq, send_id) is None:
            if time.monotonic() - began > timeout:
                return FAILED, (
                    f"No worker dispatched it within {span(timeout)}. The workers are busy, or "
                    "use another store: look at their logs, and at their durable_database_url."
                )
            time.sleep(_POLL_SECONDS)
        took = time.monotonic() - began
    finally:
        read_receipt(store, seq, send_id)  # Raises if its number is now another event's.
        remove_event(store, seq)
    if took >= store.policy.redeliver_after:
        return WARNING, (
            f"It took {span(took)}, so a sweeper may have stood in for {DISPATCHER}. "
            "Add a worker on that task's queue."
        )
    return OK, f"Stored, and dispatched by a worker, in {span(took)}."


def _cause(app: Celery, error: Exception) -> str:
    text = (str(error) or type(error).__name__).rstrip(".")
    if password := app.connection_for_write().password:
        text = text.replace(password, "***").replace(quote(password, safe=""), "***")
    return text


@click.command()
@click.option(
    "--timeout",
    default="10s",
    show_default=True,
    metavar="DURATION",
    callback=read_duration,
    help="How long to wait for the broker, and for the event.",
)
@json_option
@click.pass_obj
def check(app: Celery, timeout: float, as_json: bool) -> None:
    """Try the store, broker and workers.

    It sends a real event, waits for a worker to dispatch it, and removes it again.

    Each line is ok, warning, failed or skipped. Besides store, schema, broker, workers and event, a
    line appears where there is something to say of: encoding, packet, isolation, standby, grants,
    sequence, limits, keys, tasks or pool. It advances a sequence that is behind the rows, and
    creates missing tables if durable_auto_migrate is on.

    JSON: ok, and checks: a list of name, status and detail.
    """
    if timeout <= 0:
        raise click.UsageError("--timeout must be longer than zero, such as 10s.")
    outcomes = []
    for outcome in run_probes(app, timeout):
        outcomes.append(outcome)
        if not as_json:
            terminal.say(outcome.detail, f"{outcome.name:<8} {outcome.status:<9}")
    failed = dict.fromkeys(outcome.name for outcome in outcomes if outcome.status == FAILED)
    if as_json:
        documents.print_json({"ok": not failed, "checks": [each._asdict() for each in outcomes]})
    if failed:
        raise click.ClickException(f"The check failed for: {', '.join(failed)}.")
