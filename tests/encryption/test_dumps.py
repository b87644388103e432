"""No value, and no hash from which one could be guessed, is in an encrypted store."""

import contextlib
import hashlib
import subprocess
import sys
import uuid
from collections import defaultdict

import pydantic
import pytest
import sqlalchemy as sa

from celery_durable import (
    Batch,
    Debounce,
    EventType,
    Limit,
    Unique,
    executions,
    send_event,
    using,
)
from celery_durable.backends import schema
from celery_durable.backends.db import limits, sealed
from celery_durable.backends.types import JSON
from celery_durable.backends.waits import dispatch, inbox, open_waits
from celery_durable.core.keyring import is_sealed
from tests.support.asks import NOT_YET, ask_now
from tests.support.encryption import OLD, dump, dump_of
from tests.support.rig import RiggedHarness, plain_message

MARK = "classified"
#: The columns of text that hold no value of a user's.
PLAIN = {
    "durable_store.pruned": "numbers and times",
    "durable_executions.blamed": "steps' keys",
    "durable_executions.unread": "steps' keys",
    "durable_executions.tokens": "steps' keys",
    "durable_executions.merge": "a rule, ids and a keyed hash",
    "durable_executions.merged": "ids",
    "durable_subscriptions.shape": "the names of a filter's fields",
    "durable_tickets.gates": "keyed hashes",
}


class Person(pydantic.BaseModel):
    user: str


class Card(pydantic.BaseModel):
    number: int
    holder: str = pydantic.Field(default_factory=lambda: f"{MARK}-default")


def use_every_feature(rig, engine, look):
    """`look(connection)` is called wherever the store holds rows that will not last."""
    app, secret = rig.app, f"{MARK}-é"
    exports = Limit("exports", concurrency=1, per="user")

    def fail(text):
        raise ValueError(text)

    @rig.task
    def child(ctx, text):
        ctx.sleep("nap", "1m")
        return fail(text) if text.endswith("!") else text

    @rig.task(bind=True, limit=exports, labels=["user"], max_retries=1)
    def order(self, ctx, user, card: Card):
        ctx.label(city=f"{user}-city")
        ctx.set_progress(user)
        ctx.emit({"from the body": user})
        ctx.options(undo=lambda result: user).step("charge", lambda: ctx.emit(user) or user)
        with ctx.acquire("lock", Limit("account", concurrency=1).of(user)):
            paid = ctx.wait_for_event("paid", "paid", filter={"user": [user, f"{user}-2"]})
        ctx.send_event("tell", "told", paid.payload)
        ctx.wait_for_event("card", EventType("card", Card))
        ctx.reply("yes", ctx.wait_for_event("first", "question"), user)
        ctx.reply("no", ctx.wait_for_event("second", "question"), error=ValueError(user))
        signatures = [child.s(user), child.s(f"{user}!")]
        ctx.map("children", signatures, concurrency=1, return_exceptions=True)
        if not self.request.retries:
            raise self.retry(exc=ValueError(user), countdown=1)
        ctx.step("refuse", fail, user)

    @rig.task
    def crowd(ctx, user):
        ctx.sleep("nap", "1m")
        ctx.wait_for_event("mail", "note", filter={"user": f"{user}-1"})
        keys = [f"n{number}" for number in range(open_waits.CROWD + 2)]
        ctx.wait_all("all", [ctx.subscribe(k, "many", filter={"user": user + k}) for k in keys])

    @rig.task
    def listen(ctx, user):
        return ctx.wait_for_event("heard", "news", filter={"user": user}).payload

    @rig.task(merge=Unique(per="user"))
    def cart(ctx, user):
        return ctx.wait_for_event("item", "add").payload

    @rig.task(
        on=EventType("signed-up", Person),
        on_filter={"user": secret},
        merge=Debounce("1m", per="payload.user"),
        limit=Limit("mail", concurrency=1, per="payload.user"),
        labels=["payload.user"],
    )
    def welcome(ctx, payload):
        ctx.sleep("nap", "1m")

    batch = rig.task(lambda ctx, items: items, merge=Batch(5, "1m", per="user"))
    tidy = rig.store.follow_up

    def follow_up(*args, **kwargs):
        with rig.store.connections.borrow(spare=True) as connection:
            look(connection)
        tidy(*args, **kwargs)

    rig.store.follow_up = follow_up
    options = {"headers": {"tenant": secret}, "link_error": child.si(secret)}
    first = order.apply_async((secret, {"number": 1}), **options)
    second = order.delay(secret, {"number": 2})
    inbox_of = crowd.delay(secret)
    rig.queue.append(plain_message(listen.name, secret))
    listen.delay(secret)
    rig.drain()
    executions.cancel(second.id, secret, app=app)
    for number in range(inbox.LONG + 1):
        send_event("note", {"user": f"{secret}-{number}"}, to=inbox_of.id, app=app)
    with engine.begin() as connection, using(connection, app=app):
        send_event.apply_async(("signed-up", {"user": secret}), headers={"who": secret}, app=app)
        send_event.delay("add", secret, to=cart.s(secret), app=app)
        look(connection)
    for _ in range(2):
        batch.delay({"user": secret})
    for name in ("paid", "news"):
        send_event(name, {"user": secret}, app=app)
    rig.drain()
    for number in (secret, 7):
        send_event("card", {"number": number}, to=first.id, app=app)
        rig.drain()
    assert ask_now(first.id, "1", secret) in (secret, NOT_YET)
    with contextlib.suppress(ValueError):
        ask_now(first.id, "2", secret)
    for _ in range(5):
        rig.advance("2m")
    send_event("many", {"user": f"{secret}n1"}, app=app)
    with engine.connect() as connection:
        look(connection)
    assert rig.get(first).error.message == secret
    assert [each.id for each in executions.list(labels={"city": f"{secret}-city"})] == [first.id]
    assert {each.status for each in executions.list(task=welcome.name)} == {"completed"}


