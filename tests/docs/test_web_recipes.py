"""The Flask and FastAPI recipes as the page shows them, on threaded servers and a real worker."""

import contextlib
import socket
import sqlite3
import sys

import pytest
import requests

from tests.docs.pages import ROOT, blocks
from tests.support.nodes import RedisBroker
from tests.support.processes import Process
from tests.support.servers import HOST, free_port


@pytest.fixture
def broker(redis_server):
    broker = RedisBroker(redis_server)
    yield broker
    broker.teardown()


@pytest.fixture
def python(broker, tmp_path):
    """Starts Python where the page is saved as `shop.py`, with only its broker changed."""
    page = blocks((ROOT / "docs" / "transactions.md").read_text(encoding="utf-8"))
    code = [block.code for block in page if not (block.hidden and "assert " in block.code)]
    (tmp_path / "shop.py").write_text("\n".join([*code, f"app.conf.update({broker.settings()})"]))
    # Only Celery's fallback app reads this. Were it used, it would try RabbitMQ on this host.
    (tmp_path / "celeryconfig.py").write_text("broker_url = 'memory://'")
    env = {"PYTHONPATH": str(ROOT), "CELERY_BROKER_URL": "", "CELERY_DURABLE_DATABASE_URL": ""}

    def start(name, *arguments):
        process = Process([sys.executable, *arguments], tmp_path / f"{name}.log", env=env)
        stack.callback(process.kill)
        process.start()
        return process

    with contextlib.ExitStack() as stack:
        yield start


def serve(python, module, *arguments):
    port = free_port()
    server = python(module, "-m", module, *arguments, f"--host={HOST}", f"--port={port}")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    def post(path, **options):
        server.wait_for(listens, f"{module} to listen")
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            response = session.post(f"http://{HOST}:{port}{path}", timeout=60, **options)
        assert response.status_code == 204, server.logs()

    return post


def test_routes_in_threads_send_to_the_apps_store_and_broker(python, broker, tmp_path):
    placing = python("placing", "-c", "import shop; [shop.place_order() for _ in range(3)]")
    assert placing.wait() == 0, placing.logs()
    flask = serve(python, "flask", "--app=shop:web", "run", "--with-threads")
    fastapi = serve(python, "uvicorn", "shop:api")

    flask("/orders/1/payment", json={"cents": 7}, headers={"X-Delivery-Id": "1"})
    fastapi("/orders/2/payment", params={"cents": 8})
    fastapi("/orders/3/gift")  # Matched at once. The order has no wait yet, so nobody is woken.
    # Before there is a worker, whose sweeper would make up for a message that went astray.
    assert broker.depth() == 5

    def credits():
        with contextlib.closing(sqlite3.connect(tmp_path / "shop.sqlite3", timeout=30)) as db:
            return [credit for (credit,) in db.execute("SELECT credit FROM orders ORDER BY id")]

    worker = python("worker", "-m", "celery", "-A", "shop", "worker", "-c1", "--without-mingle")
    worker.wait_for(lambda: credits() == [7, 8, 500], "the orders to be credited")
    assert [path.name for path in tmp_path.glob("*.sqlite3")] == ["shop.sqlite3"]
