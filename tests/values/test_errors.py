"""What steps raise: a task catches it and reads it as in plain Python, or there is a warning."""

import asyncio
import contextlib
import json
import re
import smtplib
import sqlite3
import subprocess
import sys
import urllib.request
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import attrs
import httpx
import pydantic
import pytest
import requests
import sqlalchemy as sa
from botocore.exceptions import ClientError

from tests.values.table import SECRET, Row, check, see, throw
from tests.values.web import s3, url

pytestmark = pytest.mark.usefixtures("server")

CREDENTIALS = {"Authorization": f"Bearer {SECRET}", "Cookie": f"session={SECRET}"}


class DeclinedError(Exception):
    def __init__(self, *, detail):
        super().__init__("declined")
        self.detail = detail


class EmptyError(Exception):
    def __len__(self):
        return 0


@dataclass
class LimitError(Exception):
    limit: int


@attrs.frozen
class QuotaError(Exception):
    quota: int


class Gateway:
    """As the client of an SDK is."""

    def __init__(self):
        self.status_code, self.reason = 402, "Payment Required"
        self.api_key = self.login = SECRET


class Login(pydantic.BaseModel):
    phrase: pydantic.SecretStr
    attempts: int

    @pydantic.field_validator("attempts")
    @classmethod
    def few(cls, attempts):
        raise ValueError("too {many}")


def wrapping(fn, *, hide=False):
    def wrapped():
        try:
            fn()
        except Exception as error:
            raise DeclinedError(detail=1) from (None if hide else error)

    return wrapped


def while_handling():
    try:
        {}["a"]
    except KeyError:
        int("x")


def chain(error):
    links = []
    while error is not None:
        links.append((repr(error), error.__cause__ is not None, error.__suppress_context__))
        error = error.__cause__ or error.__context__
    return links


def local_error():
    class LocalError(KeyError):
        def advice(self):
            return f"add {self.args[0]}"

    raise LocalError("a")


def error_class(status):
    class HttpError(Exception):
        code = status

    return HttpError


SIBLINGS = [error_class(status) for status in (404, 410, 500)]


def with_a_note():
    error = ValueError("bad")
    error.add_note("in line 3")
    raise error


async def task_group():
    async def fail():
        wrapping(while_handling)()

    async with asyncio.TaskGroup() as group:
        group.create_task(fail())


def insert_twice(**options):
    with sa.create_engine("sqlite://", poolclass=sa.NullPool, **options).connect() as connection:
        connection.execute(sa.text("CREATE TABLE t (name UNIQUE)"))
        name = SECRET if options else "Ada"
        connection.execute(sa.text("INSERT INTO t VALUES (:name)"), [{"name": name}] * 2)


def bad_sql():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("nonsense")


def by_httpx(address, **options):
    # Loading the certificates would take most of each test's time, and there is no TLS here.
    httpx.get(address, headers=CREDENTIALS, verify=False, **options).raise_for_status()


def by_requests(address, **options):
    with requests.get(address, headers=CREDENTIALS, **options) as response:
        response.raise_for_status()


def httpx_stream():
    with httpx.stream("GET", url(), verify=False) as response:
        response.raise_for_status()


def head(error):
    response = error.response
    headers = [response.headers[name] for name in ("retry-after", "x-ratelimit-remaining-tokens")]
    return response.status_code, bool(response), headers, response.url, error.request.method


def whole(error):
    response = error.response
    return head(error), response.json(), response.text, response.elapsed.total_seconds() > 0


def get_object(on="live"):
    s3(url("", on)).get_object(Bucket="bucket", Key="key")


def declined(detail):
    return lambda: throw(DeclinedError(detail=detail))


