"""Makes the suite's tasks durable, as a team would: a new decorator, and `ctx` as a parameter."""

import functools
import importlib
import inspect
import os
import types
from unittest import mock

import celery
import sqlalchemy as sa

from celery_durable import durable_task

TASKS = "t.integration.tasks"
#: Its tests define some tasks of their own. Other modules do that on apps with no worker of ours.
TESTS = "t.integration.test_tasks"
#: These use another task as a helper function, which a durable one refuses to be (docs/celery.md).
#: They are given its function instead, or no test of errbacks would get to what it tests.
CALLERS = "errback_"


def with_ctx(fn, *, bind, park):
    @functools.wraps(fn)
    def body(*args, **kwargs):
        if park:
            args[bind].sleep("park", 0.05)
        return fn(*args[:bind], *args[bind + 1 :], **kwargs)

    signature = inspect.signature(fn)
    parameters = list(signature.parameters.values())
    parameters.insert(bind, inspect.Parameter("ctx", inspect.Parameter.POSITIONAL_OR_KEYWORD))
    body.__signature__ = signature.replace(parameters=parameters)
    return body


def forget_leftovers():
    """After a test, the suite purges the queue. The sweeper would bring back what was in it."""
    engine = sa.create_engine(os.environ["CELERY_DURABLE_DATABASE_URL"], poolclass=sa.NullPool)
    with engine.begin() as connection:
        if sa.inspect(connection).has_table("durable_executions"):
            connection.exec_driver_sql(
                "UPDATE durable_executions SET run_at = NULL, due_at = NULL WHERE due_at > 0"
            )


def install(*, park):
    functions = {}

    def decorator(fn=None, **options):
        if fn is None:
            return functools.partial(decorator, **options)
        functions[fn.__name__] = fn
        if fn.__name__.startswith(CALLERS):
            fn = types.FunctionType(fn.__code__, fn.__globals__ | functions)
        return durable_task(**options)(with_ctx(fn, bind=bool(options.get("bind")), park=park))

    plain = celery.Celery.task

    def app_task(app, *args, **options):
        if inspect.currentframe().f_back.f_globals["__name__"] == TESTS:
            return decorator(*args, app=app, **options)
        return plain(app, *args, **options)

    celery.Celery.task = app_task
    with mock.patch.object(celery, "shared_task", decorator):
        importlib.import_module(TASKS)
