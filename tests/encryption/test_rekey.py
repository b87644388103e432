"""`celery durable rekey`, and what `check` says of the keys."""

import contextlib
from collections import Counter

import pytest
import sqlalchemy as sa

from celery_durable import send_event
from celery_durable.backends import rekeying, schema
from celery_durable.backends.db import sealed
from celery_durable.cli import rekeying as command
from celery_durable.cli import worker_health, worker_keys
from celery_durable.cli.check import _keys as check_keys
from celery_durable.core.keyring import key_id_of, read_keyring
from celery_durable.runtime.worker import health
from tests.cli.conftest import Cli
from tests.support import private_tasks
from tests.support.encryption import id_of
from tests.support.private_tasks import KEY_A, KEY_B, MARK
from tests.support.rig import RiggedHarness

A, B = id_of(KEY_A), id_of(KEY_B)
E = schema.executions.c


@pytest.fixture(autouse=True)
def _small_and_quick(monkeypatch):
    monkeypatch.setattr(rekeying, "PAGE_ROWS", 5)
    monkeypatch.setattr(rekeying, "BATCH_ROWS", 3)
    monkeypatch.setattr(command, "PAUSE_SECONDS", 0)


class Site(RiggedHarness):
    def __init__(self, url):
        super().__init__(url, worker_enable_remote_control=False)
        self.cli = Cli(self.app)
        self.tasks = private_tasks.define(self.app)

    def use(self, *keys):
        self.app.conf.durable_encryption_keys = list(keys) or None

    def park(self, name):
        self.tasks.order.apply_async((f"{MARK}-{name}",), task_id=name)
        self.drain()

    def finish(self, name):
        send_event("private.paid", payload := {"who": f"{MARK}-{name}"})
        self.drain()
        assert self.get(name).result == payload

    def sql(self, statement):
        return self.store.work(
            lambda tx: (rows := tx.connection.execute(statement)).returns_rows and rows.all()
        )

    def stored(self):
        columns = (self.sql(sa.select(sealed.raw(column))) for column in sealed.COLUMNS)
        return sorted(text for rows in columns for (text,) in rows if text not in sealed.NO_VALUES)

    def by_key(self):
        return Counter(key_id_of(text) or "plain" for text in self.stored())

    def overwrite(self, execution_id, **texts):
        raw = {name: sa.literal(text, sa.Text) for name, text in texts.items()}
        self.sql(schema.executions.update().where(E.id == execution_id).values(raw))


@pytest.fixture
def site(database_url):
    with contextlib.closing(Site(database_url)) as site:
        yield site


@pytest.fixture
def small(new_database):
    """For what no database can change. It has one execution, under the key A."""
    with contextlib.closing(Site(new_database("sqlite"))) as site:
        site.use(KEY_A)
        site.park("one")
        site.use(KEY_B, KEY_A)
        yield site


def test_parked_executions_outlast_every_change_of_keys(site):
    site.park("plain")
    site.park("kept")
    site.use(KEY_A)
    site.park("under-a")
    before = site.by_key()
    assert site.cli.json("rekey")["rewritten"] == {"plain": before["plain"]}
    assert site.by_key() == {A: before.total()}
    assert MARK not in "".join(site.stored())

    site.use(KEY_B, KEY_A)
    assert f"You can drop the key {A}" in site.cli("rekey").stdout
    site.use(KEY_B)
    assert site.by_key() == {B: before.total()}
    site.finish("plain")
    site.finish("under-a")
    site.park("kept")  # A repeat of its start.

    site.use("plain", KEY_B)
    assert site.cli.json("rekey")["droppable"] == [B]
    site.use()
    assert set(site.by_key()) == {"plain"}
    site.finish("kept")


def test_a_write_that_comes_meanwhile_is_kept(small, monkeypatch):
    rewrite, late = rekeying._rewrite, [read_keyring(KEY_A).seal('"written late"')]

    def after_a_write(db, walk, wanted):
        if walk.columns[0].table is schema.executions and late:
            small.overwrite("one", progress=late.pop())
        return rewrite(db, walk, wanted)

    monkeypatch.setattr(rekeying, "_rewrite", after_a_write)
    small.cli("rekey")
    assert (small.get("one").progress, set(small.by_key())) == ("written late", {B})


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_locked_row_is_neither_waited_for_nor_overwritten(kind, new_database):
    url = new_database(kind)
    with contextlib.closing(Site(url)) as site:
        site.use(KEY_A)
        site.park("held")
        site.park("free")
        site.use(KEY_B, KEY_A)
        late = sa.literal(read_keyring(KEY_A).seal('"written late"'), sa.Text)
        engine = sa.create_engine(site.store.connections.url, poolclass=sa.NullPool)
        with engine.begin() as rival:
            rival.execute(schema.executions.update().where(E.id == "held").values(progress=late))
            refusal = site.cli("rekey", code=1).stderr
        assert "kept 1 row locked" in refusal
        assert "Drop no key yet" in refusal
        under_a = site.sql(sa.select(E.id).where(sealed.raw(E.arguments).like(f"%:{A}:%")))
        assert under_a == [("held",)]
        site.cli("rekey")
        assert (site.get("held").progress, set(site.by_key())) == ("written late", {B})


