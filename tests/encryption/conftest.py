import contextlib

import pytest

from tests.support.encryption import Fleet


@pytest.fixture
def fleet(new_database, request):
    """With the tasks of the module's `define`, on SQLite unless the test asks for others."""
    url = new_database(getattr(request, "param", "sqlite"))
    with contextlib.closing(Fleet(url, request.module.define)) as fleet:
        yield fleet
