"""The output page's views as it shows them, on real servers, across the death of a pool process."""

import contextlib
import json
import operator
import socket
import sys

import requests

from tests.docs.pages import ROOT, blocks
from tests.support.nodes import RedisBroker
from tests.support.processes import Process
from tests.support.servers import HOST, free_port

SHOWN = operator.itemgetter("value", "step", "attempt")
PROJECT = """
import os, signal, time
from celery import Celery
from pydantic import BaseModel
from celery_durable import durable_task, executions

app = Celery("chat")
app.conf.update({settings!r})

class Status(BaseModel):
    state: str

@durable_task(name="chat")
def chat(ctx):
    def write():
        is_first = not os.path.exists("die")
        ctx.emit("word")
        while not os.path.exists("die"):
            time.sleep(0.01)
        if is_first:
            os.kill(os.getpid(), signal.SIGKILL)

    ctx.emit(Status(state="thinking"))
    ctx.step("write", write)

{views}

def serve_django(host, port):
    global urlpatterns
    from django.conf import settings
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=[host])
    urlpatterns = [path("executions/<execution_id>/output", output_view)]
    chat.apply_async(task_id="talk")
    run(host, port, get_wsgi_application(), threading=True)
"""


def events_from(port, execution_id="talk", cursor=None):
    """Each event's fields. It connects at the first `next`."""
    with requests.Session() as session:
        session.trust_env = False  # No proxy.
        url, headers = f"http://{HOST}:{port}/executions/{execution_id}/output", {}
        if cursor is not None:
            headers["Last-Event-ID"] = cursor
        with session.get(url, headers=headers, stream=True, timeout=60) as response:
            if not response.ok:
                yield {"status": response.status_code}
                return
            fields = {}
            for line in response.iter_lines(chunk_size=1):
                name, _, value = line.decode().partition(":")
                if name:
                    fields[name] = value.strip()
                elif fields:
                    yield fields
                    fields = {}


def said(events):
    return [each.get("event") or SHOWN(json.loads(each["data"])) for each in events]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_a_browser_carries_on_from_its_last_event(redis_server, new_database, tmp_path):
    page = (ROOT / "docs" / "output.md").read_text(encoding="utf-8")
    section = page.partition("## Server-sent events")[2].partition("\n## ")[0]
    env = {"PYTHONPATH": str(ROOT), "CELERY_BROKER_URL": "", "CELERY_DURABLE_DATABASE_URL": ""}
    fastapi, django = ports = free_port(), free_port()
    with contextlib.ExitStack() as stack:
        broker = RedisBroker(redis_server)
        stack.callback(broker.teardown)
        settings = {**broker.settings(), "durable_database_url": new_database("pgbouncer")}
        views = "\n".join(block.code for block in blocks(section))
        (tmp_path / "chat.py").write_text(PROJECT.format(settings=settings, views=views))
        commands = {
            fastapi: ["-m", "uvicorn", "chat:api", f"--host={HOST}", f"--port={fastapi}"],
            django: ["-c", f"import chat; chat.serve_django({HOST!r}, {django})"],
            "worker": ["-m", "celery", "-A", "chat", "worker", "-c1", "--without-mingle"],
        }
        running = {}
        for name, command in commands.items():
            running[name] = Process([sys.executable, *command], tmp_path / f"{name}.log", env=env)
            stack.callback(running[name].kill)
            running[name].start()
        for port in ports:
            running[port].wait_for(lambda port=port: listens(port), "it to listen")

        for port in ports:
            with contextlib.closing(events_from(port)) as events:
                first = [next(events), next(events)]
            assert said(first) == [({"state": "thinking"}, None, None), ("word", "write", 1)]
        (tmp_path / "die").touch()

        for port in ports:
            assert said(events_from(port, cursor=first[-1]["id"])) == [("word", "write", 2), "end"]
            assert said(events_from(port, cursor="nonsense")) == ["lost"]
            assert list(events_from(port, "nobody")) == [{"status": 404}]
