import threading
from concurrent.futures import Future
from contextlib import ExitStack, closing

import pytest
from celery import Celery

from celery_durable import durable_task
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.closing import close_transport

#: Only to catch a hang.
HANG_SECONDS = 15


@pytest.fixture
def make_app(tmp_path):
    """Gives an app, and its task `pay`."""

    def make(**settings):
        app = stack.enter_context(closing(Celery(set_as_current=False, fixups=[])))
        url = f"sqlite:///{tmp_path}/store.sqlite3"
        app.conf.update({"durable_database_url": url, "broker_url": "memory://", **settings})

        @durable_task(app=app, name="pay", shared=False)
        def pay(ctx):
            pass

        runtime = runtime_of(app)
        runtime.store.open()
        stack.callback(runtime.store.close)
        stack.callback(close_transport, runtime.broker)
        return app, pay

    with ExitStack() as stack:
        yield make


@pytest.fixture
def returns():
    """Makes the calls at the same time, and gives their results. It fails if one hangs."""

    def run(call, future):
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    def returns(*calls):
        futures = [Future() for _ in calls]
        for pair in zip(calls, futures, strict=True):
            threading.Thread(target=run, args=pair, daemon=True).start()
        return [future.result(HANG_SECONDS) for future in futures]

    return returns
