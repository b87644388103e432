"""A value that the server cannot take as it is gets stored, or is named. No step runs twice."""

import secrets
from types import SimpleNamespace

import pydantic
import pytest
import sqlalchemy as sa

from celery_durable import (
    EventValidationError,
    ReplayMismatchError,
    StoreUnavailableError,
    define_event,
    executions,
    send_event,
    using,
)
from celery_durable.backends.db import limits
from celery_durable.backends.events.log import store_event
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.runtime.compat.requests import Requeue
from tests.support import driver
from tests.support.rig import plain_message

TEXT = "é€😀\\€\0"
#: Under the packet's megabyte, until the driver escapes it.
QUOTES = "'" * 600_000


def throw(rig, name, message):
    rig.effect(name)
    raise ValueError(message)


@pytest.mark.parametrize(
    "where", ["LATIN1 psycopg", "LATIN1 psycopg2", "SQL_ASCII psycopg", "charset=latin1"]
)
def test_every_value_is_stored_whatever_the_encoding(in_encoding, new_database, admin_of, where):
    url = f"{new_database('mysql')}?{where}" if "=" in where else in_encoding(*where.split())
    rig = admin_of(url).rig()
    child = rig.task(lambda ctx, text: text)

    @rig.task
    def task(ctx, text):
        ctx.set_progress(text)
        seen = [ctx.step("step", rig.effect, "step", text), ctx.call("child", child.s(text))]
        seen += ctx.parallel({"side": lambda: rig.effect("side", text)}).values()
        seen.append(ctx.transaction("own", lambda _: rig.effect("own", text)))
        try:
            ctx.step("fails", throw, rig, "fails", text)
        except ValueError as error:
            seen.append(str(error))
        return [*seen, ctx.wait_for_event("wait", "go", filter={"text": text}).payload["text"]]

    result = rig.run(task, TEXT)
    assert rig.get(result).progress == TEXT
    send_event("go", {"text": TEXT})
    rig.drain()

    assert rig.get(result).result == [TEXT] * 6
    assert rig.ran == dict.fromkeys(("step", "side", "own", "fails"), 1)


@pytest.mark.parametrize(("encoding", "key"), [("LATIN1", "pay-€"), ("SQL_ASCII", "é" * 200)])
def test_a_key_that_cannot_be_stored_is_named_before_its_step_runs(
    in_encoding, admin_of, encoding, key
):
    rig = admin_of(in_encoding(encoding)).rig()

    @rig.task
    def task(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("é", rig.effect, "first")
        ctx.step(key, rig.effect, "second")

    assert encoding in rig.get(rig.run(task)).error.message
    assert rig.ran == {"first": 1}
    with pytest.raises(StoreUnavailableError, match=encoding) as raised:
        task.apply_async(task_id=key)
    assert "unavailable" not in str(raised.value)


def test_a_callers_narrow_connection_carries_any_payload(new_database, admin_of):
    admin = admin_of(new_database("postgresql"))
    rig = admin.rig()
    result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("wait", "go").payload))
    engine = sa.create_engine(f"{admin.url}?client_encoding=latin1", poolclass=sa.NullPool)
    with engine.begin() as connection, using(connection):
        with pytest.raises(StoreUnavailableError, match="client encoding"):
            send_event.delay("€")
        send_event.delay("go", TEXT)
    rig.drain()
    assert rig.get(result).result == TEXT


@pytest.mark.parametrize("dialect", ["postgresql", "mysql"])
def test_a_callers_driver_need_not_tell_its_encoding(dialect):
    """As asyncpg, pg8000 and MySQL Connector do not."""
    connection = SimpleNamespace(
        dialect=SimpleNamespace(name=dialect),
        connection=SimpleNamespace(driver_connection=object()),
    )
    assert limits.fit(connection, [{"payload": "€"}], "") == [{"payload": "€"}]


class Picky(pydantic.BaseModel):
    name: str

    @pydantic.field_validator("name")
    @classmethod
    def refuse(cls, name):
        raise ValueError(f"no such name as {name}")


def test_a_nul_in_a_rejection_does_not_stop_the_dispatcher(new_database, admin_of):
    store = admin_of(new_database("postgresql")).rig().store
    unchecked = driver.envelope(define_event("picky.named", Picky).name, {"name": "a\0b"})
    with pytest.raises(EventValidationError, match="no such name"):
        dispatch_event(store, store_event(store, unchecked._replace(checked=False)).seq)


