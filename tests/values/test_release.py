"""What the first release stored. A task that is in flight must take the course that it took."""

import json
from datetime import date, timedelta
from pathlib import Path

import pydantic
import pytest

from celery_durable import StepError
from celery_durable.core.policy import Policy
from celery_durable.core.values.boundary import Values
from celery_durable.core.values.reading import Reading

VALUES = Values(Policy())
DAYS = [date(2027, 1, 1) + timedelta(days) for days in range(20)]


def tag(name, form):
    return {"__type__": name, "__value__": form}


def load(tree):
    return VALUES.load(json.dumps(tree), reading=Reading(own=True))


@pytest.mark.parametrize(
    ("stored", "members"),
    [
        ([str(day) for day in DAYS], [str(day) for day in DAYS]),
        ([tag("date", str(day)) for day in DAYS], DAYS),
        ([tag("tuple", [1, str(day)]) for day in DAYS], [(1, str(day)) for day in DAYS]),
    ],
    ids=["text", "dates", "tuples"],
)
@pytest.mark.parametrize("seed", ["random", "7"])
def test_a_set_is_steadied_unless_it_had_one_order_already(monkeypatch, seed, stored, members):
    monkeypatch.setenv("PYTHONHASHSEED", seed)
    assert list(load(tag("set", stored))) == list(members if seed == "random" else set(members))


def test_a_set_of_numbers_keeps_the_order_that_it_had():
    assert list(load(tag("set", [1, 8]))) == [8, 1]


class Shelf(pydantic.BaseModel):
    slots: dict[Path, set[int]]


def test_a_set_that_pydantic_dumped_keeps_the_order_that_it_had():
    fields = {"slots": tag("pydantic", {"a": [8, 1]})}
    shelf = load(tag("object", {"class": f"{__name__}:Shelf", "fields": fields}))
    assert list(shelf.slots[Path("a")]) == [8, 1]


def test_an_error_that_no_base_caught_is_still_not_caught_by_one():
    record = {"module": "botocore.errorfactory", "qualname": "NoSuchKey", "message": "gone"}
    error = VALUES.load_failure(json.dumps(record), "get", Reading(own=True))
    assert type(error) is StepError
