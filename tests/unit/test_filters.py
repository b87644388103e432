import enum
import functools
import operator
import re
from datetime import date
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from celery_durable.core.filters.matcher import Filter, FilterSet, Mismatch, bucket_for, name_prefix
from celery_durable.errors import LimitExceededError, UsageError

ID = UUID("abcdef00-0000-4000-8000-000000000001")
ABSENT = object()
ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class State(enum.Enum):
    PAID = "paid"


def delivered(spec, payload):
    """Whether the payload gets through both the index and the stored filter."""
    stored = Filter(Filter.parse(spec).text)
    indexed = bucket_for("e", stored.shape, payload) in stored.buckets("e")
    assert indexed or not stored.matches(payload)
    assert stored.matches(payload) == (not stored.mismatches(payload))
    return stored.matches(payload)


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        (42, "42", True),
        (42.0, Decimal("42.00"), True),
        ("-100", Decimal("-1e2"), True),
        (0, -0.0, True),
        (19.99, Decimal("19.990"), True),
        (2**60, float(2**60), True),
        (ID, str(ID).upper(), True),
        (date(2030, 1, 1), date(2030, 1, 1), True),
        ("é\ud800", "é\ud800", True),
        (Decimal("1e999999999"), Decimal("10e999999998"), True),
        pytest.param(10**5000, "1" + "0" * 5000, True, id="huge"),
        (10**40, 10**40 + 1, False),
        (2**53 + 1, float(2**53), False),
        *[(42, text, False) for text in ("042", "4.2e1", "42.0", " 42", "42\n", "+42", "٤٢")],
        (True, 1, False),
        (True, "True", False),
        (None, "None", False),
        (None, False, False),
        ("paid", "PAID", False),
    ],
    ids=ascii,
)
def test_ids_match_however_they_travelled(one, other, equal):
    assert delivered({"id": one}, {"id": other}) is equal
    assert delivered({"id": other}, {"id": one}) is equal


@pytest.mark.parametrize(
    ("spec", "payload", "expected"),
    [
        (None, "anything", True),
        ({}, None, True),
        ({"a": State.PAID}, {"a": "paid"}, True),
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}}, True),
        ({"a.b": 1}, {"a.b": 1}, True),
        ({"a.1.b": 1}, {"a": [0, {"b": 1}]}, True),
        ({"a": {7: 1}}, {"a": {7: 1}}, True),
        ({"a": 1}, {"a": [1]}, False),
        ({"a": 1}, ["a"], False),
        ({"a": None}, {}, False),
        ({"a": {"$ne": 1}}, {}, False),
        ({"a": {"$exists": True}}, {"a": None}, True),
        ({"a": {"$gt": 1}}, {"a": "2"}, False),
        ({"a": {"$gt": 0}}, {"a": True}, False),
        ({"a": {"$gte": 0.1}}, {"a": Decimal("0.1")}, True),
        ({"a": {"$lt": Decimal("1e999999999")}}, {"a": 10**400}, True),
        ({"a": {"$gt": 1}}, {"a": Decimal("sNaN")}, False),
        ({"a": {"$prefix": ["eu-", "us-"]}}, {"a": "us-1"}, True),
        ({"tenant": 1, "order": 2}, {"tenant": 2, "order": 1}, False),
    ],
)
def test_paths_and_operators(spec, payload, expected):
    assert delivered(spec, payload) is expected


def is_number(value):
    return type(value) in (int, float, Decimal)


def identity(value):
    if is_number(value) or value in ("0", "1", "10"):
        return Fraction(value)
    if value in (ID, str(ID), str(ID).upper()):
        return ID
    return type(value), value


def holds(op, operand, found):
    if op == "$exists":
        return operand == (found is not ABSENT)
    if found is ABSENT:
        return False
    if op in ORDER:
        return is_number(found) and ORDER[op](Fraction(found), Fraction(operand))
    if op == "$prefix":
        return isinstance(found, str) and found.startswith(operand)
    return (identity(found) in [identity(each) for each in operand]) == (op == "$eq")


def reach(payload, path):
    for part in path.split("."):
        payload = payload.get(part, ABSENT) if isinstance(payload, dict) else ABSENT
    return payload


