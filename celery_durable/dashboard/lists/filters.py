"""The filters of a list, as they were typed."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from celery_durable.backends.reads.labels import read_labels
from celery_durable.backends.reads.lookups import task_names
from celery_durable.backends.store import SqlStore
from celery_durable.core.names import brief
from celery_durable.dashboard.lists.groups import likenesses
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import UsageError
from celery_durable.insight.search.causes import causes_of
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.matches import still_matching
from celery_durable.insight.search.pages import all_matches, find
from celery_durable.runtime.client.bulk import StillMatching

#: Each task that a part of a name stands for takes a search of its own.
MOST_TASKS = 20
#: The right spelling of a step, an error or a label is sought among so many executions.
_SAMPLE = 500
_BETWEEN_LABELS = re.compile(r"(?:\s*,\s*|\s+)(?=[\w.]+\s*=)")


@dataclass(frozen=True)
class Filters:
    status: str = ""
    #: A task's name, or a part of one.
    task: str = ""
    #: Any number of `name=value`, or a value alone.
    label: str = ""
    error: str = ""
    step: str = ""
    since: str = ""
    until: str = ""
    #: A `Likeness.digest`.
    group: str = ""

    @classmethod
    def of(cls, visit: Visit) -> Filters:
        return cls(**{each.name: visit.typed(each.name) for each in fields(cls)})

    @property
    def query(self) -> dict[str, str]:
        return {name: text for name, text in asdict(self).items() if text}

    def search(self) -> Search:
        """With the task as it was typed."""
        given = {name: text for name, text in self.query.items() if name not in ("label", "group")}
        if "=" in self.label:
            return Search.typed(labels=_BETWEEN_LABELS.split(self.label), **given)
        return Search.typed(label_value=self.label or None, **given)

    def rows(
        self, store: SqlStore, limit: int, before: int | None = None, statuses: Collection[Any] = ()
    ) -> list[Any]:
        """Newest first. With `statuses`, only those that have one of them."""
        search = self.search()
        wanted = [each for each in statuses or [search.status] if search.status in (None, each)]
        found: dict[int, Any] = {}
        for task, status in itertools.product(self._tasks(store), wanted):
            one = replace(search, task=task, status=status)
            if self.group:
                batches = all_matches(store, one, before=before)
                members = (row for some in batches for row in self._in_group(store, some))
                rows = list(itertools.islice(members, limit))
            else:
                rows = find(store, one, limit, before=before).rows
            found.update({row.seq: row for row in rows})
            found = {seq: found[seq] for seq in sorted(found, reverse=True)[:limit]}
        return list(found.values())

    def found(
        self, store: SqlStore, limit: int, before: int | None = None, statuses: Collection[Any] = ()
    ) -> tuple[Filters, list[Any]]:
        """Like `rows`, but if there are none, a respelling is tried. It gives the filters used."""
        rows = self.rows(store, limit, before, statuses)
        if rows or before or (mended := self._respelled(store)) == self:
            return self, rows
        return mended, mended.rows(store, limit, before, statuses)

    def still_met(self, store: SqlStore) -> StillMatching:
        """For rows that met them when they were counted."""
        by_search = still_matching(store, self.search())

        def seqs(rows: Sequence[Any]) -> set[int]:
            met = by_search(rows) if by_search else None
            return {row.seq for row in self._in_group(store, rows) if met is None or row.seq in met}

        return seqs

    def _in_group(self, store: SqlStore, rows: Sequence[Any]) -> Sequence[Any]:
        if not self.group:
            return rows
        alike = likenesses(store, rows)
        return [row for row in rows if alike[row.seq].digest == self.group]

    def _tasks(self, store: SqlStore) -> list[Any]:
        if not self.task:
            return [None]
        names = like(self.task, task_names(store))
        if len(names) > MOST_TASKS:
            raise UsageError(
                f"{len(names):,} tasks have {brief(self.task)} in their names, such as "
                f"{brief(names[0])}. Type more of the name."
            )
        return names or [self.task]

    def _respelled(self, store: SqlStore) -> Filters:
        """With the one step, error or label that each may mean."""
        mended = self
        if "=" in self.label:
            labels = _BETWEEN_LABELS.split(self.label)
            mended = replace(self, label=", ".join(_respell_label(store, each) for each in labels))
        if self.step or self.error:
            loose = replace(mended, step="", error="")
            rows = loose.rows(store, _SAMPLE, statuses=("failed", "retrying", "waiting"))
            causes = causes_of(store, rows).values()
            mended = replace(
                mended,
                step=the_one(self.step, (cause.step for cause in causes)),
                error=the_one(self.error, (cause.error for cause in causes)),
            )
        return mended


def like(typed: str, names: Iterable[str]) -> list[str]:
    """The name itself, or else those that differ only in case, or else those that contain it."""
    names, folded = list(names), _folded(typed)
    same = [name for name in names if name == typed] or [n for n in names if _folded(n) == folded]
    return same or [name for name in names if folded in _folded(name)]


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.strip()).casefold()


def the_one(typed: str, known: Iterable[str | None]) -> str:
    """As it was typed, unless just one name is `like` it."""
    names = like(typed, set(filter(None, known))) if typed else []
    return names[0] if len(names) == 1 else typed


def _respell_label(store: SqlStore, label: str) -> str:
    name, _, value = label.partition("=")
    rows = find(store, Search.typed(label_value=value), _SAMPLE).rows
    known = read_labels(store, [row.seq for row in rows]).values()
    right = the_one(name.strip(), itertools.chain(*known))
    return label if right == name.strip() else f"{right}={value.strip()}"
