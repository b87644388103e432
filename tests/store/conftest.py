"""The store's contract, which holds alike on every database."""

import contextlib

import pytest

from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from tests.support.databases import CONNECTIONS, DATABASES


@pytest.fixture
def published():
    return []


@pytest.fixture(params=[*DATABASES, *CONNECTIONS, "memory"])
def store(request, new_database, published):
    url = new_database(request.param)
    with contextlib.closing(SqlStore(url, Policy(), published.extend)) as store:
        store.open()
        yield store
