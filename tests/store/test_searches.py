"""A wait finds the stored events that it may take, without reading the rest or holding its lock."""

import dataclasses
import enum
import json
import re
import uuid
from collections import OrderedDict, namedtuple
from decimal import Decimal

import pydantic
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from kombu.utils.json import register_type

from celery_durable.backends import restarts, schema
from celery_durable.backends.events.log import store_event
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.waits import broadcasts, dispatch, scans
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.filters.patterns import patterns_of
from celery_durable.core.records import Interest, Record
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.values.codec import decode, encode
from tests.support.costs import Meter, copy_execution, insert, store_events
from tests.support.databases import DATABASES
from tests.support.driver import (
    HOUR,
    claim,
    envelope,
    fail,
    park_on,
    parked,
    put,
    running,
    send,
    status,
    stored,
    subscribe,
    unique,
)
from tests.support.statements import statements

everywhere = pytest.mark.parametrize("store", DATABASES, indirect=True)
ID = uuid.UUID("a3bb189e-8bf9-3888-9912-ace4e6543002")


def listen(store, held, event, filter=None, **options):
    head = Record("stream", Kind.STREAM, StepStatus.WAITING, 1)
    store.subscribe(held, head, Interest(event, Filter.parse(filter), **options))
    turns = [row for row in steps_of(store, held.id) if row.kind == Kind.TURN]
    return [row.result for row in sorted(turns, key=lambda row: (len(row.key), row.key))]


@everywhere
def test_a_lookback_costs_the_same_few_statements_and_rows_in_any_window(store):
    def cost(size):
        event = unique("done")
        store_events(store, event, ({"job": n, "url": f"/{n}", "try": 42} for n in range(size)))
        costs = []
        for wanted, found in [(42, True), (size - 1, True), ("none", False), (ID, False)]:
            held = running(store)
            options = {"event": event, "filter": {"job": wanted}, "lookback": HOUR}
            costs.append(Meter(store).cost(lambda: subscribe(store, held, **options)))  # noqa: B023
            assert (stored(store, held.id).status == "completed") == found
        return [each[:2] for each in costs]

    small = cost(400)
    assert cost(4000) == small
    assert all(statements < 40 and rows < 20 for statements, rows in small)


@everywhere
@pytest.mark.parametrize("wanted", [{"job": 3}, {"job": {"$gt": 2, "$lt": 4}}])
def test_a_window_is_searched_without_the_executions_lock(store, monkeypatch, wanted):
    monkeypatch.setattr(broadcasts, "NEWEST", 5)
    store_events(store, "paid", ({"job": n % 1000} for n in range(4, 1004 + 10)))
    held, meter, offer, reads = running(store), Meter(store), scans._offer, []

    def offer_and_count(*arguments):
        outcome = []
        reads.append(meter.cost(lambda: outcome.append(offer(*arguments))).reads)
        return outcome[0]

    monkeypatch.setattr(scans, "_offer", offer_and_count)
    assert subscribe(store, held, filter=wanted, lookback=HOUR).result == '{"job":3}'
    assert sum(reads) < 300


class Size(enum.Enum):
    LARGE = 42
    KEY = "id"


@dataclasses.dataclass
class Order:
    id: object


class Ticket:
    def __init__(self, number):
        self.number = number


class Count(pydantic.RootModel[int]):
    pass


Pair = namedtuple("Pair", "first second")
register_type(Ticket, "ticket", lambda it: hex(it.number), lambda text: int(text, 16))

VALUES = [
    *(42, "42", 42.0, Decimal("42.00"), Size.LARGE, Count(42), Ticket(42), 420, "042", -42),
    *(4200, Decimal("4.2E+3"), 1e23, int(1e23), 19.99, Decimal("19.990"), 1e-7, Decimal("1E-7")),
    *(0, -0.0, Decimal("0E-9"), True, None, ID, str(ID).upper(), b"42"),
    *("a.b*(c)", 'say "hi"\\\n', "50% _#", "é€😀", "é\ud800", "\x00\x7f", "", "A", "a"),
]
PLACES = {
    "id": lambda value: [{"id": value}, Order(value), OrderedDict(id=value), {"id": value, 1: 2}],
    "a.id": lambda value: [{"a": {"id": value}}, {"a.id": value}, {"a": {Size.KEY: value}}],
    "a.1": lambda value: [{"a": [0, value]}, {"a": {1: value}}, {"a": Pair(0, value)}],
    f"{ID}": lambda value: [{ID: value}],
    "é": lambda value: [{"é": value}, {"é": value, "other": "\ud800"}],
}


