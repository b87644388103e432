"""How each execution of a cohort must end, and what it must have done."""

import sqlalchemy as sa

#: What transaction steps write to.
LEDGER = sa.Table("ledger", sa.MetaData(), sa.Column("entry", sa.String(100)))
CANCELLED = ("cancelled", "cancel_on")
RESULTS = {
    **dict.fromkeys(("backoff", "task_retry", "failed"), "mended"),
    "subscribed": 6,
    "addressed": "committed",
    "inbox": ["early", "late"],
    "stream": [1, 2, 3],
    "race": "go",
    "both": ["early", "go"],
    "timeout": "timed out",
    "sleep": "woke",
    "caught": ["declined", "went"],
    "parent": ["went", ["plain-child", None]],
    "trigger": "started",
    "transaction": "went",
    "continued": "renewed",
    "detours": 3,
}
#: Those that a sender starts by themselves. The rest are in a canvas, or are children.
STARTED = (*RESULTS, *CANCELLED)
#: The durable executions that there are once a cohort has parked.
PARKED = (*STARTED, "chained", "left", "right", "child")
EFFECTS = {
    **dict.fromkeys((*PARKED, "renewed"), ("first", "last")),
    **dict.fromkeys(("backoff", "task_retry", "failed", "caught"), ("first", "declined", "last")),
    **dict.fromkeys(CANCELLED, ("first", "undo")),
    **dict.fromkeys(("triggered", "plain-child", "chain-end", "chord-end"), ("last",)),
    "continued": ("first",),
    "detours": ("first", "detour-0", "detour-1", "detour-2", "last"),
}


_REPORTS = {
    **{name: ("SUCCESS", result) for name, result in RESULTS.items()},
    **dict.fromkeys(CANCELLED, ("REVOKED", None)),
    "chord-end": ("SUCCESS", ["chord-end", ["went", "went"]]),
}


def wrong_ends(deployment, cohort):
    """By what Celery's result backend has been told, and by the effects."""
    wrong, done = [], effects_of(deployment.effects, cohort)
    for name, expected in _REPORTS.items():
        meta = deployment.app.backend.get_task_meta(f"{cohort}.{name}", cache=False)
        if (meta["status"], None if name in CANCELLED else meta["result"]) != expected:
            wrong.append(f"{cohort}.{name} is {meta['status']}, with {meta['result']!r}")
    for name, effects in EFFECTS.items():
        if effects[-1] not in dict(done.get(name, ())):
            wrong.append(f"{cohort}.{name} has not come to {effects[-1]!r}")
    return wrong


def effects_of(effects, cohort):
    """By scenario, in order: each effect's name, and the release that made it."""
    found = {}
    for entry in effects.entries():
        owner, _, scenario = entry["owner"].partition(".")
        if owner == cohort:
            found.setdefault(scenario, []).append((entry["name"], entry["value"]))
    return found
