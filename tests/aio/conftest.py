import asyncio
import contextlib
import inspect

import pytest

from tests.support.rig import RiggedHarness


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs each `async def` test on a loop of its own."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(
        test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})
    )
    return True


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        yield rig


@pytest.fixture
def listen(rig):
    @rig.task
    def listen(ctx):
        return ctx.wait_for_event("note", "note").payload

    return listen
