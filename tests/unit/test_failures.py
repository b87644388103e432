import builtins
import json
import sqlite3
import subprocess
import sys
import threading

import pydantic
import pytest
import sqlalchemy
from pydantic_core import PydanticCustomError

from celery_durable.core.policy import Policy
from celery_durable.core.values.boundary import Values
from celery_durable.core.values.failures.recording import encode_failure
from celery_durable.core.values.failures.restoring import decode_failure
from celery_durable.errors import StepError, WaitTimeoutError

VALUES = Values(Policy())
LIMIT = 100_000


class DeclinedError(Exception):
    __slots__ = ("code",)

    def __new__(cls, *, code, detail):
        return super().__new__(cls)

    def __init__(self, *, code, detail):
        super().__init__(f"declined: {code}")
        self.code = code
        self.detail = detail


class GatewayError(ValueError, OSError):
    pass


class Response:
    status = 502


class HttpError(Exception):
    def __init__(self, response):
        self.response = response

    def __str__(self):
        return f"status {self.response.status}"


class Order(pydantic.BaseModel):
    quantity: pydantic.PositiveInt
    sku: str
    card: str
    lines: list[int] = []

    @pydantic.field_validator("sku")
    @classmethod
    def known(cls, sku):
        raise ValueError("unknown sku")

    @pydantic.field_validator("card")
    @classmethod
    def valid(cls, card):
        raise PydanticCustomError("card", "bad card {card}", {"card": card})


def raised(fn):
    try:
        fn()
    except Exception as error:
        return error
    raise AssertionError("nothing was raised")


def replayed(error, limit=LIMIT):
    text = encode_failure(error, limit)
    assert len(text.encode()) <= limit
    assert "\0" not in text
    return decode_failure(text, "pay")


