"""Two apps and their two workers in this one process. The argument is their settings, as JSON."""

import contextlib
import json
import sys
from pathlib import Path

from celery import Celery
from celery.contrib.testing.worker import TestWorkController, start_worker

from celery_durable import durable_task, executions, send_event
from tests.support.waiting import until

ID = "same-id"


@durable_task(name="relay")
def relay(ctx):
    heard = ctx.wait_for_event("go", "go").payload
    ctx.sleep("rest", "100ms")
    echo = ctx.subscribe("echo", "echo")
    # With no `app=`, this must reach the store of the task that is running.
    ctx.step("shout", send_event, "echo", heard)
    return echo.wait().payload


class WorkerInThread(TestWorkController):
    def start(self):
        # Celery looks a task up in the current app of the thread that runs it.
        self.app.set_current()
        return super().start()


# A process has only one of Celery's event loops.
OPTIONS = {"WorkController": WorkerInThread, "use_eventloop": False}


def statuses(apps):
    return [str(executions.get(ID, app=app).status) for app in apps]


def main():
    apps, seen = [], []
    with contextlib.ExitStack() as workers:
        for settings in json.loads(sys.argv[1]):
            app = Celery(set_as_current=False)
            app.conf.update(settings)
            workers.enter_context(start_worker(app, perform_ping_check=False, **OPTIONS))
            apps.append(app)
        results = [app.tasks["relay"].apply_async(task_id=ID) for app in apps]
        until(lambda: statuses(apps) == ["waiting", "waiting"], "both to wait")
        for app, result, word in zip(apps, results, ("first", "second"), strict=True):
            send_event.delay("go", word, app=app)
            seen.append([result.get(timeout=30, disable_sync_subtasks=False), *statuses(apps)])
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
