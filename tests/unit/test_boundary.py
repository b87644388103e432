"""A value that no process could store is told from one that this process cannot read."""

import dataclasses
import sys

import pytest

from celery_durable.core.policy import Policy
from celery_durable.core.values.boundary import Values
from celery_durable.errors import LimitExceededError, SerializationError, UnreadableValueError

VALUES = Values(Policy(max_value_bytes=200))


@dataclasses.dataclass
class Cart:
    total: int


@pytest.mark.parametrize(
    ("value", "error"), [(object(), SerializationError), ("x" * 200, LimitExceededError)]
)
def test_an_invalid_value_is_refused_on_its_way_in(value, error):
    with pytest.raises(error, match="result") as raised:
        VALUES.dump(value, "result")
    assert not isinstance(raised.value, UnreadableValueError)


def test_a_value_whose_class_has_changed_is_unreadable_only_where_the_class_is_needed(monkeypatch):
    stored = VALUES.dump_arguments([Cart(5)], {})
    changed = dataclasses.make_dataclass("Cart", ["total", "currency"])
    monkeypatch.setattr(sys.modules[Cart.__module__], "Cart", changed)

    with pytest.raises(UnreadableValueError, match="lacks the field 'currency'"):
        VALUES.load(stored)
    assert VALUES.load(stored, plain=True)["args"] == [{"total": 5}]


@pytest.mark.parametrize("tagged", ['"from-a-newer-release"', '"kombu"'])
def test_a_type_that_this_process_lacks_is_unreadable(tagged):
    with pytest.raises(UnreadableValueError) as raised:
        VALUES.load(f'{{"__type__":{tagged},"__value__":["money",5]}}')
    assert isinstance(raised.value, SerializationError)