numbers = st.sampled_from([0, 1, 1.0, 10, 0.5, Decimal("0.50"), Decimal("1e1")])
scalars = numbers | st.sampled_from(
    [None, True, False, "0", "1", "10", "01", "1e1", "0.5", ID, str(ID), str(ID).upper()]
)
conditions = st.one_of(
    st.tuples(st.sampled_from(["$eq", "$ne"]), st.lists(scalars, min_size=1, max_size=6)),
    st.tuples(st.sampled_from(list(ORDER)), numbers),
    st.tuples(st.just("$prefix"), st.sampled_from(["0", "1"])),
    st.tuples(st.just("$exists"), st.booleans()),
)
payloads = st.fixed_dictionaries(
    {"a": scalars}, optional={"b": scalars | st.fixed_dictionaries({"c": scalars})}
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.dictionaries(st.sampled_from(["a", "b", "b.c"]), conditions, min_size=1),
    st.lists(payloads, min_size=5, max_size=5),
)
def test_the_filter_and_its_index_agree_with_a_plain_evaluator(entries, samples):
    parsed = Filter.parse({path: {op: operand} for path, (op, operand) in entries.items()})
    assert Filter.parse(parsed.spec) == parsed
    for payload in samples:
        failed = [op for path, (op, x) in entries.items() if not holds(op, x, reach(payload, path))]
        assert parsed.matches(payload) == (not failed)
        indexed = bucket_for("e", parsed.shape, payload) in parsed.buckets("e")
        assert indexed == ("$eq" not in failed)
        in_memory = FilterSet([(parsed.text, "first"), ("[]", "any"), (parsed.text, "last")])
        assert in_memory.matching(payload) == (["any"] if failed else ["first", "any", "last"])


def test_there_is_one_bucket_for_each_distinct_combination():
    buckets = Filter.parse({"a": [1, "1", 2], "b": {3, 4, 5}, "c": {"$gt": 0}}).buckets("e")
    assert len(set(buckets)) == len(buckets) == 6
    assert all(re.fullmatch(name_prefix("e") + "[0-9a-f]{32}", bucket) for bucket in buckets)
    assert name_prefix("e") != name_prefix("f")


def test_stored_buckets_are_stable():
    assert Filter.parse({"id": 42, "to": ID, "state": "paid"}).buckets("e") == [
        "3f79bb7b435b05326dea390b2ea63b8270443692fb281943"
    ]


def test_a_payload_without_a_scalar_at_the_path_has_no_bucket():
    for payload in ({}, {"a": [1]}, {"a": {}}, None, "a"):
        assert bucket_for("e", '["a"]', payload) is None


def test_the_text_is_ascii_and_the_same_however_the_filter_was_written():
    one = Filter.parse({"z": ("é", "a"), "a": {"b": {"$eq": 1}}})
    assert one.text == Filter.parse({"a.b": [1], "z": ["a", "é"]}).text
    assert one.text.isascii()
    assert (one.spec, one.shape) == ({"a.b": 1, "z": ["a", "é"]}, '["a.b","z"]')


def test_mismatches_say_what_was_expected_and_found():
    parsed = Filter.parse({"a": [1, 2], "b": {"$gt": 5}, "c": 3})
    assert parsed.mismatches({"a": "x", "c": 3}) == [
        Mismatch("a", "one of [1, 2]", "x"),
        Mismatch("b", "a number above 5", missing=True),
    ]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (lambda payload: True, "must be a dict"),
        ({"a": {"$gtee": 1}}, "at 'a'. Did you mean '$gte'?"),
        ({"a": {"$in": [1]}}, "list means any of"),
        ({"$gt": 1}, "no field"),
        ({"a.$gt": 1}, "operator in its path"),
        ({"a..b": 1}, "empty part"),
        ({None: 1}, "not a field name"),
        ({"a": {"b": []}}, "'a.b' has an empty list"),
        ({"a": {}}, "empty dict"),
        ({"a": float("nan")}, "finite"),
        ({"a": [[1]]}, "flat list"),
        ({"a": object()}, "cannot be compared"),
        ({"a": {"$gt": "5"}}, "numbers only"),
        ({"a": {"$prefix": 5}}, "Give text"),
        ({"a": {"$exists": 1}}, "True or False"),
        ({"a.b": 1, "a": {"b": 2}}, "twice"),
    ],
)
def test_a_bad_filter_is_refused_with_the_fix(spec, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        Filter.parse(spec)


def test_combinations_stop_at_one_thousand():
    assert len(Filter.parse({key: list(range(10)) for key in "abc"}).buckets("e")) == 1000
    for spec in ({"a": list(range(1001))}, {f"k{n}": [0, 1] for n in range(200)}):
        with pytest.raises(LimitExceededError, match="1,000 combinations"):
            Filter.parse(spec)


def test_nesting_stops_at_one_hundred():
    deep = functools.reduce(lambda inner, _: {"a": inner}, range(100), 1)
    assert delivered(deep, deep)
    with pytest.raises(LimitExceededError, match="100 deep"):
        Filter.parse({"a": deep})


@pytest.mark.parametrize("app", ["shop", {"kubernetes": {"version": 1}}])
def test_a_key_with_dots_is_found_beside_a_key_that_begins_like_it(app):
    wanted = Filter.parse({"labels": {"app.kubernetes.io/name": "web"}})
    assert wanted.matches({"labels": {"app": app, "app.kubernetes.io/name": "web"}})
    assert not wanted.matches({"labels": {"app": app, "app.kubernetes.io/name": "db"}})
