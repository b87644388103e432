"""All who wait in a process share one poll, which outlasts outages and forks."""

import asyncio
import contextlib
import os
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from celery_durable import StoreUnavailableError, WaitTimeoutError, aio, executions
from celery_durable.backends.db import database
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.core.output import Item
from celery_durable.core.records import Start
from celery_durable.core.states import Status
from celery_durable.runtime.client import watcher
from celery_durable.runtime.client.waiting import await_for, look_for_ends, wait_for
from tests.support import driver
from tests.support.output import PATIENCE
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness
from tests.support.statements import intercepted
from tests.support.waiting import until


def emit(store, claim, number):
    store.append_output(claim, [Item(number, number, str(number), None, None)], [])


def waiters(rig):
    return len(watcher.Watcher.of(rig.store)._waiters)


@pytest.mark.parametrize("rig", ["postgresql"], indirect=True)
def test_a_thousand_followers_share_one_connection_and_two_statements_a_round(rig, monkeypatch):
    store, ids = rig.store, [f"run-{n}" for n in range(50)]
    store_starts(store, [Start(each, "task", "[]", "same") for each in ids], hint=False)
    claims = [driver.claim(store, each) for each in ids]
    rounds, trips, serve = [], [], watcher.Watcher._serve
    monkeypatch.setattr(watcher.Watcher, "_serve", lambda *args: rounds.append(1) or serve(*args))

    def note(trip):
        if threading.current_thread() is not threading.main_thread():
            trips.append((threading.current_thread(), trip.statements))

    async def follow_on_a_loop(n):
        return [each.value async for each in aio.follow(ids[n % 50], app=rig.app)]

    async def many():
        return await asyncio.gather(*map(follow_on_a_loop, range(980)))

    def follow_in_a_thread(n):
        return [each.value for each in executions.follow(ids[n], app=rig.app)]

    with intercepted(note), ThreadPoolExecutor(21) as pool:
        on_the_loop = pool.submit(asyncio.run, many())
        in_threads = pool.map(follow_in_a_thread, range(20))
        until(lambda: waiters(rig) == 1000, "everyone to wait")
        for claim in claims:
            emit(store, claim, 1)
            store.finish(claim, Status.COMPLETED, "null", False)
        assert [*on_the_loop.result(), *in_threads] == [[1]] * 1000

    assert len({thread for thread, _ in trips}) == 1
    assert sum("durable_" in sql for _, some in trips for sql in some) <= 2 * len(rounds)


def test_a_follower_that_does_not_read_holds_up_nobody_and_is_sent_nothing(file_rig):
    claim = driver.running(file_rig.store)
    emit(file_rig.store, claim, 1)
    slow, quick = (executions.follow(claim.id, timeout=PATIENCE) for _ in range(2))
    assert (next(slow).value, next(quick).value) == (1, 1)
    for number in (2, 3):
        emit(file_rig.store, claim, number)
        assert next(quick).value == number
        assert waiters(file_rig) == 0
    assert [next(slow).value, next(slow).value] == [2, 3]


def test_the_thread_ends_when_nobody_waits_and_comes_back(file_rig, monkeypatch):
    monkeypatch.setattr(watcher, "LINGER_SECONDS", 0.01)
    threads = []

    def look(store, questions):
        threads.append(threading.current_thread())
        return {"answered": 1}

    async def give_up():
        waiting = await_for(file_rig.runtime, look, "never", None, about="x")
        task = asyncio.ensure_future(waiting)
        while not threads:
            await asyncio.sleep(0.005)
        task.cancel()

    asyncio.run(give_up())
    threads[0].join(PATIENCE)
    assert not threads[0].is_alive()
    assert wait_for(file_rig.runtime, look, "answered", PATIENCE, about="x") == 1


def test_a_waiter_in_a_hurry_costs_the_others_no_further_rounds(file_rig, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 10 * PATIENCE)
    looks = Counter()

    def patient(store, questions):
        looks["patient"] += 1
        return {}

    def hurried(store, questions):
        looks["hurried"] += 1
        return {"q": 1} if looks["hurried"] == 5 else {}

    with watcher.Watcher.of(file_rig.store).watching(watcher.Waiter(patient, "q", Future())):
        until(lambda: looks, "the first round")
        assert wait_for(file_rig.runtime, hurried, "q", PATIENCE, about="x", hurry=True) == 1
    assert looks == {"patient": 1, "hurried": 5}


def test_a_question_that_breaks_the_look_fails_alone(file_rig):
    def look(store, questions):
        if "bad" in questions:
            raise ValueError("bad")
        return dict.fromkeys(questions, "fine")

    async def ask():
        each = (await_for(file_rig.runtime, look, q, None, about="x") for q in ("a", "bad", "b"))
        return await asyncio.gather(*each, return_exceptions=True)

    assert list(map(str, asyncio.run(ask()))) == ["fine", "bad", "fine"]


def test_waiting_for_an_end(file_rig):
    claim = driver.running(file_rig.store)

    def end_of(execution_id, timeout=PATIENCE):
        return wait_for(file_rig.runtime, look_for_ends, execution_id, timeout, about=execution_id)

    assert (end_of(claim.id, 0), end_of("nobody")) == (None, False)
    driver.fail(file_rig.store, claim)
    assert end_of(claim.id, 0) is True


def test_followers_sit_out_a_store_that_goes_silent(new_database, monkeypatch):
    monkeypatch.setattr(watcher, "_PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(database, "_LAST_TRY_SECONDS", 0.2)
    url = new_database("postgresql")
    with Proxy(url) as proxy, contextlib.closing(RiggedHarness(proxy.url)) as rig:
        claim = driver.running(rig.store)
        with ThreadPoolExecutor(1) as pool:
            first = pool.submit(next, executions.follow(claim.id, timeout=PATIENCE, app=rig.app))
            until(lambda: waiters(rig), "the follower to wait")
            proxy.freeze()
            with pytest.raises(WaitTimeoutError):
                next(executions.follow(claim.id, timeout=0.1))
            until(lambda: rig.store.outage.active, "the outage to be noticed")
            proxy.resume()
            emit(rig.store, claim, 1)
            assert first.result().value == 1


def test_a_store_that_has_never_answered_is_reported(tmp_path):
    with (
        contextlib.closing(RiggedHarness(f"sqlite:///{tmp_path}")),
        pytest.raises(StoreUnavailableError),
    ):
        next(executions.follow("any"))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("rig", ["postgresql"], indirect=True)
def test_a_forked_child_has_a_watcher_of_its_own(rig):
    claim = driver.running(rig.store)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(next, executions.follow(claim.id, timeout=PATIENCE, app=rig.app))
        until(lambda: waiters(rig), "the follower to wait")
        if not (pid := os.fork()):
            code = 0
            try:
                code = next(executions.follow(claim.id, timeout=PATIENCE, app=rig.app)).value
            finally:
                os._exit(code)
        emit(rig.store, claim, 1)
        assert (first.result().value, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])) == (1, 1)