def test_it_goes_on_after_an_interruption_and_then_writes_nothing(small, monkeypatch):
    total, rewrite, calls = small.by_key().total(), rekeying._rewrite, []

    def interrupted(*args):
        calls.append(rewrite(*args))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(rekeying, "_rewrite", interrupted)
    small.cli("rekey", code=1)
    left = small.by_key()[A]
    assert 0 < left < total
    assert small.cli.json("rekey")["rewritten"] == {A: left}
    done, calls[:] = small.stored(), []
    assert small.cli.json("rekey")["rewritten"] == {}
    assert (small.stored(), calls) == (done, [])


def test_a_dry_run_counts_and_writes_nothing(small):
    before, found = small.stored(), small.cli.json("rekey", "--dry-run")
    assert (found["rewritten"], found["done"], found["droppable"]) == ({A: len(before)}, False, [])
    assert small.stored() == before


def test_what_cannot_be_read_is_reported_and_left(small):
    lost = read_keyring("C" * 43)
    texts = {
        "progress": lost.seal("1"),
        "seen": read_keyring(KEY_A).seal("1")[:-8],
        "tries": "~enc1:",
    }
    small.overwrite("one", **texts)
    assert small.cli.json("rekey", "--dry-run", code=1)["missing"] == {lost.current_id: 1}
    found = small.cli.json("rekey", code=1)
    assert (found["missing"], found["damaged"]) == ({lost.current_id: 1}, {A: 1, "unknown": 1})
    assert found["droppable"] == []
    assert {text for text in small.stored() if key_id_of(text) != B} == set(texts.values())
    assert f"1 value under the key {lost.current_id}" in small.cli("rekey", code=1).stderr


def test_a_process_that_still_writes_under_the_old_key_is_noticed(small, monkeypatch):
    once = command.rekey_once

    def beside_an_old_writer(*args, **kwargs):
        small.overwrite("one", progress=read_keyring(KEY_A).seal("1"))
        return once(*args, **kwargs)

    monkeypatch.setattr(command, "rekey_once", beside_an_old_writer)
    assert f"keep coming that are under the key {A}" in small.cli("rekey", code=1).stderr


@pytest.mark.parametrize(("keys", "said"), [((), "is not set"), ((KEY_B,), A)], ids=["none", "B"])
def test_it_needs_the_stores_key(small, keys, said):
    small.overwrite("one", progress='"plain"')
    before = small.stored()
    small.use(*keys)
    assert said in small.cli("rekey", code=1).stderr
    assert small.stored() == before


def test_large_values_go_in_batches_of_their_own(small, monkeypatch):
    small.cli("rekey")
    small.use(KEY_A, KEY_B)
    monkeypatch.setattr(rekeying, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr(command, "PROGRESS_EVERY_SECONDS", 0)
    rewrite, sizes = rekeying._rewrite, set()
    monkeypatch.setattr(rekeying, "_rewrite", lambda *it: sizes.add(len(it[2])) or rewrite(*it))
    assert "Round 1: looked at" in small.cli("rekey").stderr
    assert sizes == {1}


def answer(writes, reads, store=None):
    return {health.FIELD: {"keys": {"store": store, "writes": writes, "reads": reads}}}


@pytest.mark.parametrize(
    ("worker", "status", "said"),
    [
        (answer(B, [B, A]), "ok", f"writes under the key {B}"),
        (answer(A, [A, B]), "warning", f"w1 writes under the key {A}"),
        (answer(A, [A]), "failed", f"key {B} is missing from durable_encryption_keys in w1"),
        (answer(None, []), "failed", "w1 writes plain text"),
        (answer("0" * 8, ["0" * 8, B]), "failed", "in this process"),
        (answer("0" * 8, ["0" * 8], store="another"), "ok", ""),
        ({}, "ok", ""),
    ],
)
def test_check_compares_the_workers_keys(small, worker, status, said):
    [line] = check_keys(small.app, {"w1": worker})
    assert line.status == status
    assert said in line.detail


def test_check_tells_a_workers_cause_once(small):
    jobs = [("look for due work", 9), ("fire timers", 70)]
    failing = [{"part": "sweeper", "job": job, "cause": "No key.", "seconds": s} for job, s in jobs]
    [problem] = worker_health.problems(small.app, {"w1": {health.FIELD: {"failing": failing}}})
    assert problem.is_vital
    assert "failed to look for due work and to fire timers for 1m" in problem.text


def test_check_has_a_line_only_with_keys(small):
    def lines(code=0):
        small.app.conf.task_always_eager = True
        return {line["name"]: line for line in small.cli.json("check", code=code)["checks"]}

    assert f"It also reads {A}" in lines()["keys"]["detail"]
    small.use()
    assert f"whose id is {A}" in lines(code=1)["keys"]["detail"]
    small.use("plain", KEY_A)
    small.cli("rekey")
    small.use()
    assert "keys" not in lines()


def test_a_worker_that_writes_under_the_old_key_keeps_it(small, monkeypatch):
    monkeypatch.setattr(worker_keys, "ask", lambda app: {"w1": worker_keys.Keys(A, [A, B])})
    assert f"w1 writes under the key {A}. Drop no key yet" in small.cli("rekey", code=1).stderr
