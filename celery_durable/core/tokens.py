"""The idempotency keys that stay the same when a parent's retry starts an undone child again.

All its later steps then run again, in a new generation. A step that was not undone may have moved
money, so the key of its name must not change. Any other name may be an undone step's, or an undo's.
"""

from __future__ import annotations

import json
from collections.abc import Collection


def kept(note: str | None, generation: int) -> dict[str, int]:
    """For each name, the earlier generation that it goes by. A note holds for only one."""
    if note is None:
        return {}
    holds_for, names = json.loads(note)
    return dict(names) if holds_for == generation else {}


def next_note(
    note: str | None, generation: int, steps: Collection[str], undone: Collection[str]
) -> str:
    names = dict.fromkeys(steps, generation) | kept(note, generation)
    return dump(generation + 1, {key: names[key] for key in names if key not in undone})


def dump(generation: int, names: dict[str, int]) -> str:
    return json.dumps([generation, names])
