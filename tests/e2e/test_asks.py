"""Askers in this process, and a real worker that answers."""

import asyncio

import pytest

from celery_durable import aio, executions
from tests.e2e.reply_tasks import ticket_machine


@pytest.fixture(scope="module", params=["pgbouncer"])
def database_kind(request):
    return request.param


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.reply_tasks"]


def test_racing_askers_each_get_one_reply_across_many_ends(celery_worker, ref):
    def ask(module, number):
        return module.ask(ticket_machine.s(ref), "ticket", number, event_id=number, timeout=120)

    async def ask_all():
        return await asyncio.gather(*(ask(aio, number) for number in range(45)))

    replies = asyncio.run(ask_all())
    assert [number for number, _, _ in replies] == [*range(45)]
    assert len({(execution_id, turn) for _, execution_id, turn in replies}) == 45
    assert asyncio.run(aio.result(replies[0][1], timeout=120)) is None
    assert ask(executions, 7) == replies[7]
