"""What the search box finds: first by the indexes, and then by a bounded search of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.reads.lookups import FoundEvents, events_with_id, task_names
from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.names import MAX_NAME
from celery_durable.dashboard.lists import rows as listed
from celery_durable.dashboard.lists.filters import MOST_TASKS, Filters, like
from celery_durable.dashboard.lists.terms import Term
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import EncryptionKeyError
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import Found, find

#: Seconds. A refresh repeats the search of text.
_RARELY = 10
_NEWEST = 2**62


class _Hits(NamedTuple):
    title: str
    rows: Sequence[Any]
    #: The address of the rest, if there are more.
    more: str | None = None
    problem: str | None = None


def show_search(visit: Visit, typed: str) -> HttpResponse:
    """With `after`, `before` or `events_before`, it goes on with one of its searches alone."""
    store, term = visit.store, Term.read(typed)
    before, events_before = visit.number("before"), visit.number("events_before")
    hits, events, text, tasks = list[_Hits](), FoundEvents([], None), None, list[str]()
    if after := visit.name("after"):
        hits = [_by_start(visit, term, after)]
    elif events_before:
        events = events_with_id(store, term.values, ROWS, events_before)
    elif not before:
        events = events_with_id(store, term.values, ROWS)
        tasks = like(typed, task_names(store))
        hits = [*_indexed(visit, term), *_of_tasks(visit, typed, tasks)]
        ids = list({row.id for each in hits for row in each.rows})
        if not events.rows and [each.casefold() for each in ids] == [typed.casefold()]:
            return HttpResponseRedirect(link(visit.request, "execution", id=ids[0]))
    is_enough = any(each.more for each in hits)
    problems = [each.problem for each in hits if each.problem]
    if not (after or events_before or is_enough or problems):
        text = find(store, Search.typed(text=term.value), ROWS, before=before)
        hits.append(_Hits(f"With “{term.value}” in an id, a label or an argument", text.rows))
    sections = _sections(visit, term, hits)
    soon = listed.next_change(line.row for each in sections for line in each.lines)
    shown = {
        "search": typed,
        "term": term,
        "sections": sections,
        "problems": problems,
        "events": events,
        "tasks": tasks[:ROWS],
        "text": text,
        "text_address": _further(visit, typed, text, is_enough and not after),
        "is_later_page": after or before or events_before,
        "now": read_clock(store),
        "refresh": soon and max(soon, _RARELY),
        "needs_script": bool(sections) and visit.may_act,
    }
    return render(visit, "lists/search.html", shown)


def _indexed(visit: Visit, term: Term) -> Iterator[_Hits]:
    store, ids = visit.store, [each for each in term.ids if len(each) <= MAX_NAME]
    exact = find_executions(store, Selection(ids=ids), ROWS)
    yield _Hits("With this id", exact)
    yield _by_label(visit, term)
    yield _by_start(visit, term)


def _by_label(visit: Visit, term: Term) -> _Hits:
    for value in term.values:
        try:
            found = find(visit.store, Search.typed(label_value=value), ROWS)
        except EncryptionKeyError as error:
            return _Hits("", [], problem=f"Labels and arguments cannot be searched. {error}")
        if found.rows:
            more = found.last and link(visit.request, label=value)
            return _Hits(f"Labelled “{value}”", found.rows, more)
    return _Hits("", [])


def _by_start(visit: Visit, term: Term, after: str = "") -> _Hits:
    for start in term.values:
        which = Selection(id_prefix=start, after_id=after)
        if rows := find_executions(visit.store, which, ROWS + 1):
            more = link(visit.request, q=start, after=rows[ROWS - 1].id) if rows[ROWS:] else None
            return _Hits(f"With an id that starts with “{start}”", rows[:ROWS], more)
    return _Hits("", [])


def _of_tasks(visit: Visit, typed: str, tasks: Sequence[str]) -> Iterator[_Hits]:
    if 0 < len(tasks) <= MOST_TASKS:
        rows = Filters(task=typed).rows(visit.store, ROWS + 1)
        more = link(visit.request, task=typed) if rows[ROWS:] else None
        yield _Hits(f"Of a task with “{typed}” in its name", rows[:ROWS], more)


def _sections(visit: Visit, term: Term, hits: Sequence[_Hits]) -> list[listed.Section]:
    """Each execution is shown once, under the first search that found it."""
    rows = {row.seq: row for each in hits for row in each.rows}
    unshown = {line.row.seq: line for line in listed.lines_of(visit.store, list(rows.values()))}
    sections = []
    for each in hits:
        lines = [unshown.pop(row.seq) for row in each.rows if row.seq in unshown]
        # For "order 1017", the order comes before the customer with that number.
        lines.sort(key=lambda line: not any(term.is_about(*label) for label in line.labels))
        if lines or each.more:
            sections.append(listed.Section(lines, each.title, each.more))
    return sections


def _further(visit: Visit, typed: str, text: Found | None, was_left_out: bool) -> str | None:
    before = _NEWEST if was_left_out else text and text.last and text.last.seq
    return link(visit.request, q=typed, before=before) if before else None
