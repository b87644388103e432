import socket
import threading
import traceback

import pytest
from celery import Celery


@pytest.fixture
def celery_app(monkeypatch, tmp_path):
    """Configured with servers, none of which it can reach: no socket connects."""
    reached = []

    def refuse(_, address):
        reached.append((address, threading.current_thread().name, traceback.format_stack()))
        raise AssertionError(f"connected to {address}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    app = Celery("shop", broker="redis://127.0.0.1:1", backend="redis://127.0.0.1:1", fixups=[])
    app.conf.durable_database_url = f"sqlite:///{tmp_path}/real.sqlite3"
    yield app
    assert reached == []
    assert not (tmp_path / "real.sqlite3").exists()
