"""The payload that a wait's form starts from, and the checks on what comes back.

It starts from the wait's own near miss, corrected, or else from its filter. Fields that the schema
requires are added. With no schema, so are those that the last 20 delivered events of that name all
had, and leaving one out takes a second confirmation. A value that nothing suggests is shown as a
placeholder, which is never sent.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.events import delivered_events
from celery_durable.backends.store import SqlStore
from celery_durable.core.events import invalid_places, is_defined, json_schema_of
from celery_durable.core.filters.conditions import MISSING, look_up
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.names import brief
from celery_durable.dashboard.detail import examples, placeholders, typed_json
from celery_durable.errors import UsageError
from celery_durable.insight.misses.corrections import corrected, moved, put, respelt
from celery_durable.insight.misses.fields import is_same, namesakes
from celery_durable.insight.misses.verdicts import Candidate, Kinship, Miss

#: How the id of an event that was sent from a form begins.
BY_HAND = "dashboard-"
_MOST_USUAL_FIELDS = 50
_WHOLE = "the payload"


def source_among(misses: Iterable[Miss]) -> Row | None:
    """The near miss to start from. One that may be another's, or has counted already, is none."""
    sure = (miss for miss in misses if miss.kinship < Kinship.DOUBTFUL and miss.compared)
    return next((miss.event for miss in sure if all(miss.matched.values())), None)


class Offer:
    def __init__(self, store: SqlStore, wait: Row, source: Row | None) -> None:
        self._store, self._event, self._filter = store, wait.event, Filter(wait.filter)
        near = None if source is None else Candidate(store.values, source)
        self.source = source if near and near.is_readable else None
        sent = near.payload if near and near.is_readable else {}
        #: The paths whose values come from no event, and which the filter leaves open.
        self.made_up: list[str] = []
        #: Those of them that not even the filter has suggested.
        self._blanks: list[str] = []
        self._payload = as_sent = respelt(self._filter, sent)
        self._fit_the_filter()
        #: The near miss's values that the filter refuses, such as an amount that fell short.
        self.replaced = [
            f"{path} = {brief(typed_json.untyped(was))}"
            for path in self._filter.spec
            if (was := look_up(as_sent, path)) is not MISSING
            and was != (now := look_up(self._payload, path))
            and not is_same(was, now)
        ]
        if is_defined(wait.event):
            self._fit_the_schema()
        elif isinstance(self._payload, dict):
            self._add_usual_fields()

    @property
    def text(self) -> str:
        return typed_json.written(placeholders.put_in(self._payload, self._is_blank))

    def _is_blank(self, path: str) -> bool:
        def is_under(tops: Iterable[str]) -> bool:
            return any(f"{path}.".startswith(f"{top}.") for top in tops)

        is_made_up = self._blanks == [_WHOLE] or is_under(self._blanks)
        tests = self._filter.spec.items()
        fixed = (each for each, test in tests if not isinstance(test, (dict, list)))
        return is_made_up and not is_under(fixed)

    def read(self, text: str) -> Any:
        """What was typed, as a payload. Raises `UsageError` if the filter would not take it."""
        given = typed_json.parsed(text)
        if left := [brief(path) if path else _WHOLE for path in placeholders.left_in(given)]:
            raise UsageError(
                f"The value of {', '.join(left)} is still a placeholder. Put in the real one."
            )
        given = placeholders.unquoted(given, self._payload, self._is_blank)
        payload = typed_json.typed_like(given, self._payload)
        if mismatches := self._filter.mismatches(payload):
            reasons = "; ".join(map(str, mismatches))
            raise UsageError(f"The wait's filter would not take this payload: {reasons}.")
        return payload

    def lacking(self, payload: Any) -> list[str]:
        """The fields that were offered, and that it has not. With a schema, that is the judge."""
        if is_defined(self._event) or not isinstance(self._payload, dict):
            return []
        given = payload if isinstance(payload, dict) else {}
        return [str(key) for key in self._payload if key not in given]

    def _fit_the_filter(self) -> None:
        before, self._payload = self._payload, corrected(self._filter, self._payload)
        for path, test in self._filter.spec.items():
            was, now = look_up(before, path), look_up(self._payload, path)
            is_new = now is not MISSING and was != now and not is_same(was, now)
            if is_new and isinstance(test, (dict, list)) and path not in self.made_up:
                self.made_up.append(path)

    def _fit_the_schema(self) -> None:
        example = examples.example_of(json_schema_of(self._event))
        for place in invalid_places(self._store.values, self._event, self._payload):
            paths = (".".join(map(str, place[:end])) for end in range(len(place), 0, -1))
            if path := next((each for each in paths if look_up(example, each) is not MISSING), ""):
                self._fill(path, look_up(example, path))
            elif not place:
                self._payload = example
                if example is not None:
                    self.made_up, self._blanks = [_WHOLE], [_WHOLE]
        self._fit_the_filter()

    def _add_usual_fields(self) -> None:
        """Those of every recent event of that name that a wait took. The task may need them."""
        values = self._store.values
        rows = delivered_events(self._store, self._event)
        sent = [Candidate(values, row) for row in rows if not row.event_id.startswith(BY_HAND)]
        others = [each.payload for each in sent if each.is_readable]
        if not (others and all(isinstance(each, dict) for each in others)):
            return
        usual = [key for key in others[0] if all(key in each for each in others)]
        for key in usual[:_MOST_USUAL_FIELDS]:
            if isinstance(key, str) and "." not in key and key not in self._payload:
                self._fill(key, examples.blank_like(others[0][key]))
        self._fit_the_filter()

    def _fill(self, path: str, example: Any) -> None:
        is_missing = look_up(self._payload, path) is MISSING
        depth = path.count(".") + 1
        alike = [each for each in namesakes(path, self._payload) if len(each.place) == depth]
        if is_missing and alike:
            self._payload = moved(self._payload, alike[0], path)
        else:
            self._payload = put(self._payload, path, example)
            self.made_up += [path] * (path not in self.made_up)
            self._blanks += [path] * (path not in self._blanks)
