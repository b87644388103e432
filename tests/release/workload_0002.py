"""What the dumps of revision 0002 hold beside `workload`. Keep its names and keys as they are."""

import asyncio
import contextlib
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from unittest import mock
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

import attrs
import pydantic
import sqlalchemy as sa
from celery import chain, group

from celery_durable import (
    Batch,
    Debounce,
    Limit,
    RetryPolicy,
    Unique,
    WaitTimeoutError,
    executions,
    send_event,
    send_many,
    start_many,
    using,
)
from tests.release.workload import FAR, Shop
from tests.support.rig import plain_message

#: Enough events that an inbox is shelved, and a backlog goes to a mailbox.
MANY = 40


@attrs.define
class Parcel:
    weight: int


@dataclass
class Shipment:
    parcel: Parcel
    tags: set[str]


class Order(pydantic.BaseModel):
    user: int
    #: Random, so a replay that validated the arguments anew would see another.
    token: UUID = pydantic.Field(default_factory=uuid4)


class DeclinedError(Exception):
    def __init__(self, code):
        super().__init__(f"declined with {code}")
        self.code = code


VALUES = [
    Shipment(Parcel(3), {"fragile", "cold", "urgent"}),
    datetime(2020, 3, 28, 9, tzinfo=ZoneInfo("Europe/Berlin")),
    *(Counter("aab"), OrderedDict(b=1, a=2), defaultdict(list, a=[1]), deque([1], maxlen=2)),
]


def decline():
    raise DeclinedError(51) from KeyError("card")


class Mall(Shop):
    """Each execution runs the step `begin`, and most then wait for the event `proceed`."""

    def __init__(self, url, **options):
        super().__init__(url, **options)
        self.tasks = {}
        for define in (_limits, _merges, _children, _talk, _values):
            define(self)

    def define(self, **options):
        def register(fn):
            self.tasks[fn.__name__] = self.task(fn, name=f"mall.{fn.__name__}", **options)
            return self.tasks[fn.__name__]

        return register

    def begin(self, ctx):
        return ctx.step("begin", self.effect, ctx.execution_id)

    def pause(self, ctx):
        self.begin(ctx)
        return ctx.wait_for_event("proceed", "proceed")

    def launch(self, task, execution_id, *args):
        self.tasks[task].apply_async(args, task_id=execution_id)
        self.drain()

    def ask(self, event_id):
        return executions.ask("oracle", "question", 2, event_id=event_id, timeout=0)

    def fill(self):
        self.turn_back_the_clock()
        self.park_each()
        super().fill()
        self._leave_a_hold()
        self._leave_messages()
        self._die_after_commits()

    def park_each(self):
        for name in ("export", "lock", "call"):
            for number in (1, 2):
                self.launch(name, f"{name}-{number}", "acme")
        for name in (
            *("mapper", "branches", "replaced", "replaced_by_canvas", "speaker", "oracle"),
            *("values", "detour", "sorter", "held", "payer"),
        ):
            self.launch(name, name)
        self.launch("labelled", "labelled", {"user": 7})
        for number in (1, 2):
            self.tasks["digest"].delay("ada", number)
            self.tasks["gather"].delay(number)
            self.tasks["rebuild"].delay(number)
            self.drain()
        self.tasks["once"].delay("ada")
        send_event("open", to=self.tasks["cart"].s("ada", is_first=True))
        for number in range(MANY):
            send_event("add", number, to=self.tasks["cart"].s("ada"), event_id=f"add-{number}")
            send_event("letter", {"number": number}, to="sorter")
        send_event("sort", to="sorter")
        send_event("second", "second")
        send_event("verdict", "declined")
        send_event("member", {"number": 1})
        self.drain()
        for event_id in ("answered", "unanswered"):
            with contextlib.suppress(WaitTimeoutError):
                self.ask(event_id)
            self.drain()

    def _leave_a_hold(self):
        """On SQLite no row is locked by itself, so there the event is delivered."""
        with self._transaction() as connection:
            if connection.dialect.name != "sqlite":
                connection.execute(sa.text(_LOCK_ONE))
            send_event("knock", "held", to="held")

    def _leave_messages(self):
        echo = self.tasks["echo"]
        echo.apply_async(("start",), task_id="by-start")
        start_many([echo.s(number).set(task_id=f"by-many-{number}") for number in (1, 2)])
        self.queue.append(plain_message(echo.name, "bare", id_="by-bare"))
        send_many([{"event": "echo", "payload": number} for number in (3, 4)])
        send_event.apply_async(("echo", 5), link=echo.si("link").set(task_id="by-link"))

    def _die_after_commits(self):
        with mock.patch.object(self.store, "after_commit"):
            self.tasks["export"].apply_async(("acme",), task_id="export-3")
            with self._transaction() as connection, using(connection):
                send_event("add", "from the outbox", to=self.tasks["cart"].s("bob"))

    @contextlib.contextmanager
    def _transaction(self):
        url = self.app.conf.durable_database_url
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            yield connection


_LOCK_ONE = "SELECT 1 FROM durable_executions WHERE id = 'held' FOR UPDATE"