STANDARD = {
    "OSError": Row(lambda: Path("/no/such").read_text(), lambda e: (e.errno, e.filename, str(e))),
    "KeyError": Row(lambda: {}[1, "a"], lambda e: (e.args, str(e))),
    "UnicodeError": Row(b"a\xff".decode, lambda e: (e.object, e.start, str(e))),
    "JSONDecodeError": Row(lambda: json.loads("[1,"), lambda e: (e.doc, e.pos, str(e))),
    "SyntaxError": Row(lambda: compile("a b", "f", "exec"), lambda e: (e.lineno, e.text, str(e))),
    "ImportError": Row(lambda: __import__("no_such_module"), lambda e: e.name),
    "StopIteration": Row(lambda: next(iter(()))),
    "re.error": Row(lambda: re.compile("("), lambda e: (e.pos, e.pattern)),
    "sqlite3": Row(bad_sql, lambda e: (vars(e), str(e))),
    "smtplib": Row(lambda: throw(smtplib.SMTPRecipientsRefused({"a": (550, b"no")})), vars),
    "subprocess": Row(lambda: subprocess.run(["false"], check=True, capture_output=True), vars),
    "decimal": Row(lambda: Decimal(1) / 0, str, "error.args[0][0]"),
    "keyword-only constructor": Row(declined({"a": (1, 2)}), vars),
    "falsy": Row(wrapping(lambda: throw(EmptyError())), chain),
    "dataclass": Row(lambda: throw(LimitError(3))),
    "attrs": Row(lambda: throw(QuotaError(3))),
    "local class": Row(local_error, lambda e: (isinstance(e, KeyError), e.advice(), repr(e))),
    "class from a factory": Row(
        lambda: throw(SIBLINGS[1]()), lambda e: (e.code, [isinstance(e, c) for c in SIBLINGS])
    ),
    "cause and context": Row(wrapping(while_handling), chain),
    "attributes of the cause": Row(
        wrapping(declined({"code": "expired", "tokens": 3})), lambda e: vars(e.__cause__)
    ),
    "from None": Row(
        wrapping(lambda: {}[SECRET], hide=True),
        lambda e: (e.__cause__, e.__suppress_context__, isinstance(e.__context__, KeyError)),
    ),
    "object as an attribute": Row(
        declined(Gateway()), lambda e: (e.detail.status_code, e.detail.reason), "error.detail"
    ),
    "object as an argument": Row(lambda: throw(ValueError(Path("/a"))), str, "error.args[0]"),
    "object in a dict": Row(declined({"a": Path("/a")}), vars, "error.detail['a']"),
    "objects in a set": Row(declined({Path("/a")}), lambda e: len(e.detail), "error.detail[0]"),
    "lossy data": Row(declined([defaultdict(lambda: 0)]), str, "error.detail[0]"),
}

LIBRARIES = {
    "pydantic": Row(lambda: Login(attempts=9), lambda e: (e.json(), str(e))),
    "SQLAlchemy": Row(insert_twice, lambda e: (e.orig, e.statement, e.params, e.__cause__, str(e))),
    "httpx": Row(lambda: by_httpx(url()), whole),
    "httpx, repeated headers": Row(
        lambda: by_httpx(url()),
        lambda e: (e.response.headers.get_list("link"), e.response.http_version),
    ),
    "httpx, compressed": Row(lambda: by_httpx(url("/zipped")), whole),
    "httpx, large": Row(lambda: by_httpx(url("/large")), head, "error.response"),
    "httpx, streamed": Row(httpx_stream, head, "error.response"),
    "httpx, refused": Row(lambda: by_httpx(url(on="refusing")), lambda e: (e.request, chain(e)[0])),
    "httpx, as a cause": Row(wrapping(lambda: by_httpx(url())), lambda e: whole(e.__cause__)),
    "requests": Row(lambda: by_requests(url()), whole),
    "requests, compressed": Row(lambda: by_requests(url("/zipped")), whole),
    "requests, large": Row(lambda: by_requests(url("/large")), head, "error.response"),
    "requests, streamed": Row(lambda: by_requests(url(), stream=True), head, "error.response"),
    "requests, refused": Row(
        lambda: by_requests(url(on="refusing")),
        lambda e: (e.response, e.request.url, type(e.args[0].reason).__name__),
        "error.args[0].reason.conn",
    ),
    "urllib": Row(
        lambda: urllib.request.urlopen(urllib.request.Request(url(), headers=CREDENTIALS)),
        lambda e: (e.code, e.reason, e.headers["retry-after"], e.headers.get_all("link")),
        "error.fp",
    ),
    "botocore, as a cause": Row(
        wrapping(get_object),
        lambda e: (isinstance(e.__cause__, ClientError), e.__cause__.response["Error"]),
    ),
    "botocore, refused": Row(lambda: get_object("refusing"), str, "error.kwargs['error'].conn"),
}

