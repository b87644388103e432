import collections
import dataclasses
import enum
import functools
import gc
import json
import sys
import threading
import tracemalloc
import types
import weakref
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from uuid import UUID

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kombu.utils import json as kombu_json

from celery_durable.core.policy import Policy
from celery_durable.core.values.annotations import ReturnOf, return_annotation
from celery_durable.core.values.boundary import Values
from celery_durable.core.values.codec import decode, encode, fingerprint
from celery_durable.errors import LimitExceededError, SerializationError

VALUES = Values(Policy())
T = TypeVar("T")
quick = settings(derandomize=True, deadline=None, database=None)


class Colour(enum.Enum):
    RED = "red"


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: int
    y: int = 0


@dataclasses.dataclass(frozen=True, slots=True)
class Line:
    sku: str
    price: Decimal = Decimal(1)


@dataclasses.dataclass
class Doubled:
    amount: int

    def __post_init__(self):
        self.amount *= 2
        self.label = f"{self.amount} cents"
        self.lock = threading.Lock()


class Charge(pydantic.BaseModel, extra="allow"):
    cents: Annotated[int, pydantic.AfterValidator(lambda n: n * 2), pydantic.Field(alias="Cents")]
    note: str = ""
    _seen: int = 0

    def model_post_init(self, context):
        self._seen += 1


class Page(pydantic.BaseModel, Generic[T]):
    items: list[T]


class Ids(pydantic.RootModel[list[int]]):
    pass


class Server(pydantic.BaseModel):
    url: pydantic.HttpUrl
    hosts: list[IPv4Address]
    home: Path | None


class Login(pydantic.BaseModel):
    password: pydantic.SecretStr


@pydantic.dataclasses.dataclass
class Fee:
    cents: Annotated[int, pydantic.AfterValidator(lambda n: n * 2)]
    tags: list[str] = pydantic.Field(default_factory=list)


zones = st.none() | st.integers(-720, 720).map(lambda n: timezone(timedelta(minutes=n)))
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(),
    st.sampled_from(["__type__", "__value__", "\0", "\ud800", Colour.RED, Point(1), Line("a")]),
    st.binary(),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.uuids(),
    st.datetimes(timezones=zones),
    st.dates(),
    st.times(timezones=zones),
    st.timedeltas(),
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.sets(scalars),
        st.frozensets(scalars),
        st.dictionaries(scalars | st.tuples(scalars) | st.frozensets(scalars), inner),
        st.fixed_dictionaries({"__type__": inner, "__value__": inner}),
    ),
    max_leaves=8,
)


def stored(name, **fields):
    """The text that an earlier deploy wrote for an object of the class `name`."""
    return json.dumps({"__type__": "object", "__value__": {"class": name, "fields": fields}})


def nested(depth, wrap):
    return functools.reduce(lambda inner, _: wrap(inner), range(depth), "core")


@quick
@given(values)
def test_values_round_trip(value):
    text = encode(value)
    assert decode(text) == value
    assert isinstance(decode(text), type(value))
    assert encode(decode(text)) == text


@quick
@given(values)
def test_the_limit_is_exact_in_utf8_bytes(value):
    text = encode(value, notes=False)
    size = len(text.encode())
    assert encode(value, limit=size) == text
    with pytest.raises(LimitExceededError, match="durable_max_value_bytes"):
        encode(value, limit=size - 1)


@quick
@given(values)
def test_kombu_can_carry_any_value_made_for_celery(value):
    result = VALUES.load_for_celery(encode(value))
    assert kombu_json.loads(kombu_json.dumps(result)) == result


def test_the_stored_format_is_stable():
    value = {"é": [Decimal("1.50"), b"\xff", {10, 9}, {1: timedelta(1)}]}
    assert encode(value) == (
        '{"é":[{"__type__":"decimal","__value__":"1.50"},{"__type__":"bytes","__value__":"/w=="},'
        '{"__type__":"set","__value__":[9,10]},'
        '{"__type__":"dict","__value__":[[1,{"__type__":"timedelta","__value__":[1,0,0]}]]}]}'
    )