@pytest.fixture
def guessable(monkeypatch):
    """The start of each plain hash that is made of a marked value, or of such a hash."""
    found, sha256, uuid5 = set(), hashlib.sha256, uuid.uuid5

    def note(text, made, digits):
        if MARK in text or any(each in text for each in found):
            found.add(digits[:12])
        return made

    def noting_sha256(data=b""):
        return note(data.decode(errors="replace"), made := sha256(data), made.hexdigest())

    monkeypatch.setattr(hashlib, "sha256", noting_sha256)
    monkeypatch.setattr(uuid, "uuid5", lambda *a: note(a[1], made := uuid5(*a), str(made)))
    return found


@pytest.fixture
def dumped(monkeypatch):
    """`dumped(url, keys)` gives all that was ever seen in each column, and all that was sent."""
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 1)  # So that two waits are a fan-out.
    seen, sent, fit = defaultdict(set), [], limits.fit
    monkeypatch.setattr(limits, "fit", lambda *args: sent.append(repr(args[1])) or fit(*args))

    def look(connection):
        for (table, column), texts in dump(connection).items():
            seen[f"{table}.{column}"].update(texts)

    def run(url, keys):
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        with contextlib.closing(RiggedHarness(url, durable_encryption_keys=keys)) as rig:
            use_every_feature(rig, engine, look)
        return seen, sent

    return run


def holding(seen, parts):
    return {name for name, texts in seen.items() if any(p in t for t in texts for p in parts)}


def test_a_dump_has_no_value_and_no_hash_of_one(database_url, dumped, guessable):
    seen, sent = dumped(database_url, [OLD])
    assert holding(seen, [MARK, *guessable]) == set()
    assert [each for each in sent if MARK in each] == []
    never_sealed = {str(c) for c in sealed.COLUMNS if not any(map(is_sealed, seen[str(c)]))}
    assert never_sealed == {"durable_events.error"}  # Only a payload that is invalid has one.
    assert seen["durable_shelves.shelf"]
    assert seen["durable_events.fanned_bucket"]


def test_that_search_finds_them_without_keys(new_database, dumped, guessable):
    seen, _ = dumped(new_database("sqlite"), None)
    assert len(holding(seen, [MARK])) > 25
    assert holding(seen, guessable) >= {
        "durable_executions.fingerprint",
        "durable_subscriptions.bucket",
        "durable_events.fanned_bucket",
    }


def test_each_column_of_text_is_sealed_unless_it_is_known_to_hold_no_value():
    columns = [column for table in schema.metadata.tables.values() for column in table.c]
    assert {str(column) for column in columns if column.type is JSON} == set(PLAIN)
    assert [str(c) for c in columns if isinstance(c.type, sa.Text) and c.type is not JSON] == []


def test_a_value_that_is_no_argument_of_its_statement_is_refused():
    with contextlib.closing(RiggedHarness("memory://", durable_encryption_keys=[OLD])) as rig:
        rig.run(rig.task(lambda ctx: None))
        with pytest.raises(TypeError, match="by `arg`"):
            rig.store.work(lambda tx: tx.run(schema.executions.update().values(result=MARK)))
        assert MARK not in repr(dump_of(rig.store))


def test_without_keys_cryptography_is_not_imported():
    code = """
import sys
from tests.support.rig import RiggedHarness
rig = RiggedHarness("memory://")
assert rig.run(rig.task(lambda ctx: ctx.step("one", int, "1"))).get() == 1
assert "cryptography" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=100)
