"""What steps really return and raise, through whole tasks."""

import pytest

from tests.values import table, web


@pytest.fixture(scope="module")
def rig():
    with table.in_memory() as rig:
        yield rig


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, web.serving():
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        yield web.ADDRESSES
