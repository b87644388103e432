"""A step that a death cuts short has no record. An execution that then ends leaves word of it."""

from __future__ import annotations

from celery_durable.core import tokens
from celery_durable.core.cancels import DOUBT, cancelled_error
from celery_durable.core.engine.replay import Pass
from celery_durable.core.logs import logger
from celery_durable.core.states import Kind, Status


def leave_word(current: Pass) -> None:
    """Before the undos."""
    _warn_of_it(current)
    _keep_its_token(current)


def _warn_of_it(current: Pass) -> None:
    """In the cancel's error, which every view of the execution shows."""
    claim, values = current.claim, current.values
    # A pass that has recorded something has got past the place of the death.
    if claim.ending != Status.CANCELLED or not claim.recoveries or current.kept:
        return
    cancel = values.load_failure(claim.error)
    if str(cancel).endswith(DOUBT) or any(each.kind == Kind.UNDO for each in current.history):
        return
    error = cancelled_error(claim.id, getattr(cancel, "reason", None), is_in_doubt=True)
    current.store.amend(claim, "error", values.dump_failure(error))
    logger.warning("The execution %r was cancelled. %s", claim.id, DOUBT)


def _keep_its_token(current: Pass) -> None:
    """Replay for the undos has stopped at that step, if there was one."""
    claim = current.claim
    if claim.parent_id is None:
        return
    steps = (key for key, kind in current.used.items() if kind == Kind.STEP)
    unrecorded = [key for key in steps if current.history.get(key) is None]
    if any(key not in current.kept_tokens for key in unrecorded):
        names = dict.fromkeys(unrecorded, claim.generation) | current.kept_tokens
        current.store.amend(claim, "tokens", tokens.dump(claim.generation, names))
