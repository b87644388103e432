"""The store's contract, which holds alike on every database."""

import contextlib

import pytest

from celery_durable.backends.db import connections
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from tests.support.databases import CONNECTIONS, DATABASES


@pytest.fixture
def published():
    return []


@pytest.fixture
def lock_seconds():
    """So long that a stall of the machine does not turn a forced race into a hold."""
    return 10


@pytest.fixture(params=[*DATABASES, *CONNECTIONS, "memory"])
def store(request, new_database, published, lock_seconds, monkeypatch):
    monkeypatch.setattr(connections, "LOCK_SECONDS", lock_seconds)
    url = new_database(request.param)
    with contextlib.closing(SqlStore(url, Policy(), published.extend)) as store:
        store.open()
        yield store