def filters_for(path):
    usable = [value for value in VALUES if not isinstance(value, (Count, Ticket))]
    prefixes = [{"$prefix": text} for text in ("a3bb", "é", "a.", "")]
    return [{path: each} for each in (*usable, [42, "a", ID], *prefixes)]


@pytest.mark.parametrize("path", PLACES)
def test_a_filters_patterns_admit_every_payload_that_it_matches(path):
    texts = [encode(payload) for value in VALUES for payload in PLACES[path](value)]
    for wanted in map(Filter.parse, filters_for(path)):
        matching = [text for text in texts if wanted.matches(decode(text, plain=True))]
        assert matching
        for pattern in patterns_of(wanted):
            assert [text for text in matching if not re.search(pattern, text)] == []


@given(st.integers() | st.decimals(allow_nan=False, allow_infinity=False) | st.floats(-1e30, 1e30))
def test_a_numbers_pattern_admits_all_its_spellings(number):
    wanted, exact = Filter.parse({"n": number}), Decimal(str(number))
    for spelling in (number, str(number), exact, exact.normalize(), int(number), float(number)):
        if abs(exact) < 1e300 and wanted.matches({"n": spelling}):
            assert all(re.search(each, encode({"n": spelling})) for each in patterns_of(wanted))


@everywhere
def test_the_database_finds_just_what_the_matcher_matches(store, monkeypatch):
    monkeypatch.setattr(broadcasts, "NEWEST", 5)
    payloads = [payload for value in VALUES for payload in PLACES["id"](value)[:2]]
    store_events(store, "paid", payloads)
    texts = [encode(payload) for payload in payloads]
    refused, search = [], scans._scan
    monkeypatch.setattr(scans, "_scan", lambda *given: refused.append(given[-1]) or search(*given))
    for spec in filters_for("id"):
        wanted = Filter.parse(spec)
        expected = [text for text in texts if wanted.matches(decode(text, plain=True))]
        assert listen(store, running(store), "paid", spec, lookback=HOUR) == expected, spec
    assert len(refused) == len(filters_for("id"))  # No server refused a pattern.


@everywhere
def test_a_pattern_that_the_server_refuses_is_done_without(store, monkeypatch):
    monkeypatch.setattr(scans, "patterns_of", lambda wanted: ["("])
    send(store, payload={"id": 1})
    assert subscribe(store, running(store), filter={"id": 1}, lookback=HOUR).result


@everywhere
def test_a_lookback_and_a_long_inbox_are_taken_in_the_order_sent(store, monkeypatch):
    monkeypatch.setattr(broadcasts, "NEWEST", 5)
    monkeypatch.setattr(scans, "_MOST_TAKEN", 1)
    monkeypatch.setattr(scans, "_PAGE", 7)
    held = running(store)
    for first in range(0, 120, 20):
        payloads = [{"n": n, "odd": n % 2} for n in range(first, first + 20)]
        store_events(store, "paid", payloads, to=held.id if first % 40 else None)
    taken = listen(store, held, "paid", {"odd": 1}, lookback=HOUR)
    assert [json.loads(text)["n"] for text in taken] == [*range(1, 120, 2)]


