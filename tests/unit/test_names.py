import enum
from decimal import Decimal
from uuid import UUID

import pytest

from celery_durable.core.names import brief, check_name, did_you_mean
from celery_durable.errors import LimitExceededError, UsageError


class Topic(str, enum.Enum):
    PAID = "order.paid"


class Shouting(str):
    def __str__(self):
        return self.upper()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (" padded\n", " padded\n"),
        ("💶" * 255, "💶" * 255),
        (Topic.PAID, "order.paid"),
        (Shouting("quiet"), "quiet"),
        (0, "0"),
        (Decimal("42"), "42"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
)
def test_a_name_becomes_plain_text(value, text):
    name = check_name(value, "key")
    assert (name, type(name)) == (text, str)


def test_a_lazy_string_is_a_name():
    functional = pytest.importorskip("django.utils.functional")
    assert check_name(functional.lazystr("paid"), "key") == "paid"


@pytest.mark.parametrize(
    "value", ["", None, True, 1.5, b"a", ["a"], "a\0b", "a\ud800", Decimal("NaN")], ids=ascii
)
def test_a_bad_name_is_refused_with_its_role(value):
    with pytest.raises(UsageError, match="event name"):
        check_name(value, "event name")


@pytest.mark.parametrize("value", ["x" * 256, 10**255, 10**5000], ids=["text", "int", "huge"])
def test_a_long_name_is_refused_in_a_short_message(value):
    with pytest.raises(LimitExceededError) as caught:
        check_name(value, "key")
    assert caught.value.limit == 255
    assert len(str(caught.value)) < 200


def test_only_a_close_word_is_suggested():
    assert did_you_mean("ORDER.PAYD", ["order.paid", "user.left"]) == " Did you mean 'order.paid'?"
    assert did_you_mean("zzz", ["order.paid"]) == ""


@pytest.mark.parametrize(
    "value", ["a\n", 1.5, None, {"a": [1, (2,)], "b": {3}}, set(), b"x", KeyError("a", 1)]
)
def test_a_small_value_is_shown_as_its_repr(value):
    assert brief(value) == repr(value)


def test_huge_and_cyclic_values_are_cut():
    shared, cyclic = ["lol"], []
    for _ in range(200):
        shared = [shared, shared]
    cyclic.append(cyclic)
    for value in (shared, cyclic, "\x1b" * 10**6):
        assert len(brief(value, 30)) == 30
        assert brief(value).isprintable()


def test_an_unknown_object_is_shown_by_its_type_alone():
    class Client:
        def __repr__(self):
            return "Client(password='secret')"

    assert brief([Client()]) == "[<Client>]"