# The first release stored a cause only as the text that a traceback shows.
SECRETS = {
    "request's URL": Row(
        lambda: by_requests(url("/", "silent", f"me:{SECRET}@"), timeout=0.01),
        lambda e: e.request.method,
        "error.args[0].pool",
    ),
    "cause's URL": Row(
        wrapping(lambda: by_httpx(url(f"/?api_key={SECRET}", "refusing", f"me:{SECRET}@"))),
        lambda e: e.__cause__.request.url.host,
    ),
    "cause's query": Row(
        wrapping(lambda: by_requests(url(f"/?key={SECRET}", "silent"), timeout=0.01)),
        lambda e: e.__cause__.request.method,
    ),
    "hidden URL": Row(wrapping(lambda: by_httpx(url(user=f"me:{SECRET}@")), hide=True)),
    "cause's database URL": Row(
        wrapping(declined(sa.make_url(f"postgresql://me:{SECRET}@db/shop"))),
        lambda e: e.__cause__.detail.database,
    ),
    "cause's headers": Row(
        wrapping(declined([CREDENTIALS, list(CREDENTIALS.items()), httpx.Headers(CREDENTIALS)]))
    ),
    "cause's document": Row(
        wrapping(lambda: json.loads(f'["{SECRET}"')), lambda e: e.__cause__.pos
    ),
    "cause's input": Row(
        wrapping(lambda: Login(a="a" * 99, phrase=SECRET, z="z" * 99)),
        lambda e: [(line["loc"], line["msg"]) for line in e.__cause__.errors()],
    ),
    "cause's hidden parameters": Row(
        wrapping(lambda: insert_twice(hide_parameters=True)), lambda e: e.__cause__.orig
    ),
}

NEWER = {
    "note": Row(with_a_note, lambda e: e.__notes__),
    "task group": Row(
        lambda: asyncio.run(task_group()),
        lambda e: [chain(each) for each in e.subgroup(DeclinedError).exceptions],
    ),
}

ROWS = STANDARD | LIBRARIES | SECRETS
needs_311 = pytest.mark.skipif(sys.version_info < (3, 11), reason="new in Python 3.11")


@pytest.mark.parametrize(
    "row",
    [*ROWS.values(), *(pytest.param(row, marks=needs_311) for row in NEWER.values())],
    ids=[*ROWS, *NEWER],
)
def test_an_error(rig, row):
    seen = see(rig, row)
    assert seen.plain.startswith("raised ")
    check(row, seen)
    assert SECRET not in seen.stored


def test_a_botocore_error_is_caught_by_its_own_class_and_no_sibling(rig):
    known = s3(url("")).exceptions
    classes = (known.NoSuchKey, ClientError, known.NoSuchBucket)
    row = Row(get_object, lambda e: ([isinstance(e, c) for c in classes], e.response["Error"]))
    check(row, see(rig, row))


def test_a_class_in_the_tasks_body_catches_however_many_passes_have_made_it(rig):
    made = []

    @rig.task
    def task(ctx):
        class LocalError(Exception):
            pass

        made.append(LocalError)
        with contextlib.suppress(LocalError):
            ctx.step("fail", throw, LocalError())
        for turn in range(40):
            ctx.sleep(f"nap-{turn}", "1m")

    result = rig.run(task)
    for _ in range(40):
        rig.advance("1m")
    assert (rig.get(result).status, len(made)) == ("completed", 41)


def test_autoretry_for_takes_a_base_of_a_botocore_error(rig):
    @rig.task(autoretry_for=(ClientError,), max_retries=1, default_retry_delay=60)
    def fetch(ctx):
        return ctx.step("get", lambda: rig.effect("get") or rig.ran["get"] > 1 or get_object())

    result = rig.run(fetch)
    rig.advance("1m")
    assert rig.get(result).result is True


@pytest.mark.parametrize("fetch", [by_httpx, by_requests])
def test_a_body_that_was_not_kept_is_not_taken_for_an_empty_one(rig, fetch):
    def read(error):
        try:
            return error.response.text[:1]
        except RuntimeError:
            return "unread"

    seen = see(rig, Row(lambda: fetch(url("/large")), read))
    assert [each.partition(": ")[2] for each in seen.passes] == ["'unread'"] * 2