@everywhere
def test_an_event_that_was_in_flight_during_the_search_is_not_missed(store, monkeypatch):
    monkeypatch.setattr(broadcasts, "NEWEST", 2)
    store_events(store, "paid", [{"id": 0}] * 10)
    seq = store_event(store, envelope("paid", {"id": 1})).seq
    this = schema.events.c.seq == seq
    row = store.work(lambda tx: tx.run(schema.events.select().where(this)).one())._asdict()
    store.work(lambda tx: tx.run(schema.events.delete().where(this)))
    store.skew += 10**6
    store_events(store, "paid", [{"id": 0}] * 10)
    offer = scans._offer

    def commit_and_offer(*arguments):
        insert(store, schema.events, [row])
        dispatch.dispatch_batch(store)
        return offer(*arguments)

    monkeypatch.setattr(scans, "_offer", commit_and_offer)
    assert subscribe(store, running(store), filter={"id": 1}, lookback=HOUR).event_seq == seq


@everywhere
def test_waits_that_catch_up_after_a_retry_set_nothing_aside_for_each_other(store):
    held, numbers = running(store), range(10)
    for n in numbers:
        subscribe(store, held, f"{n}", filter={"n": n})
    fail(store, held)
    store_events(store, "paid", ({"n": n} for n in numbers))
    restarts.retry_execution(store, held.id)
    held = claim(store, held.id)
    for n in numbers:
        interest = Interest("paid", Filter.parse({"n": n}))
        assert store.subscribe(held, stored(store, held.id, f"{n}"), interest).result
    assert store.work(lambda tx: tx.run(sa.select(schema.shelves)).all()) == []


@everywhere
def test_a_long_inbox_gives_each_event_once_to_filters_of_any_shape(store):
    held, left = running(store), [{"n": n, "kind": n % 3} for n in range(40)]
    store_events(store, "paid", left, to=held.id)
    wishes = [{"kind": 2}, None, {"n": 1}, {"n": 1}, {"kind": [1, 2]}, {"n": [*range(30, 45)]}]
    for number, spec in enumerate([*wishes, *wishes, {"n": 50}]):
        if number == len(wishes):
            left.append({"n": 50, "kind": 2})
            send(store, payload=left[-1], to=held.id)
        record = subscribe(store, held, f"wait-{number}", filter=spec)
        expected = next(filter(Filter.parse(spec).matches, left), None)
        assert json.loads(record.result or "null") == expected
        left = [each for each in left if each is not expected]


@everywhere
def test_a_wait_that_a_crowded_execution_opens_in_a_later_pass_gets_its_event(store):
    held = running(store)
    waits = [subscribe(store, held, f"{n}", filter={"n": n}) for n in range(40)]
    assert park_on(store, held, waits[0])
    assert [send(store, payload={"n": n})[1] for n in (1, 2, 99, 0)] == [1, 1, 0, 1]
    held = claim(store, held.id)
    late = [subscribe(store, held, key, filter={key: 1}, addressed_only=True) for key in "ab"]
    assert send(store, payload={"a": 1}, to=held.id) == ("delivered", 1)
    assert park_on(store, held, late[1])
    assert [send(store, payload={"n": n}, to=held.id)[1] for n in (3, 4, 4)] == [1, 1, 0]
    assert send(store, payload={"b": 1}, to=held.id) == ("delivered", 1)


@everywhere
def test_an_event_that_fails_the_operators_of_many_waits_locks_none_of_them(store):
    copy_execution(store, parked(store, filter={"total": {"$gt": 100}}), 5000)
    with statements() as seen:
        assert send(store, payload={"total": 5}) == ("unmatched", 0)
    assert len(seen) < 20
    assert not any("durable_executions.needed" in sql for sql in seen)
    rare = parked(store, filter={"total": {"$lt": 10}})
    with statements() as locking:
        assert send(store, payload={"total": 5}) == ("delivered", 1)
    assert any("durable_executions.needed" in sql for sql in locking)
    assert (status(store, rare), len(locking) < 30) == ("pending", True)


@everywhere
def test_a_fan_out_reaches_all_the_waits_whose_operators_it_passes(store, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)
    runs = [parked(store, filter={"total": {"$gt": n % 4}}) for n in range(20)]
    dispatch.dispatch_event(store, put(store, payload={"total": 1}))
    assert [status(store, run) for run in runs] == ["pending", *["waiting"] * 3] * 5
