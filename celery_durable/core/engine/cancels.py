"""A cancel that meets a dead worker. Nobody can tell whether a step was running, so it says so."""

from __future__ import annotations

from celery_durable.core.engine.replay import Pass
from celery_durable.core.logs import logger
from celery_durable.core.states import Kind, Status
from celery_durable.core.values.boundary import Values
from celery_durable.errors import ExecutionCancelledError

_DOUBT = "Its worker died, so a step may have been cut short, and that is not undone."


def note_doubt(current: Pass) -> None:
    """In its error, which every view of it shows. Call it before the undos."""
    claim, values = current.claim, current.values
    # A pass that has recorded something has got past the place of the death.
    if claim.ending != Status.CANCELLED or not claim.recoveries or current.kept:
        return
    if any(each.kind == Kind.UNDO for each in current.history) or was_cut_short(
        values, claim.error
    ):
        return
    cancel = values.load_failure(claim.error)
    error = ExecutionCancelledError(
        f"{str(cancel).removesuffix('.')}. {_DOUBT}",
        execution_id=claim.id,
        reason=getattr(cancel, "reason", None),
    )
    current.store.reword_error(claim, values.dump_failure(error))
    logger.warning("The execution %r was cancelled. %s", claim.id, _DOUBT)


def was_cut_short(values: Values, error: str | None) -> bool:
    return bool(error) and values.describe_failure(error).message.endswith(_DOUBT)