def test_a_result_too_large_for_the_packet_is_named_and_kept_for_the_retry(small_packets):
    rig = small_packets.rig()

    @rig.task
    def task(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("pay", rig.effect, "pay")
        return len(ctx.step("large", rig.effect, "large", QUOTES))

    result = rig.run(task)
    rig.advance("1h")
    with pytest.raises(ReplayMismatchError, match=r"max_allowed_packet.*'large' has run.*is kept"):
        result.get(timeout=5)

    small_packets(f"SET GLOBAL max_allowed_packet = {2**24}")
    rig.store.close()
    executions.retry(result.id)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == (len(QUOTES), {"pay": 1, "large": 1})


@pytest.mark.parametrize("where", ["step", "transaction", "task", "event", "child"])
def test_whatever_is_too_large_stops_it_once_with_no_undo(small_packets, where):
    rig, noise = small_packets.rig(), secrets.token_urlsafe(1_200_000)
    other = rig.task(lambda ctx, text: None)

    @rig.task
    def task(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("pay", rig.effect, "pay")
        return {
            "step": lambda: ctx.step("large", rig.effect, "large", noise),
            "transaction": lambda: ctx.transaction("large", lambda _: rig.effect("large", noise)),
            "task": lambda: rig.effect("large", noise),
            "event": lambda: ctx.send_event("large", "go", rig.effect("large", noise)),
            "child": lambda: ctx.start("large", other.s(rig.effect("large", noise))),
        }[where]()

    result = rig.run(task)
    rig.advance("1h")
    assert "max_allowed_packet" in rig.get(result).error.message
    assert (rig.get(result).status, rig.ran) == ("failed", {"pay": 1, "large": 1})


def test_a_failure_or_progress_too_large_for_the_packet_changes_no_outcome(small_packets):
    rig = small_packets.rig()

    @rig.task
    def child(ctx, message):
        ctx.options(undo=lambda _: rig.effect("undo")).step("pay", rig.effect, "pay")
        ctx.step("show", lambda: ctx.set_progress(QUOTES))
        if message is None:
            ctx.step("fails", throw, rig, "fails", QUOTES)
        raise ValueError(message * 100_000 if message == '"' else QUOTES)

    @rig.task
    def parent(ctx, message):
        with pytest.raises(ValueError, match=r"\W{100}"):
            ctx.call("child", child.s(message))

    # The last fits, but not once it is escaped again for the parent.
    results = [rig.run(parent, message) for message in (None, "'", '"')]
    assert [rig.get(result).status for result in results] == ["completed"] * 3
    assert rig.ran == {"pay": 3, "fails": 1, "undo": 3}


@pytest.mark.filterwarnings("ignore:Exception raised outside body")
def test_a_link_that_cannot_be_started_does_not_fire_the_others_again(small_packets):
    rig = small_packets.rig()

    @rig.app.task(shared=False)
    def plain():
        rig.effect("linked")

    doubles = rig.task(lambda ctx, first, second: None).s("x" * 600_000)
    rig.task(lambda ctx: "x" * 600_000).apply_async(link=[plain.si(), doubles])
    for _ in range(3):
        rig.advance("1m")
    assert rig.ran == {"linked": 1}


def test_a_sender_is_told_the_cause_and_keeps_its_transaction(small_packets):
    rig = small_packets.rig()
    task = rig.task(lambda ctx, text: rig.effect(text), name="echo")
    engine = sa.create_engine(small_packets.url, poolclass=sa.NullPool)
    with engine.begin() as connection, using(connection):
        task.delay("small")
        for send in (lambda: task.delay(QUOTES), lambda: send_event.delay("go", QUOTES)):
            with pytest.raises(
                StoreUnavailableError, match="Raise the server's max_allowed_packet"
            ):
                send()
    rig.drain()
    assert rig.ran == {"small": 1}

    traced = rig.deliver(plain_message("echo", QUOTES))
    assert not isinstance(traced.info.retval, Requeue)  # It would come again for ever.


@pytest.mark.parametrize("size", [2**20, 2**25], ids=["answered", "cut off"])
def test_a_transactions_own_statement_that_is_too_large_is_no_outage(small_packets, size):
    rig = small_packets.rig()

    def select(connection):
        connection.execute(sa.select(sa.func.length(rig.effect("large", "x" * size))))

    result = rig.run(rig.task(lambda ctx: ctx.transaction("large", select)))
    assert rig.ran == {"large": 1}
    assert "max_allowed_packet" in rig.get(result).error.message
