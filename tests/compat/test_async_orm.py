"""What the library relies on in asgiref."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from asgiref.sync import ThreadSensitiveContext, async_to_sync, sync_to_async

from celery_durable.runtime.compat.async_orm import has_own_thread, use_thread


def test_an_asyncio_task_can_choose_its_own_thread_for_sync_calls():
    async def choose(thread):
        use_thread(thread)
        return await sync_to_async(threading.get_ident)()

    async def both(thread):
        return await asyncio.create_task(choose(thread)), await sync_to_async(threading.get_ident)()

    with ThreadPoolExecutor(1) as thread:
        chosen, usual = asyncio.run(both(thread))
        assert chosen == thread.submit(threading.get_ident).result() != usual


def test_a_request_and_a_sync_caller_have_a_thread_of_their_own():
    async def look():
        return has_own_thread()

    async def in_a_request():
        async with ThreadSensitiveContext():
            return await look()

    assert asyncio.run(in_a_request())
    assert async_to_sync(look)()
    assert not asyncio.run(look())