@pytest.mark.parametrize(
    "value",
    [
        Access.READ | Access.WRITE,
        Charge(Cents=2, coupon=Line("a")),
        Page[Line](items=[Line("a")]),
        Ids([1, 2]),
        Fee(2),
        Server(url="https://example.com/a", hosts=["192.0.2.1"], home="/srv"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_objects_come_back_equal_without_a_hint(value):
    text = encode(value)
    assert decode(encode(value, limit=len(text))) == value


def test_a_model_is_not_validated_again():
    charge = decode(encode(Charge(Cents=2, coupon="x")))
    assert (charge.cents, charge._seen) == (4, 1)
    assert charge.model_dump(exclude_unset=True) == {"cents": 4, "coupon": "x"}


def test_post_init_is_not_run_again_but_its_data_is_kept():
    assert vars(decode(encode(Doubled(2)))) == {"amount": 4, "label": "4 cents"}


def test_a_field_that_pydantic_cannot_bring_back_is_refused():
    with pytest.raises(SerializationError) as caught:
        encode([Login(password="hunter2")], what="result")
    assert caught.value.path == "result[0].password"
    assert "hunter2" not in str(caught.value)


def test_plain_decoding_leaves_only_data():
    value = [Line("a"), Colour.RED, Point(1), {2}, Ids([3]), {(4, 5): 6}, Charge(Cents=1, x=2)]
    assert decode(encode(value), plain=True) == [
        {"sku": "a", "price": Decimal(1)},
        "red",
        [1, 0],
        [2],
        [3],
        {(4, 5): 6},
        {"cents": 2, "note": "", "x": 2},
    ]


def test_a_local_class_needs_an_annotation():
    @dataclasses.dataclass
    class Inner:
        n: int

    @dataclasses.dataclass
    class Outer:
        inner: "Inner"

    def step() -> "dict[str, list[Outer | None]]":
        return {"a": [Outer(Inner(1))]}

    with pytest.raises(SerializationError, match="return type"):
        encode(step())
    assert decode(encode(step(), annotation=ReturnOf(step)), annotation=ReturnOf(step)) == step()


def test_local_classes_that_celery_accepts_become_their_base_type():
    size = enum.IntEnum("Size", "SMALL")
    row = collections.namedtuple("Row", "id")
    value = [size.SMALL, row(7), type("Options", (dict,), {})(a=1), type("Name", (str,), {})("x")]
    result = decode(encode(value))
    assert result == [1, (7,), {"a": 1}, "x"]
    assert [type(item).__name__ for item in result] == ["int", "Row", "dict", "str"]


def test_a_moved_class_is_found_in_the_hint():
    assert decode(stored("gone:Line", sku="a"), annotation=Line | Point) == Line("a")


def test_a_renamed_class_is_the_one_at_its_place_in_the_hint():
    text = f'{{"a":[{stored("gone:Item", sku="a")}]}}'
    assert decode(text, annotation=dict[str, list[Line | None]]) == {"a": [Line("a")]}


@pytest.mark.parametrize("annotation", [None, Any, Line | Point, Point])
def test_a_renamed_class_with_no_clear_heir_is_a_dict(annotation):
    assert decode(stored("gone:Item", sku="a"), annotation=annotation) == {"sku": "a"}


def test_new_fields_get_defaults_and_removed_ones_are_dropped():
    assert decode(stored(f"{__name__}:Point", x=1, z=3)) == Point(1, 0)
    assert decode(stored(f"{__name__}:Fee", cents=2)) == Fee(1)
    charge = decode(stored(f"{__name__}:Charge", cents=2))
    assert (charge.model_dump(), charge._seen) == ({"cents": 2, "note": ""}, 0)


def test_a_new_required_field_is_named():
    with pytest.raises(SerializationError, match=r"'sku'.*default"):
        decode(stored(f"{__name__}:Line"))


def test_a_stored_name_never_imports_or_builds_an_ordinary_class(tmp_path, monkeypatch):
    (tmp_path / "not_loaded.py").write_text("class Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)
    lazy = types.ModuleType("lazy")
    lazy.__getattr__ = lambda name: Line
    monkeypatch.setitem(sys.modules, "lazy", lazy)
    for name in ("not_loaded:Thing", "lazy:Thing", "fractions:Fraction"):
        assert decode(stored(name, sku="a")) == {"sku": "a"}
    assert "not_loaded" not in sys.modules


def test_the_return_annotation_is_found_through_wrappers():
    class Shop:
        def line(self, sku: "OnlyForTypeCheckers") -> "Line": ...  # noqa: F821

        __call__ = line

    wrapped = functools.wraps(Shop.line)(lambda: None)
    for fn in (Shop().line, Shop(), functools.partial(wrapped, 1), Line):
        assert return_annotation(fn) is Line
    assert return_annotation(lambda: 1) is None
    assert return_annotation(len) is None


def test_the_return_annotation_keeps_no_closure_alive():
    def step() -> Line: ...

    assert return_annotation(step) is Line
    reference = weakref.ref(step)
    del step
    gc.collect()
    assert reference() is None


def test_json_methods_and_types_registered_with_kombu_are_used(monkeypatch):
    class Money:
        def __json__(self):
            return {"cents": 5}

    monkeypatch.setattr(kombu_json, "_encoders", dict(kombu_json._encoders))
    with monkeypatch.context() as patch:
        patch.setattr(kombu_json, "_decoders", dict(kombu_json._decoders))
        kombu_json.register_type(Fraction, "fraction", str, Fraction)
        text = encode([Money(), Fraction(1, 3)])
        assert decode(text) == [{"cents": 5}, Fraction(1, 3)]
        known = fingerprint(text)
    assert fingerprint(text) == known
    assert decode(text, plain=True) == [{"cents": 5}, "1/3"]
    with pytest.raises(SerializationError, match="register_type"):
        decode(text)


def test_django_form_data_and_lazy_strings_become_plain():
    structures = pytest.importorskip("django.utils.datastructures")
    lazy = pytest.importorskip("django.utils.functional").lazystr("hi")
    form = structures.MultiValueDict({"one": [lazy], "many": ["a", "b"]})
    assert decode(encode(form)) == {"one": "hi", "many": ["a", "b"]}


def test_django_form_data_is_no_loss_to_warn_of(caplog):
    form = pytest.importorskip("django.utils.datastructures").MultiValueDict({"ok": ["on"]})
    assert Values(Policy()).dump(form, "payload") == '{"ok":"on"}'
    Values(Policy()).dump_arguments([form], {})
    assert not caplog.records


def test_django_models_and_querysets_are_refused_untouched():
    models = pytest.importorskip("django.db.models")
    # Left uninitialised, so that any attempt to evaluate them would raise another error.
    for value in (object.__new__(models.Model), object.__new__(models.QuerySet)):
        with pytest.raises(SerializationError, match="pass its primary key"):
            encode(value)


@pytest.mark.parametrize(
    "bad",
    [float("nan"), float("-inf"), Decimal("NaN"), object(), 10**4300, Line],
    ids=["nan", "inf", "decimal", "object", "huge", "class"],
)
def test_a_refusal_gives_the_path(bad):
    with pytest.raises(SerializationError) as caught:
        encode({"a": [0, 1, bad]}, what="result")
    assert caught.value.path == "result['a'][2]"


def test_a_cycle_is_refused():
    value = {"a": []}
    value["a"].append(value)
    with pytest.raises(SerializationError, match="contains itself"):
        encode(value)


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: {1: x}, lambda x: (x,), Line])
def test_nesting_stops_at_one_hundred(wrap):
    assert decode(encode(nested(100, wrap))) == nested(100, wrap)
    with pytest.raises(LimitExceededError, match="100 deep"):
        encode(nested(101, wrap))


def test_a_shared_part_counts_at_its_deepest_place():
    shared = nested(100 - 1, lambda x: [x, "padding"])
    with pytest.raises(LimitExceededError, match="100 deep"):
        encode([shared, [shared]])


def test_a_value_that_would_explode_is_refused_in_little_memory():
    explosive = [["x" * 100_000] * 100_000, nested(90, lambda x: [x, x])]
    tracemalloc.start()
    try:
        for value in explosive:
            with pytest.raises(LimitExceededError):
                encode(value, limit=4 * 2**20)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_equal_values_share_a_fingerprint():
    noon = datetime(2030, 1, 1, 12, tzinfo=timezone.utc)
    one = {"a": (1, Line("x")), "b": {1: noon, "k": Decimal("2.50")}}
    other = {
        "b": {"k": 2.5, 1: noon.astimezone(timezone(timedelta(hours=1)))},
        "a": [1.0, {"price": 1, "sku": "x"}],
    }
    assert fingerprint(encode(one)) == fingerprint(encode(other))
    assert len(fingerprint(encode(one))) == 64


def test_different_values_have_different_fingerprints():
    different = [1, "1", True, None, 10, -1, [1], [1, 2], [2, 1], {1: 1}, {"1": 1}, b"1"]
    different += [10**40, 10**40 + 1, UUID(int=1), str(UUID(int=1)), "\ud800"]
    assert len({fingerprint(encode(value)) for value in different}) == len(different)