def _limits(mall):
    account, calls = Limit("account", concurrency=1), Limit("calls", rate=f"1/{FAR}")

    @mall.define(limit=Limit("exports", concurrency=1, per="tenant"))
    def export(ctx, tenant):
        mall.begin(ctx)
        return ctx.wait_for_event("proceed", "proceed", lookback="1h").name

    @mall.define()
    def lock(ctx, tenant):
        mall.begin(ctx)
        with ctx.acquire("lock", account.of(tenant)):
            return ctx.wait_for_event("proceed", "proceed", lookback="1h").name

    @mall.define()
    def call(ctx, tenant):
        mall.begin(ctx)
        return ctx.options(limit=calls).step("call", str, "called")


def _merges(mall):
    @mall.define(merge=Debounce(FAR, per="user"))
    def digest(ctx, user, number):
        return number

    @mall.define(merge=Batch(3, FAR))
    def gather(ctx, numbers):
        return numbers

    @mall.define(merge=Unique(within=FAR))
    def once(ctx, user):
        mall.begin(ctx)
        return user

    @mall.define(merge=Unique(replace=True))
    def rebuild(ctx, number):
        """The first is left in its undo, and the second behind it."""
        slowly = RetryPolicy(backoff="1h", jitter=False)
        ctx.options(undo=mall.flaky, retry=slowly).step("hold", int)
        ctx.wait_for_event("proceed", "proceed")
        return number

    @mall.define(merge=Unique(per="user"))
    def cart(ctx, user, is_first=False):
        if is_first:
            return ctx.wait_for_event("open", "open").name
        items = ctx.listen("items", "add")
        first = items.next().payload
        if user == "bob":
            return first
        mall.pause(ctx)
        return [first, *(items.next().payload for _ in range(MANY))]


def _children(mall):
    @mall.define()
    def member(ctx, number):
        return ctx.wait_for_event("m", "member", filter={"number": number}, lookback="1h").name

    @mall.define()
    def mapper(ctx):
        mall.begin(ctx)
        return ctx.map("all", [member.s(number) for number in range(5)], concurrency=2)

    @mall.define()
    def payment(ctx):
        """It is left in its second run, whose payment has the first one's idempotency key."""
        ctx.options(undo=str).step("hold", int)
        token = ctx.step("pay", str, ctx.idempotency_key("pay"))
        if ctx.wait_for_event("verdict", "verdict").payload == "declined":
            raise DeclinedError(0)
        return token == ctx.idempotency_key("pay")

    @mall.define(autoretry_for=[DeclinedError], default_retry_delay=0)
    def payer(ctx):
        return ctx.call("payment", payment.s())

    @mall.define()
    async def branches(ctx):
        heard = []

        async def hear(name):
            heard.append((await ctx.wait_for_event(name, name)).name)

        await mall.begin(ctx)
        await asyncio.gather(hear("first"), hear("second"), hear("third"), ctx.sleep("nap", "1h"))
        return heard

    @mall.define()
    def heir(ctx, *given):
        mall.begin(ctx)
        ctx.wait_for_event("proceed", "proceed", lookback="1h")
        return ["heir", *given]

    @mall.define(bind=True)
    def replaced(self, ctx):
        self.replace(heir.s())

    @mall.define(bind=True)
    def replaced_by_canvas(self, ctx):
        self.replace(chain(group(heir.s(), mall.plain.s()), echo.s()))

    @mall.define(on="echo")
    def echo(ctx, value):
        return value


def _talk(mall):
    @mall.define()
    def speaker(ctx):
        ctx.emit(VALUES[0])
        ctx.step("speak", ctx.emit, "from a step")
        mall.pause(ctx)
        ctx.emit("at last")

    @mall.define()
    def oracle(ctx):
        questions = ctx.listen("questions", "question")
        ctx.reply("first", questions.next(), "the first answer")
        second = questions.next()
        mall.pause(ctx)
        ctx.reply("second", second, error=DeclinedError(second.payload))

    @mall.define()
    def sorter(ctx):
        def letter(number):
            return ctx.wait_for_event(number, "letter", filter={"number": number}).payload["number"]

        ctx.wait_for_event("sort", "sort")
        last = letter(MANY - 1)
        mall.pause(ctx)
        return [last, letter(5), letter(0)]

    @mall.define()
    def held(ctx):
        return ctx.wait_for_event("knock", "knock").payload


def _values(mall):
    @mall.define()
    def values(ctx):
        stored = ctx.step("values", mall.effect, "values", VALUES)
        try:
            ctx.step("decline", decline)
        except DeclinedError as error:
            mall.pause(ctx)
            return [stored, error.code, repr(error.__cause__)]

    @mall.define(labels=["order.user"], pydantic=True)
    def labelled(ctx, order: Order):
        ctx.label(stage="packed")
        token = ctx.step("token", lambda: order.token)
        mall.pause(ctx)
        return token == order.token

    @mall.define(bind=True)
    def detour(self, ctx):
        """Only its first try comes to the step that must be undone."""
        if not self.request.retries:
            ctx.options(undo=lambda _: mall.effect("detour undone")).step("detour", int)
            raise ctx.retry(countdown=0)
        mall.pause(ctx)
        raise DeclinedError(0)
