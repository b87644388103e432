"""`verify`: replay executions against the loaded code, before it is deployed."""

from __future__ import annotations

import itertools
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from dataclasses import asdict, dataclass, field

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option
from celery_durable.cli.terminal import counted
from celery_durable.core.names import check_id, did_you_mean_task
from celery_durable.core.values.boundary import summary
from celery_durable.errors import ExecutionNotFoundError, StoreUnavailableError
from celery_durable.insight.findings import Finding, quoted
from celery_durable.insight.verification import Verifier
from celery_durable.insight.verification.wording import UNVERIFIED
from celery_durable.runtime.runtime import runtime_of

_MOST_IDS = 5
#: Past this many groups, findings are told apart only by their task and kind.
_MOST_GROUPS = 100
#: After this many replays of one task have hung, its other executions are not replayed.
_MOST_HUNG = 3
_PROGRESS_SECONDS = 2.0
#: Any word with a digit in it, such as a counter or an id; but not the line of a file.
_VARYING = re.compile(r"(?<!\.py:)\b[0-9a-fA-F-]*\d[\w-]*|(?<=[a-zA-Z_])\d+")
_SKIPPED = Finding(
    UNVERIFIED,
    f"It was not replayed, since {_MOST_HUNG} others of its task have timed out.",
    "Mend that, and verify again.",
)


@dataclass
class _Group:
    """Like findings: the first of them, and the executions that have one."""

    task: str
    finding: Finding
    count: int = 0
    ids: list[str] = field(default_factory=list)


class _Report:
    def __init__(self, *, is_of_one: bool) -> None:
        self._is_of_one = is_of_one
        self.checked = self.affected = 0
        self.groups: dict[tuple[str, ...], _Group] = {}

    def add(self, execution_id: str, task: str, findings: list[Finding]) -> None:
        self.checked += 1
        self.affected += bool(findings)
        seen = set()
        for finding in findings:
            gist = finding.message if self._is_of_one else _VARYING.sub("", finding.message)
            name = (task, finding.kind, gist)
            if name not in self.groups and len(self.groups) >= _MOST_GROUPS:
                name = (task, finding.kind, "")
            if name not in seen:
                seen.add(name)
                group = self.groups.setdefault(name, _Group(task, finding))
                group.count += 1
                if len(group.ids) < _MOST_IDS:
                    group.ids.append(execution_id)

    def document(self) -> dict[str, object]:
        findings = [
            {"task": each.task, **asdict(each.finding), "count": each.count, "ids": each.ids}
            for each in self.groups.values()
        ]
        counts = {"checked": self.checked, "affected": self.affected}
        return {"ok": not findings, **counts, "findings": findings}

    def print(self) -> None:
        for group in sorted(self.groups.values(), key=lambda group: group.task):
            finding, more = group.finding, group.count - len(group.ids)
            terminal.line(f"{group.task}: {finding.kind} in {counted(group.count, 'execution')}")
            terminal.say(finding.message, "  ")
            terminal.say(finding.advice, "  ")
            terminal.say(", ".join(group.ids) + (f" and {more:,} more" if more else ""), "  Ids: ")
            terminal.line()


@click.command()
@click.argument("execution_id", metavar="[ID]", required=False)
@click.option(
    "--task", "tasks", metavar="NAME", multiple=True, help="Only this task's. Repeatable."
)
@json_option
@click.pass_obj
def verify(app: Celery, execution_id: str | None, tasks: tuple[str, ...], as_json: bool) -> None:
    """Replay live executions against this code.

    It runs no step and writes nothing, but the code outside steps does run. It exits with 1 if
    any execution would not get back to where it is.

    Like findings are grouped; give an ID to list all of one execution's. It needs only SELECT on
    the store, migrated or not, and no broker. SQLite needs a directory that it can write, unless a
    worker has the file open or it is a copy from VACUUM INTO.

    It makes up no result, so where the code needs that of a new step, later findings show only once
    that one is mended. It cannot tell a removed step from a mistake: keep the step under `if not
    ctx.patched(...)`.

    JSON: ok, checked, affected and findings. Each finding stands for a group of like ones, with its
    task, a count of executions and five ids.
    """
    if execution_id is not None and tasks:
        raise click.UsageError("Give an ID or --task, not both.")
    verifier, report = Verifier(runtime_of(app)), _Report(is_of_one=execution_id is not None)
    with closing(verifier), _output_to_stderr():
        if execution_id is None:
            _verify_live(app, verifier, [task.strip() for task in tasks], report)
        else:
            execution_id = check_id(execution_id)
            name = verifier.task_of(execution_id)
            _announce(1)
            report.add(execution_id, name, verifier.verify(execution_id))
    if as_json:
        documents.print_json(report.document())
    else:
        report.print()
    checked = counted(report.checked, "execution")
    if report.affected:
        raise click.ClickException(f"There are findings for {report.affected:,} of {checked}.")
    if not as_json:
        terminal.say(f"No findings in {checked}.")


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """What tasks print or log must stay out of the JSON. A log handler may have the real stream."""
    with ExitStack() as stack:
        with suppress(OSError, AttributeError):  # The caller's streams are no files.
            out, err = sys.stdout.fileno(), sys.stderr.fileno()
            sys.stdout.flush()
            stack.callback(os.close, saved := os.dup(out))
            stack.callback(os.dup2, saved, out)
            stack.callback(sys.stdout.flush)
            os.dup2(err, out)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def _verify_live(app: Celery, verifier: Verifier, tasks: list[str], report: _Report) -> None:
    every = verifier.count_live()
    live = [each for each in every if not tasks or each.task in tasks]
    names = {*app.tasks, *(each.task for each in every)}
    if unknown := [task for task in tasks if task not in names]:
        raise click.ClickException(
            terminal.safe(
                f"There is no task {quoted(unknown[0])} in this app, and no live execution of one."
                f"{did_you_mean_task(unknown[0], names)}"
            )
        )
    if not verifier.has_tables:
        terminal.note(f"The store at {runtime_of(app).store.shown_url} has no tables yet.")
    total, hung = sum(each.total for each in live), Counter[str]()
    _announce(total)
    shown_at = time.monotonic()
    last_seq = max((each.last_seq for each in live), default=0)
    pages = (verifier.live(task, last_seq) for task in dict.fromkeys(tasks) or (None,))
    for execution_id, name in itertools.chain.from_iterable(pages):
        findings = [_SKIPPED] if hung[name] >= _MOST_HUNG else _try(verifier, execution_id)
        if findings is not None:
            hung[name] += any(finding.kind == "timed_out" for finding in findings)
            report.add(execution_id, name, findings)
        if time.monotonic() - shown_at >= _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            terminal.note(f"{report.checked:,} of {total:,}, {report.affected:,} with findings")


def _announce(total: int) -> None:
    if total:
        what = counted(total, "execution")
        terminal.note(f"Replaying {what}. No step runs, but the code outside steps does.")


def _try(verifier: Verifier, execution_id: str) -> list[Finding] | None:
    """None if it has ended and been removed meanwhile."""
    try:
        return verifier.verify(execution_id)
    except ExecutionNotFoundError:
        return None
    except StoreUnavailableError:  # It would be so for all the others too.
        raise
    except Exception as error:
        message = f"It could not be replayed: {summary(error)}."
        return [Finding(UNVERIFIED, message, "Verify it by its id, to see the whole error.")]
