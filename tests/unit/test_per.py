import dataclasses
import enum
import inspect
import uuid

import pytest

from celery_durable import UsageError
from celery_durable.core.per import WHOLE, Per, Value, by_name
from celery_durable.core.policy import Policy
from celery_durable.core.values.boundary import Values

VALUES = Values(Policy(), keyed=str)
ID = uuid.UUID("6a0f3c1e-52b7-4d0a-9c44-0e8d1f7b2a95")


@dataclasses.dataclass
class Order:
    tenant: object


class Plan(enum.Enum):
    FREE = "free"


def task(tenant, order=None, plan=Plan.FREE, clock=object(), **more):  # noqa: B008
    pass


def value(per, *args, **kwargs):
    named = by_name(VALUES, inspect.signature(task), VALUES.dump_arguments(args, kwargs))
    return Per.parse(per, "It").value_in(named)


@pytest.mark.parametrize(("one", "other"), [(42, "42"), (42, 42.0), (ID, str(ID).upper())])
def test_values_compare_as_in_filters_however_they_are_given(one, other):
    ways = [
        value("tenant", one),
        value(" tenant ", tenant=other),
        value("order.tenant", 0, Order(other)),
        value(["order.tenant"], 0, {"tenant": one}),
        value("region", 0, region=other),
        Value.given(other, "It"),
    ]
    assert len({each.digest("name", VALUES) for each in ways}) == 1
    assert (
        value("tenant", 43).digest("name", VALUES)
        != ways[0].digest("name", VALUES)
        != ways[0].digest("other", VALUES)
    )


def test_defaults_count_and_several_paths_are_one_value():
    assert value(["tenant", "plan"], 7) == Value.given((7, Plan.FREE), "It")
    assert value(["tenant", "plan"], 7).shown == "7, free"
    assert value(None, 7) == WHOLE


def test_what_is_shown_is_short_and_printable():
    shown = value("tenant", "\x00" + "x" * 1000).shown
    assert shown.isprintable()
    assert len(shown) <= 255


@pytest.mark.parametrize("per", [5, [], ["a", 5], "", "a..b", "a, b", len, {"a"}])
def test_what_is_no_path_is_refused(per):
    with pytest.raises(UsageError, match=r"It has per=.*per=..?order\.tenant"):
        Per.parse(per, "It")


def test_a_path_must_begin_with_a_parameter():
    with pytest.raises(UsageError, match=r"no parameter 'tenent'\. Did you mean 'tenant'"):
        Per.parse("tenent.id", "It").check("task", inspect.signature(lambda tenant: None))


@pytest.mark.parametrize(
    ("per", "problem"), [("order.tenant", "missing"), ("tenant", "a dict"), ("clock", "a object")]
)
def test_a_path_must_end_at_a_scalar(per, problem):
    with pytest.raises(UsageError, match=problem):
        value(per, {"id": 1})


@pytest.mark.parametrize("given", [{"id": 1}, [], [[1]], object(), float("nan"), Order(1)])
def test_a_given_value_must_be_a_scalar_or_a_list_of_them(given):
    with pytest.raises(UsageError, match="Give text"):
        Value.given(given, "It")
