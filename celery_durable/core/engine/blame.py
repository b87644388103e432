"""Which recorded failures have caused an exception, so that a retry is to clear them."""

from __future__ import annotations

from celery_durable.core.engine.replay import Pass
from celery_durable.core.states import StepStatus
from celery_durable.errors import WaitTimeoutError

#: Like a step's failure, these happen to an `except` block. They do not pass on what it has caught.
_MISHAPS = (WaitTimeoutError, NameError, AttributeError, TypeError)


def failed_keys_behind(current: Pass, *escaped: BaseException | None) -> set[str]:
    """Those in these exceptions' chains, but for any that the task has made up for.

    If a card is declined, a wallet pays and then the mail fails, the card must not be tried again.
    """
    keys: set[str] = set()
    # Each with the place of the mishap that interrupted its handling, if one did.
    unseen: list[tuple[BaseException | None, int | None]] = [(each, None) for each in escaped]
    seen: set[tuple[int, int | None]] = set()
    while unseen:
        error, mishap = unseen.pop()
        if error is None or (id(error), mishap) in seen:
            continue
        seen.add((id(error), mishap))
        if raised := current.raised.get(error):
            if mishap is not None and _has_got_on(current, raised.place, mishap):
                continue
            keys.update(raised.keys)
            mishap = raised.place
            unseen.append((raised.handling, mishap))
        unseen.append((error.__cause__, mishap))
        if mishap is None and isinstance(error, _MISHAPS):
            unseen.append((error.__context__, len(current.used)))
        else:
            unseen.append((error.__context__, mishap))
        members = getattr(error, "exceptions", ())
        if isinstance(members, tuple):
            unseen += [(each, mishap) for each in members if isinstance(each, BaseException)]
    return keys


def _has_got_on(current: Pass, first: int, last: int) -> bool:
    records = map(current.history.get, list(current.used)[first:last])
    return any(record and record.status == StepStatus.COMPLETED for record in records)
