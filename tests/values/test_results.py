"""What steps return: it behaves as in plain Python, or there is a warning, or it is refused."""

import contextlib
import enum
import http
import ipaddress
import re
import sqlite3
import threading
import time
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from datetime import time as clock
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import httpx
import pydantic
import pytest
import requests
import sqlalchemy as sa
from sqlalchemy import orm

from tests.values.table import SECRET, Row, check, see

T = TypeVar("T")
BERLIN = ZoneInfo("Europe/Berlin")
EVE_OF_SUMMER = datetime(2027, 3, 27, 9, tzinfo=BERLIN)
PLAIN_DATA = "Use plain data"


class Access(enum.Flag):
    READ, WRITE = 1, 2


class Point(NamedTuple):
    x: int
    y: Any


@dataclass(frozen=True)
class Box:
    item: Any


class Labelled(Box):
    __slots__ = ("label",)

    def __init__(self, item, label):
        super().__init__(item)
        object.__setattr__(self, "label", label)


@dataclass
class Upload:
    path: Path


@dataclass
class Guarded:
    count: int

    def __post_init__(self):
        self.lock = threading.Lock()


@attrs.define
class Order:
    lines: list
    cents: int = attrs.field(converter=lambda euros: euros * 100)


@attrs.frozen(cache_hash=True)
class Sku:
    code: str


class Page(pydantic.BaseModel, Generic[T]):
    items: list[T]


class Site(pydantic.BaseModel):
    url: pydantic.HttpUrl
    address: ipaddress.IPv4Address
    hits: defaultdict[str, list[int]]
    since: datetime


class Backup(pydantic.BaseModel):
    last: tuple[Path, datetime]


class Login(pydantic.BaseModel):
    password: pydantic.SecretStr


class Dotted(dict):
    __getattr__ = dict.__getitem__


class Paged(list):
    def __init__(self, items, total):
        super().__init__(items)
        self.total = total


class OrderId(str):
    def number(self):
        return int(self[2:])


class Seasonal(tzinfo):
    def utcoffset(self, when):
        return when and timedelta(hours=2 if when.month > 3 else 1)


class Base(orm.DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customer"
    id = orm.mapped_column(sa.Integer, primary_key=True)


def selected():
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as connection:
        return connection.execute(sa.text("SELECT 1 AS id, 'Ada' AS name")).freeze()()


def sqlite_row():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute("SELECT 1").fetchone()


def next_day(when):
    return (when + timedelta(days=1)).isoformat(), when.tzname(), when.timestamp()


def site():
    return Site(url="https://a.test/b", address="10.0.0.1", hits={"a": [1]}, since=EVE_OF_SUMMER)


KEPT = {
    "defaultdict": Row(lambda: defaultdict(list, a=[1]), lambda d: (d["b"].append(2), d)),
    "defaultdict of sets": Row(lambda: defaultdict(set), lambda d: (d["a"].add(1), dict(d))),
    "defaultdict of counters": Row(lambda: defaultdict(Counter), lambda d: d["a"]["b"]),
    "Counter": Row(lambda: Counter("abb"), lambda c: (c.most_common(1), c["z"], c + c)),
    "OrderedDict": Row(lambda: OrderedDict(b=1, a=2), lambda d: (d.popitem(last=False), d)),
    "deque": Row(lambda: deque([1, 2], maxlen=2), lambda q: (q.append(3), q)),
    "read-only mapping": Row(lambda: MappingProxyType({"a": 1})),
    "bytearray": Row(lambda: bytearray(b"a"), lambda b: (b.extend(b"b"), b)),
    "set": Row(lambda: {"a", "b"}, lambda s: (sorted(s - {"a"}), s == {"a", "b"}, s.add(1))),
    "frozenset as a key": Row(lambda: {frozenset("ab"): 1}, lambda d: d[frozenset("ab")]),
    "keys that are not text": Row(lambda: {1: 1, None: 2, (1, "a"): 3, Box(1): 4, Access.READ: 5}),
    "numbers": Row(lambda: [Decimal("1.10"), -0.0, 2**80, 1.0, True, UUID(int=1)]),
    "flags and statuses": Row(lambda: [Access(3), Access(0), re.I | re.M, http.HTTPStatus.OK]),
    "named tuple": Row(lambda: Point(1, Counter("a")), lambda p: p._replace(x=2)),
    "split URL": Row(lambda: urlsplit("https://a.test:1/b"), lambda u: (u.port, u.geturl())),
    "subclass of dict": Row(lambda: Dotted(a=1), lambda d: d.a),
    "subclass of str": Row(lambda: {OrderId("o-7"): 1}, lambda d: [key.number() for key in d]),
    "zone": Row(lambda: EVE_OF_SUMMER, next_day),
    "repeated hour": Row(lambda: datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=BERLIN), next_day),
    "skipped hour": Row(lambda: datetime(2027, 3, 28, 2, 30, tzinfo=BERLIN), next_day),
    "named offset": Row(lambda: EVE_OF_SUMMER.astimezone(timezone(timedelta(hours=1), "CET"))),
    "calendar": Row(lambda: [date(2027, 1, 1), clock(9, tzinfo=BERLIN), timedelta(-1, 2, 3)]),
    "dataclass": Row(lambda: Box(deque([EVE_OF_SUMMER]))),
    "dataclass with a path": Row(lambda: Upload(Path("/a/b")), lambda u: u.path.name),
    "slot beside the fields": Row(lambda: Labelled(1, "fragile"), lambda box: box.label),
    "attrs": Row(lambda: Order([Sku("a")], 2)),
    "attrs with a cached hash": Row(lambda: {Sku("a")}, lambda s: Sku("a") in s),
    "model": Row(site, lambda s: (s.url.host, s.address, s.hits["b"], next_day(s.since))),
    "generic model": Row(lambda: Page[int](items=[1]), lambda page: page.model_dump_json()),
    "httpx status": Row(lambda: httpx.codes.NOT_FOUND, lambda code: code.phrase),
}

