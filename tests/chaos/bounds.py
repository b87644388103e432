"""Judging a map's bound by the log. A child is unfinished at least from `joins` to `leaves`."""

from collections import defaultdict


def overfull(entries):
    """Yield a complaint for each child that began while its map was full."""
    unfinished, map_of = defaultdict(set), {}
    for entry in entries:
        child = entry["owner"]
        if entry["name"] == "joins" and child not in map_of:
            map_of[child], bound = entry["value"]["map"], entry["value"]["bound"]
            others = unfinished[map_of[child]]
            if len(others) >= bound:
                yield f"{map_of[child]}: {child} began beside {sorted(others)}"
            others.add(child)
        elif entry["name"] == "leaves":
            unfinished[map_of[child]].discard(child)
