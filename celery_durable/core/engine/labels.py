"""Labels that a pass sets. They have no key, so the stored ones tell a pass what is new."""

from __future__ import annotations

from celery_durable.core.engine.replay import Pass
from celery_durable.core.labels import MOST_NAMES, digest
from celery_durable.core.names import brief
from celery_durable.core.records import Labels
from celery_durable.errors import LimitExceededError


def set_labels(current: Pass, labels: Labels) -> None:
    """One read for each claim, and a write only for a change."""
    in_body, claim = current.step is None, current.claim
    if not labels or (in_body and current.only_collects_undos):
        return
    if claim.labels is None:
        claim.labels = current.call(current.store.labels)
    stored = claim.labels
    added = [name for name in labels if name not in stored]
    if added and len(stored) + len(added) > MOST_NAMES:
        raise LimitExceededError(
            f"The label {brief(added[-1])} would be one more than the {MOST_NAMES} that an "
            "execution may have. Give one label a list of values, as in ctx.label(sku=skus).",
            limit=MOST_NAMES,
        )
    # Replay must not set a label back. But code that a deploy has added is yet to take effect.
    current.new_labels.update(added)
    names = current.new_labels & labels.keys() if in_body and current.replaying else labels.keys()
    wanted = {name: {digest(name, each, current.values) for each in labels[name]} for name in names}
    if changed := {
        name: labels[name] for name in sorted(names) if wanted[name] != stored.get(name)
    }:
        current.call(current.store.set_labels, changed)
        # A transaction may yet be rolled back, so the next call writes whatever its value.
        is_certain = not current.store.in_transaction()
        stored.update({name: wanted[name] if is_certain else set() for name in changed})
