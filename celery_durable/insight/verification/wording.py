"""The findings of `verify`. Each `kind` is public, and listed in docs/changing-code.md."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from celery_durable.core.keys import show_key, split
from celery_durable.core.records import Record
from celery_durable.core.states import UNSETTLED, Kind
from celery_durable.core.values.boundary import summary
from celery_durable.insight.findings import Finding, quoted, quoted_key
from celery_durable.insight.verification.passes import HUNG, DryPass, Halt

UNVERIFIED = "unverified"

#: What a kind of call is called, and what it does when its key is new.
_CALLS = {
    Kind.STEP: ("step", "run"),
    Kind.TRANSACTION: ("step", "run"),
    Kind.SLEEP: ("sleep", "begin"),
    Kind.CHILD: ("child", "start"),
    Kind.MAP: ("map", "start its children"),
    Kind.SEND: ("send", "send its event"),
    Kind.REPLY: ("reply", "be sent"),
    Kind.NOW: ("ctx.now", "take the time"),
    Kind.PERMIT: ("ctx.acquire", "take its permit"),
}
_WAIT = ("wait", "begin")
_KEEP = "Keep it for the executions in flight, under `if not ctx.patched(...)`."

WRITES = Finding(
    UNVERIFIED,
    "Code outside steps changes the store, which verify does not allow, so replay ends there.",
    "Move that call into a step: as it is, each pass makes it again.",
)
KEEPS_CHANGING = Finding(
    UNVERIFIED, "It started over each time that it was read.", "Verify it again."
)


def _named(key: str, kind: str) -> str:
    return f"The {_CALLS.get(Kind(kind), _WAIT)[0]} {quoted_key(key)}"


def _would(key: str, kind: str) -> str:
    return f"{_named(key, kind)} is not recorded, and would {_CALLS.get(Kind(kind), _WAIT)[1]}"


def would_run(key: str, kind: str) -> Finding:
    return Finding(
        "would_run",
        f"{_would(key, kind)}, though the execution is past that point.",
        "If it is new, put it under `if ctx.patched(...)`. If it is renamed, keep its old key.",
        show_key(key),
    )


def renamed(new: str, old: Record) -> Iterator[Finding]:
    was, now = quoted_key(old.key), quoted_key(new)
    cost = "" if old.status in UNSETTLED else ", or it is done twice"
    yield Finding(
        "would_run",
        f"{_would(new, old.kind)} in the place of {was}.",
        f"If it is the same call, keep the key {was}{cost}. If it replaces that, choose between "
        "them with `ctx.patched`.",
        show_key(new),
    )
    yield Finding(
        "not_reached",
        f"{_named(old.key, old.kind)} is recorded, but no longer reached: {now} is in its place.",
        f"Keep the key {was}.",
        old.key,
    )


def not_reached(record: Record) -> Finding:
    if record.undoable:
        cost = " Its undo could not run."
    elif record.kind == Kind.CANCEL_ON and record.status in UNSETTLED:
        cost = " It can still cancel the execution."
    else:
        cost = " The execution would go on without it." if record.status in UNSETTLED else ""
    message = f"{_named(record.key, record.kind)} is recorded, but no longer reached.{cost}"
    return Finding("not_reached", message, _KEEP, record.key)


def not_awaited(key: str) -> Finding:
    message = f"The execution has parked on {quoted_key(key)}, but replay no longer comes to that"
    return Finding("not_reached", f"{message} wait.", _KEEP, show_key(split(key)[0]))


def is_degraded(current: DryPass, error: BaseException) -> bool:
    """Whether it is likely to come of a value that has lost its type."""
    return current.degraded is not None and isinstance(error, (AttributeError, TypeError))


def raised(error: BaseException, current: DryPass) -> Finding:
    if is_degraded(current, error):
        message = f"{current.degraded} The task then raises {summary(error)}."
        return Finding("unreadable", message, "Put back what is lacking, or import it.")
    if not current.has_called:
        message = f"The task cannot be called with its arguments: {summary(error)}."
        return Finding("unreadable", message, "Keep taking the arguments that were sent.")
    follows = (call.follows for call in current.new_calls.values() if call.handling is error)
    key = show_key(next(follows, current.latest_key)) or None
    where = f"after {quoted(key)}" if key else "before its first key"
    return Finding(
        "raises",
        f"The task raises {summary(error)} {where}, where an earlier pass went on.",
        "Mend the code outside steps. Verify calls no hook, such as before_start, and no signal: "
        "set up what that code needs in the base class's __call__.",
        key,
    )


def halted(halt: Halt, current: DryPass) -> Finding:
    key = halt.key and show_key(halt.key)
    if halt.kind == HUNG:
        key = show_key(current.latest_key) or None
        where = f"after {quoted(key)}" if key else "before the first key"
        message = f"Code outside steps took over {halt.problem} {where}, so replay was given up."
        return Finding("timed_out", message, "Move slow work into a step.", key)
    # The engine's own problems end with their fix.
    message, _, advice = halt.problem.rpartition(". ")
    if not message:
        return Finding(halt.kind, advice, "Put back the code that it was started with.", key)
    return Finding(halt.kind, f"{message}.", advice, key)


def unknown_task(name: str, *, is_plain: bool = False) -> Finding:
    what = "durable task" if is_plain else "task"
    return Finding(
        "unknown_task",
        f"There is no {what} {quoted(name)} in the loaded code, so it would stand still.",
        "Put the task back, or keep its name with name=. If another app has it, verify it there, "
        "and give each app's own tasks with --task.",
    )


def of_a_child_in_line(finding: Finding, key: str, task: str) -> Finding:
    where = f"The map {quoted_key(key)} has a child of {quoted(task)} in line."
    return replace(finding, message=f"{where} {finding.message}", key=key)


def doubts(current: DryPass) -> Iterator[Finding]:
    advice = "Keep the field as it was, beside any new one, until these executions are over."
    for key, message in current.doubts.items():
        yield Finding("unreadable", message, advice, key and show_key(key))


def undo_removed(key: str) -> Finding:
    message = f"The step {quoted_key(key)} was recorded with an undo, which the code no longer has."
    return Finding("undo_removed", f"{message} Nothing could undo it.", _KEEP, key)


def lacks_a_key(error: Exception) -> Finding:
    return Finding("unreadable", str(error), "Verify with the settings that are to be deployed.")


def skips_its_event(record: Record, reason: str) -> Finding:
    key = show_key(split(record.key)[0])
    return Finding(
        "unreadable",
        f"The wait {quoted(key)} would skip the event {quoted(record.event_id or '')}, which "
        f"passed its schema when it was sent. {reason}",
        "Tighten the schema only once the events that were sent under the old one are read.",
        key,
        record.event_id,
    )


def wait_changed(key: str, old: str, new: str) -> Finding:
    return Finding(
        "wait_changed",
        f"The wait {quoted_key(key)} is open for {old}, and stays so, though the code now asks "
        f"for {new}.",
        "Keep sending the old form until the waits that are open have ended.",
        key,
    )
