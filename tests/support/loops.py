"""Showing that an event loop goes on while a call is held up."""

import asyncio
import threading


async def until(condition, what):
    for _ in range(6000):
        if condition():
            return
        await asyncio.sleep(0.005)
    raise AssertionError(f"Gave up waiting for {what}")


class Gate:
    """Stops each thread that calls it. Only the loop opens it, so it fails if that is blocked."""

    def __init__(self):
        self.arrivals = []
        self._open = threading.Event()

    def __call__(self, *args, **kwargs):
        self.arrivals.append(threading.current_thread())
        assert threading.current_thread() is not threading.main_thread(), "The loop is blocked."
        assert self._open.wait(60)

    async def reached(self, count=1):
        await until(lambda: len(self.arrivals) >= count, "a call to reach the gate")

    def open(self):
        self._open.set()
