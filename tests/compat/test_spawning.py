"""What the library relies on in how Celery and billiard start a pool's processes."""

import os

import billiard
from celery.app import base
from celery.concurrency.prefork import TaskPool

from celery_durable.runtime.compat.spawning import declare_task, may_be_spawned, send_to_spawned
from celery_durable.runtime.sharing import Flag


def note_if_early(app, flag):
    flag.set(app.main == "compat" and may_be_spawned())


def test_a_spawned_child_is_sent_a_pools_arguments_with_open_files(app):
    pool, flag = TaskPool(1, app=app, initargs=(app, "host")), Flag(False)
    send_to_spawned(pool, note_if_early, flag)
    child = billiard.get_context("spawn").Process(target=len, args=[pool.options["initargs"]])

    child.start()
    child.join(60)

    assert (child.exitcode, bool(flag)) == (0, True)
    assert not may_be_spawned()


def test_in_a_spawned_child_a_task_that_is_not_lazy_stays_with_its_app(app, monkeypatch):
    assert os.environ.get("FORKED_BY_MULTIPROCESSING") == base.USING_EXECV
    monkeypatch.setattr(base, "USING_EXECV", "1")
    app.finalize()

    declare_task(app, note_if_early, name="mine")

    with type(app)(set_as_current=False, fixups=[]) as other:
        assert ("mine" in app.tasks, "mine" in other.tasks) == (True, False)
