"""What can still be done for an execution that has failed or was cancelled."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from celery_durable.backends.reads.executions import (
    WITH_ERROR,
    Selection,
    find_executions,
    get_parent,
)
from celery_durable.backends.reads.steps import (
    failed_children,
    first_undone,
    undone_children,
    why_not_resumed,
)
from celery_durable.backends.store import SqlStore
from celery_durable.core.cancels import DOUBT
from celery_durable.core.keys import child_key, split
from celery_durable.core.names import brief
from celery_durable.core.states import Status
from celery_durable.insight.findings import Explanation, Finding, quoted, reason
from celery_durable.insight.wording import execution_link, worded

#: By id, the children that have come to their undos, each with why a retry would not resume it.
Obstacles = Mapping[str, str | None]

_MOST_NAMED = 5
#: The error of held undos names its cause last, so the usual length would cut that off.
_LONGEST_OBSTACLE = 700


def awaits_cancel(explanation: Explanation) -> bool:
    """Whether a deploy has kept its undos from running, so that a cancel works after its end."""
    return any(each.kind in ("mismatch", "undos_held") for each in explanation.findings)


def ending_findings(
    store: SqlStore, row: Any, held: Sequence[Any], no_retry: str | None, *, has_timed_out: bool
) -> Iterator[Finding]:
    """`held` has the undos that are recorded as failed, but never ran. `no_retry` bars a retry."""
    if store.values.is_mismatch(row.error, row.id):
        error = store.values.load_failure(row.error)
        cause, mend = "The code no longer fits what was recorded", "the code"
        if getattr(error, "by_the_store", None):
            cause = "The database refused a write"
            mend = "what the error names" + worded(
                ", which `celery durable show` gives in full", on_a_page=""
            )
        resumes = "" if no_retry else f"{_action('retry')} resumes it, or "
        yield Finding(
            "mismatch",
            f"{cause}, so it was stopped, and no undo has run.",
            f"Mend {mend}. Then {resumes}{_action('cancel')} gives it up and runs its undos.",
            getattr(error, "key", None),
        )
    is_cancelled = row.status == Status.CANCELLED and row.error
    if is_cancelled and DOUBT in store.values.describe_failure(row.error).message:
        yield Finding(
            "cut_short",
            "Its worker died before the cancel was carried out. A step that was running then is "
            "neither recorded nor undone.",
            "See whether the step after the recorded ones took effect, and if so undo it by hand.",
        )
    if held:
        yield _held(store, held)
    with_undos = undone_children(store, row, _MOST_NAMED)
    for child in _children(store, row, with_undos):
        yield replace(child, advice="") if no_retry else child
    parent = get_parent(store, row)
    if parent is not None and parent.status == row.status == Status.FAILED:
        advice = "If this child is the cause, retry the parent, which resumes both."
        if why := why_not_resumed(store, row.id):
            advice = f"A retry of the parent does not resume this child, as {why}."
        if undone := first_undone(store, parent.id):
            advice = (
                f"The parent's step {quoted(undone.key)} was undone. If this child rests on that, "
                "do not retry it by itself: a retry of the parent starts a new one in its place."
            )
        yield Finding("parent", f"Its parent {execution_link(parent.id)} has failed too.", advice)
    advice = no_retry or _how_to_retry(store, row, with_undos, has_timed_out=has_timed_out)
    yield Finding("ended", "It will not run again by itself.", advice)


def _how_to_retry(store: SqlStore, row: Any, with_undos: Obstacles, *, has_timed_out: bool) -> str:
    if undone := first_undone(store, row.id):
        retry = worded("`celery durable retry`, with that key as --from-step,", on_a_page="“Retry”")
        return (
            f"The step {quoted(undone.key)} was undone. {retry} runs it and all after it again, "
            "with new idempotency keys."
        )
    start = worded(
        "give its key as --from-step", on_a_page="open it in the timeline and use “Retry from here”"
    )
    again = f" To repeat a wait that timed out, {start}." if has_timed_out else ""
    again += _about_undone_children(with_undos)
    return f"{_action('retry')} resumes it, with its recorded steps.{again}"


def _about_undone_children(children: Obstacles) -> str:
    told = ""
    if free := [child for child, why in children.items() if why is None]:
        told = (
            " But a child that it resumes starts again from its first undone step, and repeats all "
            f"later ones. That holds for {', '.join(map(execution_link, free))}"
            f"{', and perhaps for others' if len(children) == _MOST_NAMED else ''}."
        )
    return told + "".join(
        f" It does not resume the child {execution_link(child)}, as {why}. Look at that child "
        "first, and retry it by its id."
        for child, why in children.items()
        if why is not None
    )


def _action(name: str) -> str:
    return worded(f"`celery durable {name}`", on_a_page=f"“{name.title()}”")


def _held(store: SqlStore, undos: Sequence[Any]) -> Finding:
    keys = sorted(split(undo.key)[0] for undo in undos)
    listed = ", ".join(map(quoted, keys[:_MOST_NAMED]))
    obstacle = store.values.describe_failure(undos[0].error).message
    return Finding(
        "undos_held",
        f"The undos of {listed}{' and others' if keys[_MOST_NAMED:] else ''} are held back: "
        f"{brief(obstacle, _LONGEST_OBSTACLE)}.",
        f"Once the code is mended, {_action('cancel')} runs them.",
    )


def _children(store: SqlStore, row: Any, with_undos: Obstacles) -> Iterator[Finding]:
    """Those whose failure it failed with."""
    blamed = {key: split(key)[0] for key in json.loads(row.blamed or "[]")}
    keys = [own for key, own in blamed.items() if key == child_key(own)]
    steps = failed_children(store, row.id, keys, _MOST_NAMED) if keys else []
    started_at = {step.child_id: step.key for step in steps}
    which = Selection(parent_id=row.id, ids=list(started_at))
    undone = first_undone(store, row.id) if steps else None
    replaced = {step.child_id for step in steps if undone and undone.position < step.position}
    for child in find_executions(store, which, len(steps), WITH_ERROR) if steps else ():
        if child.status == Status.FAILED:
            state = f"failed: {reason(str(store.values.describe_failure(child.error)))}"
            advice = "A retry of this execution resumes that child too."
        elif child.status == Status.CANCELLED:
            state = "was cancelled"
            advice = "A retry of this execution resumes that child, unless the task cancelled it."
        else:
            state = f"has been retried since, and has the status {child.status}"
            advice = "A retry of this execution takes that child's latest end."
        if with_undos.get(child.id):
            advice = ""  # The last finding says why a retry leaves it.
        if child.id in replaced:
            advice = (
                "A retry of this execution starts a new child in its place, which repeats its work."
            )
        key = started_at[child.id]
        message = f"The child {execution_link(child.id)}, started at {quoted(key)}, {state}."
        yield Finding("child", message, advice, key)