@pytest.mark.parametrize(
    ("error", "attributes"),
    [
        (ValueError(), ""),
        (ValueError("NUL \0, surrogate \ud800", 2), ""),
        (KeyError("sku"), ""),
        (KeyError(("a", 1)), ""),
        (OSError("plain"), "errno"),
        (GatewayError("down"), ""),
        (FileNotFoundError(2, "No such file", "a.txt"), "errno strerror filename filename2"),
        (raised(b"\xff".decode), "encoding object start end reason"),
        (raised(lambda: json.loads("{")), "msg doc pos lineno"),
        (raised(lambda: compile("1 +", "a.py", "eval")), "msg lineno filename"),
        (raised(lambda: Response().body), "name"),
        (subprocess.CalledProcessError(3, ["ls"], b"out"), "returncode cmd stdout stderr"),
        (DeclinedError(code=None, detail={"retry": (1, 2)}), "code detail"),
        (WaitTimeoutError("Timed out.", key="approve"), "key event"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_error_comes_back_as_itself(error, attributes):
    copy = replayed(error)
    assert (type(copy), copy.args, str(copy)) == (type(error), error.args, str(error))
    for name in attributes.split():
        assert getattr(copy, name) == getattr(error, name)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="groups came in Python 3.11")
def test_a_group_keeps_its_members():
    group = builtins.ExceptionGroup
    error = group("outer", [KeyError("a"), group("inner", [OSError(2, "gone")])])
    copy = replayed(error)
    assert (repr(copy), str(copy)) == (repr(error), str(error))
    assert copy.exceptions[1].exceptions[0].errno == 2


@pytest.mark.parametrize(
    "validate", [lambda data: Order(**json.loads(data)), Order.model_validate_json]
)
def test_a_pydantic_error_keeps_its_details(validate):
    error = raised(lambda: validate('{"quantity": 0, "sku": "a", "card": "b", "lines": 1}'))
    copy = replayed(error)
    assert (type(copy), str(copy), copy.json()) == (type(error), str(error), error.json())


def test_a_sqlalchemy_error_keeps_the_drivers_error():
    engine = sqlalchemy.create_engine("sqlite://")
    with engine.connect() as connection:
        error = raised(lambda: connection.exec_driver_sql("SELECT ? FROM nowhere", (1,)))
    engine.dispose()
    copy = replayed(error)
    assert (type(copy), str(copy), copy.params) == (type(error), str(error), (1,))
    assert type(copy.orig) is sqlite3.OperationalError


def test_a_psycopg_error_keeps_its_diagnostics():
    psycopg = pytest.importorskip("psycopg")
    info = {psycopg.pq.DiagnosticField.CONSTRAINT_NAME: b"one_refund"}
    copy = replayed(psycopg.errors.UniqueViolation("duplicate", info=info))
    assert (copy.sqlstate, copy.diag.constraint_name) == ("23505", "one_refund")


def test_a_psycopg2_error_keeps_its_code():
    error = pytest.importorskip("psycopg2.errors").UniqueViolation("duplicate")
    error.__setstate__({"pgcode": "23505", "pgerror": "ERROR: duplicate"})
    copy = replayed(error)
    assert (copy.pgcode, copy.pgerror) == ("23505", "ERROR: duplicate")


def test_only_the_unstorable_part_of_an_argument_is_replaced():
    error = ValueError({"id": 7, "lock": threading.Lock()})
    copy = replayed(error)
    assert (type(copy), str(copy), copy.args[0]["id"]) == (ValueError, str(error), 7)


def test_an_unstored_attribute_explains_itself_and_the_message_survives():
    copy = replayed(HttpError(Response()))
    assert isinstance(copy, HttpError)
    assert str(copy) == "status 502"
    with pytest.raises(AttributeError, match="inside the step"):
        _ = copy.response.json


def test_an_error_that_holds_itself_or_cannot_be_printed_is_recorded():
    error = HttpError(None)
    error.response = error
    assert type(replayed(error)) is HttpError


def test_a_class_that_is_made_at_run_time_is_caught_by_itself_its_bases_and_step_error():
    class LocalError(KeyError):
        def __init_subclass__(cls):
            raise AssertionError("A registry of subclasses would be changed.")

    copy = replayed(replayed(LocalError("no")))
    assert isinstance(copy, LocalError)
    assert isinstance(copy, StepError)
    assert (repr(copy), str(copy), copy.key) == ("LocalError('no')", "'no'", "pay")
    assert copy.error_type == f"{__name__}.{LocalError.__qualname__}"


def test_a_class_whose_module_is_not_loaded_keeps_its_bases():
    elsewhere = type("Gone", (ConnectionError,), {"__module__": "elsewhere"})
    text = encode_failure(elsewhere("down"), LIMIT).replace('"Gone"', '"Other"')
    copy = decode_failure(text)
    assert isinstance(copy, ConnectionError)
    assert (type(copy).__name__, str(copy)) == ("Other", "down")


@pytest.mark.parametrize("name", [("builtins", "SystemExit"), (__name__, "f.<locals>.Local")])
def test_the_first_releases_record_of_an_unfound_class_is_still_a_step_error(name):
    text = json.dumps({"module": name[0], "qualname": name[1], "message": "no"})
    assert type(decode_failure(text)) is StepError


def test_a_stored_name_builds_only_an_exception():
    record = {"module": "subprocess", "qualname": "Popen", "message": "ls", "bases": []}
    assert type(decode_failure(json.dumps(record))) is StepError


def test_a_message_just_below_the_limit_is_whole():
    message = "é" * (LIMIT // 2 - 200)
    assert replayed(ValueError(message)).args == (message,)


@pytest.mark.parametrize("limit", [300, 5_000, LIMIT])
def test_an_oversized_message_is_cut_and_the_class_is_kept(limit):
    copy = replayed(ValueError("start" + "\0" * LIMIT + "end"), limit)
    assert type(copy) is ValueError
    assert "[cut]" in str(copy)
    assert str(copy).startswith("s")


def test_an_oversized_attribute_does_not_cost_the_small_ones():
    copy = replayed(DeclinedError(code=51, detail="x" * 10 * LIMIT))
    assert (copy.code, str(copy), copy.detail[:3]) == (51, "declined: 51", "xxx")


def test_a_description_has_the_type_message_and_traceback():
    info = VALUES.describe_failure(encode_failure(raised(lambda: {}["sku"]), LIMIT))
    assert str(info) == "KeyError: 'sku'"
    assert "in <lambda>" in info.traceback
