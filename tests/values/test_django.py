"""What steps that use Django return and raise."""

import pytest

from tests.values.django_rows import ROWS
from tests.values.table import Seen, check, run_module


@pytest.fixture(scope="module")
def seen():
    return run_module("tests.values.django_rows")


@pytest.mark.parametrize("name", ROWS)
def test_a_result_or_an_error(seen, name):
    assert isinstance(seen[name], list), seen[name]
    check(ROWS[name], Seen(*seen[name]))