# Each probe is of what is left.
LOSSY = {
    "defaultdict of a lambda": Row(lambda: [defaultdict(lambda: 0, a=1)], len, "result[0]"),
    "many of one type": Row(lambda: [UserDict(a=1), UserDict()], repr, "result[0]"),
    "ChainMap": Row(lambda: {"a": ChainMap({1: 2})}, lambda d: d["a"][1], "result['a']"),
    "struct_time": Row(lambda: time.gmtime(0), tuple, "result"),
    "list with attributes": Row(lambda: Box(Paged([1], 9)), repr, "result.item"),
    "zone of another kind": Row(lambda: datetime(2027, 1, 1, tzinfo=Seasonal()), str, "result"),
    "lock beside the fields": Row(lambda: Guarded(1), repr, "result.lock"),
    "zone beside a path": Row(
        lambda: Backup(last=("/a", EVE_OF_SUMMER)), lambda b: str(b.last[1]), "result.last"
    ),
    "named tuple made on the spot": Row(
        lambda: [namedtuple("Row", "id name")(1, "Ada")], lambda r: (r, r[0].name), "result[0]"
    ),
    "SQLAlchemy mapping": Row(lambda: selected().mappings().one(), dict, "result"),
    "httpx headers": Row(lambda: httpx.Headers({"a": "b"}), dict, "result"),
    "requests headers": Row(lambda: requests.structures.CaseInsensitiveDict(A="b"), dict, "result"),
}

REFUSED = {
    name: Row(make, refused=(path, fix))
    for name, (make, path, fix) in {
        "path": (lambda: {"file": Path("/a")}, "result['file']", PLAIN_DATA),
        "path in an untyped field": (lambda: Box(Path("/a")), "result.item", PLAIN_DATA),
        "fraction": (lambda: [Fraction(1, 3)], "result[0]", PLAIN_DATA),
        "namespace": (SimpleNamespace, "result", PLAIN_DATA),
        "generator": (lambda: (n for n in [1]), "result", "list("),
        "keys of a dict": ({"a": 1}.keys, "result", "list("),
        "NaN": (lambda: Point(1, float("nan")), "result.y", "Use None or text"),
        "secret": (lambda: Login(password=SECRET), "result.password", "inside the step"),
        "sqlite3 row": (sqlite_row, "result", PLAIN_DATA),
        "SQLAlchemy rows": (lambda: selected().all(), "result[0]", PLAIN_DATA),
        "SQLAlchemy object": (lambda: [Customer(id=1)], "result[0]", "primary key"),
        "httpx response": (lambda: httpx.Response(200), "result", PLAIN_DATA),
        "requests response": (requests.Response, "result", PLAIN_DATA),
    }.items()
}

ROWS = KEPT | LOSSY | REFUSED


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_a_result(rig, row):
    seen = see(rig, row)
    check(row, seen)
    assert SECRET not in seen.stored


@pytest.mark.parametrize("row", KEPT.values(), ids=KEPT)
def test_an_argument_is_kept_like_a_result(rig, row):
    passes = []

    @rig.task
    def task(ctx, value):
        passes.append(repr(row.probe(value)))
        ctx.sleep("nap", "1h")

    rig.run(task, row.make())
    rig.advance("1h")
    assert passes == [repr(row.probe(row.make()))] * 2
