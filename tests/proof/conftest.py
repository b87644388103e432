import pytest

from tests.support.databases import fresh_database


@pytest.fixture(scope="module", params=["memory", "sqlite", "postgresql", "mysql"])
def database_url(request):
    """Shared, because every play and every example begins by emptying it."""
    with fresh_database(request.param, request.getfixturevalue) as url:
        yield url
